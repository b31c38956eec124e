"""What the looks share: the width of the point, and the slant of the shading."""

import cv2
import numpy as np

from facesketch.faces.parser import Region
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.filters import blur, ramp, resized, structure_tensor, unit_vectors

SLANT = -58  # degrees; a right-handed artist's shading
_NIBS_PER_EYE_DISTANCE = 115
_NIBS_PER_PAGE = 900  # along its longer side, at most: a crowd's strokes would be too fine to see
_FIELD_SIDE = 160  # pixels; shading bends slowly


def nib_of(drawing: Drawing) -> float:
    """The width of a fine stroke, in the drawing's pixels."""
    return max(drawing.eye_distance / _NIBS_PER_EYE_DISTANCE, max(drawing.size) / _NIBS_PER_PAGE, 1)


def on_plain_skin(drawing: Drawing) -> np.ndarray:
    """For each point of the drawing's lines: 1 on the face's skin, and 0 at its edges or beyond."""
    return drawing.lines.read(
        ramp(blur(drawing.region(Region.FACE), 0.05 * drawing.eye_distance), 0.8, 0.98)
    )


def hatching_direction(drawing: Drawing, degrees: float) -> np.ndarray:
    """Unit vectors at about that slant, which bend a little with the folds of the clothes and with
    the shadows on the skin."""
    shrink = _FIELD_SIDE / max(drawing.size)
    size = max(round(drawing.size[0] * shrink), 2), max(round(drawing.size[1] * shrink), 2)
    tone = blur(cv2.resize(drawing.tone, size), 1.2)
    form = structure_tensor(tone, 0.12 * drawing.eye_distance * shrink)
    bending = 0.35 + 0.35 * resized(drawing.regions.of(Region.CLOTHES, Region.HAT), size)
    slant = np.radians(2 * degrees)
    straight = np.array([np.cos(slant), np.sin(slant)], np.float32)[:, None, None]
    return unit_vectors(straight + bending * form[:2] / (form[2] + np.float32(1e-4)))
