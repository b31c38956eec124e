"""Looks that are made of pen strokes alone, so that a plotter can draw them.

Widths and lengths here are in nibs, and tones run from 0 for paper to 1 for black.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from facesketch.execution.threads import each
from facesketch.faces.parser import Region
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.filters import blur, ramp
from facesketch.portrait.looks.hatching import SLANT, hatching_direction, nib_of, on_plain_skin
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tracing import streamlines

_CLOSEST = 1.6  # pixels between two strokes
_BARE = 0.12  # hair and brows that are lighter than this get no strands
_HATCHED, _CROSS_HATCHED = 0.19, 0.47  # the tones at which each layer of hatching begins
_CROSS_SLANT = 28  # degrees
_SOLID = 0.6  # the tone from which lenses and the inside of the mouth are filled in


@dataclass(frozen=True)
class _Fill:
    """Strokes along `direction`, wherever `where` is true, that ink the share `cover` of the paper.

    They lie closer to cover more, so that the tone holds with any one pen.
    """

    direction: np.ndarray
    where: np.ndarray
    cover: np.ndarray
    width: float
    length: float

    def traced(self, nib: float) -> Strokes:
        spacing = np.maximum(0.85 * self.width * nib / self.cover.clip(0.04, 1), _CLOSEST)
        strokes = streamlines(self.direction, spacing * self.where, self.length * nib)
        swell = 0.75 + 0.6 * strokes.read(self.cover)
        return strokes.drawn_with(self.width * nib * swell, taper=2 * nib)


@dataclass(frozen=True)
class Ink:
    """Bold contours, with strands in the hair and hatching in the shadows."""

    strokes: ClassVar[bool] = True

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Strokes:
        nib, flow = nib_of(drawing), drawing.direction
        tone, shade = _tone(drawing, 1.2 * nib), _tone(drawing, 2.5 * nib)
        hair, brows = (drawing.region(one) > 0.5 for one in (Region.HAIR, Region.BROWS))
        plain = ~(hair | brows | (drawing.region(Region.EYES, Region.MOUTH) > 0.3))
        slanted, crossed = (hatching_direction(drawing, one) for one in (SLANT, _CROSS_SLANT))
        strands = np.minimum(1.3 * tone**1.5 + 0.08, 0.86)  # even black hair shows some paper
        first, second = 0.75 * np.minimum(shade, 0.42), shade - 0.27
        fills = [
            _Fill(flow, hair & (tone > _BARE), strands, width=1.5, length=130),
            _Fill(flow, brows & (tone > _BARE), 1.15 * tone, width=1, length=14),
            _Fill(slanted, plain & (shade > _HATCHED), first, width=0.8, length=45),
            _Fill(crossed, plain & (shade > _CROSS_HATCHED), second, width=0.8, length=35),
        ]
        filled = each(partial(_Fill.traced, nib=nib), fills)
        lines = _contours(drawing, width=2.6, least=0.1, least_in_hair=0.1)
        features = _features(drawing, boldness=1.25)
        return Strokes.joined([*filled, lines, features]).moved(drawing.onto(size))


@dataclass(frozen=True)
class Line:
    """A few clean contours, with the eyes, the brows and the hair's flow."""

    strokes: ClassVar[bool] = True

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Strokes:
        nib, flow = nib_of(drawing), drawing.direction
        tone = _tone(drawing, 2 * nib)
        hair, brows = (
            (drawing.region(one) > 0.5) & (tone > _BARE) for one in (Region.HAIR, Region.BROWS)
        )
        strands = _Fill(flow, hair, 0.05 + 0.16 * tone**2, width=0.9, length=160).traced(nib)
        strokes = [
            strands.only(strands.counts > 7 * nib),
            _Fill(flow, brows, 0.1 + 0.5 * tone, width=0.9, length=24).traced(nib),
            _contours(drawing, width=1.8, least=0.13, least_in_hair=0.3),
            _features(drawing, boldness=1),
        ]
        return Strokes.joined(strokes).moved(drawing.onto(size))


def _tone(drawing: Drawing, sigma: float) -> np.ndarray:
    """Blurred. A pen cannot be tentative, so it leaves out what is only faintly present."""
    return blur(drawing.tone, sigma) * ramp(drawing.presence, 0.25, 1)


def _features(drawing: Drawing, boldness: float) -> Strokes:
    """The eyes and the mouth, with dark glasses and the inside of the mouth filled in solid."""
    gap = max(nib_of(drawing), _CLOSEST)
    solid = (drawing.region(Region.MOUTH, Region.GLASSES) > 0.4) & (_tone(drawing, 1) > _SOLID)
    filled = streamlines(np.array([[[1, 0]]]), solid * np.float32(gap), length=200 * gap)
    curves = drawing.features.drawn_with(boldness * drawing.features.widths, taper=0)
    return Strokes.joined([filled.drawn_with(1.35 * gap, taper=0), curves])


def _contours(drawing: Drawing, width: float, least: float, least_in_hair: float) -> Strokes:
    """The lines whose mean strength is at least `least`. The strongest have that `width`.

    A short line needs more. So does one on plain skin, which is drawn thinner too, since bold
    creases would age the sitter.
    """
    lines, plain = drawing.lines, on_plain_skin(drawing)
    hair = ramp(blur(drawing.region(Region.HAIR), 0.04 * drawing.eye_distance), 0.7, 0.95)
    needed = lines.means(least + 0.035 * plain + (least_in_hair - least) * lines.read(hair))
    weight = (0.45 + 0.55 * ramp(lines.pressures, 0.05, 0.35)) * (1 - 0.35 * plain)
    drawn = lines.drawn_with(nib_of(drawing) * width * weight, taper=4)
    return drawn.only(lines.means(lines.pressures) > needed * (0.6 + 5 / lines.counts))
