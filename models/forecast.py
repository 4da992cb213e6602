"""The pairs of a log that are likeliest to link within its horizon."""

from dataclasses import dataclass

import numpy as np

from candor.models.shortlist import PairList
from candor.ranking.backtests import OddsCurve, Spread


@dataclass(frozen=True, kw_only=True)
class Forecast(PairList):
    """Of new pairs, or of repeats. The lists at earlier dates calibrate it."""

    curve: OddsCurve
    spread: Spread

    @property
    def probability(self) -> np.ndarray:
        return self.curve(self.scores.logit)

    def probability_by_rank(self, logits: np.ndarray) -> np.ndarray:
        return self.curve(logits)

    def promise(self, size: int) -> dict[str, float]:
        listed = self.probability[:size]
        return self.spread.promise(float(listed.sum()), len(listed))
