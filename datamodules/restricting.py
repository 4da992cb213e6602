"""Makes the data module of one fit from that of its data set."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

Module = TypeVar("Module")


def holding_only(datamodule: Module, **held: Any) -> Module:
    """A copy of the same class, and so with the same loaders, that forgets what it had loaded and holds `held`."""
    part = copy.copy(datamodule)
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
