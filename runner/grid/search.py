"""Seeded random search over Hydra's `interval`, `tag(log, ...)` and `choice`."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, Override, ValueType

from candor.errors import CandorError, refusal
from candor.options import Count, Natural

_SETTINGS = ("method.", "trainer.", "callbacks", "calibration")  # what validation can choose among
_DRAWS_FOR_A_TRIAL = 50


@dataclass(frozen=True, kw_only=True)
class Search:
    """The keys under `search` in conf/sweep.yaml."""

    trials: Count | None = None
    seed: Natural = 0

    def draws(self, override: Override) -> bool:
        """A list with commas, a `range`, and a `choice` of data sets, methods or seeds stay axes of the grid."""
        is_setting = override.key_or_group.startswith(_SETTINGS) and override.key_or_group != "method.name"
        if not override.is_interval_sweep():
            return self.trials is not None and is_setting and override.value_type == ValueType.CHOICE_SWEEP
        if not is_setting:
            raise CandorError(
                f"Validation cannot choose {override.key_or_group}, so it cannot be searched. List its values instead."
            )
        if self.trials is None:
            template = "{axis} is not a finite axis. Add `search.trials=20` to draw from it, or list its values."
            raise refusal(template, axis=override.input_line)
        return True

    def settings(self, space: Sequence[Override]) -> list[list[str]]:
        """The overrides of each trial. More trials begin with the same ones, and no setting comes twice."""
        trials: dict[tuple[str, ...], None] = {}
        for number in range(_DRAWS_FOR_A_TRIAL * (self.trials or 1)):
            trials[tuple(f"{axis.get_key_element()}={self._draw(axis, number)}" for axis in space)] = None
            if len(trials) == (self.trials or 1):
                break
        return list(map(list, trials))

    def _draw(self, override: Override, number: int) -> str:
        # Python keeps this stream the same in every version. Each key has its own, so that another moves none.
        share = random.Random(f"{self.seed} {override.key_or_group} {number}").random()
        if isinstance(interval := override.value(), IntervalSweep):
            return _within(interval, share, override.input_line or "")
        values = list(override.sweep_string_iterator())
        return values[int(share * len(values))]


def _within(interval: Any, share: float, text: str) -> str:
    """Rounded to about three digits, which can be read and typed again. Whole numbers include both ends."""
    low, high, is_log = interval.start, interval.end, "log" in interval.tags
    if not low < high or (is_log and low <= 0) or interval.tags - {"log"}:
        raise CandorError(f"{text} needs a start below its end. Its only tag can be log, with a start above 0.")
    end = high + isinstance(low, int)
    value = low * (end / low) ** share if is_log else low + share * (end - low)
    if isinstance(low, int):
        return str(min(math.floor(value), high))
    unit = min(value, high - low) if is_log else high - low
    return str(min(max(round(value, 2 - math.floor(math.log10(unit))), low), high))
