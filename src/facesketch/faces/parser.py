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
# From a head's tilt in the picture to its tilt on the page, in degrees. A small tilt is the
# sitter's pose, and is kept. A large one is the camera's, and is taken out.
_KEPT_TILT = [-28, -15, 15, 28], [0, -15, 15, 0]
_SKIN_PATCH = 24, 16  # pixels across and down, of a patch on the cheeks and nose
_SKIN_PATCH_EYES = np.array([[2.0, -2], [22, -2]])  # just above that patch
# The network was trained on these. A colour is log(ratio to the skin + floor), capped and shifted.
_RATIO_FLOOR, _LOG_CAP, _LOG_SHIFT = 0.12, 1.5, 0.4
_HUE_GAIN = 3  # hues differ far less than tones do, so they are stretched
_CENTRE_BELOW_EYES = 0.5  # eye distances; the origin of the plane of vertical offsets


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
    """The transform from an image to the person's own coordinates, given their 2×2 `eyes`.

    The origin is between the eyes, the unit is the eye distance, and the body is upright. A head
    that tilts a little stays so, but a picture that is askew or on its side is turned.
    """
    across = complex(*(eyes[1] - eyes[0]))
    roll = math.degrees(math.atan2(across.imag, across.real))
    tilt = math.radians(np.interp((roll + 45) % 90 - 45, *_KEPT_TILT))
    half = np.array([math.cos(tilt), math.sin(tilt)]) / 2
    return Transform.fit(eyes, np.array([-half, half]))


def lit_colour(patch: np.ndarray) -> np.ndarray:
    """The mean colour of the lighter half of a patch of skin, from 1 to 256."""
    pixels = patch.reshape(patch.shape[0] * patch.shape[1], -1).astype(np.float32)
    light = pixels.sum(axis=1)
    return pixels[light >= np.median(light)].mean(axis=0) + 1


def skin_level(photo: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """The `lit_colour` of the cheeks and nose."""
    return lit_colour(Transform.fit(eyes, _SKIN_PATCH_EYES).warp(photo, _SKIN_PATCH))


def parser_input(
    view: np.ndarray, inside: np.ndarray, skin: float, middle: np.ndarray, eye_distance: float
) -> np.ndarray:
    """The network's 6×H×W input for an H×W×3 RGB `view`.

    inside: H×W; 1 where the view lies within the picture.
    skin: the grey level of the lit skin. Colours are taken against it, so that exposure drops out.
    middle, eye_distance: of the eyes, in the view's pixels. Two planes hold each pixel's offset
        from them.
    """
    height, width = inside.shape
    ratios = np.arange(256, dtype=np.float32) / skin
    table = np.log(ratios + _RATIO_FLOOR).clip(max=_LOG_CAP) + _LOG_SHIFT
    planes = np.empty((6, height, width), np.float32)
    planes[:3] = cv2.LUT(view, table.astype(np.float32)).transpose(2, 0, 1) * inside
    planes[0], planes[2] = _HUE_GAIN * (planes[0] - planes[1]), _HUE_GAIN * (planes[2] - planes[1])
    planes[3] = inside
    planes[4] = np.arcsinh((np.arange(width) - middle[0]) / eye_distance)
    down = (np.arange(height) - middle[1]) / eye_distance - _CENTRE_BELOW_EYES
    planes[5] = np.arcsinh(down)[:, None]
    return planes
