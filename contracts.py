"""What the runner asks of a method.

A method is a frozen dataclass of settings. Its `fit` returns a model: a dataclass of plain values and
arrays, which `storage` can save without being told how.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.datamodules.partial_labels.rows import CandidateRows
from candor.evaluation.uncertainty import PairScores


@dataclass(frozen=True)
class Epoch:
    """One point of a training curve."""

    stage: str
    number: int
    total: int
    metrics: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class FitContext:
    """Everything around a fit that is not data: its seed, and where its progress and choices go."""

    seed: int = 0
    stage: str = ""
    checkpoints: Path | None = None
    checkpoint_seconds: float = 30
    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    notes: dict[str, Any] = field(default_factory=dict)  # what the fit chose, as JSON values

    def within(self, stage: str, *, member: int | None = None) -> Self:
        """The context of one part of this fit. Parts share the seed unless they are numbered members."""
        seed = self.seed if member is None else derive_seed(self.seed, member)
        return replace(self, seed=seed, stage=f"{self.stage}/{stage}".lstrip("/"))


def derive_seed(seed: int, index: int) -> int:
    """A seed whose stream is independent of that of `seed` and of any other index."""
    return int(np.random.SeedSequence(seed, spawn_key=(index,)).generate_state(1)[0])


class Classifier(Protocol):
    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """Map features (n, d) to probabilities (n, K)."""


@runtime_checkable
class PartialLabelMethod(Protocol):
    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier: ...


class LinkModel(Protocol):
    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        """Score pairs (m, 2), seeing the edges of `graph` and no others."""


@runtime_checkable
class LinkMethod(Protocol):
    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel: ...
