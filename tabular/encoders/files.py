"""An encoder's files, in a folder or on the Hugging Face Hub. The hub is asked only for what is not on disk."""

import hashlib
import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from candor.errors import CandorError, CandorWarning, Notice
from candor.runtime.files import sha256_of

_HASHED = (".json", ".txt", ".safetensors", ".bin")
_VOCABULARIES = (".model", ".spm", ".codes", ".tokenizer")


class EncoderUnavailableError(CandorError):
    """The extra is not installed, or the model is damaged, or is neither on this machine nor within reach."""


def unsuitable(name: str, problem: str) -> Notice:
    return Notice("The encoder {name} {problem}. Name another in `dataset.encoder`.", name=name, problem=problem)


class _UnlistedError(EncoderUnavailableError):
    """A file is not on disk, and the hub cannot be asked whether the model has it."""


@dataclass(frozen=True)
class EncoderFiles:
    name: str  # on the hub, or an absolute folder
    revision: str  # the hub's commit, or a hash of the folder's files

    @classmethod
    def named(cls, name: str, recipe: int) -> Self:
        if (folder := Path(name).expanduser()).is_dir():
            return cls(str(folder.resolve()), _folder_revision(folder, recipe))
        from huggingface_hub import hf_hub_download

        return cls(name, Path(_local_first(hf_hub_download, name, "config.json")).parent.name)

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()

    def check_unchanged(self, recipe: int) -> None:
        if self.is_folder and _folder_revision(Path(self.name), recipe) != self.revision:
            raise CandorError(
                f"The encoder in {self.name} is missing, or is not the one that the model was fitted with. Put it "
                "back, or train again."
            )

    def load(self, from_pretrained: Callable[..., Any], **options: Any) -> Any:
        options |= {"revision": self.revision, "trust_remote_code": False}
        if self.is_folder:
            return from_pretrained(self.name, local_files_only=True, **options)
        return _local_first(from_pretrained, self.name, **options)

    def has_settings(self) -> bool:
        """Whether sentence-transformers saved its settings with the model."""
        try:
            return self.find("modules.json") is not None
        except _UnlistedError:
            from huggingface_hub import is_offline_mode

            if not is_offline_mode():
                raise
        warnings.warn(
            f"HF_HUB_OFFLINE is set, so the files of {self.name} on this machine count as the whole model. They name "
            "no pooling, so a text is the mean of its tokens. Run once with the network to fetch any other files.",
            CandorWarning,
            stacklevel=2,
        )
        return False

    def find(self, file: str) -> Path | None:
        """None only if the model is known to have no such file."""
        if self.is_folder:
            return path if (path := Path(self.name, file)).is_file() else None
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if (known := try_to_load_from_cache(self.name, file, revision=self.revision)) is not None:
            return Path(known) if isinstance(known, str) else None
        return Path(hf_hub_download(self.name, file, revision=self.revision)) if file in self._listing() else None

    def read_json(self, file: str) -> Any:
        path = self.find(file)
        return {} if path is None else json.loads(path.read_bytes())

    def _listing(self) -> list[str]:
        from huggingface_hub import get_cached_repo_tree, snapshot_download
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

        with suppress(CachedRepoTreeNotFoundError):
            return [file.path for file in get_cached_repo_tree(self.name, revision=self.revision)]
        snapshot_download(self.name, revision=self.revision, allow_patterns="config.json")  # it keeps the listing
        with suppress(CachedRepoTreeNotFoundError):
            return [file.path for file in get_cached_repo_tree(self.name, revision=self.revision)]
        raise _UnlistedError(
            Notice(
                "The encoder {name} may have settings that are not on this machine, and the hub is out of reach. "
                "Run once with the network, or download all its files and give their folder as `dataset.encoder`.",
                name=self.name,
            )
        )


def _local_first(fetch: Callable[..., Any], *arguments: str, **options: Any) -> Any:
    """Without a network, the hub's client spends many seconds on each request before it gives up."""
    with suppress(Exception):  # a file that is not downloaded yet shows as errors of many kinds
        return fetch(*arguments, local_files_only=True, **options)
    return fetch(*arguments, local_files_only=False, **options)


def _folder_revision(folder: Path, recipe: int) -> str:
    """Of the subfolders, only those of the model's modules count. Others hold checkpoints or exports."""
    endings = _HASHED if recipe == 1 else _HASHED + _VOCABULARIES
    files = set(folder.glob("*"))
    if recipe > 1 and (modules := folder / "modules.json").is_file():
        files.update(*((folder / module["path"]).glob("*") for module in json.loads(modules.read_bytes())))
    hashes = [
        (path.relative_to(folder).as_posix(), sha256_of(path)) for path in sorted(files) if path.suffix in endings
    ]
    return hashlib.sha256(repr(hashes).encode()).hexdigest()[:40]
