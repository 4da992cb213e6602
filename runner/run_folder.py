"""What a job writes into its folder, and what it replaces there."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from candor import storage
from candor.errors import CandorError, Notice, names, refusal
from candor.reporting.csv_files import columns_csv
from candor.reporting.records import CURVES, PREDICTIONS, RESULT, VALIDATION, Record, changed_keys
from candor.reporting.run_report import run_report
from candor.reporting.tasks import TASK_REPORTS
from candor.reporting.terminal import warn
from candor.runner.settings import Settings, shapes_a_result
from candor.runtime.files import refuse_overwriting, sha256_of, write_json, write_text
from candor.runtime.ownership import Outputs

if TYPE_CHECKING:
    from candor.pipelines.pipeline import Result

_FORM = "to_check"


def outputs_in(folder: Path) -> Outputs:
    """An earlier release kept no ledger, but its record has the hashes of most files."""
    known: dict[str, str] = {}
    if record := _finished_in(folder):
        known = {"model/model.json": ""} if record.config.get("save_model") else {}  # version 0.1 has no hashes
        known |= record.files
        if "sha256" in (form := record.findings.get(_FORM, {})):
            known[form["file"]] = form["sha256"]
    return Outputs(folder, "job", tell=warn, known=known, whole="model")


def check_folder(folder: Path, settings: Settings, inputs: Sequence[Path]) -> None:
    """Refuse to rename an input, or a folder `model` that no job made."""
    report = TASK_REPORTS[settings.task]
    files = RESULT, PREDICTIONS, VALIDATION, CURVES, "report.html", "review.html"
    outputs = [folder / name for name in (*files, *report.outputs, *report.further_outputs)]
    refuse_overwriting([*outputs, *folder.glob("model/*")], inputs, remedy=Notice("Choose another `hydra.run.dir`."))
    is_foreign = not storage.replaceable(folder / "model") and "model/model.json" not in outputs_in(folder).written
    if settings.save_model and is_foreign:
        template = "{model} holds files that are not a saved model. Move it, or choose another `hydra.run.dir`."
        raise refusal(template, model=folder / "model")


def what_is_replaced(folder: Path, settings: Settings, data_hash: str) -> list[str]:
    if (record := _finished_in(folder)) is None:
        return []
    changed = changed_keys(record.config, json.loads(json.dumps(asdict(settings))))
    if any(key in ("dataset.name", "method.name") for key, *_ in changed):  # the rest follows from those
        changes = [f"it was {record.method} on {record.dataset}, seed {record.seed}"]
    else:
        shown = ((key, old, new) for key, old, new in changed if key == "seed" or shapes_a_result(key))
        # `method.trainer` repeats `trainer`, and each change is to be named once.
        once = {(key.removeprefix("method."), str(old), str(new)): key for key, old, new in shown}
        changes = [f"{key} was {_shown(old)} and is now {_shown(new)}" for (_, old, new), key in once.items()]
        is_explained = any(key.startswith("dataset.") for key in once.values())  # as by a file of checked rows
        changes += ["the data has changed"] * (record.data_hash != data_hash and not is_explained)
    return [f"This run will replace the finished one in {folder}: {names(changes, most=4) or 'it had these settings'}."]


def _shown(value: str) -> str:
    return "unset" if value == "None" else value


def save_run(
    record: Record, result: "Result", curves: list[Any], *, inputs: Sequence[Path], extra: Mapping[str, str]
) -> Record:
    """`extra` are further files, by their paths. The record does not vouch for those."""
    folder, outputs, texts = record.folder, outputs_in(record.folder), dict(result.pages)
    texts |= {name: columns_csv(columns) for name, columns in result.tables.items()}
    read = {path.resolve() for path in inputs}

    def stays(name: str) -> bool:
        """A form that someone has begun to fill in keeps its name, since the next command will name it."""
        return (folder / name).resolve() in read or (name.startswith(_FORM) and not outputs.may_replace(name))

    if form := record.findings.get(_FORM):
        numbered = (f"{_FORM}{f'_{number}' * (number > 1)}.csv" for number in count(1))
        name = next(name for name in numbered if not stays(name))
        texts[name], form["file"] = texts.pop(form["file"]), name
    with outputs.replacing(outdated=[name for name in outputs.written if not stays(name)], last=RESULT) as staging:
        np.savez_compressed(staging / PREDICTIONS, allow_pickle=False, **result.predictions)
        if result.validation:
            np.savez_compressed(staging / VALIDATION, allow_pickle=False, **result.validation)
        write_json(staging / CURVES, curves, indent=None)
        if result.model is not None:
            storage.save(result.model, staging / "model")
        for name, text in texts.items():
            write_text(staging / name, text)
        files = {path.relative_to(staging).as_posix(): str(sha256_of(path)) for path in sorted(staging.rglob("*.*"))}
        if form:  # it is there to be edited, which is no damage to the run
            form["sha256"] = files.pop(form["file"])
        for name, text in extra.items():
            write_text(staging / name, text)
        staged = replace(record, files=files, inputs=_seen_from(folder, read), folder=staging)
        run_report(staged).write(staging)
        staged.write()
    return replace(staged, folder=folder)


def _seen_from(folder: Path, inputs: Iterable[Path]) -> list[str]:
    """Relative paths, for the report's links. A file on another drive has none."""
    start = folder.resolve()
    return sorted(Path(os.path.relpath(path, start)).as_posix() for path in inputs if path.anchor == start.anchor)


def _finished_in(folder: Path) -> Record | None:
    try:
        return Record.read(folder)
    except CandorError:
        return None
