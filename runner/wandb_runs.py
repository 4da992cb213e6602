"""Opens and closes Weights & Biases runs. A failure costs a warning and a few seconds, never a result.

A job waits 7 s for its run to start and 10 s for it to finish, unless `WANDB_INIT_TIMEOUT` and `WANDB_FINISH_TIMEOUT`
say otherwise. Then it keeps the run offline, as do all later jobs of its grid. A run whose server failed midway also
waits 5 s for its first table (`WANDB_HTTP_TIMEOUT`), and syncs without its tables and model.

`WANDB_DIR`, `WANDB_JOB_TYPE`, `WANDB_NOTES` and `WANDB_BASE_URL` work as in wandb. In a grid, `WANDB_RUN_ID` is the
start of each run's id.
"""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import wandb

from candor.reporting.terminal import err, warn
from candor.runner.settings import WandbSettings
from candor.runner.siblings import OUTAGE

_TIMEOUTS = {"init_timeout": 7.0, "finish_timeout": 10.0}  # wandb's own are 90 s and for ever
# wandb's variables win over what Candor would choose, and lose to an option that the user has set.
_VARIABLES = {"name": "WANDB_NAME", "group": "WANDB_RUN_GROUP", "job_type": "WANDB_JOB_TYPE", "dir": "WANDB_DIR"}
# The host, the console, the command line, paths and a repository's address can all name a user's data.
_WITHHELD: dict[str, Any] = {"host": "", "program": "candor", "console": "off"}
_WITHHELD |= dict.fromkeys(["save_code", "x_save_requirements"], False)
_WITHHELD |= dict.fromkeys(["disable_git", "x_disable_stats", "x_disable_meta", "x_disable_machine_info"], True)


class Mirror:
    """A run, or none."""

    def __init__(self) -> None:
        self.run: Any = None
        self.broken = False

    def attempt(self, action: Callable[[Any], object]) -> None:
        """Do something with the run, unless there is none or it has failed before."""
        if self.run is not None and not self.broken:
            try:
                action(self.run)
            except Exception as error:
                self.give_up(error)

    def give_up(self, error: Exception) -> None:
        self.broken = True
        warn(f"Weights & Biases failed ({_gist(error)}). Local results are not affected.")


@contextmanager
def tracked(
    settings: WandbSettings, folder: Path, *, announce: bool, grid: Path | None = None, **identity: Any
) -> Iterator[Mirror]:
    """One run, always finished, and marked as failed if the block raises. `grid` is the folder of its siblings."""
    mirror, chosen = Mirror(), identity | {"dir": folder}
    chosen |= {key: value for key, variable in _VARIABLES.items() if (value := os.environ.get(variable))}
    chosen |= {key: value for key in ("project", "entity", "tags", "group", "name") if (value := vars(settings)[key])}
    # The jobs of a grid would overwrite each other under one id.
    given, fresh = os.environ.get("WANDB_RUN_ID"), uuid.uuid4().hex[:8]
    chosen["id"] = f"{given}-{fresh}" if given and grid else given or fresh
    try:
        if (mode := wandb_mode(settings)) != "disabled":
            mirror.run = _open(mode, chosen, grid)
            mode = "offline" if mirror.run.offline else mode
        if announce:
            err.print(f"Weights & Biases: {describe_mode(mode, mirror.run.url if mode == 'online' else None)}")
    except Exception as error:
        mirror.give_up(error)
    exit_code = 1
    try:
        yield mirror
        exit_code = 0
    finally:
        mirror.broken = False
        mirror.attempt(lambda run: _close(run, exit_code, grid))


def wandb_mode(settings: WandbSettings) -> Any:
    """WANDB_MODE wins. Online needs a login, or wandb would prompt for one."""
    mode = os.environ.get("WANDB_MODE") or settings.mode
    if mode in ("auto", "online"):
        with suppress(wandb.Error):  # such as a malformed key
            if wandb.login(prompt=False, verify=False):
                return "online"
        return "offline"
    return mode


def describe_mode(mode: str, url: str | None = None) -> str:
    if mode == "offline":
        return "offline. `wandb login` logs future runs online; `wandb sync` uploads past ones."
    return f"{mode}, at {url}" if url else f"{mode}."


def _open(mode: Any, options: dict[str, Any], grid: Path | None) -> Any:
    def start(mode: Any, **timeouts: Any) -> Any:
        settings = wandb.Settings(silent=True, **_WITHHELD, **timeouts)
        return wandb.init(mode=mode, reinit="create_new", settings=settings, **options)

    if mode in ("offline", "dryrun") or (grid is not None and (grid / OUTAGE).exists()):
        return start("offline")
    timeouts = {name: float(os.environ.get(f"WANDB_{name.upper()}") or wait) for name, wait in _TIMEOUTS.items()}
    earlier = set(Path(options["dir"]).glob("wandb/run-*"))
    try:
        return start(mode, finish_timeout_raises=True, **timeouts)
    except wandb.Error as error:
        _fall_back(f"Weights & Biases did not start a run ({_gist(error)})", grid)
    for empty in set(Path(options["dir"]).glob(f"wandb/run-*-{options['id']}")) - earlier:
        shutil.rmtree(empty, ignore_errors=True)
    options["id"] += "-offline"  # wandb holds on to the id of a run that did not start
    return start("offline")


def _close(run: Any, exit_code: int, grid: Path | None) -> None:
    place = Path(run.dir).parent
    try:
        run.finish(exit_code=exit_code)
    except TimeoutError:
        with suppress(OSError):  # under this name, the command that uploads the offline runs takes it too
            place = place.rename(place.with_name(f"offline-{place.name}"))
        _fall_back(f"Weights & Biases did not take all of {place} in time", grid)


def _fall_back(cause: str, grid: Path | None) -> None:
    try:
        if grid is not None:
            (grid / OUTAGE).touch(exist_ok=False)
    except FileExistsError:
        return
    runs = "This run is" if grid is None else "This run and the rest of the grid are"
    warn(f"{cause}. {runs} kept offline, for `wandb sync` to upload. Local results are not affected.")


def _gist(error: Exception) -> str:
    """Without the advice, or the server's page, that follows."""
    return re.split(r"\. |\n|: <", str(error).strip())[0]
