"""What a finished job leaves on disk.

result.json is written last, so it means that the job has finished. It holds `format`, `task`, `dataset`, `method`,
`seed`, the resolved `config`, `data_hash`, `versions`, `seconds`, `splits` (each fold's metrics), `metrics` (their
mean), `notes` (what each fit chose), `findings` (what was found in the data), `files` (each output's SHA-256) and
`inputs` (the paths of the user's files, from the run's folder).

predictions.npz holds `row`, `fold`, `probability`, `candidates` and `label` for each test row, or `pair`, `fold`,
`label`, `probability`, `logit`, `mu` and `sigma` for each test pair. validation.npz holds the same for the validation
rows or pairs. curves.json holds each epoch's `loss` and `val_NAME`, for each fold and stage.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

import numpy as np

from candor.errors import CandorError
from candor.runtime.files import sha256_of, write_json

FORMAT = 1
RESULT = "result.json"
PREDICTIONS = "predictions.npz"
VALIDATION = "validation.npz"
CURVES = "curves.json"

Metrics = dict[str, float | None]  # None: undefined on this data


@dataclass(frozen=True, kw_only=True)
class Record:
    """The content of `result.json`, and the way to the files beside it."""

    format: int = FORMAT
    task: str
    dataset: str
    method: str
    seed: int
    metrics: Metrics  # the mean over `splits`
    splits: list[Metrics]
    notes: list[dict[str, Any]]  # for each split, what the fit chose or approximated
    findings: dict[str, Any] = field(default_factory=dict)  # about the data as a whole, such as chance
    seconds: float
    config: dict[str, Any]
    data_hash: str
    versions: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each output beside it
    inputs: list[str] = field(default_factory=list, compare=False)  # the user's files, relative to the folder
    folder: Path = field(compare=False)

    @classmethod
    def read(cls, folder: Path) -> Self:
        with _reading(folder / RESULT) as path:
            content = json.loads(path.read_text(encoding="utf-8"))
            if content["format"] <= FORMAT:
                return cls(**{f.name: content[f.name] for f in fields(cls) if f.name in content}, folder=folder)
        raise CandorError(f"{path} has format {content['format']}, newer than this Candor reads. Upgrade Candor.")

    def write(self) -> None:
        write_json(self.folder / RESULT, {name: value for name, value in asdict(self).items() if name != "folder"})

    def values(self, key: str) -> list[float]:
        return [value for split in self.splits if (value := split.get(key)) is not None]

    def predictions(self, file: str = PREDICTIONS) -> dict[str, np.ndarray]:
        with _reading(self.folder / file) as path, np.load(path) as arrays:
            return dict(arrays)

    def validation_predictions(self) -> dict[str, np.ndarray]:
        """Empty if the job had no validation data, or is of version 0.1."""
        return self.predictions(VALIDATION) if VALIDATION in self.files else {}

    def curves(self) -> list[dict[str, list[dict[str, float]]]]:
        """For each split and each stage of its fit, the metrics of each epoch."""
        with _reading(self.folder / CURVES) as path:
            return json.loads(path.read_text(encoding="utf-8"))

    @classmethod
    def read_whole(cls, folder: Path) -> Self:
        """Like `read`, but it also makes sure that the files beside the record are whole."""
        record = cls.read(folder)
        record.predictions()
        record.curves()
        return record

    def damaged_files(self) -> list[str]:
        """The outputs that have changed or gone missing since the job ended."""
        if self.files:
            return [name for name, digest in self.files.items() if sha256_of(self.folder / name) != digest]
        # Version 0.1 kept no hashes, so its files only have to open.
        expected = ["model/model.json", "model/arrays.npz"] * bool(self.config.get("save_model"))
        expected += ["links.csv"] * ("shortlist" in self.notes[0]) + ["resolved.csv"] * ("temperature" in self.findings)
        return [name for name in expected if not _opens(self.folder / name)]


def _opens(path: Path) -> bool:
    with suppress(DamagedRecordError), _reading(path):
        if path.suffix == ".npz":
            with ZipFile(path) as arrays:
                return arrays.testzip() is None
        return bool(json.loads(path.read_bytes())) if path.suffix == ".json" else path.read_bytes().endswith(b"\n")
    return False


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise DamagedRecordError(f"{path} is damaged ({error}), so its job must run again.") from error


class DamagedRecordError(CandorError):
    pass


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested config by its dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    """Each key in which two configs differ, with both values. The data set, method and seed come first."""
    old, new = flatten(old), flatten(new)
    keys = sorted(old | new, key=lambda key: (key not in ("dataset.name", "method.name", "seed"), key))
    return [(key, old.get(key, "unset"), new.get(key, "unset")) for key in keys if old.get(key) != new.get(key)]


def mean_metrics(splits: list[Metrics]) -> Metrics:
    """Each metric's mean over the splits on which it is defined."""
    means: Metrics = {}
    for key in dict.fromkeys(key for split in splits for key in split):
        values = [value for split in splits if (value := split.get(key)) is not None]
        means[key] = float(np.mean(values)) if values else None
    return means
