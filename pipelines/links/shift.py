"""The shift probe: a link model's calibration and doubt where the graph is not as it was in training.

Calibrators see only unshifted pairs. The metrics are recorded as `test/shift/SHIFT/NAME`, for these shifts:

- `none` is the graph of training. `degree_0/ece` and the like split it by the lower of a pair's two degrees.
- `features` moves the features of three tenths of the nodes to other columns.
- `edges` takes half of their edges from three tenths of the nodes.
- `class` keeps one class of nodes out of a second fit, and then lets it join. It needs features, and a data module with
  `node_classes()`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from candor.contracts import LinkModel
from candor.evaluation import doubt
from candor.evaluation.links import aupr
from candor.evaluation.uncertainty import PairScores
from candor.graphs import shifts
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs
from candor.pipelines.pipeline import prefixed
from candor.ranking.calibration import CALIBRATORS, Platt, PlattWithSigma
from candor.reporting.records import Metrics

_SHIFTED_NODES = 0.3


@dataclass(frozen=True, kw_only=True)
class Condition:
    """The test pairs as a model scores them on some graph, and the unshifted pairs that calibrate it."""

    name: str
    scores: PairScores
    degrees: np.ndarray  # of each pair's lesser endpoint
    is_shifted: np.ndarray
    validation: PairScores
    validation_labels: np.ndarray


def conditions(scorer: LinkModel, split: EdgeSplit, *, seed: int) -> Iterator[Condition]:
    """Those that need no other fit."""
    rng, graph, pairs = np.random.default_rng([seed, 1]), split.train, split.test.pairs
    chosen = rng.random(graph.num_nodes) < _SHIFTED_NODES
    graphs = {"none": graph, "edges": shifts.with_fewer_edges(graph, chosen, rng)}
    if graph.features is not None:
        graphs["features"] = shifts.with_corrupted_features(graph, chosen, rng)
    validation = scorer.predict(graph, split.validation.pairs)
    for name, shifted in graphs.items():
        yield Condition(
            name=name,
            scores=scorer.predict(shifted, pairs),
            degrees=shifted.degrees[pairs].min(axis=1),
            is_shifted=chosen[pairs].any(axis=1) & (name != "none"),
            validation=validation,
            validation_labels=split.validation.labels,
        )


def unseen_class(
    fit: Callable[[Graph, LabelledPairs], LinkModel], split: EdgeSplit, is_unseen: np.ndarray
) -> Condition | None:
    """Fit and calibrate without those nodes (n,). They then join the graph, with their features and training edges.

    None if the other nodes leave nothing to fit or to calibrate on.
    """
    order, seen = np.argsort(is_unseen, kind="stable"), int((~is_unseen).sum())
    numbers = shifts.numbers_among(order, len(order))
    parts = (numbers[pairs] for pairs in (split.validation.positives, split.validation.negatives))
    validation = LabelledPairs(*(pairs[(pairs < seen).all(axis=1)] for pairs in parts))
    if not (len(validation.positives) and len(validation.negatives)) or is_unseen[split.train.edges].any(axis=1).all():
        return None
    before, after = shifts.subgraph(split.train, order[:seen]), shifts.subgraph(split.train, order)
    scorer, pairs = fit(before, validation), split.test.pairs
    return Condition(
        name="class",
        scores=scorer.predict(after, numbers[pairs]),
        degrees=split.train.degrees[pairs].min(axis=1),
        is_shifted=is_unseen[pairs].any(axis=1),
        validation=scorer.predict(before, validation.pairs),
        validation_labels=validation.labels,
    )


def measure(condition: Condition, labels: np.ndarray, *, calibration: str) -> tuple[Metrics, dict[str, Any]]:
    """Its metrics, and each signal's curve of risk against coverage.

    Errors and confidence are those after Platt scaling, so that a model's bias cannot pass for knowledge in its σ.
    """
    scores = condition.scores
    reported, platt, with_sigma = (
        kind.fit(condition.validation, condition.validation_labels)(scores)
        for kind in (CALIBRATORS[calibration], Platt, PlattWithSigma)
    )
    is_wrong = (platt > 0) != labels
    metrics: Metrics = {"aupr": aupr(scores.logit, labels), **doubt.calibration_errors(reported, labels)}
    metrics |= prefixed("platt", doubt.calibration_errors(platt, labels))
    if scores.sigma.any():
        metrics |= prefixed("platt_with_sigma", doubt.calibration_errors(with_sigma, labels))
        with_decoy = PlattWithSigma.fit(_decoy(condition.validation), condition.validation_labels)(_decoy(scores))
        metrics |= prefixed("platt_with_decoy", doubt.calibration_errors(with_decoy, labels))
    curves = {}
    for name, signal in doubt.doubts(platt, scores.sigma, condition.degrees).items():
        risks = doubt.selective_risks(signal, is_wrong)
        curves[name] = doubt.risk_curve(risks)
        found = {"error_auroc": doubt.detection(signal, is_wrong), "aurc": float(risks.mean())}
        metrics |= prefixed(name, found | {"shift_auroc": doubt.detection(signal, condition.is_shifted)})
    if condition.name == "none":
        for name, (least, most) in doubt.DEGREES.items():
            within = (least <= condition.degrees) & (condition.degrees <= most)
            found = doubt.calibration_errors(reported[within], labels[within])
            found["sigma"] = float(scores.sigma[within].mean()) if within.any() else None
            metrics |= prefixed(f"degree_{name}", found)
    return prefixed(f"test/shift/{condition.name}", metrics), curves


def _decoy(scores: PairScores) -> PairScores:
    return replace(scores, sigma=doubt.swapped_with_neighbour(scores.sigma, scores.logit))
