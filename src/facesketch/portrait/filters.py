"""Filters on float32 planes, which the drawing and the looks share."""

import cv2
import numpy as np

_MOST_SIGMA = 2.0  # pixels; a wider blur is done on a reduced copy, where it loses nothing
_KERNEL_SIGMAS = 2.5  # the reach of a blur's kernel


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The image at `size`, by area averaging if that is smaller, and by cubics if it is larger."""
    if image.shape[1::-1] == tuple(size):
        return image
    smaller = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_CUBIC)


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of `sigma` pixels, whose cost does not grow with `sigma`."""
    step = min(int(sigma / _MOST_SIGMA), min(plane.shape[:2]) // 2)
    if step < 2:
        side = 2 * int(_KERNEL_SIGMAS * sigma + 1) + 1
        return cv2.GaussianBlur(plane, (side, side), sigma)
    half = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    return cv2.resize(blur(half, sigma / 2), plane.shape[1::-1])


def dilated(plane: np.ndarray, side: int) -> np.ndarray:
    """The maximum within a square of `side` pixels."""
    return cv2.dilate(plane, np.ones((side, side)))


def eroded(plane: np.ndarray, side: int) -> np.ndarray:
    """The minimum within a square of `side` pixels."""
    return cv2.erode(plane, np.ones((side, side)))


def mean_within(plane: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """Normalised convolution: the mean within `sigma` pixels, counting each pixel by `weight`."""
    weight = weight + np.float32(1e-4)
    weight = weight if plane.ndim == 2 else cv2.merge([weight] * plane.shape[2])
    return blur(plane * weight, sigma) / blur(weight, sigma)


def ramp(plane: np.ndarray, start: float, end: float) -> np.ndarray:
    """A linear step: 0 up to the value `start`, and 1 from the value `end` on."""
    return np.clip((plane - np.float32(start)) * np.float32(1 / (end - start)), 0, 1)


def mix(first: np.ndarray | float, second: np.ndarray | float, share: np.ndarray) -> np.ndarray:
    """`first`, moved by `share` of the way to `second`."""
    return first + share * (second - first)


def structure_tensor(plane: np.ndarray, sigma: float) -> np.ndarray:
    """3×H×W: the structure tensor of the gradients within `sigma` pixels.

    Its last plane is the edges' energy. The first two are "doubled angles": the cosine and the sine
    of twice the edges' angle, scaled by their strength. In that form, opposite directions add up
    where plain vectors would cancel.
    """
    x, y = (cv2.Scharr(plane, -1, d, 1 - d, scale=1 / 16) for d in (1, 0))
    return np.array([blur(part, sigma) for part in (y * y - x * x, -2 * x * y, x * x + y * y)])


def orientation(
    plane: np.ndarray, sigma: float, noise: float, weight: np.ndarray | float = 1
) -> np.ndarray:
    """2×H×W doubled angles of the edges, whose length is `weight` times their coherence.

    Edges with much less energy than `noise` give nearly 0.
    """
    tensor = structure_tensor(plane, sigma)
    return weight * tensor[:2] / (tensor[2] + np.float32(noise))


def unit_vectors(doubled: np.ndarray) -> np.ndarray:
    """H×W×2 (x, y), from the 2×H×W cosine and sine of twice their angle."""
    return cv2.merge(cv2.polarToCart(None, cv2.phase(doubled[0], doubled[1]) / 2))
