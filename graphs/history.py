"""An event log: who linked to whom, and when."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from candor.graphs.clocks import Clock


@dataclass(frozen=True, kw_only=True, eq=False)
class History:
    """All that has happened up to `now`.

    Args:
        pairs: (e, 2) node numbers, without self-loops.
        times: (e,), rising.
        now: No earlier than the last of them.
        horizon: H. A forecast is of the events in (now, now + H].
        clock: What the times mean.
    """

    pairs: np.ndarray
    times: np.ndarray
    now: float
    horizon: float
    clock: Clock = field(default_factory=Clock)
    # Results for earlier cutoffs. Every `earlier` history shares them, so a backtest computes each once.
    worked_out: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, pairs: np.ndarray, times: np.ndarray, *, now: float | None = None, **fields: Any) -> Self:
        """From events in any order. `now` is the last one's time by default."""
        order = np.lexsort((*pairs.T, times))
        order = order[pairs[order, 0] != pairs[order, 1]]
        return cls(pairs=pairs[order], times=times[order], now=float(times.max() if now is None else now), **fields)

    def earlier(self, horizons: int) -> Self:
        """As it was that many horizons ago."""
        end = self._count_until(now := self.now - horizons * self.horizon)
        past = replace(self, pairs=self.pairs[:end], times=self.times[:end], now=now)
        vars(past)["worked_out"] = self.worked_out
        return past

    def following(self, past: Self) -> np.ndarray:
        """The pairs of the events within a horizon after `past`."""
        return self.pairs[len(past.times) : self._count_until(past.now + self.horizon)]

    def plus(self, pairs: np.ndarray, times: np.ndarray) -> Self:
        """With further events, which may move `now`."""
        pairs, times = np.vstack([self.pairs, pairs]), np.append(self.times, times)
        return self.of(pairs, times, now=max(self.now, times.max()), horizon=self.horizon, clock=self.clock)

    def moment(self, time: float) -> str:
        return self.clock.moment(time, horizon=self.horizon)

    @property
    def ages(self) -> np.ndarray:
        """Of the events, in horizons."""
        return ((self.now - self.times) / self.horizon).clip(min=0)

    def _count_until(self, time: float) -> int:
        return int(np.searchsorted(self.times, time + 1e-7 * self.horizon))  # ten steps of 0.1 miss 1.0
