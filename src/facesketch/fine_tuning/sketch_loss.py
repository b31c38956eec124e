"""Training steps for the guides, and tuning them to one artist."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from facesketch.fine_tuning.loop import half_precision, tensor
from facesketch.fine_tuning.losses import dissimilarity, edge_loss
from facesketch.fine_tuning.sketch_examples import Example, vary_for_sketch
from facesketch.fine_tuning.sketch_net import GuideNet
from facesketch.portrait.guide import FIRST_ARTIST

BATCH = 6


def run_batch(
    net: GuideNet, batch: Sequence[tuple[np.ndarray, ...]]
) -> tuple[Tensor, Tensor, Tensor]:
    inputs, wanted, weights = map(tensor, zip(*batch, strict=True))
    with half_precision():
        planes = net(inputs.contiguous(memory_format=torch.channels_last))
    return planes.contiguous(), wanted, weights


def sketch_loss(net: GuideNet, rng: Generator, examples: Sequence[Example]) -> Tensor:
    return sketch_errors(*run_batch(net, [vary_for_sketch(rng, one) for one in examples]))


def sketch_errors(planes: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    soft = 2 * (planes[:, 1] - wanted[:, 1]).abs() + 0.8 * dissimilarity(planes[:, 1], wanted[:, 1])
    return line_errors(planes, wanted, weights) + (soft * weights[:, 1]).mean()


def line_errors(planes: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    """Of all the sketch guide's planes but the soft one."""
    errors, lines, fitted = planes[:, :FIRST_ARTIST] - wanted, planes[:, 0], wanted[:, 0]
    own = 3 * errors[:, 0].abs() + 0.7 * errors[:, 2].abs()
    own += 0.8 * dissimilarity(lines, fitted) + 4 * edge_loss(lines, fitted)
    angles = (errors[:, 3:].square() * weights[:, 3:]).mean()
    # Squared, or a skin tone that is in doubt would be drawn as the commonest one.
    tone = errors[:, 0, 135:185, 65:135].mean((1, 2)).square().mean()
    return (own * weights[:, 0]).mean() + 5 * angles + 6 * tone
