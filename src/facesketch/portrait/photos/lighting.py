"""Evening out the light on a sketch's paper."""

import cv2
import numpy as np

from facesketch.faces.paper import PAPER, stretch_contrast

_SHRINK = 4  # the light is estimated at a quarter of the frame's size
_WINDOW = 17  # in those pixels: wider than a mass of dark hair, narrower than a shadow
_DEEPEST_SHADOW = 0.35  # as a share of the brightest paper; what is darker still is drawing


def evenly_lit(sketch: np.ndarray) -> np.ndarray:
    """A grey sketch in the frame, with its contrast stretched and its paper's shadows removed.

    The paper's own brightness is found by a morphological closing, which fills in the strokes but
    keeps a shadow's edge where it is.
    """
    height, width = sketch.shape
    brightest = cv2.dilate(cv2.blur(sketch, (2, 2)), np.ones((_SHRINK, _SHRINK)))
    small = brightest[_SHRINK // 2 :: _SHRINK, _SHRINK // 2 :: _SHRINK]
    # A shadow goes on past the frame. The bottom edge is not repeated, since clothes touch it.
    wider = cv2.copyMakeBorder(small, _WINDOW, 0, _WINDOW, _WINDOW, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(wider, cv2.MORPH_CLOSE, np.ones((_WINDOW, _WINDOW)))
    paper = closed[_WINDOW:, _WINDOW:-_WINDOW].astype(np.float32)
    paper = np.maximum(paper, _DEEPEST_SHADOW * paper.max() + 1)
    return stretch_contrast(
        cv2.convertScaleAbs(sketch * cv2.resize(PAPER / paper, (width, height)))
    )
