"""The end of the pipeline on a user's table: resolved labels, how far to trust them, and a sample to check."""

from dataclasses import replace
from typing import Any

import numpy as np

from candor.evaluation import resolution
from candor.evaluation.chance import accuracy_interval
from candor.evaluation.learnability import has_candidate_among, shadows
from candor.evaluation.reliability import ece
from candor.models.labels import label_columns
from candor.pipelines.pipeline import Outcome
from candor.readers.partial_labels.rows import UNKNOWN, PartialLabelData

_SAMPLE = 100


def resolve(data: PartialLabelData, outcome: Outcome, *, seed: int) -> None:
    """Add to a finished cross-validation. Each row is judged by the fit that did not see it."""
    candidates, labels = data.rows.candidates, data.labels
    rows = outcome.predictions["row"]
    probabilities = outcome.predictions["probability"][np.argsort(rows)]
    temperature = resolution.set_temperature(probabilities, candidates)
    doubt = resolution.suspicion(probabilities, candidates, temperature)
    calibrated = len(resolution.calibrating_rows(candidates, labels)) >= resolution.FEWEST_TO_CALIBRATE
    if calibrated:
        within, temperatures = resolution.calibrate(probabilities, candidates, labels)
    else:
        cooled = max(temperature, 1.0)  # they run high as it is
        temperatures = resolution.Temperatures(usual=cooled, shadowed=cooled)
        within = temperatures.within_sets(probabilities, candidates)
    del probabilities  # with thousands of classes, each such matrix is hundreds of megabytes

    columns = label_columns(within, candidates, data.classes)
    columns |= {
        "shadowed": has_candidate_among(candidates, list(shadows(candidates))),
        "suspect": doubt > 0.5,
        "suspicion": np.minimum(doubt.astype(np.float64), 0.9999),
    }
    outcome.add_table(
        "resolved.csv", {"id": data.ids, **{name: _in_input_order(data, c) for name, c in columns.items()}}
    )
    outcome.findings |= {
        "calibrated": calibrated,
        "temperature": temperatures.usual,
        "all_full": bool(candidates.all()),
    }
    outcome.findings |= _accuracy(within, candidates, labels)
    if not calibrated:
        sample = rows_to_check(len(labels), seed=seed)
        # Without our answers, which would sway whoever checks.
        form = {
            "id": [data.ids[data.kept[row]] for row in sample],
            "candidates": [columns["candidates"][row] for row in sample],
        }
        outcome.add_table("to_check.csv", form | {"label": [""] * len(sample)})
    outcome.predictions["resolved_probability"] = within[rows]
    del within
    if outcome.model is not None:
        outcome.model = replace(outcome.model, temperatures=temperatures)
        from_saved = outcome.model.within_sets(data.rows.features[rows], outcome.predictions["candidates"])
        outcome.predictions["saved_model_probability"] = from_saved


def rows_to_check(rows: int, *, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:_SAMPLE])


def _in_input_order(data: PartialLabelData, column: Any) -> np.ndarray:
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
