"""A saved partial-label model."""

from dataclasses import dataclass

from candor.contracts import Classifier


@dataclass(frozen=True, kw_only=True)
class LabelModel:
    classifier: Classifier
    classes: list[str]
