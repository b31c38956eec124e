"""Enlarging a synthetic photo, with crisp edges and strands of hair finer than the frame."""

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.network import load_network
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.morph import pixel_grid
from facesketch.inputs.images import to_grey
from facesketch.portrait.filters import blur, resized, structure_tensor, unit_vectors
from facesketch.portrait.photos.head import Head

FILE = assets.FOLDER / "photo-sharpener.onnx"
SCALE = 2.5  # of the frame
_FINEST = 1.5  # enlarged pixels
_COMB = -2, -1, 1, 2  # in enlarged pixels
_CRISPNESS = 0.8, 1.6  # an unsharp mask's amount, and its radius in enlarged pixels
_HALF, _OVERLAP = 128, 16  # rows of the frame. The halves overlap by the network's reach.


def sharpener_input(grey: np.ndarray, head: Head, rng: np.random.Generator) -> np.ndarray:
    """4×H×W, from grey levels of 0 to 1. The sketch's strokes say which way the hair runs."""
    noise = rng.standard_normal(grey.shape, np.float32)
    return np.stack([(grey - 0.5) * 4, head.ink * head.hair * 2, head.hair, noise * 0.3])


def _combed(large: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Smoothed along the edges of the frame's `grey`, by a line integral convolution.

    The network works in cells of five pixels, which would show as beads on every line.
    """
    size = large.shape[::-1]
    doubled = structure_tensor(grey.astype(np.float32), 1.2)[:2]
    along, grid = unit_vectors(np.array([resized(one, size) for one in doubled])), pixel_grid(*size)
    total = large.copy()
    for step in _COMB:
        lookup = cv2.scaleAdd(along, step, grid)
        total += cv2.remap(large, lookup, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return total / (1 + len(_COMB))


def sharpened(photo: np.ndarray, head: Head) -> np.ndarray:
    """A photo in the frame, grey or RGB, at `SCALE` times its size. Only its lightness gains."""
    planes = sharpener_input(to_grey(photo) / np.float32(255), head, np.random.default_rng(0))
    planes = np.pad(planes, [(0, 0), (0, 2 * _HALF - HEIGHT), (0, 0)], "edge")
    halves = planes[:, : _HALF + _OVERLAP], planes[:, _HALF - _OVERLAP :]
    top, bottom = each(lambda half: load_network(FILE)(half[None])[0][0, 0], halves)
    rows, size = int(_HALF * SCALE), (int(WIDTH * SCALE), int(HEIGHT * SCALE))
    detail = np.vstack([top[:rows], bottom[-rows:]])[: size[1]] * 255
    grey = resized(to_grey(photo).astype(np.float32), size)
    large = _combed(grey + detail, to_grey(photo))
    large += _CRISPNESS[0] * (large - blur(large, _CRISPNESS[1]))
    # The wall stays plain, and gets no halo from a dark head.
    outside = resized(1 - cv2.erode(head.matte, np.ones((3, 3))), size).clip(0, 1)
    detail = large - grey
    # The face's shapes are the guide's. Changing any that the frame can hold costs likeness.
    detail -= blur(detail, _FINEST) * resized(head.skin + head.whites, size)
    detail -= outside * np.maximum(detail, 0)
    detail *= resized(cv2.dilate(head.matte, np.ones((5, 5))), size)
    detail = detail if photo.ndim == 2 else cv2.merge([detail] * 3)
    return cv2.add(resized(photo, size), detail, dtype=cv2.CV_8U)
