"""What keeps the processes of one fit in agreement. In a single process, all of it does nothing."""

from contextvars import ContextVar
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, distributed, nn

__all__ = ["from_all_processes"]

# True during a fit on one device, which a process of some larger group may well run by itself.
fits_alone: ContextVar[bool] = ContextVar("fits_alone", default=False)


def from_all_processes(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor's rows from all processes, in the order of their ranks and without gradients.

    Every process must call it at the same point, and gets the same result.

    Args:
        tensors: Each is (rows, ...), on the fit's device. The number of rows may differ between processes.
    """
    return whole_batch(*(tensor.detach() for tensor in tensors))


def whole_batch(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Like `from_all_processes`, with gradients, for a loss that compares the rows of a batch with each other."""
    if fits_alone.get() or not has_process_group():
        return tensors
    counts = torch.stack(_gathered(torch.tensor(list(map(len, tensors)), device=tensors[0].device)))
    return tuple(map(_joined, tensors, counts.T.tolist()))


def has_process_group() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def share_row_state(loss: nn.Module, positions: Tensor, *, rows: int) -> None:
    """After a step, give every process what the others wrote for their `positions` into the buffers (rows, ...)."""
    saved = loss.state_dict(keep_vars=True).values()
    buffers = (each for each in saved if isinstance(each, Tensor) and not isinstance(each, nn.Parameter))
    if tables := [buffer for buffer in buffers if buffer.shape[:1] == (rows,)]:
        places, *updates = from_all_processes(positions, *(table[positions] for table in tables))
        for table, update in zip(tables, updates, strict=True):
            table[places] = update


class Agreement(Callback):
    """Equalises what DDP leaves to each process: initial buffers, batch-norm statistics and thawed weights."""

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._frozen = [weight for weight in pl_module.parameters() if not weight.requires_grad]
        for buffer in pl_module.buffers():
            first = buffer.clone(memory_format=torch.contiguous_format)
            distributed.broadcast(_sendable(first), src=0)
            if not buffer.equal(first):
                buffer.copy_(first)

    def on_after_backward(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # DDP only averages the gradients of weights that were trainable at the start.
        _average([weight.grad for weight in self._frozen if weight.grad is not None])

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.on_train_epoch_end(trainer, pl_module)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        _average([each for name, each in pl_module.named_buffers() if name.endswith(("running_mean", "running_var"))])


def _average(tensors: list[Any]) -> None:
    """In place, and in one exchange."""
    if tensors:
        sums = torch.cat([tensor.flatten().double() for tensor in tensors])  # so that equal values stay as they are
        distributed.all_reduce(sums)
        for tensor, part in zip(tensors, sums.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(part.view(tensor.shape) / distributed.get_world_size())


def _joined(tensor: Tensor, counts: list[int]) -> Tensor:
    padded = tensor.new_zeros(max(counts), *tensor.shape[1:])  # all processes must send the same shape
    padded[: len(tensor)] = tensor.detach()
    parts = [part[:count] for part, count in zip(_gathered(padded), counts, strict=True)]
    if tensor.requires_grad:  # each process has its own rows' part of the gradient, and DDP takes the parts' mean
        parts[distributed.get_rank()] = _ScaledGradient.apply(tensor, len(counts))
    return torch.cat(parts)


class _ScaledGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, factor: int) -> Tensor:
        ctx.factor = factor
        return tensor.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.factor, None


def _gathered(tensor: Tensor) -> list[Tensor]:
    parts = [torch.empty_like(tensor) for _ in range(distributed.get_world_size())]
    distributed.all_gather(list(map(_sendable, parts)), _sendable(tensor))
    return parts


def _sendable(tensor: Tensor) -> Tensor:
    """A view of it in a type that every backend takes."""
    return tensor.view(torch.uint8) if tensor.dtype == torch.bool else tensor
