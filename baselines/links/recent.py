"""Recency heuristics as methods."""

from dataclasses import dataclass

from candor.options import checked
from candor.ranking.heuristics import RecencyFormula


@checked
@dataclass(frozen=True, kw_only=True)
class Recent(RecencyFormula):
    """Forecasts an event log by `score`, from events whose weight halves every `half_life` horizons."""
