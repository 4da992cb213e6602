"""Recency heuristics as methods."""

from dataclasses import dataclass

from candor.options import checked
from candor.ranking.heuristics import RecencyFormula


@checked
@dataclass(frozen=True, kw_only=True)
class Recent(RecencyFormula):
    """Forecasts an event log by `score`, from events whose weight halves every `half_life` horizons.

    Args:
        score: `activity`, `partners`, `neighbours` or `replies`.
        half_life: The age, in horizons, at which an event counts half.
    """
