"""Trained networks as classifiers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from candor.contracts import Classifier
from candor.devices import encoder_device, network_device, running_on
from candor.errors import CandorError
from candor.labels.scaling import Scaling
from candor.models.saved_network import SavedNetwork
from candor.tabular.inputs import Inputs
from candor.tabular.pixels.pictures import Pictures
from candor.tabular.tuning import TunableRows

_ROWS_AT_ONCE = 8192
_VALUES_AT_ONCE = 2**17  # of inputs, whose hidden layers are many times as large
_LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True, kw_only=True)
class NetworkClassifier:
    scaling: Scaling
    network: SavedNetwork

    @torch.no_grad()
    def scores(self, features: np.ndarray) -> np.ndarray:
        network = self.network.build().to(device := network_device())
        blocks = torch.from_numpy(self.scaling(features)).split(_ROWS_AT_ONCE)
        return torch.cat([network(block.to(device)).cpu() for block in blocks]).double().numpy()

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.scores(features), axis=1)


@dataclass(frozen=True, kw_only=True)
class InputsClassifier:
    """A network that reads its rows itself, a batch at a time."""

    network: SavedNetwork

    @torch.no_grad()
    def predict_proba(self, features: Inputs) -> np.ndarray:
        network = self.network.build().to(device := network_device())
        blocks = np.array_split(np.arange(len(features)), min(len(features), 1 + features.size // _VALUES_AT_ONCE))
        scores = [network(features.tensors(block).to(device)).cpu() for block in blocks]
        return softmax(torch.cat(scores).double().numpy(), axis=1)


@dataclass(frozen=True, kw_only=True)
class OnPixels:
    """A classifier of vectors, which is given each picture's pixels in a row."""

    classifier: Classifier

    def predict_proba(self, features: Pictures) -> np.ndarray:
        return self.classifier.predict_proba(features.flattened())


@dataclass(frozen=True, kw_only=True)
class Sharpened:
    """A classifier whose probabilities are raised to the power `factor`, and normalised."""

    classifier: Classifier
    factor: float

    def predict_proba(self, features: Any) -> np.ndarray:
        return softmax(self.factor * log_scores(self.classifier.predict_proba(features)), axis=1)


def log_scores(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(min=_LEAST_PROBABILITY))


@dataclass(frozen=True, kw_only=True)
class TunedClassifier:
    """The mean of a classifier of the frozen features and one with fine-tuned encoders, if that earned a `weight`."""

    frozen: Classifier
    tuned: Classifier | None = None
    weight: float = 0.0

    def predict_proba(self, features: TunableRows) -> np.ndarray:
        if not isinstance(features, TunableRows):
            raise CandorError("A fine-tuned model takes the texts or pictures themselves. Give it a table of them.")
        frozen = self.frozen.predict_proba(features.vectors())
        if self.tuned is None:
            return frozen
        with running_on(encoder_device()):
            return (1 - self.weight) * frozen + self.weight * self.tuned.predict_proba(features)
