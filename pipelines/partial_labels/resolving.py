"""The outputs of a run on a user's table: resolved.csv, annotators.csv, and the findings about them."""

from typing import Any

import numpy as np

from candor.evaluation.chance import accuracy_interval
from candor.evaluation.learnability import has_candidate_among, shadows
from candor.evaluation.reliability import ece
from candor.labels.aggregation import VoteModel
from candor.labels.aggregation.agreement import krippendorff_alpha
from candor.labels.aggregation.confusions import accuracy_bounds
from candor.labels.classical import one_hot
from candor.labels.decisions import Decisions
from candor.labels.noise import has_single_labels
from candor.labels.options import ResolveOptions
from candor.labels.resolution import Resolution
from candor.models.labels import label_columns
from candor.pipelines.pipeline import Result
from candor.reporting.label_statements import LabelFindings, VoteSummary
from candor.tabular.data import NO_CLASS, UNDECIDED, UNKNOWN, LabelData
from candor.tabular.votes import Votes


def add_resolved_labels(result: Result, data: LabelData, resolution: Resolution, options: ResolveOptions) -> None:
    columns, decisions = _columns(data, resolution), Decisions(data, resolution)
    findings = _accuracy(resolution.probabilities, data.rows.candidates, data.truth) | LabelFindings(
        calibrated=resolution.calibrated,
        temperature=resolution.temperatures.usual,
        all_full=bool(data.rows.candidates.all()) and data.votes is None,
        checked=int(columns["checked"].sum()),
        outside=int((columns["outside"] & ~columns["checked"]).sum()),
        miss_rate=resolution.likelihood.miss_rate,
        single_labels=data.votes is None and has_single_labels(data.rows.candidates),
        corrected=resolution.correction is not None,
        checks_train=data.checks_train,
    )
    if options.precision is not None:
        columns["accept"], findings["accept"] = decisions.accept(options.precision)
    if options.coverage is not None:
        members, findings["label_sets"] = decisions.label_sets(options.coverage)
        columns["label_set"] = _best_first(members, resolution.probabilities, data.classes)
    is_blank = np.zeros(len(data.rows), dtype=bool) if data.is_blank is None else data.is_blank
    columns["candidates"] = np.where(is_blank, "", np.array(columns["candidates"], dtype=object))
    columns["unlabelled"] = is_blank & ~columns["checked"]
    if is_blank.any():
        findings["unlabelled"] = int(columns["unlabelled"].sum())
    columns = _with_verified_labels(data, columns)
    if np.isin(data.answers, [UNDECIDED, NO_CLASS]).any():
        columns = _with_other_answers(data, columns)
        findings["undecided"], findings["no_class"] = int(columns["undecided"].sum()), int(columns["no_class"].sum())
    result.add_table("resolved.csv", _in_input_order(data, columns))
    if data.votes is not None and (model := resolution.likelihood.vote_model) is not None:
        if data.votes.is_named.any():
            result.add_table("annotators.csv", _annotator_columns(model, data, data.votes, resolution))
        findings["votes"] = VoteSummary(
            people=int(data.votes.is_named.sum()),
            has_features=bool(data.rows.features.size),
            alpha=krippendorff_alpha(data.votes),
            copies=len(model.copied_annotators()),
        )
    result.findings |= findings


def _columns(data: LabelData, resolution: Resolution) -> dict[str, Any]:
    candidates, best = data.rows.candidates, resolution.probabilities.argmax(axis=1)
    return label_columns(resolution.probabilities, candidates, data.classes, confined=resolution.confined) | {
        "shadowed": has_candidate_among(data.favourites, list(shadows(data.favourites))),
        "suspect": resolution.suspicion > 0.5,
        "suspicion": np.minimum(resolution.suspicion.astype(np.float64), 0.9999),
        "checked": ~np.isin(data.answers, [UNKNOWN, UNDECIDED]),
        "outside": ~candidates[np.arange(len(best)), best],
    }


def _best_first(members: np.ndarray, probabilities: np.ndarray, classes: list[str]) -> list[str]:
    names = np.array(classes, dtype=object)
    rows = zip(members, probabilities, strict=True)
    return ["|".join(names[row][np.argsort(-p[row], kind="stable")]) for row, p in rows]


def _with_verified_labels(data: LabelData, columns: dict[str, Any]) -> dict[str, Any]:
    """A verified label is final."""
    rows = np.flatnonzero(data.verified != UNKNOWN)
    names = np.array(data.classes, dtype=object)[data.verified[rows]]
    final = {
        "label": names,
        "probability": 1.0,
        "runner_up": "",
        "runner_up_probability": None,
        "shadowed": False,
        "suspect": False,
        "suspicion": 0.0,
        "outside": ~data.rows.candidates[rows, data.verified[rows]],
        "accept": True,
        "label_set": names,
    }
    return _with_cells(columns, rows, final)


def _with_other_answers(data: LabelData, columns: dict[str, Any]) -> dict[str, Any]:
    """A row of no class has no label. An undecided row keeps the model's label, but nobody vouches for it."""
    undecided, no_class = data.answers == UNDECIDED, data.answers == NO_CLASS
    empty = {
        "label": "",
        "probability": None,
        "runner_up": "",
        "runner_up_probability": None,
        "shadowed": False,
        "suspect": False,
        "suspicion": 0.0,
        "outside": False,
        "label_set": "",
    }
    columns = _with_cells(columns, no_class, empty)
    columns = _with_cells(columns, undecided | no_class, {"accept": False})
    return columns | {"undecided": undecided, "no_class": no_class}


def _with_cells(columns: dict[str, Any], rows: np.ndarray, cells: dict[str, Any]) -> dict[str, Any]:
    changed = {name: np.array(columns[name], dtype=object) for name in cells if name in columns}
    for name, column in changed.items():
        column[rows] = cells[name]
    return columns | changed


def _in_input_order(data: LabelData, columns: dict[str, Any]) -> dict[str, Any]:
    """With the ids. Dropped rows keep their place, empty."""
    full = {name: np.full(len(data.ids), None, dtype=object) for name in columns}
    for name, column in columns.items():
        full[name][data.kept] = column
    return {"id": data.ids, **full}


def _annotator_columns(model: VoteModel, data: LabelData, votes: Votes, resolution: Resolution) -> dict[str, Any]:
    """The least reliable first."""
    classes, posterior, copies = data.classes, resolution.probabilities, model.copied_annotators()
    if data.checks is not None:  # every vote on a row of no class is wrong
        is_open = np.isin(data.answers, [UNKNOWN, UNDECIDED])
        posterior = np.where(is_open[:, None], posterior, one_hot(data.verified, len(classes)))
    confusions = model.confusions(votes, posterior)
    low, high = accuracy_bounds(confusions.accuracy, votes, posterior, data.random_checks != UNKNOWN)
    order = np.argsort(confusions.accuracy, kind="stable")
    order = order[votes.is_named[order]]
    mistakes = [confusions.commonest_mistake(annotator) for annotator in order]
    return {
        "annotator": [votes.annotators[annotator] for annotator in order],
        "votes": votes.per_annotator[order].tolist(),
        "reliability": confusions.accuracy[order],
        "often_says": [classes[mistake[1]] if mistake else "" for mistake in mistakes],
        "instead_of": [classes[mistake[0]] if mistake else "" for mistake in mistakes],
        "low": low[order],
        "high": high[order],
        "repeats": [copies.get(votes.annotators[annotator], "") for annotator in order],
    }


def _accuracy(probabilities: np.ndarray, candidates: np.ndarray, truth: np.ndarray) -> LabelFindings:
    """A row with one candidate is right without any model, so those that needed a choice are also counted apart.

    An undecided row counts as wrong, except at the upper end of an interval.
    """
    if not len(rows := np.flatnonzero(truth != UNKNOWN)):
        return {}
    labels, sizes = truth[rows], candidates.sum(axis=1)[rows]
    right, undecided = probabilities.argmax(axis=1)[rows] == labels, labels == UNDECIDED

    def interval(among: np.ndarray | slice) -> list[float]:
        return [accuracy_interval(right[among])[0], accuracy_interval((right | undecided)[among])[1]]

    found = LabelFindings(
        labelled=len(right), resolved_accuracy=float(right.mean()), resolved_accuracy_interval=interval(np.s_[:])
    )
    if not undecided.all():
        found["resolved_ece"] = ece(probabilities.max(axis=1)[rows][~undecided], right[~undecided])
    if (chosen := sizes > 1).any():
        is_inside = candidates[rows, labels.clip(min=0)] & (labels >= 0)
        found["chosen"] = {
            "rows": int(chosen.sum()),
            "accuracy": float(right[chosen].mean()),
            "interval": interval(chosen),
            "chance": float((is_inside / sizes)[chosen].mean()),
        }
    return found
