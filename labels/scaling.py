"""Feature scalings. A method fits one on its training rows and keeps it in its model."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import ndtri

ScalingName = Literal["none", "zscore", "unit", "zscore_unit", "global", "sphere", "root", "quantile"]

_LEVELS = np.linspace(0, 1, 201)


@dataclass(frozen=True, kw_only=True)
class Scaling:
    """`zscore` works by column, and gives a constant one scale 1. `unit` gives each row length 1.

    `global` centres the columns and divides all by one deviation. `sphere` centres them and gives each row length √d.
    `root` is a signed square root and then `global`. `quantile` makes each column normal, clipped at 3.
    """

    name: ScalingName
    centre: np.ndarray
    scale: np.ndarray
    quantiles: np.ndarray | None = None

    @classmethod
    def fit(cls, name: ScalingName, features: np.ndarray) -> Self:
        quantiles = np.quantile(features, _LEVELS, axis=0) if name == "quantile" else None
        features = _reshape(name, features, quantiles)
        centre, scale = features.mean(axis=0), np.ones(features.shape[1])
        if name in ("none", "unit"):
            centre = np.zeros_like(centre)
        elif name in ("zscore", "zscore_unit"):
            scale = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)
        elif name != "sphere":
            scale *= np.sqrt(features.var(axis=0).mean()) or 1
        return cls(name=name, centre=centre, scale=scale, quantiles=quantiles)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        features = (_reshape(self.name, features, self.quantiles) - self.centre) / self.scale
        if self.name in ("unit", "zscore_unit", "sphere"):
            length = np.sqrt(features.shape[1]) if self.name == "sphere" else 1
            features *= length / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-30)
        return features.astype(np.float32)


def _reshape(name: ScalingName, features: np.ndarray, quantiles: np.ndarray | None) -> np.ndarray:
    features = features.astype(np.float64)
    if name == "root":
        return np.sign(features) * np.sqrt(np.abs(features))
    if quantiles is not None:
        for column, edges in zip(features.T, quantiles.T, strict=True):
            # From both ends, so that a value that fills many quantiles lands in their middle.
            level = (np.interp(column, edges, _LEVELS) - np.interp(-column, -edges[::-1], -_LEVELS[::-1])) / 2
            column[:] = ndtri(level).clip(-3, 3)
    return features
