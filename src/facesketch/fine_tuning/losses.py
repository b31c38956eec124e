"""Differentiable image losses. Images are N×H×W tensors, from 0 to 1."""

from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


class _Blur(torch.autograd.Function):
    """OpenCV's blur, many times faster than a one-channel convolution. It is its own adjoint."""

    @staticmethod
    def forward(context: Any, images: Tensor, sigma: float) -> Tensor:
        context.sigma = sigma
        planes = images.detach().reshape(-1, *images.shape[-2:]).numpy()
        blurred = [
            cv2.GaussianBlur(p, (0, 0), sigma, borderType=cv2.BORDER_REFLECT) for p in planes
        ]
        return torch.from_numpy(np.stack(blurred)).reshape(images.shape)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None]:
        return _blur(slopes[0], context.sigma), None


_blur = _Blur.apply


def _slopes(images: Tensor) -> Tensor:
    down = images[..., 2:, 1:-1] - images[..., :-2, 1:-1]
    across = images[..., 1:-1, 2:] - images[..., 1:-1, :-2]
    return functional.pad((down.square() + across.square() + 1e-4).sqrt(), (1, 1, 1, 1))


def dissimilarity(ours: Tensor, theirs: Tensor) -> Tensor:
    """1 − SSIM at each pixel, without its term for the mean, which the L1 loss covers."""
    a, b = _blur(ours, 1.5), _blur(theirs, 1.5)
    difference = _blur((ours - theirs).square(), 1.5) - (a - b).square()
    spread = _blur(ours.square() + theirs.square(), 1.5) - a.square() - b.square()
    return difference / (spread + 0.03**2)


def edge_loss(ours: Tensor, theirs: Tensor) -> Tensor:
    """Asks for edges as strong as the artist's, near the same places, so that lines don't fade."""
    return _blur(_slopes(_blur(ours, 0.8)) - _slopes(_blur(theirs, 0.8)), 1.5).abs()
