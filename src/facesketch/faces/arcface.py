"""The 112×112 crop that face recognisers take, as ArcFace defined it (Deng et al., 2019)."""

import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import EYE_PAIR, MOUTH_CORNERS, NOSE_BASE, NOSE_WINGS

SIDE = 112
# The eyes, the tip of the nose and the corners of the mouth. InsightFace's `face_align.py` and
# OpenCV's `FaceRecognizerSF` hold the same numbers.
FIVE_POINTS = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
# Our landmarks have no tip of the nose. It is estimated from the nose's base, by going on for these
# shares of the way from the wings to the base, and from the base to the eyes. They are a
# least-squares fit to the tips that YuNet finds.
_TIP_FROM_WINGS, _TIP_TOWARD_EYES = 1.30, 0.47


def five_points(landmarks: np.ndarray) -> np.ndarray:
    """ArcFace's 5×2 points, from our 39×2 landmarks."""
    base, eyes = landmarks[NOSE_BASE], landmarks[EYE_PAIR]
    tip = base + _TIP_FROM_WINGS * (base - landmarks[NOSE_WINGS].mean(axis=0))
    tip += _TIP_TOWARD_EYES * (eyes.mean(axis=0) - base)
    return np.vstack([eyes, tip, landmarks[MOUTH_CORNERS]])


def to_crop(landmarks: np.ndarray) -> Transform:
    """The transform to the crop, from the image in which the 39×2 `landmarks` lie."""
    return Transform.fit(five_points(landmarks), FIVE_POINTS)
