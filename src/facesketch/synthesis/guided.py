"""Guided synthesis: a network's structure, in the artist's own strokes.

The papers match the input against training inputs, which fails as soon as the light or the
background differs. Here a network guesses the result, and the same search and field match that
guess against the training results, blurred to look like guesses. What the blur took from the
chosen patches, their strokes and grain, is then laid on the guess.
"""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from facesketch.errors import SettingsError
from facesketch.faces.images import to_grey
from facesketch.faces.paper import PAPER
from facesketch.synthesis.adaptation import guess, to_bytes
from facesketch.synthesis.direction import Direction, Method, Request
from facesketch.synthesis.exemplars import Exemplars
from facesketch.synthesis.grid import Layer
from facesketch.synthesis.mrf import MRF
from facesketch.synthesis.stack import Stack, encode
from facesketch.synthesis.stitch import render

_BLUR = 0.9


@dataclass(frozen=True)
class Guided(Method):
    """layers, candidates, iterations: those of the `MRF` that chooses the patches.
    texture: the strokes' strength; 0 leaves the network's smooth guess.
    """

    layers: tuple[Layer, ...] = (Layer(10, 5, 4),)
    candidates: int = 5
    iterations: int = 5
    texture: float = 1.0
    stitch: ClassVar[str] = "average"

    def __post_init__(self) -> None:
        self._field()
        if not 0 <= self.texture <= 3:
            raise SettingsError("texture must be from 0 to 3")

    def _field(self) -> MRF:
        return MRF(self.layers, self.candidates, iterations=self.iterations)

    def draw(self, image: np.ndarray, direction: Direction, request: Request) -> np.ndarray:
        smooth = guess(image, direction)
        exemplars = direction.once("guided", lambda: _exemplars(direction))
        solution = self._field().solve(Stack([encode(to_grey(smooth))]), exemplars, request.exclude)

        stitch = request.stitch or self.stitch
        sharp = exemplars.target.pixels[..., 0] if request.pixels is None else request.pixels
        # Averaged at a larger size, four patches' strokes would blur one another.
        strokes = render(solution, sharp, stitch if request.pixels is None else "cut")
        if request.pixels is None and stitch == "average":
            blurred = render(solution, exemplars.source.pixels[..., 0], stitch)
        else:
            blurred = cv2.GaussianBlur(strokes, (0, 0), _BLUR * len(strokes) / len(smooth))
        grain = (strokes - blurred.astype(np.float32)) * self.texture

        smooth = cv2.resize(smooth, grain.shape[::-1], interpolation=cv2.INTER_CUBIC)
        if direction.to_sketch:
            grain *= np.clip((PAPER - 1 - smooth.astype(np.float32)) / 8, 0, 1)
        return to_bytes(smooth + (grain if smooth.ndim == 2 else grain[..., None]))


def _exemplars(direction: Direction) -> Exemplars:
    sharp = [to_grey(image) for image in direction.targets]
    blurred = [cv2.GaussianBlur(image, (0, 0), _BLUR) for image in sharp]
    return Exemplars(Stack([*map(encode, blurred)]), Stack([*map(encode, sharp)]))
