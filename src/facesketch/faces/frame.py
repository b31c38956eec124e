"""The papers' frame, and the transform that takes a face into it.

The frame is a picture of 200×250 pixels in which every face has its eyes at the same two places.
Throughout the project a point is (x, y), a size is (width, height), and an image is H×W or H×W×C.
An "eye distance", the distance between a face's eyes, is the unit for lengths on a face.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

WIDTH, HEIGHT = 200, 250
EYES = np.array([[75.0, 125.0], [125.0, 125.0]])
EYE_DISTANCE = 50.0
_LAST_ROW = np.array([[0.0, 0, 1]])  # of an affine map as a square matrix
_KERNEL_REACH = 3  # pixels around a crop that resampling may read
_AREA_RESIZE_BELOW = 0.8  # the scale below which a warp alone would alias


def corners_of(size: tuple[int, ...]) -> np.ndarray:
    """The four outer corners of an image of (width, height), in order around it."""
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5


@dataclass(frozen=True)
class Transform:
    """An invertible affine map of (x, y) points; whole coordinates are pixel centres."""

    matrix: np.ndarray  # 2×3

    @classmethod
    def fit(cls, source: np.ndarray, target: np.ndarray) -> Transform:
        """The rotation, scale and shift that best take `source` points to `target` points."""
        z, w = source @ [1, 1j], target @ [1, 1j]
        middle = z.sum() / len(z)  # `mean` takes several times as long on so few
        a = np.vdot(z - middle, w) / np.vdot(z - middle, z - middle)
        b = w.sum() / len(w) - a * middle
        return cls(np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]]))

    @classmethod
    def resize(cls, x: float, y: float | None = None) -> Transform:
        """What resizing an image by these factors does to its points."""
        y = x if y is None else y
        return cls(np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]]))

    @classmethod
    def between(cls, source: tuple[int, ...], target: tuple[int, ...]) -> Transform:
        """What resizing an image from one (width, height) to another does to its points."""
        return cls.resize(target[0] / source[0], target[1] / source[1])

    @classmethod
    def shift(cls, x: float, y: float) -> Transform:
        return cls(np.array([[1.0, 0, x], [0, 1.0, y]]))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix[:, :2].T + self.matrix[:, 2]

    def then(self, other: Transform) -> Transform:
        return Transform(other.matrix @ np.concatenate([self.matrix, _LAST_ROW]))

    @property
    def inverse(self) -> Transform:
        return Transform(cv2.invertAffineTransform(self.matrix))

    @property
    def scale(self) -> float:
        return math.hypot(self.matrix[0, 0], self.matrix[1, 0])

    def covered(self, source: tuple[int, ...], size: tuple[int, int]) -> np.ndarray:
        """H×W float32: 1 where an image of size `source` lands in an output of `size`, else 0."""
        inside = np.zeros(size[::-1], np.float32)
        corners = self(corners_of(source)).clip(-1e6, 1e6)
        return cv2.fillConvexPoly(inside, np.rint(corners).astype(np.int32), 1)

    def window(
        self, source: tuple[int, ...], size: tuple[int, ...]
    ) -> tuple[tuple[slice, slice], Transform, tuple[int, int]]:
        """The rows and columns that an image of size `source` reaches in an output of `size`.

        Also returns the transform from the image to that window, and the window's size.
        """
        corners = self(corners_of(source))
        left, top = np.clip(np.floor(corners.min(axis=0)), 0, size).astype(int).tolist()
        right, bottom = np.clip(np.ceil(corners.max(axis=0)), 0, size).astype(int).tolist()
        moved = self.then(Transform.shift(-left, -top))
        return np.s_[top:bottom, left:right], moved, (right - left, bottom - top)

    def crop(self, image: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, Transform]:
        """The part of `image` that an output of `size` shows, no finer than that output.

        Also returns the transform from that part to the output.
        """
        width, height = size
        corners = self.inverse(np.array([[0, 0], [width, 0], [0, height], [width, height]]))
        limit, margin = np.array(image.shape[1::-1]), _KERNEL_REACH / min(self.scale, 1)
        # `np.clip` takes several times as long on two numbers.
        low = np.minimum(np.maximum(corners.min(axis=0) - margin, 0), limit - 1).astype(int)
        high = np.minimum(np.maximum(corners.max(axis=0) + margin, low + 1), limit).astype(int)
        part = image[low[1] : high[1], low[0] : high[0]]
        to_part = Transform.shift(-low[0], -low[1])
        if self.scale < _AREA_RESIZE_BELOW:
            # A warp samples a few pixels only, so shrinking by it would alias pencil strokes.
            small = np.maximum(np.rint((high - low) * self.scale), 1).astype(int)
            part = cv2.resize(part, tuple(small), interpolation=cv2.INTER_AREA)
            to_part = to_part.then(Transform.resize(*(small / (high - low))))
        return part, to_part.inverse.then(self)

    def warp(
        self, image: np.ndarray, size: tuple[int, int] = (WIDTH, HEIGHT), fill: float | None = None
    ) -> np.ndarray:
        """Resample `image` to `size`. Outside it lies `fill`, or else its repeated edge."""
        if image.shape[1::-1] == size and np.allclose(self.matrix, np.eye(2, 3), atol=1e-9):
            return image
        part, rest = self.crop(image, size)
        return cv2.warpAffine(
            part,
            rest.matrix,
            size,
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
            borderValue=(fill or 0,) * 3,
        )
