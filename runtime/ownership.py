"""The one rule for all output: Candor replaces or removes only a file that it wrote and that nobody has changed."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from candor.errors import names
from candor.runtime.files import HIDDEN, cannot_write, remove, sha256_of, write_json, write_text

STAGING = ".saving-"
_EMPTY = hashlib.sha256().hexdigest()


class Outputs:
    """The files that one writer has in a folder.

    Args:
        writer: Names the ledger in `.candor/` that holds the SHA-256 of each file as it was written. None keeps none.
        tell: Takes the message that names the files which had to be renamed.
        known: Hashes from elsewhere, such as an earlier release's `result.json`.
        whole: A subfolder whose files make sense only together, so that it is kept or replaced as one.
    """

    def __init__(
        self,
        folder: Path,
        writer: str | None,
        *,
        tell: Callable[[str], object],
        known: Mapping[str, str] | None = None,
        whole: str | None = None,
    ) -> None:
        self.folder, self.tell, self.whole = folder, tell, whole
        self.ledger = writer and f"{HIDDEN}/{writer}.json"
        self.written = dict(known or {})
        with suppress(OSError, ValueError, TypeError):  # without a ledger, every file is kept
            self.written |= json.loads((folder / self.ledger).read_bytes()) if self.ledger else {}
        # A folder may come from anyone, and its hashes must not reach outside it.
        self.written = {name: digest for name, digest in self.written.items() if _is_inside(name)}

    def may_replace(self, name: str) -> bool:
        """Whether nothing of a user's is at that path."""
        return all(digest in (self.written.get(file), _EMPTY) for file, digest in _hashes(self.folder, name).items())

    def write(self, name: str, text: str) -> None:
        with self.replacing() as staging:
            write_text(staging / name, text)

    def remove(self, name: str) -> None:
        if os.path.lexists(self.folder / name):
            with self.replacing(outdated=[name]):
                pass

    @contextmanager
    def replacing(self, *, outdated: Iterable[str] = (), last: str | None = None) -> Iterator[Path]:
        """Yield an empty folder to fill. Its files then take their places and `outdated` go, all of them or none.

        The file `last` vouches for the others, so the old one goes first and the new one comes last.
        """
        staging = self.folder / f"{STAGING}{uuid.uuid4().hex[:8]}"
        try:
            (staging / "new").mkdir(parents=True)
            yield staging / "new"
            self._commit(staging / "new", set(outdated), last)
        except OSError as error:
            raise cannot_write(self.folder, error) from error
        finally:
            remove(staging / "new")
            with suppress(OSError):  # it still holds old files if they could not be moved back
                staging.rmdir()

    def _commit(self, new: Path, outdated: set[str], last: str | None) -> None:
        hashes = {file: digest for path in new.iterdir() for file, digest in _hashes(new, path.name).items()}
        arriving = {self._entry(file) for file in hashes}
        leaving = arriving | {self._entry(file) for file in outdated}
        written = {file: digest for file, digest in self.written.items() if self._entry(file) not in leaving} | hashes
        kept = {
            name: self._name_to_keep(name)
            for name in sorted(leaving)
            if not self.may_replace(name) and _hashes(self.folder, name) != _hashes(new, name)
        }
        if self.ledger:
            write_json(new / self.ledger, written)
            arriving.add(self.ledger)
        old = new.with_name("old")
        moves = [
            (self.folder / name, self.folder / kept[name] if name in kept else old / name)
            for name in sorted(leaving | arriving, key=lambda name: (name != last, name))
            if os.path.lexists(self.folder / name)
        ]
        moves += [(new / name, self.folder / name) for name in sorted(arriving, key=lambda name: (name == last, name))]
        _move_all(moves, backup=old)
        self.written = written
        if kept:
            renamed = names([f"{name} is now {kept[name]}" for name in kept], most=len(kept))
            self.tell(f"Kept what may be your own work in {self.folder}: {renamed}.")

    def _entry(self, file: str) -> str:
        return self.whole if self.whole and file.startswith(f"{self.whole}/") else file

    def _name_to_keep(self, name: str) -> str:
        was_ours = any(self._entry(file) == name and digest for file, digest in self.written.items())
        digest = hashlib.sha256(json.dumps(_hashes(self.folder, name)).encode()).hexdigest()[:6]
        path, mark = Path(name), f"_{'changed' if was_ours else 'kept'}_{digest}"
        choices = (path.with_stem(path.stem + mark + f"_{number}" * (number > 1)) for number in count(1))
        return next(choice for choice in choices if not os.path.lexists(self.folder / choice)).as_posix()


def _is_inside(name: str) -> bool:
    return bool((path := Path(name)).parts) and not path.anchor and ".." not in path.parts


def _hashes(folder: Path, name: str) -> dict[str, str]:
    """The SHA-256 of each file at or below that path. A link or an unreadable file matches no hash."""
    path = folder / name
    if path.is_dir() and not path.is_symlink():
        inside = sorted(child.name for child in path.iterdir() if child.name != ".DS_Store")
        return {file: digest for child in inside for file, digest in _hashes(folder, f"{name}/{child}").items()}
    if not os.path.lexists(path):
        return {}
    return {name: (path.is_file() and not path.is_symlink() and sha256_of(path)) or "unknown"}


def _move_all(moves: list[tuple[Path, Path]], *, backup: Path) -> None:
    """After a failure or an interruption, move everything back."""
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            done.append((source, target))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
    except BaseException:
        for source, target in reversed(done):
            if os.path.lexists(target) and not os.path.lexists(source):
                shutil.move(target, source)
        remove(backup)
        raise
    remove(backup)
