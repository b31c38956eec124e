"""The parser: a network that labels each pixel around one face with the region that it shows.

It is told where the face is, so it labels that person alone, and a neighbour is background.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from facesketch.faces.frame import Transform

FILE = "parser.onnx"
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # the shares of red, green and blue in grey
STRIDE = 16  # the network's input is a multiple of this, and its output is half as large
# Degrees by which a head leans, and those that it keeps. Much more is the picture's own tilt.
_LEAN = [-28, -15, 15, 28], [0, -15, 15, 0]


class Region(IntEnum):
    BACKGROUND = 0
    FACE = 1  # its skin, with the nose and any beard
    EYES = 2
    BROWS = 3
    GLASSES = 4
    LIPS = 5
    MOUTH = 6  # teeth and tongue
    BODY = 7  # bare skin elsewhere: ears, neck, shoulders and hands
    HAIR = 8
    HAT = 9  # or a headscarf
    CLOTHES = 10  # with jewellery


@dataclass(frozen=True)
class View:
    """One of the distances from which the parser sees a person.

    eye_distance: in the view's pixels.
    box: left, top, right and bottom, in eye distances from the middle of the eyes.
    """

    eye_distance: float
    box: tuple[float, float, float, float]


WHOLE_BODY = View(12, (-8, -4, 8, 26))
HEAD = View(36, (-3.1, -3.1, 3.1, 4))
FEATURES = View(64, (-1.25, -0.8, 1.25, 1.95))


def upright(eyes: np.ndarray) -> Transform:
    """From an image to eye distances from the middle of `eyes`, with the body upright.

    A head that leans a little stays so. A picture that is tilted or on its side is turned upright.
    """
    across = complex(*(eyes[1] - eyes[0]))
    roll = math.degrees(math.atan2(across.imag, across.real))
    lean = math.radians(np.interp((roll + 45) % 90 - 45, *_LEAN))
    half = np.array([math.cos(lean), math.sin(lean)]) / 2
    return Transform.fit(eyes, np.array([-half, half]))


def lit_colour(patch: np.ndarray) -> np.ndarray:
    """The mean colour of the lighter half of a patch of skin, from 1 to 256."""
    pixels = patch.reshape(patch.shape[0] * patch.shape[1], -1).astype(np.float32)
    light = pixels.sum(axis=1)
    return pixels[light >= np.median(light)].mean(axis=0) + 1


def skin_level(photo: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """The `lit_colour` of the cheeks and nose."""
    return lit_colour(Transform.fit(eyes, np.array([[2.0, -2], [22, -2]])).warp(photo, (24, 16)))


def parser_input(
    view: np.ndarray, inside: np.ndarray, skin: float, middle: np.ndarray, eye_distance: float
) -> np.ndarray:
    """6×H×W, from an RGB `view` whose skin has that grey level and whose eyes have that `middle`.

    The planes are the colours against the skin's level, so that exposure drops out; where the view
    is `inside` the picture; and each pixel's offset from the eyes.
    """
    height, width = inside.shape
    table = np.log(np.arange(256, dtype=np.float32) / skin + 0.12).clip(max=1.5) + 0.4
    planes = np.empty((6, height, width), np.float32)
    planes[:3] = cv2.LUT(view, table.astype(np.float32)).transpose(2, 0, 1) * inside
    # Hues differ far less than tones do, so they are stretched.
    planes[0], planes[2] = 3 * (planes[0] - planes[1]), 3 * (planes[2] - planes[1])
    planes[3] = inside
    planes[4] = np.arcsinh((np.arange(width) - middle[0]) / eye_distance)
    planes[5] = np.arcsinh((np.arange(height) - middle[1]) / eye_distance - 0.5)[:, None]
    return planes
