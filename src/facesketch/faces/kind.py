"""Telling a sketch from a photo.

The landmark network gives the odds, but it sees a small grey crop. Colour, fine strokes and bare
paper settle its close calls, such as a sketch with deeply shaded skin, or a blurred pale photo.
So does hatching, by which a fully shaded portrait is known where it is large enough to show any.
"""

from collections.abc import Callable

import cv2
import numpy as np

from facesketch.inputs.images import is_grey, to_grey

_FEATURES, _ABOVE_THE_BROWS = np.s_[105:200, 60:140], np.s_[:60]  # of the frame
# Most photos have less fine detail than this, in grey levels, and less of the frame near white.
_USUAL_DETAIL, _USUAL_PAPER = 7.5, 0.3
# The log odds for each level of detail, their range, and those for a frame that is all paper.
_PER_LEVEL, _DETAIL_RANGE, _FOR_PAPER = 1.2, (-5, 7), 8
_FOR_COLOUR = -5
_CHEEKS, _HATCHING_SCALE = np.array([[140, 213], [63, 137]]), 3  # the frame's rows and columns
# The slants from a photo's greatest to clear hatching, and the log odds for the latter.
_SLANTS, _FOR_HATCHING = (0.25, 0.45), 10
_LEAST_PAPER = 0.1  # of the frame, for hatching to be looked for


def is_drawn(in_frame: Callable[[int], np.ndarray], odds: float) -> bool:
    """Whether a face is a sketch, given the network's log odds that it is.

    `in_frame` gives the face in the frame, at so many times its size.
    """
    framed = in_frame(1)
    grey = to_grey(framed).astype(np.float32)
    darkest, lightest = np.quantile(grey[::2, ::2], [0.005, 0.98])
    detail = cv2.absdiff(grey, cv2.GaussianBlur(grey, (0, 0), 1.5))
    # A camera's noise is behind the head too, where paper is clean.
    strokes = detail[_FEATURES].mean() - np.quantile(detail[_ABOVE_THE_BROWS][::2, ::2], 0.3)
    strokes *= 255 / max(255 - darkest, 32)  # faint pencil counts as if it were dark
    odds += np.clip(_PER_LEVEL * (strokes - _USUAL_DETAIL), *_DETAIL_RANGE)
    paper = np.mean(grey > 0.92 * lightest)
    odds += _FOR_PAPER * (paper - _USUAL_PAPER) + (0 if is_grey(framed) else _FOR_COLOUR)
    if -_FOR_HATCHING < odds <= 0 and paper > _LEAST_PAPER:
        odds += np.interp(_slant(in_frame(_HATCHING_SCALE)), _SLANTS, [0, _FOR_HATCHING])
    return bool(odds > 0)


def _slant(framed: np.ndarray) -> float:
    """From 0 to 1: how far the finest marks on both cheeks lean the same way.

    A hand hatches the whole face at one slant. A face's own creases lean both ways, and cancel.
    """
    cheeks = to_grey(framed)[tuple(slice(*side * _HATCHING_SCALE) for side in _CHEEKS)].astype("f4")
    marks = (cheeks - cv2.GaussianBlur(cheeks, (0, 0), 1.5)).clip(-12, 12)
    x, y = cv2.Scharr(marks, -1, 1, 0), cv2.Scharr(marks, -1, 0, 1)
    return float(abs(2 * (x * y).sum()) / ((x * x + y * y).sum() + 1e4))
