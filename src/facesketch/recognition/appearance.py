"""The appearance vector that the papers' classifiers work on."""

import cv2
import numpy as np

from facesketch.faces.images import to_grey
from facesketch.recognition.subspace import unit

_SIZE = (50, 62)
_NEIGHBOURHOOD = 4.0  # in those reduced pixels
_SHAPE_WEIGHT = 0.01  # of a pixel of a landmark, beside a texture of length 1


def appearance(image: np.ndarray) -> np.ndarray:
    """The aligned face, hair included, at a quarter of its size and with its contrast evened out."""
    small = cv2.resize(to_grey(image).astype(np.float32), _SIZE, interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), _NEIGHBOURHOOD)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), _NEIGHBOURHOOD))
    return unit((detail / (contrast + 0.3 * contrast.mean() + 1e-3)).ravel())


def pixels(image: np.ndarray) -> np.ndarray:
    """The grey levels as they are, at the same size."""
    return cv2.resize(
        to_grey(image).astype(np.float32), _SIZE, interpolation=cv2.INTER_AREA
    ).ravel()


def covered(hidden: np.ndarray) -> np.ndarray:
    """Which entries of a vector lie in the frame's `hidden` pixels."""
    return pixels(hidden.astype(np.uint8)) > 0.3


def shape_and_texture(texture: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """One vector from a face on the mean shape and its own landmarks."""
    return np.concatenate([appearance(texture), shape.ravel() * _SHAPE_WEIGHT])
