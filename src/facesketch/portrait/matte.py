"""The alpha matte: how far each pixel of a photo belongs to the people in it."""

import cv2
import numpy as np

from facesketch.faces.regions import POSSIBLE, Regions
from facesketch.portrait.filters import blur, mean_within, mix, ramp

# In eye distances.
_OUTLINE_SIGMA = 0.035  # by which the parser's outline is blurred
_COLOUR_SIGMA = 0.08  # within which the colours on each side of it are averaged
_CRISP_RADIUS = 0.06  # within which a crisp outline goes from background to person

# Each pair is the start and the end of a `ramp`. These are of the parser's probability:
_FAINT, _LIKELY, _SURE = (POSSIBLE, 1.7 * POSSIBLE), (0.4, 0.6), (0.8, 0.96)
_CRISP_EDGE = 0.4, 0.7
_CRISP_RISE = 0.55, 0.85  # of its rise across the outline
_WELL_INSIDE, _WELL_OUTSIDE, _NEAR_OUTLINE = (0.85, 1), (0.15, 0), (0.02, 0.2)  # once blurred
_DISTINCT_COLOURS = 30**2, 90**2  # of the squared distance between two RGB colours
_COLOUR_EDGE = 0.15, 0.7  # of the way from the background's colour to the person's
_DARK_ENOUGH = 0.22, 0.36  # of the tone, for something that is only faintly the person to be drawn

_UNSURE_ALPHA = 0.34  # what may or may not be the person gets a few loose strokes


def matte_of(
    photo: np.ndarray, small: np.ndarray, tone: np.ndarray, regions: Regions, eye_distance: float
) -> np.ndarray:
    """H×W, from 0 to 1: the parser's outline, moved to where the H×W×3 `photo` changes colour.

    `small` is the photo in floats, and `tone` is the drawing's. Those two and `eye_distance` are at
    the size of `regions`.
    """
    size, person = photo.shape[1::-1], regions.person
    soft = blur(person, _OUTLINE_SIGMA * eye_distance)
    foreground, background = (
        mean_within(small, ramp(soft, *side), _COLOUR_SIGMA * eye_distance)
        for side in (_WELL_INSIDE, _WELL_OUTSIDE)
    )
    # Each pixel's colour is projected on the line from the background's to the foreground's.
    difference = foreground - background
    sum_channels = np.ones((1, 3), np.float32)
    contrast = cv2.transform(difference * difference, sum_channels)
    axis = difference / cv2.merge([contrast + 1] * 3)
    offset = cv2.resize(cv2.transform(background * axis, sum_channels), size)
    by_colour = cv2.transform(cv2.resize(axis, size) * photo, sum_channels) - offset

    # Colour decides only at a crisp outline, and only where the two sides clearly differ.
    square = np.ones((2 * round(_CRISP_RADIUS * eye_distance) + 1,) * 2)
    crisp = ramp(cv2.morphologyEx(person, cv2.MORPH_GRADIENT, square), *_CRISP_RISE)
    near_outline = ramp(np.minimum(soft, 1 - soft), *_NEAR_OUTLINE)
    colour_weight = crisp * ramp(contrast, *_DISTINCT_COLOURS) * near_outline

    faint = _UNSURE_ALPHA * ramp(person, *_FAINT) * ramp(tone, *_DARK_ENOUGH)
    unsure = np.maximum(faint, _UNSURE_ALPHA * ramp(person, *_LIKELY))
    loose = mix(unsure, 1, ramp(person, *_SURE))
    by_parser = cv2.resize(mix(loose, ramp(person, *_CRISP_EDGE), crisp), size)
    return mix(by_parser, ramp(by_colour, *_COLOUR_EDGE), cv2.resize(colour_weight, size))
