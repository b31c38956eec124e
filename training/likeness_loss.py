"""FSIM and SSIM as a loss on the guide's finished guess."""

import numpy as np
import torch
from torch.nn import functional

from facesketch.evaluation.metrics import fsim_features, log_gabor
from facesketch.fine_tuning.loop import tensor
from facesketch.fine_tuning.losses import dissimilarity
from facesketch.fine_tuning.sketch_loss import line_errors
from facesketch.inputs.images import to_bytes
from facesketch.portrait.adaptation import SOFTNESS
from facesketch.portrait.guide import PADDED

FILTERS, GAIN = (torch.from_numpy(part).float() for part in log_gabor(*PADDED))
FLOOR = (np.pi / 2) ** 0.5 / 1.7 + 2 * (2 - np.pi / 2) ** 0.5 / 1.7
SCHARR = tensor([[3, 0, -3], [10, 0, -10], [3, 0, -3]]) / 16


def features(image):
    """`fsim_features`, with gradients."""
    even, odd = (
        torch.view_as_real(torch.fft.ifft2(torch.fft.fft2(image) * FILTERS))
        .movedim(-1, 0)
        .contiguous()
    )
    sizes = (even * even + odd * odd + 1e-3).sqrt()
    x, y = even.sum(1, keepdim=True), odd.sum(1, keepdim=True)
    length = (x * x + y * y + 1e-3).sqrt()
    energy = (length - (odd * x - even * y).abs().sum(1, keepdim=True) / length)[:, 0]
    noise = sizes.detach()[:, 0, ::4, ::4].flatten(1).median(1).values * GAIN.sqrt() * FLOOR
    phase = (energy - noise[:, None, None]).relu().sum(0) / sizes.sum((0, 1))
    slopes = functional.conv2d(image[None], torch.stack([SCHARR, SCHARR.T])[:, None], padding=1)
    return phase, (slopes.square().sum(0) + 1).sqrt()


def fsim(ours, theirs, known):
    def likeness(a, b, constant):
        return (2 * a * b + constant) / (a * a + b * b + constant)

    phase, slope = features(ours * 255)
    their_phase, their_slope = map(tensor, fsim_features(to_bytes(theirs.numpy() * 255)))
    weight = torch.maximum(phase, their_phase) * known
    return (
        likeness(phase, their_phase, 0.85) * likeness(slope, their_slope, 160) * weight
    ).sum() / weight.sum()


def likeness_errors(planes, wanted, weights):
    """The other planes learn as before. The soft one learns to complete the guess."""
    lines, soft, artist, faithful = planes[:, 0], planes[:, 1], wanted[:, 1], weights[:, 1]
    # What suits the training faces overshoots on new ones, so drawing uses less of it than this.
    guess = lines + 1.5 * SOFTNESS * (soft - lines)
    near = 2 * (guess - artist).abs() + 5 * dissimilarity(guess, artist)
    # Where there is no faithful sketch to learn from, the soft plane stays by the lines.
    anchor = (soft - lines.detach()).abs() * (faithful == 0)
    loss = line_errors(planes, wanted, weights) + (near * faithful + 0.5 * anchor).mean()
    for n in (faithful.amax((1, 2)) > 0.5).nonzero()[:1, 0]:
        # Stands in for the strokes that come later. Without it, the hair ripples to please FSIM.
        grain = 0.16 * torch.randn(PADDED) * (0.85 - lines[n].detach()).clamp(0, 0.35)
        loss = loss + (1 - fsim(guess[n] + grain, artist[n], weights[n, 0]))
    return loss
