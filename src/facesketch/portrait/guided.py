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

# The sigmas of Gaussian blurs, in frame pixels.
_STROKE_SIGMA = 0.8  # what is finer than this in a sketch is strokes, and not shapes
_SCAN_SIGMA = 0.45  # what is finer than this is only in the style's larger scans

# The guess's tone is its mean over a square, brightened until the skin is at least this light.
_TONE_SIDE, _SKIN_GREY = 5, 235
# Curves from that tone. An artist presses hard in the hair and lightly on the skin.
_PRESSURE = [110, 200], [1.17, 0.12]  # the gain of the style's own strokes
_ROUGHNESS = [110, 200, 245], [10, 2, 0]  # the grey levels of the invented, rough strokes
_ROUGH_GAIN_IN_SEARCH = 1.5
_ROUGH_REPLACED = 0.75  # the share of the rough strokes that well-fitting patches replace
_AVERAGED_GAIN = 1.5  # averaging the overlaps takes a third off the patches' strokes
_ENLARGED_GAIN = 0.4  # grain that is about to be enlarged would turn into blotches
_MOST_GRAIN = 0.6  # the share of a pixel's darkness by which strokes may change it

# A right-handed artist's shading, as a faint doubled angle, for where the guide sees no direction.
_SLANT = np.array([-0.0044, -0.009], np.float32)[:, None, None]
# Of the rough strokes, in half pixels, since they are painted at twice the frame's size.
_ROUGH_SPACING, _ROUGH_LENGTH, _ROUGH_WIDTH = 2.0, 36, 2.2
_ROUGH_SIGMA = 1.5  # frame pixels; what is broader is taken out, so that they add no tone


@dataclass(frozen=True)
class Guided(Method):
    """The default method, which lays a style's strokes on a network's guess.

    layers, candidates, iterations: those of the Markov field that chooses the patches.
    texture: the strokes' strength, from 0 to 3. With 0 the network's smooth guess is left as it is.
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
        guess = guess_sketch(planes, direction.learnt, request.enlarged)
        # Against the face's own skin, or dark skin would get the strokes of hair.
        skin = skin_colour(to_rgb(guess)).mean()
        tone = cv2.blur(guess, (_TONE_SIDE, _TONE_SIDE))
        tone = cv2.convertScaleAbs(tone, alpha=max(_SKIN_GREY / skin, 1))
        # Matched with rough strokes in it, the guess finds patches whose strokes run the same way.
        rough = _rough_strokes(planes.direction) * _by_tone(tone, *_ROUGHNESS)
        wanted = Stack([encode(to_bytes(guess + _ROUGH_GAIN_IN_SEARCH * rough))])
        solution = self._field().solve(wanted, _blurred_sketches(direction), request.exclude)

        def patches(sketches: np.ndarray) -> np.ndarray:
            return render(solution, sketches, stitch, feather=True).astype(np.float32)

        def finer_than(sigma: float, strokes: np.ndarray) -> np.ndarray:
            gain = 1 if stitch == "cut" else _AVERAGED_GAIN
            return (strokes - cv2.GaussianBlur(strokes, (0, 0), sigma)) * gain

        real = patches(direction.sketches)
        fit = misfit_weight(real, guess)
        grain = fit * finer_than(_STROKE_SIGMA, real) * _by_tone(tone, *_PRESSURE)
        grain = grain + (1 - _ROUGH_REPLACED * fit) * rough
        drawn = self._with_grain(guess, grain * (_ENLARGED_GAIN if request.enlarged else 1))
        if request.pixels is None:
            return drawn
        # The scans add what is finer than the frame.
        grain = finer_than(
            _SCAN_SIGMA * request.pixels.shape[1] / len(drawn), patches(request.pixels)
        )
        larger = cv2.resize(drawn, grain.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return self._with_grain(larger, grain * cv2.resize(fit, grain.shape[::-1]))

    def _with_grain(self, guess: np.ndarray, grain: np.ndarray) -> np.ndarray:
        # Bare paper takes no strokes, and a stray mark such as a caption stays faint.
        most = np.clip(PAPER - 1 - guess.astype(np.float32), 0, None) * _MOST_GRAIN
        return to_bytes(guess + np.clip(grain * self.texture, -most, most))


def _rough_strokes(direction: np.ndarray) -> np.ndarray:
    """H×W light and dark strokes with a deviation of 1, along the 2×H×W doubled angles."""
    height, width = direction.shape[1:]
    along = unit_vectors(direction + _SLANT)
    strokes = streamlines(along, np.full((2 * height, 2 * width), _ROUGH_SPACING), _ROUGH_LENGTH)
    pressures = np.random.default_rng(0).random(len(strokes))
    ink = strokes.drawn_with(_ROUGH_WIDTH, strokes.per_point(pressures), taper=0)
    marks = resized(ink.rasterised((2 * width, 2 * height)), (width, height)).astype(np.float32)
    marks -= blur(marks, _ROUGH_SIGMA)
    return marks / marks.std()


def _by_tone(tone: np.ndarray, levels: Sequence[float], values: Sequence[float]) -> np.ndarray:
    return cv2.LUT(tone, np.interp(np.arange(256), levels, values).astype(np.float32))


def _blurred_sketches(direction: Direction) -> Exemplars:
    def build() -> Exemplars:
        blurred = [
            encode(cv2.GaussianBlur(image, (0, 0), _STROKE_SIGMA)) for image in direction.sketches
        ]
        return Exemplars(Stack(blurred), direction.target_stack)

    return direction.once("guided", build)
