"""Runs a network without leaving a trace in it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import nn


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Without gradients and in evaluation mode. Afterwards each layer has the mode that it had."""
    modes = {module: module.training for module in network.modules()}
    try:
        with torch.no_grad():
            network.eval()
            yield
    finally:
        for module, training in modes.items():
            module.training = training


@contextmanager
def dry_run(network: nn.Module) -> Iterator[None]:
    """For a made-up input, whose graph torch-geometric's `cached=True` would otherwise keep for good."""
    with ExitStack() as undo, evaluating(network):
        for module in network.modules():
            for name in (name for name in vars(module) if name.startswith("_cached_")):
                undo.callback(setattr, module, name, getattr(module, name))
        yield
