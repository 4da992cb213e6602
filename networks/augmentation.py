"""Random changes to a whole batch of pictures (b, C, H, W), on its device and each picture with its own draw."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from candor.options import Share, checked
from candor.runtime.recipes import Rebuildable

__all__ = ["Augmentation", "EachPicture"]


@checked
class Augmentation(Rebuildable, nn.Module):
    """Shifts, mirrors, dims and partly blanks pictures. It never changes their hues, which may be the class.

    Args:
        shift: The furthest that a picture moves, as a share of its side. Its edge is repeated to fill the gap.
        mirror: Whether half of the pictures swap left and right. That would spoil digits, letters and arrows.
        cutout: The side of a patch that is filled with the picture's mean, as a share of the picture's side.
        brightness: The most by which a picture's values are raised or lowered, as a share of them.
    """

    def __init__(
        self, *, shift: Share = 0.04, mirror: bool | None = False, cutout: Share = 0.0, brightness: Share = 0.0
    ) -> None:
        super().__init__()
        self.shift = shift
        self.mirror = mirror
        self.cutout = cutout
        self.brightness = brightness

    def forward(self, pictures: Tensor) -> Tensor:
        if self.shift or self.mirror:
            rows, columns = self._shifted(pictures, axis=2), self._shifted(pictures, axis=3)
            if self.mirror:
                columns = torch.where(
                    torch.rand_like(columns[:, :1], dtype=torch.float) < 0.5, columns.flip(1), columns
                )
            places = (rows[:, :, None] * pictures.shape[3] + columns[:, None, :]).flatten(1)
            pictures = pictures.flatten(2).take_along_dim(places[:, None], dim=2).view(pictures.shape)
        if self.brightness:
            pictures = pictures * (1 + self.brightness * (2 * torch.rand_like(pictures[:, :1, :1, :1]) - 1))
        if self.cutout:
            patch = self._band(pictures, axis=2)[:, :, None] & self._band(pictures, axis=3)[:, None, :]
            pictures = torch.where(patch[:, None], pictures.mean(dim=(2, 3), keepdim=True), pictures)
        return pictures

    def _shifted(self, pictures: Tensor, *, axis: int) -> Tensor:
        """(b, side): where along that axis each new pixel comes from."""
        side, device = pictures.shape[axis], pictures.device
        most = round(self.shift * side)
        shifts = torch.randint(-most, most + 1, (len(pictures), 1), device=device)
        return (torch.arange(side, device=device) + shifts).clamp(0, side - 1)

    def _band(self, pictures: Tensor, *, axis: int) -> Tensor:
        """(b, side) bool: the patch's extent along that axis."""
        side, device = pictures.shape[axis], pictures.device
        centres = torch.randint(side, (len(pictures), 1), device=device)
        return (torch.arange(side, device=device) - centres).abs() < self.cutout * side / 2


class EachPicture(Rebuildable, nn.Module):
    """Calls a transform on each picture by itself. torchvision's would give a whole batch the same draw.

    Args:
        transform: Maps a tensor (C, H, W) to another.
    """

    def __init__(self, transform: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.transform = transform

    def forward(self, pictures: Tensor) -> Tensor:
        return torch.stack([self.transform(picture) for picture in pictures])
