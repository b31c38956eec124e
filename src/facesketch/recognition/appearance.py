"""The feature vectors that the papers' classifiers work on. Images are in the 200×250 frame."""

import cv2
import numpy as np

from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.landmarks import COUNT, MIRROR
from facesketch.inputs.images import to_grey
from facesketch.recognition.subspace import unit

_CELL = 10  # pixels of the frame
_COLUMNS, _ROWS, _BINS = WIDTH // _CELL, HEIGHT // _CELL, 8
_LENGTH = _COLUMNS * _ROWS * _BINS
LENGTHS = _LENGTH, _LENGTH + 2 * COUNT  # of `appearance`, and of `shape_and_texture`
# Gaussian σ before the gradient and before pooling, in pixels at half the frame's size.
_IMAGE_BLUR, _VOTE_BLUR = 0.5, 1.9
_ENERGY_BLUR = 3  # σ in cells, of the neighbourhood whose contrast a cell is divided by
_ENERGY_FLOOR = 0.6  # of the face's mean energy, so that noise in flat parts is not amplified
_LANDMARK_WEIGHT = 0.008  # of one pixel of a landmark, beside a texture vector of length 1
_HIDDEN_SHARE = 0.2  # of a cell's pixels, above which the whole cell counts as hidden
# A Gaussian bump on the face, so that a cell at its middle weighs five times one in a corner.
_X, _Y = np.meshgrid(np.linspace(-1, 1, _COLUMNS), np.linspace(-1.15, 0.85, _ROWS))
_CELL_WEIGHTS = (1 + 4 * np.exp(-(_X**2 + _Y**2) / 0.38))[..., None].astype(np.float32)


def _reduced(plane: np.ndarray, step: int) -> np.ndarray:
    return cv2.resize(plane, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)


def appearance(image: np.ndarray) -> np.ndarray:
    """Histograms of oriented gradients: 25 rows × 20 columns × 8 bins, as one unit vector."""
    half = cv2.GaussianBlur(_reduced(to_grey(image).astype(np.float32), 2), (0, 0), _IMAGE_BLUR)
    gradient = (cv2.Sobel(half, -1, dx, 1 - dx, ksize=1) for dx in (1, 0))
    magnitude, angle = cv2.cartToPolar(*gradient)
    angle *= _BINS / (2 * np.pi)
    bins = np.arange(_BINS, dtype=np.float32)[:, None, None]
    distance_to_bin = np.abs((angle - bins + _BINS / 2) % _BINS - _BINS / 2)
    votes = np.maximum(1 - distance_to_bin, 0) * magnitude
    cells = np.dstack(
        [_reduced(cv2.GaussianBlur(vote, (0, 0), _VOTE_BLUR), _CELL // 2) for vote in votes]
    )
    energy = cv2.GaussianBlur(cells.sum(axis=2), (0, 0), _ENERGY_BLUR)[..., None]
    normalised = cells / (energy + _ENERGY_FLOOR * energy.mean() + 1e-6)
    return unit((np.sqrt(normalised) * _CELL_WEIGHTS).ravel())


def shape_and_texture(texture: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The `appearance` of a face warped to the mean shape, and then its own 39×2 landmarks."""
    centred = (landmarks - [WIDTH / 2, 0]).ravel()
    return np.concatenate([appearance(texture), centred * _LANDMARK_WEIGHT], dtype=np.float32)


def mirrored(vectors: np.ndarray) -> np.ndarray:
    """From N rows of `appearance` or `shape_and_texture`, those of the faces' mirror images."""
    cells = vectors[:, :_LENGTH].reshape(-1, _ROWS, _COLUMNS, _BINS)
    parts = [cells[:, :, ::-1, (_BINS // 2 - np.arange(_BINS)) % _BINS]]
    if vectors.shape[1] > _LENGTH:
        parts.append(vectors[:, _LENGTH:].reshape(-1, COUNT, 2)[:, MIRROR] * [-1, 1])
    return np.hstack([part.reshape(len(vectors), -1) for part in parts])


def hidden_entries(hidden: np.ndarray) -> np.ndarray:
    """Which entries of `appearance` lie under `hidden`, a boolean mask of the frame."""
    return (_reduced(hidden.astype(np.float32), _CELL) > _HIDDEN_SHARE).repeat(_BINS)


def pixels(image: np.ndarray) -> np.ndarray:
    """The 12,500 grey levels of the image at half the frame's size."""
    return _reduced(to_grey(image).astype(np.float32), 2).ravel().astype(np.float64)
