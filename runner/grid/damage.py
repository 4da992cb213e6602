"""Finds the files of a finished job that are not as it left them."""

import json
import zipfile
import zlib
from pathlib import Path

from candor.reporting.records import Record
from candor.reporting.tasks import task_report
from candor.runtime.files import sha256_of


def damaged_files(record: Record) -> list[str]:
    """Missing ones too. A record of version 0.1 has no hashes, so its files only have to open."""
    if record.files:
        return [name for name, digest in record.files.items() if sha256_of(record.folder / name) != digest]
    expected = ["model/model.json", "model/arrays.npz"] * bool(record.config.get("save_model"))
    if "shortlist" in record.notes[0] or "temperature" in record.findings:
        expected += task_report(record.task).outputs
    return [name for name in expected if not _opens(record.folder / name)]


def _opens(path: Path) -> bool:
    try:
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as arrays:
                return arrays.testzip() is None
        return bool(json.loads(path.read_bytes())) if path.suffix == ".json" else path.read_bytes().endswith(b"\n")
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return False
