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

    def zero_grad(self, set_to_none: bool = True) -> None:
        """torch's own spends more on its profiler and compiler guards than on the work."""
        if not set_to_none:
            super().zero_grad(set_to_none)
            return
        for group in self.param_groups:
            for param in group["params"]:
                param.grad = None

    def _update(self, group: dict[str, Any]) -> None:
        """A weight without a gradient, such as a frozen one, keeps its value and its moments."""
        if not (params := group["params"]):
            return
        state = self.state[params[0]]
        if not state:
            start = params[0].new_full([sum(p.numel() for p in params)], 1e-6)
            state.update(step=0, m=start, v=start.clone())
        state["step"] += 1
        missed = state.setdefault("missed", [0] * len(params))  # for each weight, the steps that it had no part in
        if not any(missed) and all(p.grad is not None for p in params):
            _step(params, state["m"], state["v"], state["step"], group)
            return
        moments = (state[name].split([p.numel() for p in params]) for name in ("m", "v"))
        for number, (param, m, v) in enumerate(zip(params, *moments, strict=True)):
            if param.grad is None:
                missed[number] += 1
            else:
                _step([param], m, v, state["step"] - missed[number], group)


def _step(params: list[Any], m: Tensor, v: Tensor, step: int, group: dict[str, Any]) -> None:
    beta1, beta2 = group["betas"]
    g = torch.cat([p.grad.reshape(-1) for p in params])
    if group["weight_decay"]:
        g.add_(torch.cat([p.reshape(-1) for p in params]), alpha=group["weight_decay"])
    m.lerp_(g, 1 - beta1)
    squared = g.square_()
    v.addcmul_(torch.sub(v, squared).sign_(), squared, value=beta2 - 1)
    # Both bias corrections move into the scalars, which saves a pass over the weights.
    root = (1 - beta2**step) ** 0.5
    size = group["lr"] * root / (1 - beta1**step)
    direction = torch.div(m, torch.sqrt(v, out=g).add_(group["eps"] * root), out=g)
    for param, part in zip(params, direction.split([p.numel() for p in params]), strict=True):
        param.sub_(part.view_as(param), alpha=size)
