"""Enlarging a synthetic photo, with crisp edges and strands of hair finer than the frame."""

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.network import load_network
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.morph import pixel_grid
from facesketch.inputs.images import to_grey
from facesketch.portrait.filters import (
    blur,
    dilated,
    eroded,
    resized,
    structure_tensor,
    unit_vectors,
)
from facesketch.portrait.photos.head import Head

FILE = assets.FOLDER / "photo-sharpener.onnx"
SCALE = 2.5  # times the frame's size
_GREY_GAIN, _INK_GAIN, _NOISE_GAIN = 4, 2, 0.3  # of the input's planes, as the network was trained
_HALF, _OVERLAP = 128, 16  # frame rows. Halves run in parallel, overlapping by the network's reach.
_TENSOR_SIGMA = 1.2  # frame pixels, within which the edges' direction is averaged
# These are in pixels of the enlargement.
_LINE_STEPS = -2, -1, 1, 2  # along an edge, at which the line integral samples it
_UNSHARP_GAIN, _UNSHARP_SIGMA = 0.8, 1.6
_FRAME_SIGMA = 1.5  # the frame itself can hold whatever is broader than this


def sharpener_input(grey: np.ndarray, head: Head, rng: np.random.Generator) -> np.ndarray:
    """4×H×W, from grey levels of 0 to 1. The sketch's strokes say which way the hair runs."""
    noise = rng.standard_normal(grey.shape, np.float32)
    hair_strokes = head.ink * head.hair * _INK_GAIN
    return np.stack([(grey - 0.5) * _GREY_GAIN, hair_strokes, head.hair, noise * _NOISE_GAIN])


def _line_integral_convolution(large: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """The enlargement `large`, smoothed along the edges of the frame's `grey`.

    The network works in cells of five pixels, which would show as beads on every line.
    """
    size = large.shape[::-1]
    doubled = structure_tensor(grey.astype(np.float32), _TENSOR_SIGMA)[:2]
    along, grid = unit_vectors(np.array([resized(one, size) for one in doubled])), pixel_grid(*size)
    total = large.copy()
    for step in _LINE_STEPS:
        lookup = cv2.scaleAdd(along, step, grid)
        total += cv2.remap(large, lookup, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return total / (1 + len(_LINE_STEPS))


def sharpened(photo: np.ndarray, head: Head) -> np.ndarray:
    """A photo in the frame, grey or RGB, at `SCALE` times its size. The added detail is grey."""
    planes = sharpener_input(to_grey(photo) / np.float32(255), head, np.random.default_rng(0))
    planes = np.pad(planes, [(0, 0), (0, 2 * _HALF - HEIGHT), (0, 0)], "edge")
    halves = planes[:, : _HALF + _OVERLAP], planes[:, _HALF - _OVERLAP :]
    top, bottom = each(lambda half: load_network(FILE)(half[None])[0][0, 0], halves)
    rows, size = int(_HALF * SCALE), (int(WIDTH * SCALE), int(HEIGHT * SCALE))
    detail = np.vstack([top[:rows], bottom[-rows:]])[: size[1]] * 255
    grey = resized(to_grey(photo).astype(np.float32), size)
    large = _line_integral_convolution(grey + detail, to_grey(photo))
    large += _UNSHARP_GAIN * (large - blur(large, _UNSHARP_SIGMA))
    # The wall stays plain, and gets no halo from a dark head.
    outside = resized(1 - eroded(head.matte, 3), size).clip(0, 1)
    detail = large - grey
    # On the face only the finest detail is kept, since changing broader shapes costs likeness.
    detail -= blur(detail, _FRAME_SIGMA) * resized(head.skin + head.whites, size)
    detail -= outside * np.maximum(detail, 0)
    detail *= resized(dilated(head.matte, 5), size)
    detail = detail if photo.ndim == 2 else cv2.merge([detail] * 3)
    return cv2.add(resized(photo, size), detail, dtype=cv2.CV_8U)
