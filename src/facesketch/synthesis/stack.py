"""Images as the solvers compare them: bytes of grey or of Luv, in one flat buffer."""

from collections.abc import Sequence

import cv2
import numpy as np

from facesketch.execution.lanes import LANES

# sRGB's u spans 260 units, so this is the finest step at which every colour fits in bytes.
LUV_STEP = 260 / 255
_LUV_LOWEST = np.array([0, -84, -135])
_LUV_TO_BYTES = np.column_stack([np.eye(3), -_LUV_LOWEST]) / LUV_STEP


def encode(image: np.ndarray) -> np.ndarray:
    """Grey as it is, or RGB as Luv in equal steps; H×W×channels bytes."""
    if image.ndim == 2:
        return image[..., None]
    luv = cv2.cvtColor(image * np.float32(1 / 255), cv2.COLOR_RGB2Luv)
    return cv2.convertScaleAbs(cv2.transform(luv, _LUV_TO_BYTES))


class Stack:
    """M images of one size, as bytes of grey or of Luv.

    pixels: the images, M×H×W×channels. There is one channel for grey, and three for Luv.
    flat: the same bytes in one row. A patch is known by its first byte's `address` there.
    """

    def __init__(self, encoded: Sequence[np.ndarray]) -> None:
        shape = (len(encoded), *encoded[0].shape)
        # Rows are read a whole vector at a time, which runs past the last pixel.
        self.flat = np.zeros(np.prod(shape) + 2 * LANES, np.uint8)
        self.pixels = self.flat[: -2 * LANES].reshape(shape)
        np.stack(encoded, out=self.pixels)
        self.count, self.height, self.width, self.channels = shape

    @property
    def unit(self) -> float:
        """The energy of a difference of one step: grey counts as level/255, colour as Luv/100."""
        return (1 / 255 if self.channels == 1 else LUV_STEP / 100) ** 2

    def address(self, corners: np.ndarray, faces: np.ndarray | int = 0) -> np.ndarray:
        """Where in `flat` the pixels at `corners`, …×2 (y, x), of the images `faces` begin."""
        rows = faces * self.height + corners[..., 0]
        return (rows * self.width + corners[..., 1]) * self.channels
