"""Pictures as the features of rows. Each is read once beforehand, so that a bad one is named before training."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from candor.errors import CandorError, refusal
from candor.runtime.stages import counted
from candor.tabular.encoders.pictures import (
    GreyScale,
    on_full_scale,
    open_picture,
    reading_picture,
    spread_of,
    upright_size,
)
from candor.tabular.inputs import Inputs, width_of
from candor.tabular.limits import check_size
from candor.tabular.pixels.formats import PictureFormat, as_array, channels_first
from candor.tabular.pixels.stores import FromDataset, Spool, picture_in, picture_of

__all__ = ["Pictures"]

_VALUES_AT_ONCE = 2**21
_THUMBNAIL = 8  # the side of the summary of a picture
_SAMPLE = 1000  # of a Dataset's items, which decide its format
_DARKEST_WHITE = 64  # numbers that all stay below it were not meant to run to 255


@dataclass(frozen=True, kw_only=True, eq=False)
class Pictures(Inputs):
    """What a picture method finds in `rows.features`. `batch(positions)` gives floats (b, C, H, W) from 0 to 1.

    Values that span neither 0 to 1 nor 0 to 255, such as counts or normalised values, are left as they are.

    Args:
        index: (n,), the places of these rows among all the pictures that were read.
        store: Gives the stored pixels of the pictures at some of those places.
        format: The shape to which every picture is brought.
        white: The stored value that becomes 1.
        digests: (all, 4), a hash of each picture that was read.
    """

    store: Any
    format: PictureFormat
    white: float
    digests: np.ndarray  # (all, 4) uint16

    @classmethod
    def of(cls, given: Any, format: PictureFormat | None = None, *, longest_side: int | None = None) -> Self:
        """Read an array or tensor of pictures, a Dataset, or a list of Pillow images.

        Args:
            given: An array is (n, H, W), (n, C, H, W) or (n, H, W, C). A Dataset's item is a picture, a tuple that
                starts with one, or a dict that holds one.
            format: That of a fitted model, to which they must keep.
            longest_side: Without a `format`, the size to which Pillow images are brought.
        """
        if isinstance(given, cls):
            return given
        given = list(given) if _is_flat(given) else given
        if not hasattr(given, "__len__") or not len(given):
            raise CandorError("The pictures must have a length above 0, and give an item for each number below that.")
        if longest_side and not isinstance(picture_of(given[0]), Image.Image):
            raise refusal("`dataset.picture_size` resizes only picture files and Pillow images. Leave it out.")
        if not hasattr(given, "shape"):
            with _same_draws():
                own = format or _format_of_items(given, longest_side)
                return cls._checked(FromDataset(given, own), own, is_fitted=format is not None)
        array = channels_first(as_array(given))
        own = PictureFormat(channels=array.shape[1], height=array.shape[2], width=array.shape[3])
        if format is not None and format.shape != own.shape:
            raise CandorError(f"The model takes pictures of {format}, and these have {own}. Resize them.")
        return cls._checked(array, format or own, is_fitted=format is not None)

    @classmethod
    def of_files(cls, paths: Sequence[Path], format: PictureFormat) -> Self:
        """Read picture files, and bring them to one format."""

        def decoded() -> Iterator[np.ndarray]:
            for path in counted(paths, "Reading the pictures"):
                yield format.pixels(open_picture(path, format.greys or on_full_scale, least_side=2 * max(format.shape)))

        return cls._checked(Spool(decoded(), format.shape), format, is_fitted=True)

    @classmethod
    def _checked(cls, store: Any, format: PictureFormat, *, is_fitted: bool) -> Self:
        digests, low, high, is_whole = _surveyed(store, format)
        white = 255 if is_whole or high > 2 else 1
        is_ordinary = low >= -0.01 * white and high <= 1.01 * white
        if is_fitted and not is_ordinary and not format.has_own_scale:
            raise CandorError(
                f"The model takes pictures with values from 0 to 1 or from 0 to 255, and these have {low:g} to "
                f"{high:g}. Give them as they were given to the fit."
            )
        if format.has_own_scale and is_whole and high > 1:
            raise CandorError(
                "The model takes pictures on a scale of their own. Give them as they were given to the fit."
            )
        # Were small numbers taken for dark pictures, the scale of a new one would depend on its greatest value.
        is_mask = is_whole and high == 1 and isinstance(store, np.ndarray)
        are_small = is_mask or (not is_whole and 2 < high < _DARKEST_WHITE)
        format = format if is_fitted else replace(format, has_own_scale=are_small or not is_ordinary)
        white = 1 if format.has_own_scale else white
        return cls(index=np.arange(len(store)), store=store, format=format, white=white, digests=digests)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.format.shape

    def batch(self, positions: np.ndarray) -> np.ndarray:
        return np.divide(self.store[self.index[positions]], self.white, dtype=np.float32, order="C")

    def batches(self) -> Iterator[np.ndarray]:
        """All the pictures in their order, a few megabytes at a time."""
        return map(self.batch, _blocks(len(self), self.format))

    def flattened(self) -> np.ndarray:
        """(n, C × H × W), for a method that takes vectors."""
        check_size(len(self), width_of(self), source="The data", unit="pixels")
        return self.batch(np.arange(len(self))).reshape(len(self), -1)

    def vectors(self) -> np.ndarray:
        return np.concatenate([_shrunk(_shrunk(batch, 2), 3).reshape(len(batch), -1) for batch in self.batches()])

    def identities(self) -> np.ndarray:
        return self.digests[self.index].astype(np.float32)

    def image(self, row: int) -> Image.Image:
        """For a person to look at."""
        pixels = self.batch(np.array([row]))[0]
        if self.format.has_own_scale:
            pixels = (pixels - pixels.min()) / (np.ptp(pixels) or 1)
        levels = np.round(255 * pixels.clip(0, 1)).astype(np.uint8)
        return Image.fromarray(levels[0] if len(levels) < 3 else levels[:3].transpose(1, 2, 0))


def are_pictures(given: Any) -> bool:
    """Whether `Pictures.of` is the reader for it, rather than that of tables and matrices."""
    if _is_flat(given):
        return picture_of(next(iter(given), None)) is not None
    if hasattr(given, "shape"):
        return len(given.shape) > 2
    return any(kind.__name__ == "Dataset" and kind.__module__.startswith("torch.") for kind in type(given).__mro__)


def _is_flat(given: Any) -> bool:
    """A list, or anything else with one axis, such as a DataFrame's column."""
    return isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1


def format_of_files(paths: Sequence[Path], longest_side: int | None) -> PictureFormat:
    """From their headers."""

    def header(path: Path) -> tuple[str, tuple[int, int]]:
        with reading_picture(path), Image.open(path) as picture:
            return picture.mode, upright_size(picture)

    headers = list(map(header, paths))
    deep = [path for path, (mode, _) in zip(paths, headers, strict=True) if mode[0] in "IF"]
    return replace(PictureFormat.typical(headers, longest_side), greys=GreyScale.fit(deep))


@contextmanager
def _same_draws() -> Iterator[None]:
    """A Dataset with random transforms must still have the same digests in every run."""
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield


def _format_of_items(dataset: Any, longest_side: int | None) -> PictureFormat:
    if not isinstance(first := picture_in(dataset, 0), Image.Image):
        return PictureFormat(channels=first.shape[0], height=first.shape[1], width=first.shape[2])
    some = (picture_in(dataset, number) for number in range(0, len(dataset), 1 + len(dataset) // _SAMPLE))
    headers, spreads = zip(*(((each.mode, upright_size(each)), spread_of(each)) for each in some), strict=True)
    return replace(PictureFormat.typical(headers, longest_side), greys=GreyScale.spanning(spreads))


def _surveyed(store: Any, format: PictureFormat) -> tuple[np.ndarray, float, float, bool]:
    """A digest of each picture, the least and the greatest value, and whether the values are bytes."""
    digests, low, high, is_whole = bytearray(), np.inf, -np.inf, True
    for numbers in _blocks(len(store), format):
        block = np.ascontiguousarray(store[numbers])
        if not (is_finite := np.isfinite(block).all(axis=(1, 2, 3))).all():
            problem = f"Picture {numbers[~is_finite][0] + 1} has a missing or infinite value."
            raise CandorError(f"{problem} Fill it in or remove the picture.")
        for picture in block:
            digests += hashlib.blake2b(picture.data, digest_size=8).digest()
        low, high, is_whole = min(low, float(block.min())), max(high, float(block.max())), block.dtype == np.uint8
    return np.frombuffer(digests, dtype=np.uint16).reshape(-1, 4), low, high, is_whole


def _blocks(count: int, format: PictureFormat) -> list[np.ndarray]:
    step = max(1, _VALUES_AT_ONCE // int(np.prod(format.shape)))
    return [np.arange(start, min(start + step, count)) for start in range(0, count, step)]


def _shrunk(pictures: np.ndarray, axis: int) -> np.ndarray:
    bands = np.array_split(pictures, min(_THUMBNAIL, pictures.shape[axis]), axis=axis)
    return np.stack([band.mean(axis=axis) for band in bands], axis=axis)
