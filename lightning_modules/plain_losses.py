"""Takes a loss in whichever form it is given."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from candor.runtime.recipes import Rebuildable, Recipe, build, is_module


class FunctionLoss(Rebuildable, nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return self.function(outputs, targets)


def fresh_loss(given: Any) -> nn.Module:
    """From a class or function that builds a loss, from a module to copy, or from a function that is the loss."""
    if is_module(given):
        return copy.deepcopy(given)
    parameters = inspect.signature(given).parameters.values()
    needs = [p for p in parameters if p.default is p.empty and p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    loss = given if len(needs) >= 2 and not isinstance(Recipe.of(given).func, type) else build(given)
    return loss if is_module(loss) else FunctionLoss(loss)
