"""Safe writes: the whole new file or the old one, by one command at a time."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from candor.errors import CandorError, WriteError, refusal

HIDDEN = ".candor"  # in an output folder: locks, and the hashes of what was written there


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to fill, and then rename it to `path`."""
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        remove(temporary)


@contextmanager
def only_one_in(folder: Path, *, kind: str, option: str) -> Iterator[None]:
    path = folder / HIDDEN / "lock"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path).acquire(timeout=1)
    except Timeout:
        raise CandorError(
            f"Another {kind} is running in {folder}. Wait for it, or give this one its own {option}."
        ) from None
    except OSError as error:
        raise cannot_write(folder, error) from error
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # so that a command which was refused leaves no trace
                path.unlink()
                path.parent.rmdir()


def write_text(path: Path, text: str) -> None:
    with writing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any, *, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def sha256_of(path: Path) -> str | None:
    """None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def cannot_write(path: Path | str, error: OSError) -> WriteError:
    return WriteError(
        f"Cannot write {path}: {error.strerror or error}. Free some space or choose a folder that you can "
        "write to, then run the command again. Finished results are kept."
    )


def remove(path: Path) -> None:
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it does not raise in an unreadable folder
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        path.unlink()


def refuse_overwriting(outputs: Iterable[Path], inputs: Sequence[Path], *, remedy: str) -> None:
    for output in outputs:
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise refusal("Writing {path} would overwrite an input. {remedy}", path=output, remedy=remedy)
