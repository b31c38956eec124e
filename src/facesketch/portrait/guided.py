"""Guided synthesis: a network's structure, in the artist's own strokes.

The papers match the input against training inputs, which fails as soon as the light or the
background differs. Here a network guesses the result, and the same search and fields match that
guess against the training results, blurred to look like guesses. What the blur took from the
chosen sketch patches, their strokes and grain, is then laid on the guess.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from facesketch.errors import SettingsError
from facesketch.faces.paper import PAPER
from facesketch.inputs.images import to_bytes, to_rgb
from facesketch.portrait.adaptation import guess_sketch, planes_of
from facesketch.portrait.filters import blur, resized, unit_vectors
from facesketch.portrait.guide import misfit_weight, skin_colour
from facesketch.portrait.photos.head import ParsedSketch, parse_sketch
from facesketch.portrait.photos.patches import guided_photo
from facesketch.portrait.tracing import streamlines
from facesketch.synthesis.direction import Direction, Method, Request
from facesketch.synthesis.exemplars import Exemplars
from facesketch.synthesis.grid import Layer
from facesketch.synthesis.mrf import MRF
from facesketch.synthesis.mwf import MWF
from facesketch.synthesis.stack import Stack, encode
from facesketch.synthesis.stitch import render

_BLUR = 0.8  # in frame pixels: what is finer than this in a sketch is strokes, and not shapes
# A right-handed artist's shading, as a faint doubled angle, for where the guide sees no direction.
_SLANT = np.array([-0.0044, -0.009], np.float32)[:, None, None]
# By the guess's tone. An artist presses hard in the hair and lightly on the skin.
_PRESSURE = ([110, 200], [1.17, 0.12])
_ROUGHNESS = ([110, 200, 245], [10, 2, 0])  # in grey levels


@dataclass(frozen=True)
class Guided(Method):
    """layers, candidates, iterations: those of the field that chooses the patches.
    texture: the strokes' strength; 0 leaves the network's smooth guess.
    """

    layers: tuple[Layer, ...] = (Layer(20, 10, 5),)
    candidates: int = 8
    iterations: int = 5
    texture: float = 1.0
    stitch: ClassVar[str] = "average"
    patches_only: ClassVar[bool] = False
    widest: ClassVar[float] = 0.72

    @property
    def stroke_strength(self) -> float:
        return self.texture

    def __post_init__(self) -> None:
        self._field()
        if not 0 <= self.texture <= 3:
            raise SettingsError("texture must be from 0 to 3")

    def _field(self) -> MRF:
        return MRF(self.layers, self.candidates, iterations=self.iterations)

    def draw(self, image: np.ndarray, direction: Direction, request: Request) -> np.ndarray:
        if direction.to_sketch:
            return self._sketch(image, direction, request)
        return self.photo(parse_sketch(image), direction, request)

    def photo(self, sketch: ParsedSketch, direction: Direction, request: Request) -> np.ndarray:
        """What `draw` gives for a sketch, for a caller that needs the parsed sketch too."""
        field = MWF(self.layers, self.candidates, iterations=self.iterations)
        request = replace(request, stitch=request.stitch or self.stitch)
        return guided_photo(sketch, direction, request, field, self.texture)

    def _sketch(self, photo: np.ndarray, direction: Direction, request: Request) -> np.ndarray:
        planes, stitch = planes_of(photo, direction), request.stitch or self.stitch
        smooth = guess_sketch(planes, direction.learnt, request.enlarged)
        # Against the face's own skin, or dark skin would get the strokes of hair.
        skin = skin_colour(to_rgb(smooth)).mean()
        tone = cv2.convertScaleAbs(cv2.blur(smooth, (5, 5)), alpha=max(235 / skin, 1))
        # Matched with rough strokes in it, the guess finds patches whose strokes run the same way.
        rough = _rough_strokes(planes.direction) * _by_tone(tone, *_ROUGHNESS)
        wanted = Stack([encode(to_bytes(smooth + 1.5 * rough))])
        solution = self._field().solve(wanted, _blurred_sketches(direction), request.exclude)

        def patches(sketches: np.ndarray) -> np.ndarray:
            return render(solution, sketches, stitch, feather=True).astype(np.float32)

        def finer_than(sigma: float, strokes: np.ndarray) -> np.ndarray:
            # Averaging takes off a third.
            return (strokes - cv2.GaussianBlur(strokes, (0, 0), sigma)) * (
                1 + (stitch != "cut") / 2
            )

        real = patches(direction.sketches)
        fit = misfit_weight(real, smooth)
        grain = (
            fit * finer_than(_BLUR, real) * _by_tone(tone, *_PRESSURE) + (1 - 0.75 * fit) * rough
        )
        # Grain that is about to be enlarged would turn into blotches.
        drawn = self._laid_on(smooth, grain * (0.4 if request.enlarged else 1))
        if request.pixels is None:
            return drawn
        # The scans add what is finer than the frame.
        grain = finer_than(0.45 * request.pixels.shape[1] / len(drawn), patches(request.pixels))
        larger = cv2.resize(drawn, grain.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return self._laid_on(larger, grain * cv2.resize(fit, grain.shape[::-1]))

    def _laid_on(self, smooth: np.ndarray, grain: np.ndarray) -> np.ndarray:
        # Bare paper takes no strokes, and a stray mark such as a caption stays faint.
        most = np.clip(PAPER - 1 - smooth.astype(np.float32), 0, None) * 0.6
        return to_bytes(smooth + np.clip(grain * self.texture, -most, most))


def _rough_strokes(direction: np.ndarray) -> np.ndarray:
    """Light and dark strokes along the guide's doubled angles, with a spread of 1."""
    height, width = direction.shape[1:]
    along = unit_vectors(direction + _SLANT)
    strokes = streamlines(along, np.full((2 * height, 2 * width), 2.0), length=36)
    pressures = np.random.default_rng(0).random(len(strokes))
    ink = strokes.drawn_with(2.2, strokes.each_point(pressures), taper=0)
    marks = resized(ink.rasterised((2 * width, 2 * height)), (width, height)).astype(np.float32)
    marks -= blur(marks, 1.5)
    return marks / marks.std()


def _by_tone(tone: np.ndarray, levels: Sequence[float], values: Sequence[float]) -> np.ndarray:
    return cv2.LUT(tone, np.interp(np.arange(256), levels, values).astype(np.float32))


def _blurred_sketches(direction: Direction) -> Exemplars:
    def build() -> Exemplars:
        blurred = [encode(cv2.GaussianBlur(image, (0, 0), _BLUR)) for image in direction.sketches]
        return Exemplars(Stack(blurred), direction.target_stack)

    return direction.once("guided", build)
