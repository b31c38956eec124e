"""Differentiable image losses. Images are N×H×W tensors, from 0 to 1."""

from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_WINDOW_SIGMA, _SSIM_C2 = 1.5, 0.03**2  # pixels, and a variance, as in Wang et al. (2004)
_EDGE_SIGMA = 0.8  # pixels of blur before gradients are taken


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
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _blur(gradients[0], context.sigma), None


_blur = _Blur.apply


def _gradient_magnitude(images: Tensor) -> Tensor:
    down = images[..., 2:, 1:-1] - images[..., :-2, 1:-1]
    across = images[..., 1:-1, 2:] - images[..., 1:-1, :-2]
    return functional.pad((down.square() + across.square() + 1e-4).sqrt(), (1, 1, 1, 1))


def ssim_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """1 − SSIM at each pixel, without its term for the mean, which the L1 loss covers."""
    a, b = _blur(predicted, _WINDOW_SIGMA), _blur(target, _WINDOW_SIGMA)
    difference = _blur((predicted - target).square(), _WINDOW_SIGMA) - (a - b).square()
    variances = _blur(predicted.square() + target.square(), _WINDOW_SIGMA) - a.square() - b.square()
    return difference / (variances + _SSIM_C2)


def edge_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """At each pixel, the difference in the strength of the edges nearby. It keeps lines bold."""
    made, wanted = (_gradient_magnitude(_blur(one, _EDGE_SIGMA)) for one in (predicted, target))
    return _blur(made - wanted, _WINDOW_SIGMA).abs()
