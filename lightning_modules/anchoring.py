"""The callback that anchors a LightningModule's network."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from candor.errors import CandorError
from candor.networks.anchoring import AnchorSpec, attach

__all__ = ["Anchoring"]


class Anchoring(Callback):
    """Anchors a LightningModule's `network` (or the module itself), probing it with `example_input_array`.

    Args:
        spec: Where and how.
    """

    def __init__(self, spec: AnchorSpec) -> None:
        self.spec = spec

    # `setup` precedes optimiser creation and checkpoint loading. Any later, new weights would stay untrained.
    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        attach(getattr(pl_module, "network", pl_module), self.spec, *example_of(pl_module))


def example_of(module: LightningModule) -> tuple[Any, ...]:
    if (example := module.example_input_array) is None:
        raise CandorError("Anchoring needs a small input to probe with. Set example_input_array.")
    return example if isinstance(example, tuple) else (example,)
