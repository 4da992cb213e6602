"""Trained networks as classifiers."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from candor.contracts import Classifier
from candor.devices import network_device
from candor.labels.scaling import Scaling
from candor.models.saved_network import SavedNetwork
from candor.tabular.inputs import Inputs
from candor.tabular.pixels.pictures import Pictures

_ROWS_AT_ONCE = 8192
_VALUES_AT_ONCE = 2**17  # of inputs, whose hidden layers are many times as large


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
        scores = [network(torch.from_numpy(features.batch(block)).to(device)).cpu() for block in blocks]
        return softmax(torch.cat(scores).double().numpy(), axis=1)


@dataclass(frozen=True, kw_only=True)
class OnPixels:
    """A classifier of vectors, which is given each picture's pixels in a row."""

    classifier: Classifier

    def predict_proba(self, features: Pictures) -> np.ndarray:
        return self.classifier.predict_proba(features.flattened())
