"""The one size and number of channels to which a model's pictures are brought."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image

from candor.errors import CandorError
from candor.tabular.encoders.pictures import GreyScale

_LONGEST_SIDE = 64  # by default; the cost of a fit grows with its square
_GREY_MODES = ("1", "L", "LA", "I", "F")


@dataclass(frozen=True, kw_only=True)
class PictureFormat:
    channels: int
    height: int
    width: int
    greys: GreyScale | None = None  # for pictures with more than 8 bits
    has_own_scale: bool = False  # its values are no levels from black to white, and are taken as they are

    @classmethod
    def typical(cls, pictures: Iterable[tuple[str, tuple[int, int]]], longest_side: int | None = None) -> Self:
        """From each picture's Pillow mode and size: their median shape, in colour unless all are grey."""
        modes, sizes = zip(*pictures, strict=True)
        size = np.median(sizes, axis=0)
        width, height = np.round(size * (longest_side or min(size.max(), _LONGEST_SIDE)) / size.max()).clip(min=1)
        is_grey = all(mode.partition(";")[0] in _GREY_MODES for mode in set(modes))
        return cls(channels=1 if is_grey else 3, height=int(height), width=int(width))

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.channels, self.height, self.width

    def __str__(self) -> str:
        colours = {1: "in grey", 3: "in colour"}.get(self.channels, f"with {self.channels} channels")
        return f"{self.width} × {self.height} pixels {colours}"

    def pixels(self, picture: Image.Image) -> np.ndarray:
        """(C, H, W) uint8. A picture of another shape is stretched, so that no part of it is lost."""
        if self.channels not in (1, 3) or self.has_own_scale:
            raise CandorError("This model was fitted on arrays that are no ordinary pictures. Give it such arrays.")
        picture = picture.convert("L" if self.channels == 1 else "RGB")
        return np.atleast_3d(np.asarray(picture.resize((self.width, self.height)))).transpose(2, 0, 1)


def as_array(given: Any) -> np.ndarray:
    """From a tensor too, on any device. NumPy has no bfloat16."""
    if not hasattr(given, "detach"):
        return np.asarray(given)
    return np.asarray((given.float() if str(given.dtype) == "torch.bfloat16" else given).detach().cpu())


def channels_first(pictures: np.ndarray) -> np.ndarray:
    """A view (n, C, H, W) of that shape, of (n, H, W, C) or of (n, H, W). The channels are the shorter axis."""
    if pictures.ndim == 3:
        return pictures[:, None]
    if pictures.ndim != 4:
        raise CandorError(f"A picture has the shape {pictures.shape[1:]}. Give (H, W), (C, H, W) or (H, W, C).")
    return pictures if pictures.shape[1] <= pictures.shape[3] else pictures.transpose(0, 3, 1, 2)
