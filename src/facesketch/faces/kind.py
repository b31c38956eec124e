"""Telling a sketch from a photo.

The landmark network gives the log odds that a face is drawn, but it sees only a small grey crop.
Four more clues settle its close calls, such as a deeply shaded sketch or a blurred pale photo: fine
strokes, bare paper, colour and hatching. Each adds to the log odds.
"""

from collections.abc import Callable

import cv2
import numpy as np

from facesketch.inputs.images import is_grey, to_grey

# Rows and columns of the frame.
_FEATURES, _ABOVE_THE_BROWS = np.s_[105:200, 60:140], np.s_[:60]
_CHEEKS = np.array([[140, 213], [63, 137]])

_DETAIL_SIGMA = 1.5  # pixels; what a blur of this width removes is fine detail
_INK_QUANTILE, _PAPER_QUANTILE, _NOISE_QUANTILE = 0.005, 0.98, 0.3
_LEAST_CONTRAST = 32  # grey levels, so that a blank picture is not amplified
_USUAL_DETAIL = 7.5  # grey levels; most photos have less
_ODDS_PER_DETAIL_LEVEL, _DETAIL_ODDS_RANGE = 1.2, (-5, 7)

_PAPER_BRIGHTNESS = 0.92  # of the lightest level; brighter pixels count as paper
_USUAL_PAPER = 0.3  # share of the frame; most photos have less
_ODDS_FOR_PAPER, _ODDS_FOR_COLOUR = 8, -5

_LEAST_PAPER = 0.1  # share of the frame, from which hatching is looked for
_HATCHING_SCALE = 3  # times the frame's size
_STRONGEST_MARK = 12  # grey levels; clipped there, a few edges cannot outweigh the hatching
_NOISE_ENERGY = 1e4  # of the cheeks' gradients, so that smooth skin has no slant
_SLANT_RANGE = 0.25, 0.45  # from the most that a photo has, to clear hatching
_ODDS_FOR_HATCHING = 10


def is_drawn(in_frame: Callable[[int], np.ndarray], log_odds: float) -> bool:
    """Whether a face is a sketch, given the network's `log_odds` that it is.

    `in_frame(scale)` gives the face in the frame, at that many times the frame's size.
    """
    framed = in_frame(1)
    grey = to_grey(framed).astype(np.float32)
    darkest, lightest = np.quantile(grey[::2, ::2], [_INK_QUANTILE, _PAPER_QUANTILE])
    detail = np.abs(_fine_detail(grey))
    # A camera's noise shows behind the head too, where paper is clean.
    noise = np.quantile(detail[_ABOVE_THE_BROWS][::2, ::2], _NOISE_QUANTILE)
    strokes = detail[_FEATURES].mean() - noise
    strokes *= 255 / max(255 - darkest, _LEAST_CONTRAST)  # faint pencil counts as if it were dark
    log_odds += np.clip(_ODDS_PER_DETAIL_LEVEL * (strokes - _USUAL_DETAIL), *_DETAIL_ODDS_RANGE)
    paper = np.mean(grey > _PAPER_BRIGHTNESS * lightest)
    log_odds += _ODDS_FOR_PAPER * (paper - _USUAL_PAPER)
    log_odds += 0 if is_grey(framed) else _ODDS_FOR_COLOUR
    if -_ODDS_FOR_HATCHING < log_odds <= 0 and paper > _LEAST_PAPER:
        slant = _slant(in_frame(_HATCHING_SCALE))
        log_odds += np.interp(slant, _SLANT_RANGE, [0, _ODDS_FOR_HATCHING])
    return bool(log_odds > 0)


def _fine_detail(grey: np.ndarray) -> np.ndarray:
    return grey - cv2.GaussianBlur(grey, (0, 0), _DETAIL_SIGMA)


def _slant(framed: np.ndarray) -> float:
    """From 0 to 1: how far the finest marks on both cheeks run along the same diagonal.

    It is the structure tensor's off-diagonal term over its trace. An artist hatches the whole face
    at one slant, whereas a face's own creases are symmetric, and cancel.
    """
    cheeks = to_grey(framed)[tuple(slice(*side * _HATCHING_SCALE) for side in _CHEEKS)].astype("f4")
    marks = _fine_detail(cheeks).clip(-_STRONGEST_MARK, _STRONGEST_MARK)
    x, y = cv2.Scharr(marks, -1, 1, 0), cv2.Scharr(marks, -1, 0, 1)
    return float(abs(2 * (x * y).sum()) / ((x * x + y * y).sum() + _NOISE_ENERGY))
