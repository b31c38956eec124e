"""Undoing what paper and scanner did to a sketch. Sketches here are H×W grey bytes."""

import cv2
import numpy as np

PAPER = 253.0  # the grey level that blank paper is given
INK = 30.0  # the grey level of a typical sketch's darkest marks
FAINT = 80.0  # a sketch whose darkest marks are lighter than this is faint
_PAPER_QUANTILE, _INK_QUANTILE = 0.87, 0.003  # of an aligned sketch's grey levels
_LEAST_CONTRAST = 8  # grey levels between paper and ink, so that a blank page is not amplified
_WRITING_GREY = 205  # a caption's marks are darker than this
_CAPTION_ROWS = 70  # a caption lies above this row of the frame; any head reaches lower


def _quantile(sketch: np.ndarray, share: float) -> float:
    """The grey level below which `share` of the pixels lie, interpolated between levels."""
    counts = np.bincount(sketch.ravel(), minlength=256)
    return float(np.interp(share * sketch.size, np.cumsum(counts), np.arange(256) + 0.5))


def paper_grey(sketch: np.ndarray) -> float:
    """The grey level of a sketch's blank paper."""
    return _quantile(sketch, _PAPER_QUANTILE)


def contrast_table(sketch: np.ndarray, *, keep_depth: bool = False) -> np.ndarray:
    """The lookup table that makes a sketch's paper `PAPER` and its darkest marks `INK`.

    With `keep_depth` the marks stay as dark as the artist made them, unless they are faint.
    """
    paper, ink = max(paper_grey(sketch), 1), _quantile(sketch, _INK_QUANTILE)
    darkest = min(ink * PAPER / paper, FAINT) if keep_depth else INK
    table = PAPER - (paper - np.arange(256)) * (PAPER - darkest) / max(paper - ink, _LEAST_CONTRAST)
    return np.rint(table).clip(0, 255).astype(np.uint8)


def stretch_contrast(sketch: np.ndarray, *, keep_depth: bool = False) -> np.ndarray:
    """The sketch through its `contrast_table`."""
    return cv2.LUT(sketch, contrast_table(sketch, keep_depth=keep_depth))


def captions(sketch: np.ndarray) -> np.ndarray:
    """True where an aligned sketch on white paper has marks above the head that don't join it."""
    inked = cv2.dilate((sketch < _WRITING_GREY).astype(np.uint8), np.ones((3, 3)))
    parts = cv2.connectedComponents(inked)[1]
    drawing = np.isin(parts, np.unique(parts[_CAPTION_ROWS:])) & (parts > 0)
    near_writing = cv2.dilate(((parts > 0) & ~drawing).astype(np.uint8), np.ones((5, 9)))
    return (near_writing > 0) & ~drawing


def without_captions(sketch: np.ndarray) -> np.ndarray:
    return np.where(captions(sketch), np.uint8(PAPER), sketch)


def as_exemplar(sketch: np.ndarray) -> np.ndarray:
    """An aligned sketch as a style keeps it: white paper, the artist's own darks, no caption."""
    return without_captions(stretch_contrast(sketch, keep_depth=True))
