"""How a network's weights are updated."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import nn

from candor.lightning_modules.yogi import Yogi
from candor.options import NonNegative, Positive, checked


@checked
@dataclass(frozen=True, kw_only=True)
class Optimizer:
    name: Literal["adam", "yogi"] = "adam"
    lr: Positive = 1e-3
    weight_decay: NonNegative = 0.0

    def build(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        if self.name == "yogi":
            return Yogi(parameters, lr=self.lr, weight_decay=self.weight_decay)
        return torch.optim.Adam(parameters, lr=self.lr, weight_decay=self.weight_decay, fused=True)
