"""Training steps for the guides, and tuning them to one artist."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from facesketch.learning.fitting import half_precision, tensor
from facesketch.learning.guide_examples import Example, vary_for_photo, vary_for_sketch
from facesketch.learning.guide_net import GuideNet, dissimilarity, edge_loss
from facesketch.synthesis.guide import pad, photo_input

BATCH = 6


def run_batch(
    net: GuideNet, batch: Sequence[tuple[np.ndarray, ...]]
) -> tuple[Tensor, Tensor, Tensor]:
    inputs, wanted, weights = map(tensor, zip(*batch, strict=True))
    with half_precision():
        planes = net(inputs.contiguous(memory_format=torch.channels_last))
    return planes.contiguous(), wanted, weights


def sketch_loss(net: GuideNet, rng: Generator, examples: Sequence[Example]) -> Tensor:
    planes, wanted, weights = run_batch(
        net, [vary_for_sketch(rng, example) for example in examples]
    )
    loss = ((planes - wanted).abs() * weights).mean(dim=(0, 2, 3)) @ tensor([3, 2, 0.7])
    loss += (dissimilarity(planes[:, :2], wanted[:, :2]) * weights[:, :2]).mean() * 1.6
    return loss + (edge_loss(planes[:, 0], wanted[:, 0]) * weights[:, 0]).mean() * 5


def photo_loss(net: GuideNet, rng: Generator, examples: Sequence[Example]) -> Tensor:
    return photo_errors(*run_batch(net, [vary_for_photo(rng, example) for example in examples]))


def photo_errors(planes: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    ours, theirs = planes[:, :3].mean(dim=1), wanted[:, :3].mean(dim=1)
    grey = dissimilarity(ours, theirs) + 3 * edge_loss(ours, theirs) + 2 * (ours - theirs).abs()
    return (grey * weights[:, 0]).mean() + 2 * ((planes - wanted).abs() * weights).mean()


@torch.no_grad()
def draw(net: GuideNet, photo: np.ndarray) -> np.ndarray:
    """The sketch guide's planes for a photo, as bytes."""
    height, width = photo.shape[:2]
    drawn = net(tensor(pad(photo_input(photo))[None]))[0, :, :height, :width].numpy()
    return np.rint(drawn.clip(0, 1) * 255).astype(np.uint8)
