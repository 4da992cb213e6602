"""The floor for any method: class frequencies, without looking at the features."""

from dataclasses import dataclass

import numpy as np

from candor.contracts import FitContext
from candor.labels.classical import normalised
from candor.tabular.data import CandidateRows


@dataclass(frozen=True)
class Constant:
    probabilities: np.ndarray

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return np.tile(self.probabilities, (len(features), 1))


@dataclass(frozen=True, kw_only=True)
class Majority:
    """Each row shares one vote among its candidates."""

    def fit(self, rows: CandidateRows, context: FitContext) -> Constant:
        return Constant(normalised(rows.candidates).mean(axis=0))
