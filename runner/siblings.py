"""What a job knows of the jobs that were started with it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from candor.runner.grid.experiment import key_of
from candor.runner.settings import shapes_a_result

OUTAGE = ".wandb_outage"  # in their folder: one job has found the server down, so that no other waits for it


@dataclass(frozen=True)
class Siblings:
    folder: Path | None = None
    differences: Sequence[str] = ()  # the overrides that tell this job from them
    with_same_fit: Sequence[Path] = ()  # the folders of finished ones that differ only in what follows the fit

    @classmethod
    def under_hydra(cls, hydra: DictConfig, *, is_multirun: bool) -> Self:
        """A job alone differs from the defaults. One of several differs in what their command did not fix."""
        own = [override for override in hydra.overrides.task if shapes_a_result(key_of(override))]
        if not is_multirun or not (command := Path(hydra.sweep.dir, "multirun.yaml")).exists():
            return cls(None, own)
        typed = OverridesParser.create().parse_overrides(list(OmegaConf.load(command).hydra.overrides.task))
        fixed = {override.key_or_group for override in typed if not override.is_sweep_override()}
        with suppress(OSError):
            if (outage := command.with_name(OUTAGE)).stat().st_mtime < command.stat().st_mtime:  # an earlier command's
                outage.unlink()
        return cls(command.parent, [override for override in own if key_of(override) not in fixed])
