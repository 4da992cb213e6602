"""Candor from Python: the pipelines of the commands, without Hydra or Weights & Biases."""

from candor.estimators.labels import PartialLabelClassifier
from candor.estimators.links import LinkPredictor

__all__ = ["LinkPredictor", "PartialLabelClassifier"]
