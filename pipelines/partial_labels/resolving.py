"""The end of the pipeline on a user's table: resolved labels, how far to trust them, and the rows to check."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from candor.evaluation.chance import accuracy_interval
from candor.evaluation.learnability import has_candidate_among, shadows
from candor.evaluation.reliability import ece
from candor.labels import calibration
from candor.labels.aggregation.dawid_skene import Crowd, fit_crowd
from candor.labels.likelihood import VOTE_TEMPERATURE, Evidence, overlap
from candor.models.labels import label_columns
from candor.pipelines.partial_labels.checking import next_batch, to_check_columns
from candor.pipelines.partial_labels.deciding import decide
from candor.pipelines.partial_labels.options import ResolveOptions
from candor.pipelines.partial_labels.weighing import miss_rate_of
from candor.pipelines.pipeline import Result
from candor.tabular.data import UNKNOWN, LabelData
from candor.tabular.votes import Votes


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """What the model makes of each row, with no checked label put in its place."""

    probabilities: np.ndarray  # (n, K)
    suspicion: np.ndarray  # (n,)
    evidence: Evidence
    temperatures: calibration.Temperatures
    confined: bool  # to the sets
    calibrated: bool


def judge(data: LabelData, probabilities: np.ndarray, *, miss_rate: float = 0.0) -> Judgement:
    """From the probabilities (n, K) that each row got from its features, by a fit that did not see it."""
    candidates, labels = data.rows.candidates, data.labels
    temperature = calibration.set_temperature(probabilities, candidates)
    if data.votes is None:
        cooled = max(temperature, 1.0)  # they run high as it is
        evidence = Evidence(miss_rate=miss_rate, power=cooled if miss_rate else 1.0)  # which is not to cool L
    else:
        crowd = fit_crowd(data.votes, probabilities)
        shared = 1.0 if crowd.rules else overlap(probabilities, crowd.log_likelihood(data.votes))
        cooled, evidence = VOTE_TEMPERATURE * shared, Evidence(crowd=crowd, power=1 / shared)
    probabilities, confined = evidence.weighed(probabilities, candidates, data.votes)
    if confined:
        suspicion = calibration.suspicion(probabilities, candidates, temperature)
    usable = calibration.calibrating_rows(candidates, labels, confined=confined)
    if calibrated := len(usable) >= calibration.FEWEST_TO_CALIBRATE:
        probabilities, temperatures = calibration.calibrate(probabilities, candidates, labels, confined=confined)
    else:
        temperatures = calibration.Temperatures(usual=cooled, shadowed=cooled)
        probabilities = temperatures.within_sets(probabilities, candidates, confined=confined)
    return Judgement(
        probabilities=probabilities,
        suspicion=suspicion if confined else (probabilities * ~candidates).sum(axis=1),
        evidence=evidence,
        temperatures=temperatures,
        confined=confined,
        calibrated=calibrated,
    )


def resolve(data: LabelData, outcome: Result, *, seed: int, options: ResolveOptions | None = None) -> None:
    """Add to a finished cross-validation."""
    options, candidates, rows = options or ResolveOptions(), data.rows.candidates, outcome.predictions["row"]
    miss_rate = miss_rate_of(data, options.miss_rate)
    judged = judge(data, outcome.predictions["probability"][np.argsort(rows)], miss_rate=miss_rate)
    within = judged.probabilities
    decisions, findings = decide(data, within, options, confined=judged.confined)
    columns = _with_checked_labels(data, _columns(data, judged) | decisions)
    outcome.add_table(
        "resolved.csv", {"id": data.ids, **{name: _in_input_order(data, c) for name, c in columns.items()}}
    )
    outcome.findings |= findings | _accuracy(within, candidates, data.labels)
    outcome.findings |= {
        "calibrated": judged.calibrated,
        "temperature": judged.temperatures.usual,
        "all_full": bool(candidates.all()) and data.votes is None,
        "checked": int(columns["checked"].sum()),
        "outside": int((columns["outside"] & ~columns["checked"]).sum()),
        "miss_rate": miss_rate,
    }
    if data.votes is not None and (crowd := judged.evidence.crowd) is not None:
        outcome.add_table("annotators.csv", _annotator_columns(crowd, data.votes, data.classes))
        outcome.findings["votes"] = {"people": len(crowd.people), "has_features": bool(data.rows.features.size)}
    could_promise_more = (options.precision or options.coverage) and not data.random_sample.all()
    if data.checks is not None or not judged.calibrated or could_promise_more:
        all_random = not judged.calibrated or not data.random_sample.any()
        batch = next_batch(data, within, options, seed=seed, all_random=all_random)
        if len(batch.rows):
            outcome.add_table("to_check.csv", to_check_columns(data, batch, within))
            outcome.findings["to_check"] = {
                "file": "to_check.csv",
                "rows": len(batch.rows),
                "random": int((~batch.chosen[batch.rows]).sum()),
            }
            outcome.table_rows["to_check.csv"] = data.kept[batch.with_earlier]
    outcome.predictions["resolved_probability"] = within[rows]
    if outcome.model is not None:
        outcome.model = replace(outcome.model, temperatures=judged.temperatures, evidence=judged.evidence)
        del within, judged  # with thousands of classes, each such matrix is hundreds of megabytes
        outcome.predictions["saved_model_probability"] = outcome.model.within_sets(
            data.rows.features[rows], outcome.predictions["candidates"], data.votes and data.votes.take(rows)
        )


def _columns(data: LabelData, judged: Judgement) -> dict[str, Any]:
    candidates, best = data.rows.candidates, judged.probabilities.argmax(axis=1)
    return label_columns(judged.probabilities, candidates, data.classes, confined=judged.confined) | {
        "shadowed": has_candidate_among(candidates, list(shadows(candidates))),
        "suspect": judged.suspicion > 0.5,
        "suspicion": np.minimum(judged.suspicion.astype(np.float64), 0.9999),
        "checked": np.zeros(len(best), dtype=bool),
        "outside": ~candidates[np.arange(len(best)), best],
    }


def _with_checked_labels(data: LabelData, columns: dict[str, Any]) -> dict[str, Any]:
    """A person's answer is final."""
    if data.checks is None:
        return columns
    rows = np.flatnonzero(data.checks.labels != UNKNOWN)
    answers = data.checks.labels[rows]
    names, outside = np.array(data.classes, dtype=object)[answers], ~data.rows.candidates[rows, answers]
    final = {"label": names, "probability": 1.0, "runner_up": "", "runner_up_probability": None, "label_set": names}
    final |= {
        "shadowed": False,
        "suspect": False,
        "suspicion": 0.0,
        "checked": True,
        "outside": outside,
        "accept": True,
    }
    for name in final.keys() & columns.keys():
        columns[name] = np.array(columns[name], dtype=getattr(columns[name], "dtype", object))
        columns[name][rows] = final[name]
    return columns


def _annotator_columns(crowd: Crowd, votes: Votes, classes: list[str]) -> dict[str, Any]:
    """The least reliable first."""
    order = np.argsort(crowd.accuracy, kind="stable")
    mistakes = [crowd.commonest_mistake(person) for person in order]
    return {
        "annotator": [crowd.people[person] for person in order],
        "votes": np.bincount(votes.annotator, minlength=len(order))[order].tolist(),
        "reliability": crowd.accuracy[order],
        "often_says": [classes[its[1]] if its else "" for its in mistakes],
        "instead_of": [classes[its[0]] if its else "" for its in mistakes],
    }


def _in_input_order(data: LabelData, column: Any) -> np.ndarray:
    """Dropped rows keep their place, empty."""
    full = np.full(len(data.ids), None, dtype=object)
    full[data.kept] = column
    return full


def _accuracy(within: np.ndarray, candidates: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """A row with one candidate is right without any model, so those that needed a choice are also counted apart."""
    if not (known := labels != UNKNOWN).any():
        return {}
    right, sizes = (within.argmax(axis=1) == labels)[known], candidates.sum(axis=1)[known]
    found = {
        "labelled": len(right),
        "resolved_accuracy": float(right.mean()),
        "resolved_accuracy_interval": accuracy_interval(right),
        "resolved_ece": ece(within.max(axis=1)[known], right),
    }
    if (chosen := sizes > 1).any():
        is_inside = candidates[np.flatnonzero(known), labels[known]]
        found["chosen"] = {
            "rows": int(chosen.sum()),
            "accuracy": float(right[chosen].mean()),
            "interval": accuracy_interval(right[chosen]),
            "chance": float((is_inside / sizes)[chosen].mean()),
        }
    return found
