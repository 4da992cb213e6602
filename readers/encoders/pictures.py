"""The picture files that a table names."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from candor.errors import CandorError

ENDINGS = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp")


def picture_path(cell: str, table: Path) -> Path:
    """A relative name starts from the table's folder. A table made on Windows has backslashes."""
    return table.parent / Path(cell.replace("\\", "/")).expanduser()


@contextmanager
def reading_picture(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise CandorError(
            f"The picture {path} cannot be read ({getattr(error, 'strerror', None) or error}). Replace the file, or "
            "correct or empty its cell. A relative name starts from the table's folder."
        ) from error


def open_picture(path: Path) -> Image.Image:
    """In RGB, and as a viewer shows it: upright, and on white where it is transparent."""
    with reading_picture(path), Image.open(path) as stored:
        picture = ImageOps.exif_transpose(stored)
        if picture.mode[0] in "IF":  # Pillow would clip 16-bit values at 255, and leave the picture white
            values = np.asarray(picture, dtype=np.float32)
            picture = Image.fromarray((255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")


def thumbnail(path: Path) -> str:
    """As a URL that holds the picture itself."""
    picture, content = open_picture(path), io.BytesIO()
    picture.thumbnail((640, 640))
    picture.save(content, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
