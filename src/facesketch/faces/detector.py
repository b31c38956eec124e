"""The detector network, which proposes faces at any angle for the landmark network to confirm."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.execution.network import Network
from facesketch.faces.frame import Transform

FILE = "detector.onnx"
CELL = 8  # pixels across each cell of its output
SMALLEST, LARGEST = 6, 72  # the eye distances that it was trained on, in pixels of its input
USUAL_SIZE = 20  # pixels; it gives an eye distance as the logarithm of its ratio to this
MIDDLE_BELOW_EYES = 0.4  # eye distances from a face's eyes down to its middle
_QUARTER_TURN = np.array([[0, 1], [-1, 0]])  # of row vectors, from right to down
_INPUT_MULTIPLE = 32  # pixels; the sides of its input are multiples of this
_MARGIN = 8  # the least padding, in pixels, since the middle of a cut face may lie outside


@dataclass(frozen=True)
class Proposal:
    eyes: np.ndarray  # 2×2, as `frontal_eyes` gives them
    log_odds: float  # log odds that a face is there

    def turned(self, quarters: int) -> np.ndarray:
        """The eyes after that many quarter turns about the face's middle."""
        middle = middle_of(self.eyes)
        return middle + (self.eyes - middle) @ np.linalg.matrix_power(_QUARTER_TURN, quarters)


def middle_of(eyes: np.ndarray) -> np.ndarray:
    return eyes.mean(axis=0) + MIDDLE_BELOW_EYES * (eyes[1] - eyes[0]) @ _QUARTER_TURN


def propose(
    network: Network, grey: np.ndarray, scale: float, least_log_odds: float = -1.5
) -> list[Proposal]:
    """The places that look like faces when the H×W bytes `grey` are resized by `scale`.

    The likeliest comes first. Their eyes are in the pixels of `grey`.
    """
    size = np.maximum(np.rint(np.array(grey.shape[::-1]) * scale), 1).astype(int)
    reduced = _resize(grey, size)
    padding = 2 * _MARGIN + -(size + 2 * _MARGIN) % _INPUT_MULTIPLE
    (left, top), (right, bottom) = padding // 2, padding - padding // 2
    view = cv2.copyMakeBorder(
        reduced, top, bottom, left, right, cv2.BORDER_CONSTANT, value=cv2.mean(reduced)
    )
    to_image = Transform.resize(*(size / grey.shape[::-1])).then(Transform.shift(left, top)).inverse

    # For each cell: the log odds of a face, and its offset, its size and its direction.
    log_odds, *pose = network(view[None, None])[0][0]
    rows, columns = np.nonzero(
        (log_odds > least_log_odds) & (log_odds == cv2.dilate(log_odds, np.ones((3, 3))))
    )
    x, y, log_size, cosine, sine = (plane[rows, columns] for plane in pose)
    # Points are complex numbers here, so that multiplying by 1j is a quarter turn.
    across = USUAL_SIZE * np.exp(log_size + 1j * np.arctan2(sine, cosine))
    middle = (columns + 1j * rows) * CELL + (1 + 1j) * (CELL - 1) / 2 + (x + 1j * y) * abs(across)
    eyes = (middle - 1j * MIDDLE_BELOW_EYES * across)[:, None] + across[:, None] * [-0.5, 0.5]
    found = map(
        Proposal,
        to_image(np.stack([eyes.real, eyes.imag], -1)),
        log_odds[rows, columns].tolist(),
        strict=True,
    )
    return sorted(found, key=lambda proposal: -proposal.log_odds)


def _resize(grey: np.ndarray, size: np.ndarray) -> np.ndarray:
    while grey.shape[1] >= 2 * size[0] and grey.shape[0] >= 2 * size[1]:
        # Halving is several times faster than one area resize, and a proposal needs no precision.
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    grey = cv2.resize(grey, tuple(size))
    return cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX)
