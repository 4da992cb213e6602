"""What a pipeline asks of a method.

A method is a frozen dataclass of settings. Its `fit` returns a model: a dataclass of plain values and
arrays, which `storage` can save without being told how.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from candor.evaluation.uncertainty import PairScores
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.lists import PerNode
from candor.tabular.data import CandidateRows

__all__ = ["Classifier", "Epoch", "FitContext", "LinkMethod", "LinkModel", "PartialLabelMethod"]

OUT_OF_TIME = "epochs_within_max_time"  # in a fit's notes: the epochs of each stage that `max_time` has stopped


@dataclass(frozen=True)
class Epoch:
    """One point of a training curve.

    Args:
        stage: The part of the fit, such as `member 2`; empty if it has only one.
        number: Counted from 1.
        total: The most epochs that the stage may take.
        metrics: `loss`, and `val_NAME` in the epochs that validate.
    """

    stage: str
    number: int
    total: int
    metrics: Mapping[str, float]


def _ignore(epoch: Epoch) -> None:
    """Not a lambda, since a context may be sent to another process."""


@dataclass(frozen=True, kw_only=True)
class FitContext:
    """Everything around a fit: its seed, what watches it, and where its progress and choices go.

    Args:
        seed: For every random choice of the fit.
        stage: The part of the fit that this context is for; see `within`.
        checkpoints: A folder in which an interrupted fit finds its state again.
        checkpoint_seconds: How often that state is saved.
        on_epoch: Is told of each epoch as it ends.
        notes: What the fit chose, as JSON values. A method adds to it, and a job records it.
        per_node: For links, whose lists are wanted, as in `shortlist.per_node`. False is one list of all pairs.
        validation: For partial labels, held-out rows to watch while training.
        datamodule: The data set's own, cut down to what this fit may see. Its class makes the batches.
        callbacks: Each builds one Lightning callback, and is called again for every stage.
        loggers: The same for Lightning loggers. One that takes `save_dir` is given the stage's folder.
        logs: The folder for what loggers, callbacks and the profiler write. Each stage has one below it.
    """

    seed: int = 0
    stage: str = ""
    checkpoints: Path | None = None
    checkpoint_seconds: float = 30
    on_epoch: Callable[[Epoch], None] = _ignore
    notes: dict[str, Any] = field(default_factory=dict)
    validation: CandidateRows | None = None
    datamodule: Any = None
    callbacks: Sequence[Callable[..., Any]] = ()
    loggers: Sequence[Callable[..., Any]] = ()
    logs: Path = Path("lightning_logs")
    per_node: PerNode = False

    def within(self, stage: str, *, member: int | None = None) -> Self:
        """The context of one part of this fit. Parts share the seed unless they are numbered members."""
        seed = self.seed if member is None else derive_seed(self.seed, member)
        return replace(self, seed=seed, stage=f"{self.stage}/{stage}".lstrip("/"))


def derive_seed(seed: int, index: int) -> int:
    """A seed whose stream is independent of that of `seed` and of any other index."""
    return int(np.random.SeedSequence(seed, spawn_key=(index,)).generate_state(1)[0])


class Classifier(Protocol):
    """What a partial-label method's `fit` returns."""

    def predict_proba(self, features: Any) -> np.ndarray:
        """Map features (n, d) to probabilities (n, K)."""


@runtime_checkable
class PartialLabelMethod(Protocol):
    """Any object with this `fit` is a partial-label method.

    If it sets `takes_pictures = True`, its rows' features are `Pictures`. Any other gets their pixels as vectors.
    """

    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier:
        """Learn from unscaled features (n, d) and candidate sets (n, K)."""


def takes_pictures(method: PartialLabelMethod | None) -> bool:
    return getattr(method, "takes_pictures", False)


class LinkModel(Protocol):
    """What a link method's `fit` returns."""

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        """Score pairs (m, 2), seeing the edges of `graph` and no others."""


@runtime_checkable
class LinkMethod(Protocol):
    """Any object with this `fit` is a link method.

    It may also have `refit(model, graph, context)`, which brings a model up to date with all known edges before it
    ranks the shortlist. No figure is measured on what that returns.

    If its fit depends on `context.per_node`, it sets `fits_for_the_list`, so that no job reuses a fit for another list.

    It gets a directed graph only if its `takes_direction` is true. For an event log, `fit_forecast(graph, context)`
    comes first if there is one: it learns from `graph.history` and returns a model, or None to leave the work to `fit`.
    """

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel:
        """Learn from the edges of `graph`. The `validation` pairs may choose among settings and epochs."""
