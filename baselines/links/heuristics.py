"""Local heuristics as methods."""

from dataclasses import dataclass

from candor.options import checked
from candor.ranking.heuristics import LocalFormula, ReverseEdge


@checked
@dataclass(frozen=True, kw_only=True)
class Heuristic(LocalFormula):
    """The heuristic named by `score` (Liben-Nowell and Kleinberg, 2007; Zhou et al., 2009; Kovács et al., 2019).

    Args:
        score: The name of the formula.
    """


@dataclass(frozen=True, kw_only=True)
class LinkBack(ReverseEdge):
    """For a directed graph: u will link to v if v links to u."""
