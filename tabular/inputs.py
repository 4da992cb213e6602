"""Rows that a network reads for itself, such as pictures. They stand in for a matrix of features."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch


@dataclass(frozen=True, kw_only=True, eq=False)
class Inputs(ABC):
    """Indexing selects rows as it does in an array, but loads nothing. `batch` loads."""

    index: np.ndarray  # (n,) the places of these rows among all that were read

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, index=self.index[rows])

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The number of rows, and then the shape of one."""

    @abstractmethod
    def batch(self, positions: np.ndarray) -> np.ndarray:
        """Those rows, as the network takes them."""

    def tensors(self, positions: np.ndarray) -> Any:
        """`batch` for torch: a tensor, or anything else that has its method `to`."""
        return torch.from_numpy(self.batch(positions))

    @abstractmethod
    def vectors(self) -> np.ndarray:
        """(n, d) float32: a rough summary of each row, for the steps before a fit that compare rows."""

    def identities(self) -> np.ndarray:
        """(n, d) float32, equal only for equal rows."""
        return self.vectors()


def vectors_of(features: Any) -> np.ndarray:
    return features.vectors() if isinstance(features, Inputs) else features


def identities_of(features: Any) -> np.ndarray:
    return features.identities() if isinstance(features, Inputs) else features


def width_of(features: Any) -> int:
    """The number of values in one row."""
    return math.prod(features.shape[1:])


def joined(parts: Sequence[Any]) -> Any:
    """Parts of the same data, one after another."""
    if isinstance(parts[0], Inputs):
        return replace(parts[0], index=np.concatenate([part.index for part in parts]))
    return np.concatenate(parts)
