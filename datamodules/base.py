"""What the data modules of all tasks share."""

import copy
from abc import ABC
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pytorch_lightning import LightningDataModule
from pytorch_lightning.strategies import Strategy
from pytorch_lightning.trainer.states import TrainerStatus


class DataModule(LightningDataModule, ABC):
    """Its subclasses are dataclasses."""

    def __post_init__(self) -> None:
        super().__init__()

    @property
    def inputs(self) -> list[Path]:
        """The user's own files that it reads."""
        return []

    @property
    def is_own(self) -> bool:
        """Whether it is a user's data rather than a benchmark. Then labels are resolved, and heuristics compared."""
        return bool(self.inputs)

    @property
    def _sharing(self) -> Strategy | None:
        """The strategy of a Trainer that is running this data module in several processes."""
        trainer = getattr(self, "trainer", None)
        if trainer is None or trainer.world_size == 1 or trainer.state.status != TrainerStatus.RUNNING:
            return None
        return trainer.strategy

    def predict_dataloader(self) -> Any:
        return self.test_dataloader()

    def _holding_only(self, **held: Any) -> Self:
        """A copy for one fit, with the same loaders. It forgets what it had loaded, and holds `held`."""
        part = copy.copy(self)
        for name in list(vars(part)):
            if isinstance(getattr(type(part), name, None), cached_property):
                del vars(part)[name]
        vars(part).update(held)
        return part


@dataclass(frozen=True)
class Always:
    """Takes the place of a method that would read or split the whole data set."""

    value: Any

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.value
