"""What a forecast may promise, given how the lists at earlier cutoffs turned out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import expit, logit, stdtrit

# The weight of a backtest beside the next later one. Activity drifts faster than the shape of a list does.
_DECAY_OF_LEVEL, DECAY_OF_SHAPE = 0.4, 0.7
_USUAL_ERROR, _PRIOR_WEIGHT = 0.5, 2  # of ln(found / promised), before any backtest; worth that many backtests
_ONE_SIDED = 0.95
_WIDEST_LOGIT = 100.0


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """The retrieved pairs at one cutoff, best first."""

    logits: np.ndarray
    is_listed: np.ndarray
    unretrieved: int  # further pairs that could have been listed


@dataclass(frozen=True, kw_only=True)
class Trial(Ranking):
    """A ranking whose horizon has passed."""

    came: np.ndarray  # bool, for each pair
    came_unretrieved: int

    @property
    def found(self) -> int:
        return int(self.came[self.is_listed].sum())


@dataclass(frozen=True, kw_only=True)
class OddsCurve:
    """From a model's logits to the log odds of an event within the horizon."""

    logits: np.ndarray  # rising
    log_odds: np.ndarray

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return expit(self.log_odds_at(logits))

    def log_odds_at(self, logits: np.ndarray) -> np.ndarray:
        return np.interp(logits, self.logits, self.log_odds)


@dataclass(frozen=True, kw_only=True)
class Spread:
    """Of ln(found / promised). Activity drifts, so a binomial interval would be too narrow."""

    variance: float
    backtests: int

    @classmethod
    def of(cls, promised: Sequence[float], found: Sequence[int]) -> "Spread":
        errors = np.log((np.array(found) + 0.5) / (np.array(promised) + 0.5))
        variance = (errors @ errors + _PRIOR_WEIGHT * _USUAL_ERROR**2) / (len(errors) + _PRIOR_WEIGHT)
        return cls(variance=float(variance), backtests=len(errors))

    def promise(self, expected: float, size: int) -> dict[str, Any]:
        """Each bound is meant to fail one time in twenty."""
        margin = stdtrit(self.backtests + _PRIOR_WEIGHT, _ONE_SIDED) * np.sqrt(self.variance + 1 / (expected + 0.5))
        at_least, at_most = int(expected * np.exp(-margin)), int(np.ceil((expected + 0.5) * np.exp(margin)))
        return {"size": size, "promised": expected, "at_least": at_least, "at_most": min(at_most, size)}


def odds_curve(ranking: Ranking, earlier: Sequence[Trial], *, are_log_odds: bool) -> OddsCurve:
    """`earlier` is latest first. Scores that are no log odds need at least one.

    The list promises the geometric mean of its own odds and of what the latest lists found. A model's odds lag behind
    a change in activity, and the last count is noisy.
    """
    span = np.array([-_WIDEST_LOGIT, _WIDEST_LOGIT])
    own = OddsCurve(logits=span, log_odds=span) if are_log_odds else _by_rank(ranking, earlier)
    listed = own.log_odds_at(ranking.logits[ranking.is_listed])
    if not (earlier and len(listed)):
        return own
    weights = _DECAY_OF_LEVEL ** np.arange(len(earlier))
    usual = weights @ [t.found + 0.25 for t in earlier] / (weights @ [t.is_listed.sum() + 0.5 for t in earlier])
    wanted = np.sqrt(expit(listed).mean() * usual)
    shift = scipy.optimize.brentq(lambda by: expit(listed + by).mean() - wanted, -2 * _WIDEST_LOGIT, 2 * _WIDEST_LOGIT)
    return OddsCurve(logits=own.logits, log_odds=own.log_odds + shift)


def past_promises(trials: Sequence[Trial], *, are_log_odds: bool) -> tuple[list[dict[str, float]], Spread]:
    """What each would have promised, knowing only those before it, and their spread. Both lists are latest first."""
    rows: list[dict[str, float]] = []
    promised, found = list[float](), list[int]()
    for number, trial in reversed(list(enumerate(trials))):
        earlier, size = trials[number + 1 :], int(trial.is_listed.sum())
        rows.insert(0, {"size": size, "found": trial.found})
        if earlier or are_log_odds:
            chances = odds_curve(trial, earlier, are_log_odds=are_log_odds)(trial.logits[trial.is_listed])
            rows[0] |= Spread.of(promised, found).promise(float(chances.sum()), size)
        if earlier:  # the first is made without any backtest, as no real forecast is
            promised.append(rows[0]["promised"])
            found.append(trial.found)
    return rows, Spread.of(promised, found)


def _by_rank(ranking: Ranking, earlier: Sequence[Trial]) -> OddsCurve:
    """Each stretch of ranks does as it did before. The lowest score gets the rate of the unretrieved pairs."""
    if not (count := len(ranking.logits)):
        return OddsCurve(logits=np.zeros(1), log_odds=np.zeros(1))
    starts = np.array([0, *(10 * 3**power for power in range(20) if 10 * 3**power < count)])
    came, pairs = np.full(len(starts) + 1, 0.1), np.full(len(starts) + 1, 0.2)
    for age, trial in enumerate(earlier):
        stretch = np.searchsorted(starts, np.arange(len(trial.came)), side="right") - 1
        came += DECAY_OF_SHAPE**age * np.append(np.bincount(stretch, trial.came, len(starts)), trial.came_unretrieved)
        pairs += DECAY_OF_SHAPE**age * np.append(np.bincount(stretch, minlength=len(starts)), trial.unretrieved)
    log_odds = logit(scipy.optimize.isotonic_regression(came / pairs, weights=pairs, increasing=False).x)
    middles = (starts + np.append(starts[1:], count)) // 2
    logits, tied = np.unique(ranking.logits[np.append(middles, count - 1)], return_inverse=True)
    return OddsCurve(logits=logits, log_odds=np.bincount(tied, log_odds) / np.bincount(tied))
