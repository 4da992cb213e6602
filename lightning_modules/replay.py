"""Spares the later passes of anchored inference the work that the first has done."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn

from candor.lightning_modules.linear import Linear


@contextmanager
def replaying(
    network: nn.Module, *, is_early: Callable[[], bool], is_shifted: Callable[[Tensor], bool]
) -> Iterator[Callable[[], None]]:
    """Records a pass. Once the yielded function is called, two kinds of layer answer from the record.

    One that finished while `is_early()` repeats its output. A linear one whose input `is_shifted`, differing between
    passes by the same amount in every row, maps that one row and adds it.

    That is wrong for a layer with side effects, so only a network that declares itself `replayable` is recorded.
    """
    calls: Counter[nn.Module] = Counter()
    answers: dict[nn.Module, Callable[..., Tensor]] = {}

    def record(module: nn.Module, args: tuple[Any, ...], output: Any) -> None:
        calls[module] += 1
        if is_early() and isinstance(output, Tensor):
            answers[module] = partial(_repeated, output.clone())
        elif type(module) in (nn.Linear, Linear) and args and is_shifted(args[0]):
            answers[module] = partial(_shifted, module, args[0][:1].clone(), output.clone())

    def start_replay() -> None:
        recording.close()
        while answers:
            module, answer = answers.popitem()
            if calls[module] == 1 and "forward" not in vars(module):
                module.forward = answer
                undo.callback(delattr, module, "forward")

    with ExitStack() as recording, ExitStack() as undo:
        for module in network.modules() if getattr(network, "replayable", False) else ():
            if next(module.parameters(), None) is not None:
                recording.enter_context(module.register_forward_hook(record, prepend=True))
        yield start_replay


def _repeated(output: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
    return output.clone()  # the next layer may work in place


def _shifted(layer: Any, first_row: Tensor, output: Tensor, rows: Tensor) -> Tensor:
    return output + (rows[:1] - first_row) @ layer.weight.T
