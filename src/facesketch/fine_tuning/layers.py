"""The layer that every network here is built from."""

from torch import nn


def block(before: int, after: int, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Module:
    """Convolution, batch normalisation and ReLU, from `before` channels to `after`."""
    padding = dilation * ((size - 1) // 2)
    return nn.Sequential(
        nn.Conv2d(before, after, size, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(after),
        nn.ReLU(inplace=True),
    )
