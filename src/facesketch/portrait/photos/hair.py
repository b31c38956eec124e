"""Giving the hair in a synthetic photo the colour that a witness named."""

import numpy as np

from facesketch.inputs.images import to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import blur, dilated, eroded, mean_within, mix, ramp
from facesketch.portrait.photos.colouring import HAIR_COLOURS, swatch
from facesketch.portrait.photos.head import Head

_SURELY_HAIR = 0.6, 1  # a ramp on its probability
_FEWEST_HAIR_PIXELS = 40
# In frame pixels: the sides of squares by which the hair's mask is shrunk and grown, and sigmas.
_INNER_RIM, _OUTER_RIM = 4, 3
_EDGE_SIGMA, _RIM_SIGMA, _STROKE_SIGMA = 3, 0.8, 2

# The hair's shading is the log of its grey level, less the median of that.
_BLACK_LEVEL = 12  # of 255, added before taking logs
_STROKE_GAIN = 1.2  # how far the sketch's own strokes darken it
_DEVIATION_BY_LIGHTNESS = [0.1, 0.6], [0.36, 0.24]  # that it is given, in black hair and in fair
_MOST_GAIN, _SHADING_LIMIT = 2.2, 0.8
_CLEAR_CONTRAST = 20, 50  # a ramp on the grey levels between the hair and what is beside it


def with_hair(photo: np.ndarray, head: Head, name: str) -> np.ndarray:
    """RGB bytes, with the hair's middle tone at the named colour. A bald head stays as it is."""
    solid = eroded(ramp(head.hair, *_SURELY_HAIR), _INNER_RIM)
    if solid.sum() < _FEWEST_HAIR_PIXELS:
        return to_rgb(photo)
    grey, photo = to_grey(photo), to_rgb(photo).astype(np.float32)
    # At its edge the hair is mixed with the wall or the skin, so its colour is taken from within.
    before = to_grey(mix(mean_within(photo, solid, _EDGE_SIGMA), photo, solid[..., None]))
    after = _dyed(before, swatch(HAIR_COLOURS[name]), head.ink, solid)
    alpha = _alpha(grey, before, head.hair, solid)
    lightness = grey + alpha * (to_grey(after) - before)
    tint = mix(photo - grey[..., None], after - to_grey(after)[..., None], alpha[..., None])
    return to_bytes(lightness[..., None] + tint)


def _dyed(grey: np.ndarray, colour: np.ndarray, ink: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """H×W×3, from 0 to 255: hair of that `colour`, shaded as `grey` is and streaked by `ink`."""
    shading, inside = np.log(grey + _BLACK_LEVEL), solid > 0
    shading += _STROKE_GAIN * (blur(ink, _STROKE_SIGMA) - ink) * solid * shading[inside].std()
    shading -= np.median(shading[inside])
    deviation = np.float32(np.interp(colour.mean(), *_DEVIATION_BY_LIGHTNESS))
    gain = min(deviation / (shading[inside].std() + 0.01), _MOST_GAIN)
    shading = _SHADING_LIMIT * np.tanh(shading * gain / _SHADING_LIMIT)
    # Hair is paler where it gleams, and deeper in its shadows.
    return 255 * (1 - (1 - colour) ** np.exp(shading * (1 + colour.mean()))[..., None])


def _alpha(grey: np.ndarray, pure: np.ndarray, hair: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """H×W: each pixel's share of hair. `pure` is the grey level that it would have as hair alone.

    Where the hair is much darker than what is beside it, the pixel's own level shows that share.
    Elsewhere it is the guide's probability of `hair`.
    """
    widened = dilated(hair, _OUTER_RIM)
    beside = mean_within(grey.astype(np.float32), 1 - widened, _EDGE_SIGMA)
    contrast = beside - pure
    measured = ((beside - grey) / np.maximum(contrast, 1)).clip(0, 1) * blur(widened, _RIM_SIGMA)
    return mix(hair, np.maximum(measured, solid), ramp(contrast, *_CLEAR_CONTRAST))
