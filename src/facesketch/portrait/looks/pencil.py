"""Graphite and coloured pencil: the drawing's tone, laid down in strokes on rough paper.

Pigment is measured as optical density, the negative log of the light that it lets through, so that
layers add up. Widths and lengths are in nibs (see `hatching`). Paper's roughness is its "tooth".
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import cv2
import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.threads import each, share
from facesketch.faces.parser import Region
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.filters import blur, mix, ramp, resized
from facesketch.portrait.looks.hatching import SLANT, hatching_direction, nib_of, on_plain_skin
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tracing import streamlines

_BLACK_DENSITY = 4.0
_WHITE_DENSITY = 0.012  # below this, the paper stays pure white
_DENSITY_STEPS = 1024  # of the table that turns a density into a grey level
_BRIGHTNESS = np.rint(255 * np.exp(-np.linspace(0, _BLACK_DENSITY, _DENSITY_STEPS))).astype("u1")

_TOOTH_SIDE = 512  # pixels of paper, after which its tooth repeats
_TEETH_PER_NIB = 1.6
_TOOTH_ON_LINES, _TOOTH_ON_SHADING = 0.15, 0.22  # the deviation that it gives to each one's density

# The contrast of the strokes is how far they show against a smooth wash of the same tone.
_CONTRAST, _MORE_ON_HAIR, _MORE_ON_CLOTH, _LESS_ON_FEATURES = 0.58, 0.2, 0.3, 0.35
_OVER_A_SKETCH = 0.6  # the share that is left where an artist's own strokes are in the tone
_BURNISHING = 0.9  # how fast it falls with density, as dense pigment fills the gaps
_FADE_STAGGER = 1.2  # how much longer a firm stroke lasts than the wash, where the drawing fades

_LEAST_PRESENCE = 0.02  # from which there are strokes
_SECOND_SLANT = SLANT + 20  # degrees
_LAYER_WEIGHTS = 0.55, 0.45  # of the fine layer and the broad one
# Each stroke has a random width and pressure: the least, and the most that is added to it.
_WIDTH_SPREAD, _PRESSURE_SPREAD = (0.9, 0.6), (0.35, 0.65)
_TAPER = 3

# Of the contours. A strength is how dark the guide drew a line.
_WEAK_AND_STRONG, _WEAKER_ON_SKIN = (0.01, 0.26), 0.06  # strengths
_FAINTER_ON_SKIN = 0.45  # a share of the pressure
_LINE_WIDTH, _WIDER_IF_STRONG = 0.8, 0.9
_FEATURE_PRESSURE = 0.7

_RICHEST = 1.2  # the most that one colour's log falls below the strongest's
_SATURATION, _MORE_IN_SHADOW, _FULL_SHADOW = 0.38, 0.7, 0.45  # two gains on the hue, and a tone
_GREY_SHARE = 0.85  # of the graphite's density, which lies under the colours


@dataclass(frozen=True)
class _Layer:
    """Strokes along the h×w×2 unit vectors `direction`, wherever the H×W `where` is 1."""

    direction: np.ndarray
    where: np.ndarray
    spacing: float
    length: float
    width: float

    def traced(self, nib: float, seed: int) -> Strokes:
        """No two strokes are made with the same pressure."""
        strokes = streamlines(
            self.direction, self.where * (self.spacing * nib), self.length * nib, seed
        )
        pressures, widths = np.random.default_rng(seed).random((2, len(strokes)), np.float32)
        widths = self.width * nib * (_WIDTH_SPREAD[0] + _WIDTH_SPREAD[1] * widths)
        pressures = _PRESSURE_SPREAD[0] + _PRESSURE_SPREAD[1] * pressures
        return strokes.drawn_with(
            strokes.per_point(widths), strokes.per_point(pressures), _TAPER * nib
        )


@dataclass(frozen=True)
class Pencil:
    """Graphite."""

    strokes: ClassVar[bool] = False

    def density(self, drawing: Drawing) -> np.ndarray:
        """The pigment's optical density: H×W, or H×W×3 for red, green and blue."""
        return -cv2.log(1 - drawing.tone)

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> np.ndarray:
        """The page as bytes: H×W for graphite, or H×W×3 for colours."""
        nib, to_page = nib_of(drawing), drawing.onto(size)
        hair = drawing.region(Region.HAIR, Region.BROWS)
        marked = (drawing.presence > _LEAST_PRESENCE).astype(np.float32)
        fine, broad = (
            one.moved(to_page).rasterised(size) for one in _shading(drawing, marked, hair)
        )
        strokes = cv2.addWeighted(fine, _LAYER_WEIGHTS[0], broad, _LAYER_WEIGHTS[1], 0)
        mean_stroke = max(cv2.mean(strokes, resized(marked, size).astype(np.uint8))[0], 1)
        lines = _contours(drawing).moved(to_page).rasterised(size)

        density = np.atleast_3d(self.density(drawing))
        planes = cv2.merge([drawing.presence, _stroke_contrast(drawing, hair), *cv2.split(density)])
        page = np.empty((*size[::-1], density.shape[2]), np.uint8)
        tooth = _tooth(round(max(nib * to_page.scale / _TEETH_PER_NIB, 1)))
        deposit = partial(_deposit, page, planes, strokes, mean_stroke, lines, tooth, _BRIGHTNESS)
        share(lambda *rows: deposit(planes[0].copy(), planes[0, 0].copy(), *rows), len(page))
        return page if density.shape[2] == 3 else page[..., 0]


@dataclass(frozen=True)
class Colour(Pencil):
    """Coloured pencil, in the photo's own hues."""

    def density(self, drawing: Drawing) -> np.ndarray:
        hues = cv2.resize(_RICHEST * np.tanh(drawing.hues / _RICHEST), drawing.size)
        # Highlights are left paler, and shadows are shaded with colour rather than with grey.
        strength = _SATURATION + _MORE_IN_SHADOW * ramp(drawing.tone, 0, _FULL_SHADOW)
        grey = _GREY_SHARE * super().density(drawing)
        return cv2.merge([grey - strength * hue for hue in cv2.split(hues)])


def _shading(drawing: Drawing, marked: np.ndarray, hair: np.ndarray) -> list[Strokes]:
    """Fine and broad layers of strokes on what is `marked`. In hair they follow the flow."""
    nib, on_hair = nib_of(drawing), marked * (hair > 0.5)
    slanted, flatter = (hatching_direction(drawing, one) for one in (SLANT, _SECOND_SLANT))
    layers = [
        _Layer(drawing.direction, on_hair, spacing=1.9, length=70, width=1.1),
        _Layer(drawing.direction, on_hair, spacing=3.6, length=60, width=1.6),
        _Layer(slanted, marked - on_hair, spacing=2.6, length=44, width=1.1),
        _Layer(flatter, marked - on_hair, spacing=4.6, length=30, width=1.6),
    ]
    traced = each(lambda seed: layers[seed].traced(nib, seed), range(len(layers)))
    return [Strokes.joined(traced[::2]), Strokes.joined(traced[1::2])]


def _stroke_contrast(drawing: Drawing, hair: np.ndarray) -> np.ndarray:
    """H×W: how far single strokes show, from 0 for a smooth wash to about 1."""
    cloth = drawing.region(Region.CLOTHES, Region.HAT)
    features = drawing.region(Region.EYES, Region.MOUTH, Region.GLASSES, Region.LIPS)
    contrast = _CONTRAST + _MORE_ON_HAIR * hair + _MORE_ON_CLOTH * cloth
    contrast -= _LESS_ON_FEATURES * features
    contrast *= mix(_OVER_A_SKETCH, 1, 1 - drawing.finished)
    return (contrast * drawing.texture).astype(np.float32)


def _contours(drawing: Drawing) -> Strokes:
    """The lines and features. Those on plain skin are faint, since they would age the sitter."""
    lines, features, on_skin = drawing.lines, drawing.features, on_plain_skin(drawing)
    pressure = ramp(lines.pressures - _WEAKER_ON_SKIN * on_skin, *_WEAK_AND_STRONG)
    pressure *= 1 - _FAINTER_ON_SKIN * on_skin
    width = nib_of(drawing) * (_LINE_WIDTH + _WIDER_IF_STRONG * pressure)
    lines = lines.drawn_with(width, pressure, taper=5)
    features = features.drawn_with(features.widths, _FEATURE_PRESSURE * features.pressures**2, 0)
    both = Strokes.joined([lines, features])
    unfinished = both.values_in(1 - drawing.finished)
    return both.drawn_with(both.widths, both.pressures * unfinished, taper=0)


@cache
def _tooth(grain: int) -> np.ndarray:
    """The paper's roughness, with a spread of 1 and bumps of about `grain` pixels."""
    noise = np.random.default_rng(0).standard_normal((_TOOTH_SIDE,) * 2, np.float32)
    noise = blur(noise, 0.5 * grain)
    return noise / noise.std()


@kernel
def _deposit(
    page: np.ndarray,
    planes: np.ndarray,
    strokes: np.ndarray,
    mean_stroke: float,
    lines: np.ndarray,
    tooth: np.ndarray,
    brightness: np.ndarray,
    across: np.ndarray,
    here: np.ndarray,
    first_row: int,
    last_row: int,
) -> None:
    """Fills these rows of the H×W×C `page`.

    planes: h×w×(2 + C), and interpolated to the page: the presence, the strokes' contrast, and each
        colour's density.
    strokes, lines: H×W bytes of ink. The `strokes` vary the density about their `mean_stroke`.
    brightness: the grey level for each step of density.
    across, here: room for the planes at one row of the page, and at one pixel.
    """
    height, width, colours = page.shape
    rows, columns, count = planes.shape
    for row in range(first_row, last_row):
        y = min(max((row + 0.5) * rows / height - 0.5, 0), rows - 1.001)
        above, below, down = planes[int(y)], planes[int(y) + 1], np.float32(y - int(y))
        for column in range(columns):
            for n in range(count):
                across[column, n] = above[column, n] + down * (below[column, n] - above[column, n])
        for column in range(width):
            x = min(max((column + 0.5) * (columns / width) - 0.5, 0), columns - 1.001)
            left, right = int(x), np.float32(x - int(x))
            if across[left, 0] + across[left + 1, 0] == 0 and lines[row, column] == 0:
                page[row, column] = 255
                continue
            for n in range(count):
                here[n] = across[left, n] + right * (across[left + 1, n] - across[left, n])
            presence, contrast = here[0], here[1]
            stroke = strokes[row, column] / mean_stroke
            bump = tooth[row % _TOOTH_SIDE, column % _TOOTH_SIDE]
            # Where the drawing fades, the wash goes first and the firmest strokes last.
            kept = presence * (1 + _FADE_STAGGER * stroke) - _FADE_STAGGER * (1 - presence)
            kept = min(max(kept, 0), 1) * presence**0.5
            line = lines[row, column] * (1.0 / 255) * (1 + _TOOTH_ON_LINES * bump)
            for colour in range(colours):
                density = max(here[2 + colour], 0)
                shown = contrast / (1 + _BURNISHING * density)
                density *= kept * max(1 + shown * (stroke - 1 + _TOOTH_ON_SHADING * bump), 0)
                level = (density + line - _WHITE_DENSITY) * (_DENSITY_STEPS / _BLACK_DENSITY)
                page[row, column, colour] = brightness[int(min(max(level, 0), _DENSITY_STEPS - 1))]
