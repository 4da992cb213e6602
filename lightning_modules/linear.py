"""The linear layer of all our networks."""

from typing import Any

import torch
from torch import Tensor, nn

from candor.datamodules.links.sparse_matrix import SparseMatrix

# torch's default, MKL, leaves AVX-512 unused on AMD processors. From Zen 5 on, which VP2INTERSECT marks, oneDNN's
# product, the one that torch.compile calls, is about twice as fast. On earlier ones it is a little slower.
_CAPABILITIES: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
_ONEDNN = bool(_CAPABILITIES.get("avx512_vp2intersect")) and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_LARGE_PRODUCT = 2_000_000  # multiplications; below it, calling oneDNN costs more than it saves


class Linear(nn.Linear):
    """`nn.Linear` that also takes sparse rows, and gives large CPU products to oneDNN."""

    def forward(self, rows: Tensor | SparseMatrix) -> Tensor:
        return linear(rows, self.weight, self.bias)


def linear(rows: Tensor | SparseMatrix, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if isinstance(rows, SparseMatrix):
        projected = rows @ weight.T
        return projected if bias is None else projected + bias
    large = len(weight) > 1 and rows.numel() * len(weight) >= _LARGE_PRODUCT
    plain = rows.is_cpu and rows.dim() == 2 and rows.dtype == torch.float32
    if _ONEDNN and large and plain and not torch.is_autocast_enabled("cpu"):
        return _OneDnnLinear.apply(rows, weight, bias)
    return nn.functional.linear(rows, weight, bias)


def _times_transposed(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows, weight)
        return _times_transposed(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        rows, weight = ctx.saved_tensors
        for_rows, _, for_bias = ctx.needs_input_grad
        tall = len(rows) > 16 * len(weight)  # oneDNN would first copy the gradient to transpose it
        return (
            _times_transposed(gradient, weight.T) if for_rows else None,
            gradient.T @ rows if tall else _times_transposed(gradient.T, rows.T),
            gradient.sum(dim=0) if for_bias else None,
        )
