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
from facesketch.faces.paper import PAPER
from facesketch.synthesis.adaptation import guess, to_bytes
from facesketch.synthesis.direction import Direction, Method, Request
from facesketch.synthesis.exemplars import Exemplars
from facesketch.synthesis.grid import Layer
from facesketch.synthesis.mrf import MRF
from facesketch.synthesis.mwf import MWF
from facesketch.synthesis.stack import Stack, encode
from facesketch.synthesis.stitch import render

_BLUR = 0.8


@dataclass(frozen=True)
class Guided(Method):
    """layers, candidates, iterations: those of the field that chooses the patches.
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
        finish = self._with_strokes if direction.to_sketch else self._with_real_skin
        return finish(smooth, direction, request)

    def _with_strokes(
        self, smooth: np.ndarray, direction: Direction, request: Request
    ) -> np.ndarray:
        exemplars = _exemplars(direction)
        solution = self._field().solve(Stack([encode(smooth)]), exemplars, request.exclude)
        stitch = request.stitch or self.stitch
        strokes = render(solution, direction.targets, stitch)
        if stitch == "average":
            blurred = render(solution, exemplars.source.pixels, stitch)[..., 0]
        else:
            blurred = cv2.GaussianBlur(strokes, (0, 0), _BLUR)
        # An artist presses hard in the hair and lightly on the skin. Averaging takes off a third,
        # and grain that is about to be enlarged would turn into blotches.
        pressure = np.interp(cv2.blur(smooth, (7, 7)), [110, 200], [1.25, 0.27]).astype(np.float32)
        pressure *= (1.5 if stitch == "average" else 1) * (0.4 if request.enlarged else 1)
        drawn = self._laid_on(smooth, (strokes - blurred.astype(np.float32)) * pressure)
        if request.pixels is None:
            return drawn
        # The scans add what is finer than the frame. Averaged, four patches' strokes would blur.
        strokes = render(solution, request.pixels, "cut")
        blurred = cv2.GaussianBlur(strokes, (0, 0), 0.45 * len(strokes) / len(drawn))
        larger = cv2.resize(drawn, strokes.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return self._laid_on(larger, strokes - blurred.astype(np.float32))

    def _laid_on(self, smooth: np.ndarray, grain: np.ndarray) -> np.ndarray:
        # Bare paper takes no strokes, and a stray mark such as a caption stays faint.
        most = np.clip(PAPER - 1 - smooth.astype(np.float32), 0, None) * 0.6
        return to_bytes(smooth + np.clip(grain * self.texture, -most, most))

    def _with_real_skin(
        self, smooth: np.ndarray, direction: Direction, request: Request
    ) -> np.ndarray:
        """A photo has no strokes to find, so it is mixed with a blend of larger patches instead."""
        layers = tuple(Layer(2 * one.size, 2 * one.overlap, one.radius) for one in self.layers)
        field = MWF(layers, self.candidates, iterations=self.iterations)
        solution = field.solve(Stack([encode(smooth)]), _exemplars(direction), request.exclude)
        real = render(solution, direction.targets, request.stitch or self.stitch)
        return to_bytes(smooth + (real - smooth.astype(np.float32)) * (self.texture / 2))


def _exemplars(direction: Direction) -> Exemplars:
    def build() -> Exemplars:
        blurred = [encode(cv2.GaussianBlur(image, (0, 0), _BLUR)) for image in direction.targets]
        return Exemplars(Stack(blurred), direction.target_stack)

    return direction.once("guided", build)
