"""The synthetic photo of one sketched head, by any method."""

import cv2
import numpy as np

from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.portrait.photos.colouring import Colouring
from facesketch.synthesis.direction import Direction, Method, Request


def synthetic_photo(
    face: Face,
    scale: float,
    direction: Direction,
    method: Method,
    request: Request,
    colouring: Colouring,
) -> tuple[np.ndarray, str]:
    """The head in the frame at `scale` times its size, and what the user should be told, if any.

    The pixels are uint8, and RGB unless the style's photos are grey and no colour was asked for.
    """
    size = max(round(WIDTH * scale), 1), max(round(HEIGHT * scale), 1)
    photo = method.draw(face.as_sketch(), direction, request)
    smaller = size[0] < photo.shape[1]
    return cv2.resize(photo, size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_CUBIC), ""
