"""E-ΔUQ+ as a method."""

from candor.datamodules.links.batches import Batching
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.links.ranking import RankedLinks
from candor.lightning_modules.optimisation import Optimizer
from candor.networks.anchoring import AnchorSpec
from candor.networks.links.plus import PlusNetwork

__all__ = ["eduq_plus"]


def eduq_plus() -> DeepLinks:
    """The method of conf/method/eduq_plus.yaml, for use without Hydra."""
    return RankedLinks(
        network=PlusNetwork,
        anchoring=AnchorSpec(at="mix"),
        batching=Batching(steps=5, hide_targets=True, nearby=0.5),
        optimizer=Optimizer(
            name="adamw", lr=0.02, weight_decay=0.05, lr_of=dict.fromkeys(["encoder", "mix", "decoder"], 0.003)
        ),
        keep_best="aupr",
        patience=10,
        trainer={"max_epochs": 40},
    )
