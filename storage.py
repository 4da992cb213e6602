"""Saves a model as JSON and plain arrays, and loads it without unpickling anything."""

import dataclasses
import json
from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.files import writing

FORMAT = 1
_MODEL_PACKAGES = tuple(
    f"candor.{package}." for package in ("baselines", "datamodules", "evaluation", "lightning_modules", "models")
)


def save(model: Any, folder: str | Path) -> None:
    """Write a tree of dataclasses, containers, arrays and plain values to `folder`."""
    if not replaceable(folder := Path(folder)):
        raise CandorError(f"{folder} holds files that are not a saved model. Choose another folder.")
    arrays: dict[str, Any] = {}
    content = {"format": FORMAT, "model": _encode(model, arrays)}
    with writing(folder) as temporary:
        temporary.mkdir()
        np.savez(temporary / "arrays.npz", allow_pickle=False, **arrays)
        (temporary / "model.json").write_text(json.dumps(content, indent=1), encoding="utf-8")


def replaceable(folder: Path) -> bool:
    """Whether saving there would cost nothing but an earlier model."""
    ours = {"model.json", "arrays.npz", ".DS_Store"}
    return {path.name for path in folder.iterdir()} <= ours if folder.is_dir() else not folder.exists()


def load(folder: str | Path, *, trust: Collection[str] = ()) -> Any:
    """Read what `save` wrote. Classes from outside Candor load only from the modules named in `trust`."""
    folder = Path(folder)
    try:
        content = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if content["format"] > FORMAT:
            raise CandorError(
                f"{folder} has model format {content['format']}, and this Candor reads up to {FORMAT}. "
                "Upgrade Candor to use it."
            )
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            return _decode(content["model"], arrays, trust)
    except CandorError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise CandorError(
            f"{folder} is not a complete saved model ({error}). Copy the whole model folder, or train again."
        ) from error


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if isinstance(value, sparse.csr_array):
        return {"csr": _encode([value.data, value.indices, value.indptr, value.shape], arrays)}
    if isinstance(value, type):
        return {"class": _name(value)}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {
            "object": _name(type(value)),
            "fields": {n: _encode(getattr(value, n), arrays) for n in names},
        }
    raise TypeError(f"A model holds dataclasses, lists, dicts, arrays and plain values, not {type(value)}.")


def _decode(value: Any, arrays: Any, trust: Collection[str]) -> Any:
    match value:
        case list():
            return [_decode(item, arrays, trust) for item in value]
        case {"dict": items}:
            return {key: _decode(item, arrays, trust) for key, item in items.items()}
        case {"array": name}:
            return arrays[name]
        case {"csr": parts}:
            data, indices, indptr, shape = _decode(parts, arrays, trust)
            return sparse.csr_array((data, indices, indptr), shape=shape)
        case {"class": name}:
            return _find_class(name, trust)
        case {"object": name, "fields": fields}:
            cls = _find_class(name, trust)
            if not dataclasses.is_dataclass(cls):
                raise TypeError(f"{name} is not a dataclass")
            return cls(**_decode({"dict": fields}, arrays, trust))
    return value


def _name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _find_class(name: str, trust: Collection[str]) -> type:
    module, _, attribute = name.partition(":")
    if module not in trust and not module.startswith(_MODEL_PACKAGES):
        raise CandorError(
            f"The model uses {name}, which is not part of Candor. Loading it runs that module's code; "
            f"if you trust it, pass trust=[{module}]."
        )
    try:
        cls = getattr(import_module(module), attribute, None)
    except ImportError as error:
        raise CandorError(
            f"The model uses {name}, which cannot be imported ({error}). Install it, or add its folder to PYTHONPATH."
        ) from error
    if not isinstance(cls, type) or cls.__module__ != module:  # not a name that the module merely imports
        raise TypeError(f"{module} defines no class {attribute}")
    return cls
