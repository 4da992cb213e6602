"""Opens what an earlier run left, for a job that may bring model classes of its own."""

import json
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from candor import storage
from candor.errors import CandorError, names
from candor.pipelines.pipeline import Outcome, Pipeline
from candor.reporting.records import RESULT, Record, changed_keys
from candor.runner.settings import Settings, fit_settings, targets
from candor.runtime.files import sha256_of
from candor.storage.plain_data import is_own_code

_LIBRARIES = ("candor", "hydra", "pytorch_lightning", "torch", "torch_geometric")


def load_trusting(folder: Path, settings: Settings) -> Any:
    """The job runs the code of its `_target_`s anyway, and whatever of the user's own those have imported."""
    modules = [target.rpartition(".")[0] for target in targets(asdict(settings))]
    packages = {module.partition(".")[0] for module in modules} - {*_LIBRARIES, *sys.stdlib_module_names}
    return storage.load(folder, trust=[*packages, *filter(is_own_code, list(sys.modules)), *(settings.trust or ())])


def unchanged_fits(pipeline: Pipeline, settings: Settings, folder: Path, *, code: str) -> dict[int, Outcome]:
    """Those of the run in `reuse`, or of the one that this job replaces."""
    source = Path(settings.reuse or folder).expanduser()
    if settings.reuse and not (source / RESULT).exists():
        raise CandorError(f"reuse needs a finished run, and {source} holds none.")
    with suppress(CandorError):  # there is none, or it is damaged
        record, ours = Record.read(source), json.loads(json.dumps(asdict(settings)))
        is_same = _shaping_a_fit(record.config) == _shaping_a_fit(ours)
        is_whole = all(sha256_of(source / name) == its for name, its in record.files.items() if "csv" not in name)
        if is_same and is_whole and record.versions["code"] == code:
            return pipeline.unchanged_fits(record, lambda: load_trusting(source / "model", settings))
    return {}


def _shaping_a_fit(config: dict[str, Any]) -> list[Any]:
    """Less the options that only name files, whose content the pipeline compares."""
    files = dict.fromkeys(("name", "path", "votes", "hierarchy", "checked", "label", "random_sample"))
    return [config["dataset"] | files, *map(config.get, ("method", "seed", "threads", "callbacks", "logger", "probe"))]


def earlier_run(folder: Path, settings: Settings, data_hash: str) -> tuple[Any, Record]:
    """The model and record of a finished run that made the same fit as this job would."""
    remedy = "reuse needs a finished run of the same data set, method and seed"
    if not (folder / RESULT).exists():
        raise CandorError(f"{remedy}, and {folder} holds none.")
    record = Record.read_whole(folder)
    differences = [
        f"{key} is {theirs} there and {ours} here"
        for key, theirs, ours in changed_keys(fit_settings(record.config), fit_settings(asdict(settings)))
    ]
    if differences or record.data_hash != data_hash:
        cause = names(differences, most=3) or "its settings are the same, but the content of the data has changed"
        raise CandorError(f"{remedy}, and {folder} is not one: {cause}.")
    if not (folder / "model").is_dir():
        raise CandorError(f"{folder} holds no model to reuse. Run it again with save_model=true.")
    return load_trusting(folder / "model", settings), record
