"""The photo guide's inputs, targets and loss, as both tuning and the full training use them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from facesketch.fine_tuning import augment
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.fine_tuning.losses import edge_loss, ssim_loss
from facesketch.fine_tuning.photo_net import Guesses, PhotoNet
from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import mix
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos.head import SKIN_LEVEL, sketch_input
from facesketch.portrait.photos.lighting import evenly_lit

# The weights of the loss's terms, beside 1 for SSIM.
_GREY_L1, _EDGES, _CHROMA_L1, _MATTE_L1 = 3, 3, 2, 0.7


def studio_target(photo: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """H×W×4 bytes: the photo with its skin and its background at `SKIN_LEVEL`, and the matte."""
    photo = to_rgb(photo)
    relative = np.minimum(photo * (SKIN_LEVEL / skin_colour(photo)), 1)
    return to_bytes(np.dstack([mix(SKIN_LEVEL, relative, matte[..., None]), matte]) * 255)


def varied_sketch(rng: Generator, sketch: np.ndarray, skin: np.ndarray | None = None) -> np.ndarray:
    """The guide's input for a sketch, as if another artist had drawn it. Both are from 0 to 1.

    Given an H×W mask of its `skin`, the shading and the light on the paper change far more.
    """
    strong = skin is not None
    if skin is not None and rng.random() < 0.3:  # the skin shaded in, evenly or in patches
        shade = rng.uniform(0.05, 0.4) * (1 + 0.25 * augment.smooth_noise(rng, skin.shape, 7))
        grain = 1 + rng.uniform(0, 0.4) * augment.smooth_noise(rng, skin.shape, len(skin) // 2)
        sketch = sketch * (1 - skin * shade * grain).clip(0, 1)
    sketch = sketch ** float(np.exp(rng.normal(0, 0.4 if strong else 0.12)))
    if strong and rng.random() < 0.25:
        sketch = augment.relight(rng, sketch * 0.85, 0.6)
    if strong and rng.random() < 0.5:
        sketch = augment.degrade(rng, sketch, 1.0)
    return sketch_input(evenly_lit(to_bytes(sketch * 255)))


def run_guide(net: PhotoNet, inputs: Sequence[np.ndarray]) -> Guesses:
    with half_precision():
        return net.guesses(channels_last(tensor(inputs)))


def halved(planes: np.ndarray) -> np.ndarray:
    """From H×W×C to the C×H/2×W/2 of the guide's coarse planes."""
    return cv2.resize(planes, None, None, 0.5, 0.5, cv2.INTER_AREA).transpose(2, 0, 1)


def grey_error(predicted: Tensor, target: Tensor, edges: float = _EDGES) -> Tensor:
    """At each pixel of N×H×W images. `edges` is the weight of `edge_loss`."""
    structure = ssim_loss(predicted, target) + edges * edge_loss(predicted, target)
    return structure + _GREY_L1 * (predicted - target).abs()


def studio_loss(made: Guesses, wanted: np.ndarray) -> Tensor:
    """The loss of the first N studio guesses, against N×H×W×4 red, green, blue and matte."""
    count, grey = len(wanted), np.array([to_grey(one[..., :3].copy()) for one in wanted])
    chroma = tensor([*map(halved, wanted[..., [0, 2]] - grey[..., None])])
    loss = grey_error(made.studio[:count], tensor(grey)).mean()
    loss = loss + _CHROMA_L1 * functional.l1_loss(made.studio_chroma[:count], chroma)
    return loss + _MATTE_L1 * functional.l1_loss(made.studio_matte[:count], tensor(wanted[..., 3]))
