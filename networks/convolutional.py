"""Networks that map pictures (b, C, H, W) to scores (b, K). They standardise each channel themselves."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from candor.options import Count, Share, checked
from candor.runtime.recipes import Rebuildable

__all__ = ["CNN", "ResNet18"]

_SMALLEST_MAP = 8  # the side at which a CNN stops pooling
_SMALL_PICTURE = 64  # the side up to which a ResNet keeps every pixel in its first stage
_MOMENTUM = 0.1  # of torch's batch norm


class _Standardise(nn.BatchNorm2d):
    """Its statistics start from the first batches. From 0 and 1, a short fit on faint pictures never reaches them."""

    is_settled = False

    def forward(self, pictures: Tensor) -> Tensor:
        if self.training and not self.is_settled:  # reading the count makes a GPU wait
            self.momentum = max(_MOMENTUM, 1 / (1 + int(self.get_buffer("num_batches_tracked"))))
            self.is_settled = self.momentum == _MOMENTUM
        return super().forward(pictures)


class _Backbone(Rebuildable, nn.Module):
    def __init__(self, layers: Sequence[nn.Module], *, channels: int, width: int, classes: int) -> None:
        super().__init__()
        self.standardise = _Standardise(channels, affine=False)
        self.encoder = nn.Sequential(*layers)
        self.head = nn.Linear(width, classes)
        self.width = width

    def forward(self, pictures: Tensor) -> Tensor:
        return self.decode(self.encode(pictures))

    def encode(self, pictures: Tensor) -> Tensor:
        """The last hidden layer (b, width), from which `decode` gives the scores."""
        # With the channels last in memory, a CPU takes half the time.
        return self.encoder(self.standardise(pictures).to(memory_format=torch.channels_last))

    def decode(self, hidden: Tensor) -> Tensor:
        return self.head(hidden)


@checked
class CNN(_Backbone):
    """Two 3 × 3 convolutions and one hidden layer, small enough for a CPU. Pictures over 32 pixels get further ones.

    Args:
        channels: C.
        height: H.
        width: W.
        classes: K.
        filters: Of the first convolution. Each later one has twice as many.
        hidden: The width of the hidden layer.
        dropout: Before the hidden layer.
    """

    def __init__(
        self,
        *,
        channels: Count,
        height: Count,
        width: Count,
        classes: Count,
        filters: Count = 16,
        hidden: Count = 128,
        dropout: Share = 0.0,
    ) -> None:
        layers: list[nn.Module] = []
        inputs, outputs, sides = channels, filters, [height, width]
        while outputs <= 2 * filters or max(sides) > _SMALLEST_MAP:
            layers.append(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False))
            if max(sides) > _SMALLEST_MAP:  # pooling first leaves a quarter of the values to normalise
                layers.append(nn.MaxPool2d(2, ceil_mode=True))
                sides = [(side + 1) // 2 for side in sides]
            layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            inputs, outputs = outputs, 2 * outputs
        layers += [nn.Flatten(), nn.Dropout(dropout), nn.Linear(inputs * sides[0] * sides[1], hidden)]
        layers += [nn.BatchNorm1d(hidden), nn.ReLU(inplace=True)]
        super().__init__(layers, channels=channels, width=hidden, classes=classes)


@checked
class ResNet18(_Backbone):
    """He et al. (2016). Up to 64 pixels it starts with one 3 × 3 convolution, as is usual on CIFAR.

    Args:
        channels: C.
        height: H.
        width: W.
        classes: K.
        filters: Of the first of its four stages. Each later one has twice as many.
    """

    def __init__(self, *, channels: Count, height: Count, width: Count, classes: Count, filters: Count = 64) -> None:
        is_small = max(height, width) <= _SMALL_PICTURE
        layers = [_convolution(channels, filters, 3 if is_small else 7, stride=1 if is_small else 2), nn.ReLU(True)]
        if not is_small:
            layers.append(nn.MaxPool2d(3, stride=2, padding=1))
        inputs = filters
        for outputs in (filters, 2 * filters, 4 * filters, 8 * filters):
            layers += [_Residual(inputs, outputs), _Residual(outputs, outputs)]
            inputs = outputs
        layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        super().__init__(layers, channels=channels, width=inputs, classes=classes)


class _Residual(nn.Module):
    """Where it adds filters, it halves the map's sides."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.stride = stride = 1 if inputs == outputs else 2
        self.change = nn.Sequential(
            _convolution(inputs, outputs, 3, stride=stride), nn.ReLU(True), _convolution(outputs, outputs, 3)
        )
        self.shortcut = nn.Identity() if stride == 1 else _convolution(inputs, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        # On a CPU, torch's strided 1 × 1 convolution corrupts memory with few channels, so slicing does the striding.
        kept = maps[:, :, :: self.stride, :: self.stride].contiguous(memory_format=torch.channels_last)
        return (self.change(maps) + self.shortcut(kept)).relu_()


def _convolution(inputs: int, outputs: int, side: int, *, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs))
