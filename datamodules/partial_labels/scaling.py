"""Feature scalings. A method fits one on its training rows and keeps it in its model."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

ScalingName = Literal["none", "zscore"]


@dataclass(frozen=True, kw_only=True)
class Scaling:
    name: ScalingName
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, name: ScalingName, features: np.ndarray) -> Self:
        features = features.astype(np.float64)
        centre, scale = np.zeros(features.shape[1]), np.ones(features.shape[1])
        if name == "zscore":
            centre = features.mean(axis=0)
            scale = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)
        return cls(name=name, centre=centre, scale=scale)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return ((features - self.centre) / self.scale).astype(np.float32)
