"""The Yogi optimiser (Zaheer et al., 2018)."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam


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
            self._flat(params, state["m"], state["v"]).step(state["step"], group)
            return
        moments = (state[name].split([p.numel() for p in params]) for name in ("m", "v"))
        for number, (param, m, v) in enumerate(zip(params, *moments, strict=True)):
            if param.grad is None:
                missed[number] += 1
            else:
                self._flat([param], m, v).step(state["step"] - missed[number], group)

    def _flat(self, params: list[Any], m: Tensor, v: Tensor) -> "_Flat":
        flat = self._flats.get(key := (params[0], len(params)))
        if flat is None or flat.m.data_ptr() != m.data_ptr():  # a checkpoint brings other tensors
            flat = self._flats[key] = _Flat(params, m, v)
        return flat

    @cached_property
    def _flats(self) -> dict[tuple[Tensor, int], "_Flat"]:
        return {}


class _Flat:
    """Weights with their flat moments. Its buffers and views are kept, since making them costs a third of a step."""

    def __init__(self, params: list[Any], m: Tensor, v: Tensor) -> None:
        self.params, self.m, self.v = params, m, v
        self.g, self.spare = torch.empty_like(m), torch.empty_like(m)
        self.count = m.new_empty(len(params), dtype=torch.float32)
        self.counts, sizes = list(self.count), [p.numel() for p in params]
        self.parts = [list(map(Tensor.view_as, flat.split(sizes), params)) for flat in (self.g, m, v)]
        self.fused = all(p.is_contiguous() for p in params)

    def step(self, number: int, group: dict[str, Any]) -> None:
        beta1, beta2 = group["betas"][0], max(group["betas"][1], 1e-12)  # v is divided by it
        g = torch.cat([p.grad.reshape(-1) for p in self.params], out=self.g)
        if group["weight_decay"]:
            g.add_(torch.cat([p.reshape(-1) for p in self.params], out=self.spare), alpha=group["weight_decay"])
        # Adam's fused kernel takes v to β₂v + (1 − β₂)g², so it is given the v from which that leads to Yogi's.
        falling = torch.addcmul(self.v, g, g, value=-1, out=self.spare).gt_(0).mul_(g)
        self.v.addcmul_(falling, g, value=2 * (beta2 - 1)).div_(beta2)
        self.count.fill_(number - 1)
        options = {"beta1": beta1, "beta2": beta2, "lr": group["lr"], "eps": group["eps"], "weight_decay": 0.0}
        gradients, ms, vs = self.parts
        adam(
            self.params, gradients, ms, vs, [], self.counts, fused=self.fused, amsgrad=False, maximize=False, **options
        )
