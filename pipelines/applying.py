"""Applies a saved model to a file. Nothing here imports Lightning."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from candor.models.labels import LabelModel
from candor.models.links import GraphModel
from candor.pipelines.links.applying import score_pairs
from candor.pipelines.partial_labels.applying import label_rows

_APPLY: dict[type, Callable[..., dict[str, Any]]] = {LabelModel: label_rows, GraphModel: score_pairs}


class Applied(NamedTuple):
    columns: dict[str, Any]
    remarks: list[str]  # about the file, for the user


def apply_to_file(model: Any, path: Path | None, **reading: Any) -> Applied:
    """`reading` holds the separator, decimal, encoding and sheet, and for links a `Question`'s options.

    A user's own model brings its `predict_file`.
    """
    remarks: list[str] = []
    for kind, apply in _APPLY.items():
        if isinstance(model, kind):
            return Applied(apply(model, path, remarks, **reading), remarks)
    return Applied(model.predict_file(path, **reading), remarks)
