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

_BLUR = 0.8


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
        strokes = render(solution, exemplars.target.pixels, stitch)[..., 0]
        if stitch == "average":
            blurred = render(solution, exemplars.source.pixels, stitch)[..., 0]
        else:
            blurred = cv2.GaussianBlur(strokes, (0, 0), _BLUR)
        drawn = self._laid_on(smooth, strokes, blurred, direction)
        if request.pixels is None:
            return drawn
        # The scans add what is finer than the frame. Averaged, four patches' strokes would blur.
        strokes = render(solution, request.pixels, "cut")
        blurred = cv2.GaussianBlur(strokes, (0, 0), 0.45 * len(strokes) / len(drawn))
        larger = cv2.resize(drawn, strokes.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return self._laid_on(larger, strokes, blurred, direction)

    def _laid_on(
        self, smooth: np.ndarray, strokes: np.ndarray, blurred: np.ndarray, direction: Direction
    ) -> np.ndarray:
        grain = (strokes - blurred.astype(np.float32)) * self.texture
        if direction.to_sketch:
            # Bare paper takes no strokes, and a stray mark such as a caption stays faint.
            most = np.clip(PAPER - 1 - smooth.astype(np.float32), 0, None) * 0.6
            grain = np.clip(grain, -most, most)
        return to_bytes(smooth + (grain if smooth.ndim == 2 else grain[..., None]))


def _exemplars(direction: Direction) -> Exemplars:
    sharp = [to_grey(image) for image in direction.targets]
    blurred = [cv2.GaussianBlur(image, (0, 0), _BLUR) for image in sharp]
    return Exemplars(Stack([*map(encode, blurred)]), Stack([*map(encode, sharp)]))
