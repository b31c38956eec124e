"""Undoing what paper and scanner did to a sketch."""

import cv2
import numpy as np

PAPER = 253.0
INK = 30.0  # the darkest marks of a typical sketch
FAINT = 80.0  # a sketch whose darkest marks are lighter than this is faint
_ABOVE_THE_HEAD = 70  # the frame's rows before this one; any head reaches lower


def _grey_at(sketch: np.ndarray, share: float) -> float:
    """The level below which `share` of the pixels lie, between whole levels too."""
    counts = np.bincount(sketch.ravel(), minlength=256)
    return float(np.interp(share * sketch.size, np.cumsum(counts), np.arange(256) + 0.5))


def paper_level(sketch: np.ndarray) -> float:
    return _grey_at(sketch, 0.87)


def levels(sketch: np.ndarray, *, keep_depth: bool = False) -> np.ndarray:
    """The table that makes an aligned grey sketch's paper white and its darkest marks `INK`.

    With `keep_depth` the marks stay as dark as the artist made them, unless they are faint.
    """
    paper, ink = max(paper_level(sketch), 1), _grey_at(sketch, 0.003)
    darkest = min(ink * PAPER / paper, FAINT) if keep_depth else INK
    table = PAPER - (paper - np.arange(256)) * (PAPER - darkest) / max(paper - ink, 8)
    return np.rint(table).clip(0, 255).astype(np.uint8)


def level(sketch: np.ndarray) -> np.ndarray:
    return levels(sketch)[sketch]


def captions(levelled: np.ndarray) -> np.ndarray:
    """Where an aligned sketch has writing: marks above the head that don't join it."""
    inked = cv2.dilate((levelled < 205).astype(np.uint8), np.ones((3, 3)))
    parts = cv2.connectedComponents(inked)[1]
    drawing = np.isin(parts, np.unique(parts[_ABOVE_THE_HEAD:])) & (parts > 0)
    near_writing = cv2.dilate(((parts > 0) & ~drawing).astype(np.uint8), np.ones((5, 9)))
    return (near_writing > 0) & ~drawing


def without_captions(levelled: np.ndarray) -> np.ndarray:
    return np.where(captions(levelled), np.uint8(PAPER), levelled)
