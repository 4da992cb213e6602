"""Applies a saved model to a file. Nothing here imports Lightning."""

from pathlib import Path
from typing import Any, NamedTuple

from candor.models.labels import LabelModel
from candor.pipelines.links.applying import score_pairs
from candor.pipelines.partial_labels.applying import label_rows


class Applied(NamedTuple):
    columns: dict[str, Any]
    remarks: list[str]  # about the file, for the user


def apply_to_file(model: Any, path: Path | None, **reading: Any) -> Applied:
    """`reading` holds the separator, decimal, encoding and sheet, and for links a `Question`'s options."""
    remarks: list[str] = []
    apply = label_rows if isinstance(model, LabelModel) else score_pairs
    return Applied(apply(model, path, remarks, **reading), remarks)  # type: ignore[arg-type]
