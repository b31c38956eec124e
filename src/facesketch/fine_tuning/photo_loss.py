"""What training the photo guide and tuning it to one artist have in common."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from facesketch.fine_tuning import augment
from facesketch.fine_tuning.loop import half_precision, tensor
from facesketch.fine_tuning.losses import dissimilarity, edge_loss
from facesketch.fine_tuning.photo_net import Guesses, PhotoNet
from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import mix
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos.head import SKIN_LEVEL, sketch_input
from facesketch.portrait.photos.lighting import evenly_lit


def studio_target(photo: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """H×W×4 bytes: the photo with its skin and its background at `SKIN_LEVEL`, and the matte."""
    photo = to_rgb(photo)
    relative = np.minimum(photo * (SKIN_LEVEL / skin_colour(photo)), 1)
    return to_bytes(np.dstack([mix(SKIN_LEVEL, relative, matte[..., None]), matte]) * 255)


def varied_sketch(rng: Generator, sketch: np.ndarray, skin: np.ndarray | None = None) -> np.ndarray:
    """The guide's input for a sketch in a slightly other hand. Images are H×W, from 0 to 1.

    Given where its `skin` is, the hand and the light on the paper change far more.
    """
    wild = skin is not None
    if skin is not None and rng.random() < 0.3:  # the skin shaded in, evenly or in patches
        shade = rng.uniform(0.05, 0.4) * (1 + 0.25 * augment.smooth_noise(rng, skin.shape, 7))
        grain = 1 + rng.uniform(0, 0.4) * augment.smooth_noise(rng, skin.shape, len(skin) // 2)
        sketch = sketch * (1 - skin * shade * grain).clip(0, 1)
    sketch = sketch ** float(np.exp(rng.normal(0, 0.4 if wild else 0.12)))
    if wild and rng.random() < 0.25:
        sketch = augment.relight(rng, sketch * 0.85, 0.6)
    if wild and rng.random() < 0.5:
        sketch = augment.degrade(rng, sketch, 1.0)
    return sketch_input(evenly_lit(to_bytes(sketch * 255)))


def run_guide(net: PhotoNet, inputs: Sequence[np.ndarray]) -> Guesses:
    with half_precision():
        return net.guesses(tensor(inputs).contiguous(memory_format=torch.channels_last))


def halved(planes: np.ndarray) -> np.ndarray:
    """From H×W×C to the C×H/2×W/2 of the guide's coarse planes."""
    return cv2.resize(planes, None, None, 0.5, 0.5, cv2.INTER_AREA).transpose(2, 0, 1)


def grey_error(ours: Tensor, theirs: Tensor, edges: float = 3) -> Tensor:
    """At each pixel of N×H×W images. `edges` is the weight of their edges' strength."""
    return dissimilarity(ours, theirs) + edges * edge_loss(ours, theirs) + 3 * (ours - theirs).abs()


def studio_loss(made: Guesses, wanted: np.ndarray) -> Tensor:
    """Of the first guesses, against N×H×W×4 floats: red, green, blue and matte."""
    count, grey = len(wanted), np.array([to_grey(one[..., :3].copy()) for one in wanted])
    chroma = tensor([*map(halved, wanted[..., [0, 2]] - grey[..., None])])
    loss = grey_error(made.studio[:count], tensor(grey)).mean()
    loss = loss + 2 * functional.l1_loss(made.studio_chroma[:count], chroma)
    return loss + 0.7 * functional.l1_loss(made.studio_matte[:count], tensor(wanted[..., 3]))
