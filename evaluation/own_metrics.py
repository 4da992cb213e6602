"""A user's metric: a function that names the columns of the predictions that it wants.

For partial labels the names are `probability` (n, K), `candidates` (n, K), and `prediction`, `label` and `row` (n,). A
function that takes `label` gets only the rows that have one. For links they are `pair` (n, 2), and `probability`,
`prediction`, `label`, `logit`, `mu` and `sigma` (n,). scikit-learn's `y_true`, `y_pred` and `y_score` are understood.

A metric never changes a fit, and a job's results are kept if it fails. Jobs of version 0.1 stored no validation
predictions, so a metric that is added to them gives only `test/NAME`.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

COLUMNS = {
    "partial_labels": ("probability", "prediction", "label", "candidates", "row"),
    "links": ("probability", "prediction", "label", "logit", "mu", "sigma", "pair"),
}
# scikit-learn's names, and the plurals. These fill only the parameters that have no default, or no real one.
_SYNONYMS = {"y_true": "label", "y_pred": "prediction", "labels": "label", "predictions": "prediction"}
_SYNONYMS |= {"logits": "logit", "pairs": "pair", "rows": "row"}
_SYNONYMS |= dict.fromkeys(["y_score", "y_prob", "y_proba", "probabilities"], "probability")


def wanted_columns(function: Callable[..., Any], task: str) -> dict[str, str | None]:
    """The column for each parameter that is to be filled; None where there is no such column."""
    wanted: dict[str, str | None] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        is_needed = parameter.default is parameter.empty
        if name in COLUMNS[task]:
            wanted[name] = name
        elif parameter.default is None and _SYNONYMS.get(name) == "probability":
            wanted |= {} if "probability" in wanted.values() else {name: "probability"}
        elif is_needed and name == "y_pred" and getattr(getattr(function, "func", None), "__name__", "") == "log_loss":
            wanted[name] = "probability"  # scikit-learn's earlier name for them in this one function
        elif is_needed and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            wanted[name] = _SYNONYMS[name] if _SYNONYMS.get(name) in COLUMNS[task] else None
    return wanted


def measure(function: Callable[..., Any], task: str, predictions: Mapping[str, np.ndarray], fold: int) -> float | None:
    """On one fold. A function that takes `label` sees only the rows that have one. None stands for undefined."""
    wanted = wanted_columns(function, task)
    chosen = (predictions["fold"] == fold) & ((predictions["label"] >= 0) | ("label" not in wanted.values()))
    if not chosen.any():
        return None
    probability = predictions["probability"]
    columns = {**predictions, "prediction": probability.argmax(1) if probability.ndim > 1 else 1 * (probability > 0.5)}
    value = function(**{name: columns[str(column)][chosen] for name, column in wanted.items()})
    if value is not None and np.ndim(value):
        raise TypeError(f"it returned values of the shape {tuple(np.shape(value))} rather than one number")
    return None if value is None or not math.isfinite(value) else float(value)
