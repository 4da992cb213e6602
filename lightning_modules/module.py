"""What all of Candor's LightningModules share, so that each works alone in a plain Trainer."""

import dataclasses
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, ClassVar, Self

import torch
from pytorch_lightning import Callback, LightningModule
from torch import Tensor, nn

from candor.devices import LINKS_ON_ONE_DEVICE
from candor.errors import CandorError, refusal
from candor.lightning_modules.anchoring import example_of
from candor.lightning_modules.distributed import Agreement, fits_alone
from candor.networks.anchoring import AnchorSpec, attach, find_anchor
from candor.runtime.recipes import Fresh, build
from candor.storage.plain_data import decode, encode, is_own_code, trusting


class NetworkModule(LightningModule):
    """Logs `train/loss` once an epoch, and keeps in its checkpoints what it takes to build it again.

    A checkpoint can rebuild Candor's networks, any `CandidateLoss` or `LinkNetwork`, and whatever a job built from its
    config. Pass any other module again, as in `load_from_checkpoint(path, network=MyNetwork())`. A job's checkpoint
    takes the features as that fit scaled them.
    """

    network: nn.Module
    precisions: ClassVar[tuple[str, ...]] = ("32-true", "16-mixed", "bf16-mixed")
    only_logs: ClassVar[tuple[str, ...] | None] = None  # for a preliminary stage, which lacks the task's metrics
    is_distributable: ClassVar[bool] = False  # whether each of several processes can take a share of a batch

    def __init__(self) -> None:
        super().__init__()
        self.logs_underscored_names = True  # `val_aupr` beside `val/aupr`, in a user's own Trainer
        self._losses: list[Tensor] = []

    def __setattr__(self, name: str, value: Any) -> None:
        # Lightning notes each hook's name on the module, forty times a step, and torch would check each for a weight.
        if (value is None or type(value) is str) and name in self.__dict__:
            self.__dict__[name] = value
        else:
            super().__setattr__(name, value)

    def arguments(self) -> dict[str, Any]:
        """Those of `__init__`."""
        raise NotImplementedError

    def setup(self, stage: str) -> None:
        if self.trainer.precision not in self.precisions:
            problem = "This method cannot run at `trainer.precision={given}`. Choose from: {choices}."
            raise refusal(problem, given=self.trainer.precision, choices=", ".join(self.precisions))
        if stage == "fit" and self.trainer.world_size > 1 and not self.is_distributable:
            raise CandorError(LINKS_ON_ONE_DEVICE)
        fits_alone.set(self.trainer.world_size == 1)

    def teardown(self, stage: str) -> None:
        fits_alone.set(False)

    def configure_callbacks(self) -> list[Callback]:
        return [Agreement()] if self.trainer.world_size > 1 else []

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        # `log` in every step would cost a tenth of it. The last step logs, since callbacks end an epoch first.
        if outputs:
            self._losses.append(outputs["loss"])
        if self.trainer.is_last_batch:
            self._log_loss()

    def on_train_epoch_end(self) -> None:
        self._log_loss()  # of an epoch that was cut short

    def log_metrics(self, part: str, metrics: Mapping[str, Any], *, size: int) -> None:
        marks = "/_" if self.logs_underscored_names else "/"
        named = {f"{part}{mark}{name}": value for mark in marks for name, value in metrics.items()}
        self.log_dict(named, batch_size=size, sync_dist=self.trainer.world_size > 1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["arguments"] = {}
        for name, value in self.arguments().items():
            arrays: dict[str, Any] = {}
            with suppress(CandorError):  # nothing says how it was built, so whoever loads has to bring it
                if (encoded := encode(value, arrays)) is not None and not arrays:
                    checkpoint["arguments"][name] = encoded
        checkpoint["missing_arguments"] = sorted(self.arguments().keys() - checkpoint["arguments"].keys())
        if (anchor := find_anchor(self.network)) is not None:
            checkpoint["anchoring"] = dataclasses.asdict(anchor.spec)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "anchoring" in checkpoint:
            attach(self.network, AnchorSpec(**checkpoint["anchoring"]), *example_of(self))

    @classmethod
    def load_from_checkpoint(
        cls, checkpoint_path: str | Path | IO[bytes], *args: Any, trust: Collection[str] = (), **options: Any
    ) -> Self:
        """As in Lightning. The network, the loss and the anchoring are built again from what the checkpoint says.

        Args:
            checkpoint_path: The file.
            args: Lightning's own.
            trust: Your own modules or packages that it may import and call. Those of the running script, and any
                others outside an installed package that it has imported already, need no mention.
            options: Lightning's own, and arguments of `__init__`, which replace the stored ones.
        """
        stored = torch.load(checkpoint_path, map_location="meta", weights_only=options.get("weights_only") is not False)
        if hasattr(checkpoint_path, "seek"):
            checkpoint_path.seek(0)
        for name in set(stored.get("missing_arguments", ())) - options.keys():
            raise CandorError(f"The checkpoint cannot say how to build its {name}. Pass {name}=... to load it.")
        named = trusting(trust)
        for name in stored.get("arguments", {}).keys() - options.keys():
            value = decode(stored["arguments"][name], {}, lambda module: named(module) or is_own_code(module))
            options[name] = build(value.recipe) if isinstance(value, Fresh) else value
        return super().load_from_checkpoint(checkpoint_path, *args, **options)

    def _log_loss(self) -> None:
        if self._losses:
            loss = torch.stack(self._losses).mean() * self.trainer.accumulate_grad_batches
            is_shared = self.trainer.world_size > 1
            self.log("train/loss", loss, on_step=False, on_epoch=True, batch_size=1, sync_dist=is_shared)
            self._losses.clear()
