"""Pencil strokes at a size beyond any scan: they follow the drawing, and keep its tones."""

import math

import cv2
import numpy as np

from facesketch.faces.frame import WIDTH
from facesketch.faces.morph import pixel_grid
from facesketch.faces.paper import PAPER
from facesketch.inputs.images import to_bytes

_HATCH = np.radians(-58)  # a right-handed artist's shading, where the drawing has no direction
_PHOTO_DETAIL = 0.65
_SHARPENING = 0.7


def _blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A wide blur loses nothing by working on a reduced copy."""
    step = int(sigma / 2)
    if step < 2:
        return cv2.GaussianBlur(plane, (0, 0), sigma)
    small = cv2.resize(plane, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), plane.shape[1::-1])


def leaning(plane: np.ndarray, reach: float) -> list[np.ndarray]:
    """The edges' energy within `reach`: times the cosine and sine of twice their angle, and whole.

    Angles are doubled, so that opposite directions add up rather than cancel.
    """
    x, y = (cv2.Scharr(plane, -1, d, 1 - d) / 16 for d in (1, 0))
    return [_blur(part, reach) for part in (y * y - x * x, -2 * x * y, x * x + y * y)]


def _directions(plane: np.ndarray, scale: float, reach: float, hatch: float) -> np.ndarray:
    """Unit vectors along the edges within `reach` frame pixels. `hatch` favours shading."""
    shrink = min(2 / scale, 1)
    small = cv2.resize(plane, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    cos, sin, _ = leaning(_blur(small, 0.8), reach * scale * shrink)
    return _along(cv2.resize(cos, plane.shape[::-1]), cv2.resize(sin, plane.shape[::-1]), hatch)


def _along(cos: np.ndarray, sin: np.ndarray, hatch: float) -> np.ndarray:
    cos, sin = cos + hatch * math.cos(2 * _HATCH), sin + hatch * math.sin(2 * _HATCH)
    angle = cv2.phase(cos, sin) / 2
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


def combed(cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
    """Noise drawn out into strokes at the doubled angle given, with a spread of about 1."""
    noise = np.random.default_rng(0).standard_normal(cos.shape, np.float32)
    strokes = _smear(_blur(noise, 0.4), _along(cos, sin, 0.01), 14)
    strokes -= _blur(strokes, 1.5)
    return strokes / strokes.std()


def pencil(
    sketch: np.ndarray, detail: float, photo: np.ndarray | None = None, seed: int = 0
) -> np.ndarray:
    """Redraw `sketch`, an enlarged frame that has real strokes only at `detail` times the frame.

    `photo` is the same view in grey, and lends the hairs and lashes that the frame was too coarse
    to hold.
    """
    scale = sketch.shape[1] / WIDTH
    ink = np.maximum(1 - sketch / np.float32(PAPER), 0)
    if photo is not None:
        light = np.log(_blur(photo.astype(np.float32), 0.6) + 25)
        finer = np.clip(_blur(light, 0.8 * scale) - light, -0.25, 0.25)
        ink += _PHOTO_DETAIL * finer * np.clip(_blur(ink, scale) * 4 - 0.3, 0, 1)

    # Enlarging made the lines soft; this draws them thin again.
    lines = _smear(_blur(ink, 0.3 * scale), _directions(ink, scale, 1.2, 2e-5), 2 * scale)
    ink += _SHARPENING * np.clip(lines - _blur(lines, 0.8 * scale), -0.05, 0.12)

    # Light shading is a few thin marks on bare paper; in heavy shading the paper shows through.
    ink = np.maximum(ink, 0)
    depth = np.minimum(0.4 * ink, 0.012 + 0.22 * ink * np.maximum(1.1 - ink, 0.2))
    lacking = max(1 - 0.4 * detail / scale, 0.5)
    ink += depth * lacking * _marks(_directions(ink, scale, 2.2, 1.2e-3), scale, seed)
    return to_bytes(PAPER * (1 - np.maximum(ink, 0)))


def _marks(along: np.ndarray, scale: float, seed: int) -> np.ndarray:
    """Strokes of uneven pressure, and the paper's tooth, with a spread of about 1."""
    rng, width = np.random.default_rng(seed), max(0.55, 0.11 * scale)

    def noise(sigma: float) -> np.ndarray:
        made = _blur(rng.standard_normal(along.shape[:2], np.float32), sigma)
        return made / made.std()

    strokes = _smear(noise(width), along, 9 * scale)
    strokes -= _blur(strokes, 5 * width)
    return strokes / strokes.std() * (0.85 + 0.25 * noise(4 * scale)) + 0.55 * noise(0.8 * width)
