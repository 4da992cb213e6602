"""The picture files that a table names.

A column's 16-bit, 32-bit and float pictures share one grey scale, which is found from their values and saved with the
model. NaN is black. A picture to predict is refused if its median lies outside that scale.
"""

import base64
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import ExifTags, Image, ImageOps

from candor.errors import CandorError

ENDINGS = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp")
UNREADABLE = OSError, ValueError, SyntaxError, Image.DecompressionBombError  # Pillow's for a broken PNG is SyntaxError


@dataclass(frozen=True, kw_only=True)
class GreyScale:
    """Turns 16-bit, 32-bit and float values into 8 bits, the same way in every picture. NaN is black."""

    black: float
    white: float

    @classmethod
    def fit(cls, paths: Sequence[Path]) -> Self | None:
        """None if no picture has such values. The file's type does not give their range: 16 bits often hold 12."""
        return cls.spanning(map(_spread_of_file, paths))

    @classmethod
    def spanning(cls, spreads: Iterable[Sequence[float]]) -> Self | None:
        """From each picture's `spread_of`."""
        if not (found := [spread for spread in spreads if len(spread)]):
            return None
        lows, medians, highs = np.transpose(found)
        # A hot pixel in one picture of a hundred must not darken all the others.
        low = min(np.quantile(lows, 0.01, method="lower"), medians.min())
        high = max(np.quantile(highs, 0.99, method="higher"), medians.max())
        # Round ends, such as 0 and 4096, leave room for new pictures and seldom move when one is added.
        step = 2 ** np.ceil(np.log2(high - low or abs(high) or 1)) / 4
        black = np.floor(low / step) * step
        return cls(black=float(black), white=float(max(np.ceil(high / step) * step, black + step)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if len(finite := _finite(values)) and not self.black <= (median := np.median(finite)) <= self.white:
            raise ValueError(
                f"its values lie around {median:g}, and the model knows only pictures from {self.black:g} to "
                f"{self.white:g}"
            )
        levels = 256 * (values.astype(np.float64) - self.black) / (self.white - self.black)
        return np.nan_to_num(levels).clip(0, 255).astype(np.uint8)


def on_full_scale(values: np.ndarray) -> np.ndarray:
    """For a model that was fitted on 8-bit pictures alone."""
    return GreyScale(black=0, white=1 if values.dtype.kind == "f" else 2**16)(values)


def stretched(values: np.ndarray) -> np.ndarray:
    """From the picture's own least value to its greatest."""
    values = values.astype(np.float32)
    return (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)


def picture_path(cell: str, table: Path) -> Path:
    """A relative name starts from the table's folder. A table made on Windows has backslashes."""
    return table.parent / Path(cell.replace("\\", "/")).expanduser()


@contextmanager
def reading_picture(path: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        raise CandorError(
            f"The picture {path} cannot be read ({getattr(error, 'strerror', None) or error}). Replace the file, "
            "correct its cell or remove its row. A relative name starts from the table's folder."
        ) from error


def open_picture(
    path: Path, to_8_bits: Callable[[np.ndarray], np.ndarray] = on_full_scale, *, least_side: int | None = None
) -> Image.Image:
    with reading_picture(path), Image.open(path) as stored:
        if least_side:  # a JPEG decodes many times as fast at a fraction of its size
            stored.draft(None, (least_side, least_side))
        return as_viewed(stored, to_8_bits)


def as_viewed(picture: Image.Image, to_8_bits: Callable[[np.ndarray], np.ndarray]) -> Image.Image:
    """In RGB, and as a viewer shows it: upright, and on white where it is transparent."""
    picture = ImageOps.exif_transpose(picture)
    if _is_deep(picture):  # Pillow would clip its values at 255, and leave it white
        picture = Image.fromarray(to_8_bits(np.asarray(picture)))
    if picture.mode in ("L", "RGB") and "transparency" not in picture.info:
        return picture.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")


def upright_size(picture: Image.Image) -> tuple[int, int]:
    """The width and height of `as_viewed`, from the header alone."""
    is_turned = "exif" in picture.info and picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (picture.height, picture.width) if is_turned else picture.size


def thumbnail(path: Path, pixels: int = 640) -> str:
    return as_url(open_picture(path, _viewable), pixels)


def as_url(picture: Image.Image, pixels: int) -> str:
    """A URL that holds the picture itself, with at most that many `pixels` on a side."""
    content = io.BytesIO()
    picture.thumbnail((pixels, pixels))
    picture.save(content, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"


def _viewable(values: np.ndarray) -> np.ndarray:
    finite = _finite(values)
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    return stretched(np.nan_to_num(values, nan=low, neginf=low, posinf=high))


def spread_of(picture: Image.Image) -> Sequence[float]:
    """The least, median and greatest value. Nothing for an 8-bit picture, of which only the header is read."""
    if _is_deep(picture) and len(finite := _finite(np.asarray(picture))):
        return finite.min(), np.median(finite), finite.max()
    return ()


def _spread_of_file(path: Path) -> Sequence[float]:
    with suppress(CandorError), reading_picture(path), Image.open(path) as picture:  # encoding names a bad file
        return spread_of(picture)
    return ()


def _finite(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)].astype(np.float64)


def _is_deep(picture: Image.Image) -> bool:
    return picture.mode[0] in "IF"
