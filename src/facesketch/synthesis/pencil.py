"""Pencil strokes at a size beyond any scan: they follow the drawing, and keep its tones."""

import cv2
import numpy as np

from facesketch.faces.frame import WIDTH
from facesketch.faces.morph import pixel_grid
from facesketch.faces.paper import PAPER
from facesketch.synthesis.adaptation import to_bytes

_HATCH = np.radians(-58)  # a right-handed artist's shading, where the drawing has no direction
_PHOTO_DETAIL = 0.9


def _blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A wide blur loses nothing by working on a reduced copy."""
    step = int(sigma / 2)
    if step < 2:
        return cv2.GaussianBlur(plane, (0, 0), sigma)
    small = cv2.resize(plane, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), plane.shape[1::-1])


def _directions(plane: np.ndarray, scale: float, reach: float, hatch: float) -> np.ndarray:
    """Unit vectors along the edges within `reach` of the frame's pixels; `hatch` favours shading."""
    shrink = min(2 / scale, 1)
    small = cv2.resize(plane, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    x, y = (cv2.Scharr(_blur(small, 0.8), -1, d, 1 - d) / 16 for d in (1, 0))
    # Angles are doubled, so that opposite directions add up rather than cancel.
    cos, sin = (_blur(part, reach * scale * shrink) for part in (y * y - x * x, -2 * x * y))
    leaning = (
        cos + np.float32(hatch * np.cos(2 * _HATCH)),
        sin + np.float32(hatch * np.sin(2 * _HATCH)),
    )
    angle = cv2.phase(*(cv2.resize(part, plane.shape[::-1]) for part in leaning)) / 2
    return np.dstack([np.cos(angle), np.sin(angle)])


def _smear(plane: np.ndarray, along: np.ndarray, length: float) -> np.ndarray:
    """Average over `length` pixels of each pixel's direction, in steps that double."""
    grid, step = pixel_grid(*plane.shape[::-1]), 0.75
    while step < length / 2:
        ends = (grid + along * step, grid - along * step)
        both = [
            cv2.remap(plane, e, e[:0], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for e in ends
        ]
        plane = cv2.addWeighted(both[0], 0.5, both[1], 0.5, 0)
        step *= 2
    return plane


def pencil(
    sketch: np.ndarray, detail: float, photo: np.ndarray | None = None, seed: int = 0
) -> np.ndarray:
    """Redraw `sketch`, an enlarged frame that has real detail only at `detail` times the frame.

    `photo` is the same view in grey, and lends the hairs and lashes that the frame was too coarse
    to hold.
    """
    scale = sketch.shape[1] / WIDTH
    coarse = scale / detail  # pixels across the finest thing that the sketch shows
    ink = np.maximum(1 - sketch / np.float32(PAPER), 0)
    structure = ink
    if photo is not None:
        light = np.log(_blur(photo.astype(np.float32), 0.6) + 20)
        finer = np.clip(_blur(light, 1.1 * scale) - light, -0.35, 0.35)
        structure = ink + _PHOTO_DETAIL * finer * np.clip(ink * 5 - 0.15, 0, 1)
        ink = structure

    along = _directions(structure, scale, reach=1.2, hatch=2e-5)
    lines = _smear(ink, along, 1.5 * scale)
    ridges = lines - _blur(lines, 0.9 * coarse)
    ink = np.maximum(
        0.6 * lines + 0.4 * ink + 1.3 * np.maximum(ridges, 0) + 0.8 * np.minimum(ridges, 0), 0
    )

    rng, width = np.random.default_rng(seed), max(0.6, 0.13 * scale)
    noise = _blur(rng.standard_normal(ink.shape, np.float32), width)
    strokes = _smear(noise, _directions(structure, scale, reach=2.5, hatch=5e-4), 7 * scale)
    strokes -= _blur(strokes, 3.5 * width)
    tooth = _blur(rng.standard_normal(ink.shape, np.float32), 0.75 * width)
    marks = 0.9 * strokes / strokes.std() + 0.4 * tooth / tooth.std()
    # Light shading is a few thin marks on bare paper; heavy shading is paper showing through.
    depth = np.minimum(0.5 * ink, 0.02 + 0.3 * ink * np.maximum(1 - ink, 0.2))
    return to_bytes(PAPER * (1 - np.maximum(ink + depth * marks * min(coarse / 3, 1), 0)))
