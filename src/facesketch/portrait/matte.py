"""How far each pixel of a photo belongs to the people in it."""

import cv2
import numpy as np

from facesketch.faces.regions import POSSIBLE, Regions
from facesketch.portrait.filters import blur, mean_within, mix, ramp

_SURE = 0.8, 0.96  # the parser's chances between which a pixel becomes surely the person's
_LOOSE = 0.34  # the presence of what is only possible


def matte_of(
    photo: np.ndarray, small: np.ndarray, tone: np.ndarray, regions: Regions, eye_distance: float
) -> np.ndarray:
    """The parser's outline, moved to where the colours change from the person's to the wall's.

    `small` is the photo, and `tone` the drawing's, at the size of the regions.
    """
    size, person = photo.shape[1::-1], regions.person
    soft = blur(person, 0.035 * eye_distance)
    own, wall = (
        mean_within(small, sure, 0.08 * eye_distance)
        for sure in (ramp(soft, 0.85, 1), ramp(soft, 0.15, 0))
    )
    apart = own - wall
    ones = np.ones((1, 3), np.float32)
    contrast = cv2.transform(apart * apart, ones)
    axis = apart / cv2.merge([contrast + 1] * 3)
    offset = cv2.resize(cv2.transform(wall * axis, ones), size)
    by_colour = cv2.transform(cv2.resize(axis, size) * photo, ones) - offset
    # Colour decides only at a crisp outline, and only where the two sides clearly differ.
    reach = np.ones((2 * round(0.06 * eye_distance) + 1,) * 2)
    crisp = ramp(cv2.morphologyEx(person, cv2.MORPH_GRADIENT, reach), 0.55, 0.85)
    trust = crisp * ramp(contrast, 30**2, 90**2) * ramp(np.minimum(soft, 1 - soft), 0.02, 0.2)
    # What may or may not be the person gets a few loose strokes, as an artist's lost edge does.
    possible = _LOOSE * ramp(person, POSSIBLE, 1.7 * POSSIBLE) * ramp(tone, 0.22, 0.36)
    likely = ramp(person, 0.4, 0.6)
    loose = mix(np.maximum(possible, _LOOSE * likely), 1, ramp(person, *_SURE))
    by_parser = cv2.resize(mix(loose, ramp(person, 0.4, 0.7), crisp), size)
    return mix(by_parser, ramp(by_colour, 0.15, 0.7), cv2.resize(trust, size))
