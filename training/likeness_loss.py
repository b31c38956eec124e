"""FSIM and SSIM as a loss on the guide's finished guess."""

import numpy as np
import torch
from torch.nn import functional

from facesketch.evaluation.metrics import fsim_features, log_gabor
from facesketch.fine_tuning.loop import tensor
from facesketch.fine_tuning.losses import ssim_loss
from facesketch.fine_tuning.sketch_loss import line_loss
from facesketch.inputs.images import to_bytes
from facesketch.portrait.adaptation import SOFTNESS
from facesketch.portrait.guide import LINES, PADDED, SOFT

FILTERS, GAIN = (torch.from_numpy(part).float() for part in log_gabor(*PADDED))
# Kovesi's: the mean of a Rayleigh distribution plus two deviations, over his empirical 1.7.
NOISE_THRESHOLD = (np.pi / 2) ** 0.5 / 1.7 + 2 * (2 - np.pi / 2) ** 0.5 / 1.7
SCHARR = tensor([[3, 0, -3], [10, 0, -10], [3, 0, -3]]) / 16
PHASE_CONSTANT, GRADIENT_CONSTANT = 0.85, 160  # FSIM's T1 and T2

OVERSHOOT = 1.5  # the soft drawing's share in training, over its share in use
L1_WEIGHT, SSIM_WEIGHT, ANCHOR_WEIGHT = 2, 5, 0.5
GRAIN_GAIN, GRAIN_BELOW, GRAIN_LIMIT = 0.16, 0.85, 0.35  # it grows with the darkness below a level


def features(image):
    """The phase congruency and gradient magnitude of `fsim_features`, in differentiable form."""
    even, odd = (
        torch.view_as_real(torch.fft.ifft2(torch.fft.fft2(image) * FILTERS))
        .movedim(-1, 0)
        .contiguous()
    )
    amplitudes = (even * even + odd * odd + 1e-3).sqrt()
    x, y = even.sum(1, keepdim=True), odd.sum(1, keepdim=True)
    length = (x * x + y * y + 1e-3).sqrt()
    energy = (length - (odd * x - even * y).abs().sum(1, keepdim=True) / length)[:, 0]
    noise = (
        amplitudes.detach()[:, 0, ::4, ::4].flatten(1).median(1).values
        * GAIN.sqrt()
        * NOISE_THRESHOLD
    )
    phase = (energy - noise[:, None, None]).relu().sum(0) / amplitudes.sum((0, 1))
    gradients = functional.conv2d(image[None], torch.stack([SCHARR, SCHARR.T])[:, None], padding=1)
    return phase, (gradients.square().sum(0) + 1).sqrt()


def fsim(predicted, target, known):
    """FSIM of two images of the `PADDED` shape, from 0 to 1, with each pixel weighed by `known`."""

    def similarity(a, b, constant):
        return (2 * a * b + constant) / (a * a + b * b + constant)

    phase, gradient = features(predicted * 255)
    target_phase, target_gradient = map(tensor, fsim_features(to_bytes(target.numpy() * 255)))
    weight = torch.maximum(phase, target_phase) * known
    return (
        similarity(phase, target_phase, PHASE_CONSTANT)
        * similarity(gradient, target_gradient, GRADIENT_CONSTANT)
        * weight
    ).sum() / weight.sum()


def likeness_loss(planes, wanted, weights):
    """Like `sketch_loss`, but the soft drawing learns to raise the guess's SSIM and FSIM."""
    lines, soft = planes[:, LINES], planes[:, SOFT]
    artist, faithful = wanted[:, SOFT], weights[:, SOFT]
    # What suits the training faces overshoots on new ones, so drawing uses less of it than this.
    guess = lines + OVERSHOOT * SOFTNESS * (soft - lines)
    near = L1_WEIGHT * (guess - artist).abs() + SSIM_WEIGHT * ssim_loss(guess, artist)
    # Where there is no faithful sketch to learn from, the soft plane stays by the lines.
    anchor = (soft - lines.detach()).abs() * (faithful == 0)
    loss = line_loss(planes, wanted, weights) + (near * faithful + ANCHOR_WEIGHT * anchor).mean()
    for n in (faithful.amax((1, 2)) > 0.5).nonzero()[:1, 0]:
        # Stands in for the strokes that come later. Without it, the hair ripples to please FSIM.
        darkness = (GRAIN_BELOW - lines[n].detach()).clamp(0, GRAIN_LIMIT)
        grain = GRAIN_GAIN * torch.randn(PADDED) * darkness
        loss = loss + (1 - fsim(guess[n] + grain, artist[n], weights[n, LINES]))
    return loss
