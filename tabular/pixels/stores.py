"""Where pictures lie between batches. Indexing a store with numbers (b,) gives their pixels (b, C, H, W)."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from candor.errors import CandorError
from candor.tabular.encoders.pictures import UNREADABLE, as_viewed, on_full_scale
from candor.tabular.pixels.formats import PictureFormat, as_array, channels_first

_USUAL_KEYS = ("pixel_values", "image", "img", "picture")  # of an item that is a dict


class Spool:
    """Decoded pictures in a temporary file, so that each is decoded once and none stays in memory."""

    def __init__(self, pictures: Iterable[np.ndarray], shape: tuple[int, int, int]) -> None:
        self.shape, self.count = shape, 0
        with tempfile.NamedTemporaryFile(prefix="candor-", suffix=".pixels", delete=False) as file:
            self.path = Path(file.name)
            weakref.finalize(self, _remove, self.path, os.getpid())
            for picture in pictures:
                file.write(picture.tobytes())
                self.count += 1

    def __len__(self) -> int:
        return self.count

    def __deepcopy__(self, memo: Any) -> "Spool":
        return self  # a copy would outlive the file

    def __getitem__(self, numbers: np.ndarray) -> np.ndarray:
        pictures = np.empty((len(numbers), *self.shape), dtype=np.uint8)
        with self.path.open("rb", buffering=0) as file:
            for number, picture in zip(numbers.tolist(), pictures, strict=True):
                file.seek(number * picture.size)
                file.readinto(picture.data)
        return pictures


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker
        path.unlink(missing_ok=True)


@dataclass(frozen=True)
class FromDataset:
    """Asks a user's Dataset for each batch anew, so that its own transforms take effect."""

    dataset: Any
    format: PictureFormat

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, numbers: np.ndarray) -> np.ndarray:
        return np.stack([self._pixels(number) for number in numbers.tolist()])

    def _pixels(self, number: int) -> np.ndarray:
        picture = picture_in(self.dataset, number)
        if isinstance(picture, Image.Image):
            with _reading_item(number):
                return self.format.pixels(as_viewed(picture, self.format.greys or on_full_scale))
        if picture.shape != self.format.shape:
            raise CandorError(
                f"Item {number} has the shape {picture.shape}, where {self.format.shape} is needed. "
                "Resize the pictures to one shape."
            )
        return picture


def picture_in(dataset: Any, number: int) -> Any:
    """A Pillow image, or an array (C, H, W)."""
    with _reading_item(number):
        picture = picture_of(dataset[number])
        if isinstance(picture, Image.Image):
            picture.load()
            return picture
    if picture is None:
        raise CandorError(
            f"Item {number} of the data set is no picture. Give a Pillow image, an array or a tensor, a tuple that "
            'starts with one, or a dict that has one as "image".'
        )
    return channels_first(as_array(picture)[None])[0]


def picture_of(item: Any) -> Any:
    """The picture in an item such as (picture, label) or {"image": picture}, or None."""
    if isinstance(item, Mapping):
        found = [item[key] for key in _USUAL_KEYS if key in item][:1] or list(filter(_is_picture, item.values()))
        item = found[0] if len(found) == 1 else None
    elif isinstance(item, tuple | list) and item:
        item = item[0]
    return item if _is_picture(item) else None


def _is_picture(value: Any) -> bool:
    return isinstance(value, Image.Image) or getattr(value, "ndim", 0) > 1


@contextmanager
def _reading_item(number: int) -> Iterator[None]:
    try:
        yield
    except CandorError:
        raise
    except UNREADABLE as error:
        raise CandorError(f"Item {number} of the data set cannot be read ({error}). Mend or remove it.") from error
