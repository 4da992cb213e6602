"""Finds the files of a finished job that are not as it left them."""

import json
import zipfile
import zlib
from pathlib import Path

from candor.files import sha256_of
from candor.reporting.records import Record
from candor.reporting.tasks import task_report
from candor.storage import replaceable


def damaged_files(record: Record) -> list[str]:
    """Missing ones too. A record of version 0.1 has no hashes, so its files only have to open."""
    if record.files:
        return [name for name, digest in record.files.items() if sha256_of(record.folder / name) != digest]
    expected = ["model/model.json", "model/arrays.npz"] * bool(record.config.get("save_model"))
    if "shortlist" in record.notes[0] or "temperature" in record.findings:
        expected += task_report(record.task).outputs
    return [name for name in expected if not _opens(record.folder / name)]


def keep_changed_tables(record: Record) -> None:
    """A table that differs may hold a user's own edits, so the job that runs again must not overwrite it."""
    report = task_report(record.task)
    for name in set(damaged_files(record)) & {*report.outputs, *report.further_outputs}:
        if (path := record.folder / name).exists():
            path.replace(path.with_stem(f"{path.stem}_changed_{str(sha256_of(path))[:6]}"))


def keep_foreign_model(folder: Path) -> None:
    """A job replaces only a folder that holds nothing but a model."""
    if not replaceable(model := folder / "model"):
        model.rename(model.with_name(f"model_changed_{model.stat().st_mtime_ns}"))


def _opens(path: Path) -> bool:
    try:
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as arrays:
                return arrays.testzip() is None
        return bool(json.loads(path.read_bytes())) if path.suffix == ".json" else path.read_bytes().endswith(b"\n")
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return False
