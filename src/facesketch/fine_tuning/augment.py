"""Data augmentation: random changes that make studio photos look like everyday ones.

Images are float32, from 0 to 1. The numbers in these functions are the chances and the ranges of
their random draws. Each is used once, and stands beside the draw that it belongs to.
"""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from facesketch.inputs.images import to_grey


def smooth_noise(rng: Generator, shape: tuple[int, ...], cells: Any) -> np.ndarray:
    """Gaussian noise with about `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells, *shape[2:]), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC).reshape(shape)


def bend(
    rng: Generator, grid: np.ndarray, nose: np.ndarray, eye_distance: float, amount: float
) -> np.ndarray:
    """A smooth H×W×2 displacement of `grid` that changes the face's shape and turns it a little.

    `nose` and `eye_distance` are in pixels, and `amount` is the deviation in eye distances.
    """
    field = smooth_noise(rng, grid.shape, rng.integers(3, 7)) * (amount * eye_distance)
    offset = (grid - nose.astype(np.float32)) / np.float32(eye_distance)
    bulge = np.exp(-(offset[..., 0] ** 2) / 1.1 - offset[..., 1] ** 2 / 3)
    turn = rng.normal(0, [2.2, 1.2]) * amount * eye_distance
    return (field + bulge[..., None] * turn.astype(np.float32)).astype(np.float32)


def clutter(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A background of blotches, bars and discs."""
    canvas = rng.random() + smooth_noise(rng, shape, rng.integers(2, 20)) * rng.uniform(0, 0.25)
    canvas = np.ascontiguousarray(canvas, np.float32)
    side = max(shape[:2])
    for _ in range(rng.integers(0, 14)):
        a, b = (tuple(rng.integers(-side // 4, side * 5 // 4, 2).tolist()) for _ in range(2))
        colour = (rng.random() + rng.normal(0, 0.2, 3)).tolist()
        kind = rng.integers(3)
        if kind == 0:
            cv2.line(canvas, a, b, colour, int(rng.integers(1, side // 12)))
        elif kind == 1:
            cv2.rectangle(canvas, a, b, colour, -1)
        else:
            cv2.circle(canvas, a, int(rng.integers(2, side // 4)), colour, -1)
    return np.clip(canvas, 0, 1)


def relight(rng: Generator, image: np.ndarray, strength: float = 1.0) -> np.ndarray:
    """Uneven light: a soft field, and sometimes a shadow whose edge runs down the face."""
    height, width = image.shape[:2]
    light = np.exp(smooth_noise(rng, (height, width), rng.integers(2, 5)) * 0.2 * strength)
    if rng.random() < 0.5:
        x = np.linspace(-1, 1, width, dtype=np.float32) + np.float32(rng.normal(0, 0.12))
        y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
        across = x * np.float32(rng.choice([-1, 1])) + y * np.float32(rng.normal(0, 0.3))
        across = across + smooth_noise(rng, (height, width), 7) * 0.04
        edge = 0.5 + 0.5 * np.tanh(across * float(np.exp(rng.uniform(0, 2.5))))
        light = light * (1 - edge * rng.uniform(0.2, 0.85) * strength)
    return np.clip(image * (light if image.ndim == 2 else light[..., None]), 0, 1)


def degrade(rng: Generator, image: np.ndarray, blur: float) -> np.ndarray:
    """A worse camera: blur of up to `blur` pixels, noise and JPEG artefacts."""
    if rng.random() < 0.4:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, blur))
    if rng.random() < 0.4:
        image = image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0, 0.03)
    image = np.clip(image, 0, 1)
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 85))]
        encoded = cv2.imencode(".jpg", (image * 255).astype(np.uint8), quality)[1]
        image = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED).astype(np.float32) / 255
    return image


def badly_exposed(rng: Generator, photo: np.ndarray) -> np.ndarray:
    """An RGB photo with another saturation, contrast, exposure and tint, by a worse camera."""
    grey = to_grey(photo)[..., None]
    saturation = rng.uniform(0.5, 1.3) * (rng.random() > 0.2)
    photo = (grey + saturation * (photo - grey)).clip(0, 1) ** float(np.exp(rng.normal(0, 0.2)))
    gain = np.exp(rng.normal(-0.2, 0.25) + rng.normal(0, 0.06, 3) * saturation)
    return degrade(rng, photo * gain.astype(np.float32), blur=1.3)
