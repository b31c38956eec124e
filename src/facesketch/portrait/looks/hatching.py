"""What the looks share: the width of a stroke, and the direction of the hatching.

The looks measure their strokes in "nibs". A nib is the width of a fine stroke. It grows with the
face, so that a portrait looks the same at any size.
"""

import cv2
import numpy as np

from facesketch.faces.parser import Region
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.filters import blur, orientation, ramp, resized, unit_vectors

SLANT = -58  # degrees; a right-handed artist's shading
_NIBS_PER_EYE_DISTANCE = 115
_NIBS_PER_PAGE = 900  # along its longer side, at most: a crowd's strokes would be too fine to see
_SKIN_SIGMA, _WELL_INSIDE = 0.05, (0.8, 0.98)  # eye distances, and a ramp on the blurred skin

_FIELD_SIDE, _FIELD_SIGMA = 160, 1.2  # pixels of the direction field, which bends slowly
_FORM_SIGMA = 0.12  # eye distances, within which the direction of folds and shadows is averaged
_FORM_NOISE = 1e-4  # a gradient energy that counts as no edge
_BENDING, _MORE_ON_CLOTH = 0.35, 0.35  # the weight of that direction, beside 1 for the slant


def nib_of(drawing: Drawing) -> float:
    """The width of a fine stroke, in the drawing's pixels."""
    return max(drawing.eye_distance / _NIBS_PER_EYE_DISTANCE, max(drawing.size) / _NIBS_PER_PAGE, 1)


def on_plain_skin(drawing: Drawing) -> np.ndarray:
    """For each point of the drawing's lines: 1 well inside the face's skin, and 0 elsewhere."""
    skin = blur(drawing.region(Region.FACE), _SKIN_SIGMA * drawing.eye_distance)
    return drawing.lines.values_in(ramp(skin, *_WELL_INSIDE))


def hatching_direction(drawing: Drawing, degrees: float) -> np.ndarray:
    """h×w×2 unit vectors at about that slant, which bend a little with folds and shadows."""
    shrink = _FIELD_SIDE / max(drawing.size)
    size = max(round(drawing.size[0] * shrink), 2), max(round(drawing.size[1] * shrink), 2)
    tone = blur(cv2.resize(drawing.tone, size), _FIELD_SIGMA)
    cloth = resized(drawing.regions.of(Region.CLOTHES, Region.HAT), size)
    sigma = _FORM_SIGMA * drawing.eye_distance * shrink
    form = orientation(tone, sigma, _FORM_NOISE, _BENDING + _MORE_ON_CLOTH * cloth)
    slant = np.radians(2 * degrees)
    straight = np.array([np.cos(slant), np.sin(slant)], np.float32)[:, None, None]
    return unit_vectors(straight + form)
