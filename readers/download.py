"""Fetches benchmark files: once, verified, and safely when several jobs ask at the same time."""

import hashlib
import time
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from filelock import FileLock

from candor.errors import MissingDataError
from candor.runtime.files import writing
from candor.runtime.stages import stage

_PAUSES = (0, 1, 4)  # seconds before each round


# pooch does most of this, but it has no lock, no git blob hashes, and it replaces a file that a user supplied.
@dataclass(frozen=True, kw_only=True)
class RemoteFile:
    path: str  # below the data folder
    urls: tuple[str, ...]  # mirrors of the same bytes
    checksum: (
        str  # "sha256:HEX", "md5:HEX" where the makers publish no other, or "git:HEX" for what `git hash-object` prints
    )

    def fetch(self, data_dir: Path, *, download: bool = True) -> Path:
        """Return the file's place, downloading it if it is absent. A file already there is used as it is."""
        target = data_dir / self.path
        if target.exists():
            return target
        remedy = f"Get it from {self.urls[0]} and save it as {target}, or set data_dir to a folder with {self.path}."
        if not download:
            raise MissingDataError(f"{target.name} is missing. {remedy}")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_name(f".{target.name}.lock")):
                if not target.exists():
                    content = self._download()
                    with writing(target) as temporary:
                        temporary.write_bytes(content)
        except OSError as error:
            raise MissingDataError(
                f"{target.name} is missing and could not be downloaded ({error}). {remedy}"
            ) from error
        return target

    def _download(self) -> bytes:
        """Each round tries the mirrors whose trouble may pass."""
        problem, urls = "", list(self.urls)
        for pause in _PAUSES:
            time.sleep(pause if urls else 0)
            for url in list(urls):
                try:
                    if self.matches(content := _read(url, label=Path(self.path).name)):
                        return content
                    problem, is_lasting = "the download does not have the expected checksum", True
                except (OSError, HTTPException) as error:
                    problem = str(getattr(error, "reason", error))
                    is_lasting = isinstance(error, HTTPError) and error.code < 500 and error.code not in (408, 429)
                if is_lasting:
                    urls.remove(url)
        raise OSError(problem)

    def matches(self, content: bytes) -> bool:
        kind, _, expected = self.checksum.partition(":")
        digest = hashlib.sha1(b"blob %d\0" % len(content)) if kind == "git" else hashlib.new(kind)
        digest.update(content)
        return digest.hexdigest() == expected


def _read(url: str, *, label: str) -> bytes:
    content = bytearray()
    with urlopen(url, timeout=30) as response, stage(f"Downloading {label}") as downloading:
        size = response.length
        while chunk := response.read(1 << 16):
            content += chunk
            downloading.advance(size and len(content) / size)
        if response.length:
            raise OSError("the connection broke off")
    return bytes(content)
