"""Training steps for the photo guide."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from torch import Tensor

from facesketch.faces import augment
from facesketch.faces.paper import level
from facesketch.inputs.images import to_bytes
from facesketch.learning.guide_examples import Example, random_view, shaded
from facesketch.learning.guide_net import GuideNet, dissimilarity, edge_loss
from facesketch.learning.guide_training import run_batch
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos.studio import SKIN_LEVEL, sketch_input


def vary_for_photo(rng: Generator, example: Example) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `vary_for_sketch`. The photo wanted has skin of one level, and a background to match."""
    photo, sketch, fitted, matte, skin, known = random_view(rng, example, wild=rng.random() < 0.2)
    drawing = sketch if example.faithful and rng.random() < 0.8 else fitted
    if rng.random() < 0.12:
        drawing = shaded(drawing, photo, skin, rng.uniform(0.3, 1.2))
    drawing = drawing.clip(0, 1) ** float(np.exp(rng.normal(0, 0.2)))
    drawing = level(to_bytes(augment.degrade(rng, drawing, 1.0) * 255))
    photo = np.minimum(photo * (SKIN_LEVEL * 255 / skin_colour(photo * 255)), 1)
    photo = SKIN_LEVEL + matte[..., None] * (photo - SKIN_LEVEL)
    weights = np.stack([known * (1 if example.faithful else 0.5)] * 4)
    return sketch_input(drawing), np.vstack([photo.transpose(2, 0, 1), matte[None]]), weights


def photo_loss(net: GuideNet, rng: Generator, examples: Sequence[Example]) -> Tensor:
    return photo_errors(*run_batch(net, [vary_for_photo(rng, example) for example in examples]))


def photo_errors(planes: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    ours, theirs = planes[:, :3].mean(dim=1), wanted[:, :3].mean(dim=1)
    grey = dissimilarity(ours, theirs) + 3 * edge_loss(ours, theirs) + 2 * (ours - theirs).abs()
    return (grey * weights[:, 0]).mean() + 2 * ((planes - wanted).abs() * weights).mean()
