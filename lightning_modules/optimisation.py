"""How a network's weights are updated."""

from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import nn

from candor.errors import CandorError, suggest
from candor.lightning_modules.yogi import Yogi
from candor.options import NonNegative, Positive, checked


@checked
@dataclass(frozen=True, kw_only=True)
class Optimizer:
    name: Literal["adam", "adamw", "sgd", "yogi"] = "adam"  # sgd has momentum 0.9
    lr: Positive = 1e-3
    weight_decay: NonNegative = 0.0
    schedule: Literal["constant", "cosine"] = "constant"
    lr_of: dict[str, Positive] = field(default_factory=dict)  # other rates for submodules, by name

    def for_lightning(self, network: nn.Module, *, epochs: int) -> dict[str, Any]:
        """What `configure_optimizers` returns."""
        optimizer = self.build(network)
        if self.schedule == "constant":
            return {"optimizer": optimizer}
        return {"optimizer": optimizer, "lr_scheduler": torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)}

    def build(self, network: nn.Module) -> torch.optim.Optimizer:
        modules = dict(network.named_modules())
        for name in self.lr_of.keys() - modules.keys():
            raise CandorError(f"optimizer.lr_of names {name}, which the network lacks. {suggest(name, modules)}")
        groups: list[dict[str, Any]] = [
            {"params": list(modules[name].parameters()), "lr": lr} for name, lr in self.lr_of.items()
        ]
        taken = {weight for group in groups for weight in group["params"]}
        groups.append({"params": [weight for weight in network.parameters() if weight not in taken]})
        options: dict[str, Any] = {"lr": self.lr, "weight_decay": self.weight_decay}
        match self.name:
            case "adam":
                return torch.optim.Adam(groups, **options, fused=True)
            case "adamw":
                return torch.optim.AdamW(groups, **options, fused=True)
            case "sgd":
                return torch.optim.SGD(groups, **options, momentum=0.9)
            case "yogi":
                return Yogi(groups, **options)
