"""The picture benchmarks, from their original files. CIFAR comes in its binary form, so nothing is unpickled."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from candor.errors import CandorError

_CLOTHES = ["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot"]
_CIFAR_SHAPE = 3, 32, 32


class PictureSet(NamedTuple):
    pictures: np.ndarray  # (n, C, H, W) uint8, the training part first
    labels: np.ndarray
    classes: list[str]
    training_rows: int


def read_picture_set(name: str, files: list[Path]) -> PictureSet:
    """`files` are in the order of `sources.PICTURES`."""
    if name.startswith("cifar"):
        return _read_cifar(files[0], is_cifar100=name == "cifar100")
    training, training_labels, test, test_labels = map(_read_idx, files)
    pictures, labels = np.concatenate([training, test])[:, None], np.concatenate([training_labels, test_labels])
    return PictureSet(pictures, labels, _CLOTHES if name == "fashion_mnist" else list("0123456789"), len(training))


def _read_idx(path: Path) -> np.ndarray:
    """The fourth byte counts the dimensions, whose sizes follow as big-endian integers."""
    with _reading(path):
        content = gzip.decompress(path.read_bytes())
        shape = np.frombuffer(content, dtype=">u4", count=content[3], offset=4)
        return np.frombuffer(content, dtype=np.uint8, offset=4 + shape.nbytes).reshape(shape)


def _read_cifar(path: Path, *, is_cifar100: bool) -> PictureSet:
    """A record is a label and then the red, green and blue planes. CIFAR-100 puts a coarse label before it."""
    parts = ["train.bin", "test.bin"] if is_cifar100 else [*(f"data_batch_{n}.bin" for n in "12345"), "test_batch.bin"]
    start = 1 + is_cifar100
    with _reading(path), tarfile.open(path, "r|gz") as archive:
        files = {Path(member.name).name: file.read() for member in archive if (file := archive.extractfile(member))}
        records = [np.frombuffer(files[part], np.uint8).reshape(-1, start + np.prod(_CIFAR_SHAPE)) for part in parts]
        classes = files["fine_label_names.txt" if is_cifar100 else "batches.meta.txt"].decode().split()
    pictures = np.concatenate([part[:, start:] for part in records]).reshape(-1, *_CIFAR_SHAPE)
    labels = np.concatenate([part[:, start - 1] for part in records])
    return PictureSet(pictures, labels, classes, len(labels) - len(records[-1]))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, LookupError, ValueError, tarfile.TarError, zlib.error) as error:
        raise CandorError(f"{path} is damaged or of another format. Delete it, and it is downloaded again.") from error
