"""What keeps the processes of one fit in agreement. In a single process, all of it does nothing."""

import torch
from torch import Tensor, distributed

__all__ = ["from_all_processes"]


def from_all_processes(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor's rows from all processes, in the order of their ranks and without gradients.

    Every process must call it at the same point, and gets the same result.

    Args:
        tensors: Each is (rows, ...), on the fit's device. The number of rows may differ between processes.
    """
    tensors = tuple(tensor.detach() for tensor in tensors)
    if not (distributed.is_available() and distributed.is_initialized()):
        return tensors
    counts = torch.stack(_gathered(torch.tensor(list(map(len, tensors)), device=tensors[0].device)))
    return tuple(map(_joined, tensors, counts.T.tolist()))


def _joined(tensor: Tensor, counts: list[int]) -> Tensor:
    padded = tensor.new_zeros(max(counts), *tensor.shape[1:])  # all processes must send the same shape
    padded[: len(tensor)] = tensor
    return torch.cat([part[:count] for part, count in zip(_gathered(padded), counts, strict=True)])


def _gathered(tensor: Tensor) -> list[Tensor]:
    parts = [torch.empty_like(tensor) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, tensor)
    return parts
