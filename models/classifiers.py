"""A trained network as a classifier."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from candor.devices import network_device
from candor.labels.scaling import Scaling
from candor.models.saved_network import SavedNetwork

_ROWS_AT_ONCE = 8192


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
