"""Which way the strokes run in hair and cloth: a direction field from structure tensors."""

import cv2
import numpy as np

from facesketch.faces.parser import Region
from facesketch.faces.regions import Regions
from facesketch.portrait.filters import blur, orientation, ramp, unit_vectors

# The sigmas of Gaussian blurs, in eye distances.
_STRAND_SIGMA = 0.025  # what is finer than this is a strand
_LOCAL_SIGMA, _WIDE_SIGMA, _OUTLINE_SIGMA, _FINAL_SIGMA = 0.035, 0.15, 0.25, 0.03
_STRAND_NOISE, _OUTLINE_NOISE = 3e-4, 1e-5  # gradient energies that count as no edge
_COHERENCE = 0.2, 0.7  # between these, the local direction goes from ignored to trusted
_OUTLINE_WEIGHT, _GUIDE_WEIGHT = 0.2, 1.5  # beside 1 for the photo's own strands


def stroke_direction(
    tone: np.ndarray, from_guide: np.ndarray, regions: Regions, eye_distance: float
) -> np.ndarray:
    """H×W×2 unit vectors along the strands and folds of the H×W `tone`.

    Where it shows none, as in black hair, they follow the hair's outline and `from_guide`, the
    guide's 2×H×W doubled angles.
    """
    strands = tone - blur(tone, max(_STRAND_SIGMA * eye_distance, 1))
    doubled = orientation(strands, _LOCAL_SIGMA * eye_distance, _STRAND_NOISE)
    # Cropped hair has no strands, only specks that point every way, so it takes the wider flow.
    wider = np.array([blur(part, _WIDE_SIGMA * eye_distance) for part in doubled])
    doubled = doubled * ramp(cv2.magnitude(*doubled), *_COHERENCE) + wider
    hair = blur(regions.of(Region.HAIR), 1)
    outline = orientation(hair, _OUTLINE_SIGMA * eye_distance, _OUTLINE_NOISE, _OUTLINE_WEIGHT)
    doubled += outline + _GUIDE_WEIGHT * from_guide
    return unit_vectors(np.array([blur(part, _FINAL_SIGMA * eye_distance) for part in doubled]))
