"""Saves a model as JSON and plain arrays, and loads it without unpickling anything."""

import hashlib
import json
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from candor.errors import CandorError, CandorWarning
from candor.runtime.files import sha256_of
from candor.runtime.ownership import Outputs
from candor.storage.migrations import from_format_1
from candor.storage.plain_data import decode, encode, trusting

__all__ = ["load", "save"]

FORMAT = 4
_KEYS = ("format", "arrays_sha256", "model_sha256", "model")


def save(model: Any, folder: str | Path) -> None:
    """Write `model.json` and `arrays.npz`.

    Args:
        model: A tree of dataclasses, lists, dicts, arrays and plain values, such as an estimator's `model_`.
        folder: A new or empty folder, or one that holds an earlier model. If that model's files have been edited,
            the folder is first renamed, with a warning.
    """
    if not replaceable(folder := Path(folder)):
        raise CandorError(f"{folder} holds files that are not a saved model. Choose another folder.")
    arrays: dict[str, Any] = {}
    encoded = json.loads(json.dumps(encode(model, arrays)))  # as it will be read back, for its hash
    place = folder.resolve()
    known = {f"{place.name}/{name}": digest for name, digest in _files_as_saved(place).items()}
    with Outputs(place.parent, None, tell=_warn, known=known, whole=place.name).replacing() as staging:
        (temporary := staging / place.name).mkdir()
        np.savez(temporary / "arrays.npz", allow_pickle=False, **arrays)
        content = {"format": FORMAT, **_hashes(temporary, encoded), "model": encoded}
        (temporary / "model.json").write_text(json.dumps(content, indent=1), encoding="utf-8")


def replaceable(folder: Path) -> bool:
    """Whether saving there would cost nothing but an earlier model."""
    ours = {"model.json", "arrays.npz", ".DS_Store"}
    return {path.name for path in folder.iterdir()} <= ours if folder.is_dir() else not folder.exists()


def load(folder: str | Path, *, trust: Collection[str] = ()) -> Any:
    """Read what `save` wrote, in this version of Candor or an earlier one.

    Args:
        folder: A model's folder, or that of the run which holds it as `model/`.
        trust: The modules or packages of your own that the model may import. Importing runs their code.
    """
    folder = model_folder(Path(folder))
    try:
        content = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if content["format"] > FORMAT:
            raise CandorError(
                f"{folder} has model format {content['format']}, and this Candor reads up to {FORMAT}. "
                "Upgrade Candor to use it."
            )
        if content["format"] > 1:
            _check_hashes(folder, content)
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            model = decode(content["model"], arrays, trusting(trust))
    except CandorError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise CandorError(
            f"{folder} is not a complete saved model ({error}). Copy the whole model folder, or train again."
        ) from error
    return from_format_1(model) if content["format"] == 1 else model


def model_folder(folder: Path) -> Path:
    return folder / "model" if (folder / "model").is_dir() else folder


def _warn(message: str) -> None:
    warnings.warn(message, CandorWarning, stacklevel=1)


def _files_as_saved(folder: Path) -> dict[str, str]:
    """Their hashes, if the model there is as it was saved. Format 1 cannot show that."""
    try:
        text = (folder / "model.json").read_text(encoding="utf-8")
        _check_hashes(folder, content := json.loads(text))
        if text != json.dumps({key: content[key] for key in _KEYS}, indent=1):
            return {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {"model.json": str(sha256_of(folder / "model.json")), "arrays.npz": content["arrays_sha256"]}


def _hashes(folder: Path, encoded: Any) -> dict[str, str]:
    with (folder / "arrays.npz").open("rb") as file:
        return {
            "arrays_sha256": hashlib.file_digest(file, "sha256").hexdigest(),
            "model_sha256": hashlib.sha256(json.dumps(encoded).encode()).hexdigest(),
        }


def _check_hashes(folder: Path, content: dict[str, Any]) -> None:
    found = _hashes(folder, content["model"])
    if content["arrays_sha256"] != found["arrays_sha256"]:
        raise ValueError("arrays.npz is damaged or belongs to another model: its hash is not the one in model.json")
    if content["model_sha256"] != found["model_sha256"]:
        raise ValueError("model.json was changed after it was saved")
