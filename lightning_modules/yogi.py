"""The Yogi optimiser (Zaheer et al., 2018)."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor


# pytorch-optimizer's Yogi takes the same steps, tensor by tensor; one flat update is faster on small networks.
class Yogi(torch.optim.Optimizer):
    """m ← β₁m + (1 − β₁)g;  v ← v − (1 − β₂) sign(v − g²) g²;  θ ← θ − lr m̂ / (√v̂ + ε). Decay is L2."""

    def __init__(
        self,
        params: Iterable[Tensor] | Iterable[dict[str, Any]],
        *,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-3,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None if closure is None else closure()
        with torch.no_grad():
            for group in self.param_groups:
                self._update(group)
        return loss

    def _update(self, group: dict[str, Any]) -> None:
        params, (beta1, beta2) = group["params"], group["betas"]
        g = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).reshape(-1) for p in params])
        if group["weight_decay"]:
            g.add_(torch.cat([p.reshape(-1) for p in params]), alpha=group["weight_decay"])
        state = self.state[params[0]]
        if not state:
            state.update(step=0, m=torch.full_like(g, 1e-6), v=torch.full_like(g, 1e-6))
        state["step"] += 1
        m, v = state["m"].lerp_(g, 1 - beta1), state["v"]
        squared = g.square_()
        v.addcmul_(torch.sub(v, squared).sign_(), squared, value=beta2 - 1)
        # Both bias corrections move into the scalars, which saves a pass over the weights.
        root = (1 - beta2 ** state["step"]) ** 0.5
        size = group["lr"] * root / (1 - beta1 ** state["step"])
        direction = torch.div(m, torch.sqrt(v, out=g).add_(group["eps"] * root), out=g)
        for param, part in zip(params, direction.split([p.numel() for p in params]), strict=True):
            param.sub_(part.view_as(param), alpha=size)
