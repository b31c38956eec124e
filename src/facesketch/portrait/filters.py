"""Filters on float32 planes, which the drawing and the looks share."""

import cv2
import numpy as np

_MOST_SIGMA = 2.0  # pixels; a wider blur is done on a reduced copy, where it loses nothing


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """To (width, height)."""
    if image.shape[1::-1] == tuple(size):
        return image
    smaller = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_CUBIC)


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur, whose cost does not grow with `sigma`."""
    step = min(int(sigma / _MOST_SIGMA), min(plane.shape[:2]) // 2)
    if step < 2:
        side = 2 * int(2.5 * sigma + 1) + 1
        return cv2.GaussianBlur(plane, (side, side), sigma)
    half = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    return cv2.resize(blur(half, sigma / 2), plane.shape[1::-1])


def mean_within(plane: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """The mean of `plane` around each pixel, counting each pixel by its `weight`."""
    weight = weight + np.float32(1e-4)
    weight = weight if plane.ndim == 2 else cv2.merge([weight] * plane.shape[2])
    return blur(plane * weight, sigma) / blur(weight, sigma)


def ramp(plane: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at `start` and 1 at `end`, straight between them and level beyond."""
    return np.clip((plane - np.float32(start)) * np.float32(1 / (end - start)), 0, 1)


def mix(first: np.ndarray | float, second: np.ndarray | float, share: np.ndarray) -> np.ndarray:
    """`first`, moved by `share` of the way to `second`."""
    return first + share * (second - first)


def structure_tensor(plane: np.ndarray, sigma: float) -> np.ndarray:
    """3×H×W: the edges' energy within `sigma` pixels, times the cosine and the sine of twice their
    angle, and whole. Angles are doubled so that opposite directions add up rather than cancel."""
    x, y = (cv2.Scharr(plane, -1, d, 1 - d, scale=1 / 16) for d in (1, 0))
    return np.array([blur(part, sigma) for part in (y * y - x * x, -2 * x * y, x * x + y * y)])


def unit_vectors(doubled: np.ndarray) -> np.ndarray:
    """H×W×2 (x, y), from the 2×H×W cosine and sine of twice their angle."""
    return cv2.merge(cv2.polarToCart(None, cv2.phase(doubled[0], doubled[1]) / 2))
