"""Graphite and coloured pencil: the drawing's tone, laid down in strokes on toothed paper."""

from dataclasses import dataclass
from functools import cache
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

_TOOTH_SIDE = 512  # pixels of paper, after which its grain repeats
_DEEPEST = 4.0  # the optical density that counts as black
_LEVELS = 1024
_BRIGHTNESS = np.rint(255 * np.exp(-np.linspace(0, _DEEPEST, _LEVELS))).astype(np.uint8)
_RICHEST = 1.2  # the most that one colour's log falls below the strongest's
_BARE = 0.012  # a density below which the paper stays pure white


@dataclass(frozen=True)
class _Layer:
    """Strokes along `direction`, wherever `where` is 1. Their measures are in nibs."""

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
        width = strokes.each_point(self.width * nib * (0.9 + 0.6 * widths))
        return strokes.drawn_with(width, strokes.each_point(0.35 + 0.65 * pressures), taper=3 * nib)


@dataclass(frozen=True)
class Pencil:
    """Graphite."""

    strokes: ClassVar[bool] = False

    def density(self, drawing: Drawing) -> np.ndarray:
        """H×W, or H×W×3: the negative log of the share of light that the pigment lets through."""
        return -cv2.log(1 - drawing.tone)

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> np.ndarray:
        """uint8 pixels of that (width, height)."""
        nib, own = nib_of(drawing), 1 - drawing.finished
        to_page = drawing.onto(size)
        hair = drawing.region(Region.HAIR, Region.BROWS)
        cloth = drawing.region(Region.CLOTHES, Region.HAT)
        smooth = drawing.region(Region.EYES, Region.MOUTH, Region.GLASSES, Region.LIPS)
        showing = (
            (0.58 + 0.2 * hair + 0.3 * cloth - 0.35 * smooth) * mix(0.6, 1, own) * drawing.texture
        )

        marked = (drawing.presence > 0.02).astype(np.float32)
        on_hair = marked * (hair > 0.5)
        slanted, flatter = (hatching_direction(drawing, one) for one in (SLANT, SLANT + 20))
        layers = [
            _Layer(drawing.direction, on_hair, spacing=1.9, length=70, width=1.1),
            _Layer(drawing.direction, on_hair, spacing=3.6, length=60, width=1.6),
            _Layer(slanted, marked - on_hair, spacing=2.6, length=44, width=1.1),
            _Layer(flatter, marked - on_hair, spacing=4.6, length=30, width=1.6),
        ]
        traced = each(lambda seed: layers[seed].traced(nib, seed), range(len(layers)))
        first, second = (Strokes.joined(traced[n::2]).moved(to_page) for n in (0, 1))
        strokes = cv2.addWeighted(first.rasterised(size), 0.55, second.rasterised(size), 0.45, 0)
        usual = max(cv2.mean(strokes, resized(marked, size).astype(np.uint8))[0], 1)
        lines = _contours(drawing, nib, own).moved(to_page).rasterised(size)

        density = np.atleast_3d(self.density(drawing))
        planes = cv2.merge([drawing.presence, showing.astype(np.float32), *cv2.split(density)])
        page = np.empty((*size[::-1], density.shape[2]), np.uint8)
        tooth = _tooth(round(max(nib * to_page.scale / 1.6, 1)))
        share(
            lambda *rows: _deposit(page, planes, strokes, usual, lines, tooth, _BRIGHTNESS, *rows),
            len(page),
        )
        return page if density.shape[2] == 3 else page[..., 0]


@dataclass(frozen=True)
class Colour(Pencil):
    """Coloured pencil, in the photo's own hues."""

    def density(self, drawing: Drawing) -> np.ndarray:
        hues = cv2.resize(_RICHEST * np.tanh(drawing.hues / _RICHEST), drawing.size)
        # Highlights are left paler, and shadows are shaded with colour rather than with grey.
        strength = 0.38 + 0.7 * ramp(drawing.tone, 0, 0.45)
        grey = 0.85 * super().density(drawing)
        return cv2.merge([grey - strength * hue for hue in cv2.split(hues)])


def _contours(drawing: Drawing, nib: float, own: np.ndarray) -> Strokes:
    """Lines on plain skin are kept faint, since they would age the sitter."""
    lines, plain = drawing.lines, on_plain_skin(drawing)
    strength = ramp(lines.pressures - 0.06 * plain, 0.01, 0.26) * (1 - 0.45 * plain)
    traced = lines.drawn_with(nib * (0.8 + 0.9 * strength), strength, taper=5)
    features = drawing.features
    both = Strokes.joined(
        [traced, features.drawn_with(features.widths, 0.7 * features.pressures**2, 0)]
    )
    return both.drawn_with(both.widths, both.pressures * both.read(own), taper=0)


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
    usual: float,
    lines: np.ndarray,
    tooth: np.ndarray,
    brightness: np.ndarray,
    first_row: int,
    last_row: int,
) -> None:
    """Fills rows of `page`. `planes` may be coarser than the page, and are interpolated: they are
    the presence, how far the strokes show, and each colour's density."""
    height, width, colours = page.shape
    rows, columns, count = planes.shape
    across, here = np.empty((columns, count), np.float32), np.empty(count, np.float32)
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
            presence, showing = here[0], here[1]
            mark, bump = (
                strokes[row, column] / usual,
                tooth[row % _TOOTH_SIDE, column % _TOOTH_SIDE],
            )
            # Where the drawing fades, the wash goes first and the firmest strokes last.
            kept = (
                min(max(presence * (1 + 1.2 * mark) - 1.2 * (1 - presence), 0), 1) * presence**0.5
            )
            line = lines[row, column] * (1.0 / 255) * (1 + 0.15 * bump)
            for colour in range(colours):
                density = max(here[2 + colour], 0)
                shown = showing / (1 + 0.9 * density)
                density *= kept * max(1 + shown * (mark - 1 + 0.22 * bump), 0)
                level = (density + line - _BARE) * (_LEVELS / _DEEPEST)
                page[row, column, colour] = brightness[int(min(max(level, 0), _LEVELS - 1))]
