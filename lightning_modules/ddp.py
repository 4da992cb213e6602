"""Spreads one stage of a fit over several devices, by Lightning's DDP.

The calling process is rank 0. It keeps the module, the callbacks and the loggers, and goes on alone after the stage.
The other ranks get copies. Lightning's own launchers would run the whole script again, or hand back only the weights.
"""

import copy
import inspect
import os
import random
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np
import torch
from pytorch_lightning import Callback, LightningDataModule, LightningModule, Trainer
from pytorch_lightning.plugins.environments import ClusterEnvironment, LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from torch import distributed, nn

from candor.contracts import derive_seed
from candor.errors import refusal
from candor.lightning_modules.distributed import fits_alone, has_process_group
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.stage import Stage
from candor.runtime.other_processes import STOP_SIGNALS, alongside
from candor.runtime.side_by_side import can_fork
from candor.runtime.threads import limited_threads

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
# Newer versions of torch have renamed this option.
_DDP_OPTIONS = inspect.signature(nn.parallel.DistributedDataParallel).parameters
_SENDS_BUFFERS = "forward_sync_buffers" if "forward_sync_buffers" in _DDP_OPTIONS else "broadcast_buffers"
_CANNOT_COPY = (
    "The fit cannot be copied to other processes: {error}. Open files and connections only when they are first used, "
    "or set `trainer.devices=1`."
)


def fit_in_processes(stage: Stage, *, count: int, seed: int) -> Trainer:
    """Returns the Trainer of rank 0."""
    if has_process_group():
        raise refusal("This process is already part of a distributed group. Set `trainer.devices=1`.")
    with TemporaryDirectory() as folder:
        group = _Group(count, Path(folder), seed, torch.get_num_threads())
        try:
            work = cloudpickle.dumps(partial(group.help_with, _for_other_ranks(stage)))
        except Exception as error:
            raise refusal(_CANNOT_COPY, error=error) from error
        trainer = group.trainer(stage, rank=0)
        fork = can_fork() and group.threads == 1  # OpenMP's threads do not survive a fork either
        try:
            with alongside(work, count - 1, fork=fork, unblock=_abort):
                group.fit(stage, trainer)
        finally:
            if has_process_group():  # only after a failure
                _abort()
                distributed.destroy_process_group()
    return trainer


def _for_other_ranks(stage: Stage) -> Stage:
    datamodule: LightningDataModule = copy.copy(stage.datamodule)
    datamodule.trainer = None  # that of an earlier stage
    return replace(stage, datamodule=datamodule, arguments=stage.arguments | {"profiler": None}, given={})


def _abort() -> None:
    """NCCL would wait for a dead process until its timeout. Gloo notices by itself."""
    with suppress(AttributeError, ValueError):  # torch 2.6 cannot abort, and the group may be gone
        if distributed.get_backend() == "nccl":
            distributed.group.WORLD.abort()  # type: ignore[union-attr]


@dataclass(frozen=True)
class _Group:
    """What all processes of a stage know. They find each other through a file in `folder`, which needs no port."""

    count: int
    folder: Path
    seed: int
    threads: int

    def help_with(self, stage: Stage, rank: int, ready: Callable[[], None]) -> None:
        with limited_threads(self.threads):
            trainer = self.trainer(stage, rank=rank)
            torch.zeros(1, device=trainer.strategy.root_device)  # a full GPU fails here, before anyone waits for it
            ready()
            self.fit(stage, trainer)

    def trainer(self, stage: Stage, *, rank: int) -> Trainer:
        arguments = stage.arguments
        plugins = [plugin for plugin in arguments["plugins"] if not isinstance(plugin, ClusterEnvironment)]
        return stage.trainer(
            strategy=_strategy(arguments.get("strategy"), stage.module),
            plugins=[*plugins, _Place(rank)],
            callbacks=[_Rank(self.seed), *arguments["callbacks"]],
        )

    def fit(self, stage: Stage, trainer: Trainer) -> None:
        strategy: Any = trainer.strategy
        takes_nccl = strategy.root_device.type == "cuda" and distributed.is_nccl_available()
        backend = strategy.process_group_backend or ("nccl" if takes_nccl else "gloo")
        store, excepthook = distributed.FileStore(str(self.folder / "store"), self.count), sys.excepthook
        fits_alone.set(False)  # a fit that failed has not reset it
        with _on_loopback():
            distributed.init_process_group(backend, store=store, rank=trainer.global_rank, world_size=self.count)
            sys.excepthook = excepthook  # torch's would put "[rank0]" before every later traceback
            stage.fit(trainer)
            strategy.barrier()
        distributed.destroy_process_group()


@contextmanager
def _on_loopback() -> Iterator[None]:
    """All ranks are on this machine, so no port is opened to the network unless the user has named an interface."""
    names = () if sys.platform == "win32" else {"GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"} - os.environ.keys()
    os.environ.update(dict.fromkeys(names, _LOOPBACK))
    try:
        yield
    finally:
        for name in names:
            del os.environ[name]


def _strategy(given: Any, module: LightningModule) -> DDPStrategy:
    if isinstance(given, DDPStrategy):
        strategy = copy.deepcopy(given)
    else:
        # Candor's modules keep their buffers equal, and DDP would send whole tables of label weights in every step.
        options: dict[str, Any] = {_SENDS_BUFFERS: not isinstance(module, NetworkModule)}
        if str(given).endswith("find_unused_parameters_false"):
            strategy = DDPStrategy(**options)
        else:
            strategy = _AllowsUnusedWeights(find_unused_parameters=True, **options)
    strategy._configure_launcher = lambda: None  # type: ignore[method-assign]  # the processes exist already
    return strategy


class _AllowsUnusedWeights(DDPStrategy):
    """A step may leave weights out, such as a pretrained encoder's pooler, as it may on one device."""

    def configure_ddp(self) -> None:
        # If a step uses every weight, torch prints a warning that no filter reaches. So DDP gets one that is spare.
        module: Any = self.lightning_module
        module.spare_weight = nn.Parameter(torch.zeros((), device=self.root_device, dtype=module.dtype))
        super().configure_ddp()
        del module.spare_weight


class _Place(LightningEnvironment):
    """Tells Lightning the rank of this process, without environment variables."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.rank = rank

    def local_rank(self) -> int:
        return self.rank

    def node_rank(self) -> int:
        return 0


class _Rank(Callback):
    """Gives each process its own answer to signals, and its own random numbers."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # On SIGTERM Lightning would start an exchange that the other processes do not expect.
        if not trainer.is_global_zero:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
        elif threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Rank 0 draws as a lone process would. The others start anew in each epoch, so a resumed fit draws alike."""
        if not trainer.is_global_zero:
            seed = derive_seed(derive_seed(self.seed, trainer.global_rank), trainer.current_epoch)
            for reseed in (torch.manual_seed, np.random.seed, random.seed):
                reseed(seed)
