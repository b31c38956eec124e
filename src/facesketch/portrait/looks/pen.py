"""Looks that are made of pen strokes alone, so that a plotter can draw them.

Widths, lengths and blurs are in nibs (see `hatching`). Tones run from 0 for paper to 1 for black. A
"cover" is the share of the paper that strokes ink, and a "strength" is how dark the guide drew a
line.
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

_PRESENCE = 0.25, 1  # a ramp. A pen cannot be tentative, so it leaves out what is faintly present.
_LIGHTEST_HAIR = 0.12  # the tone below which hair and brows get no strands

# Of the strokes that fill an area.
_CLOSEST = 1.6  # pixels between two of them
_MEAN_WIDTH = 0.85  # the share of its width that a stroke inks, with its tapered ends
_LEAST_COVER = 0.04
_THINNEST, _SWELL = 0.75, 0.6  # times its width: at no cover, and more at full cover
_FILL_TAPER = 2

# Of the ink look.
_INK_TONE_SIGMA, _INK_SHADE_SIGMA = 1.2, 2.5
_NEAR_FEATURE = 0.3  # the probability of an eye or a mouth, from which there is no hatching
_STRAND_GAIN, _STRAND_GAMMA = 1.3, 1.5  # from the hair's tone to its cover
_LEAST_STRANDS, _MOST_STRANDS = 0.08, 0.86  # covers; even black hair shows some paper
_BROW_GAIN, _HATCH_GAIN = 1.15, 0.75  # cover for each unit of tone
_HATCHED, _CROSS_HATCHED = 0.19, 0.47  # the tones at which each layer of hatching begins
_DARKEST_HATCH, _LEFT_TO_THE_HATCH = 0.42, 0.27  # tones; the cross-hatching covers the rest
_CROSS_SLANT = 28  # degrees

# Of the line look. A cover is given at no tone, and then what it gains by full tone.
_LINE_TONE_SIGMA = 2
_LINE_HAIR_COVER, _LINE_BROW_COVER = (0.05, 0.16), (0.1, 0.5)
_FEWEST_STRAND_POINTS = 7  # for each pixel of the nib; shorter strands look like dirt

# Of lenses and the inside of the mouth, which are filled in solid.
_SOLID_CHANCE, _SOLID_TONE = 0.4, 0.6  # from which they are
_SOLID_LENGTH, _SOLID_WIDTH = 200, 1.35  # of their strokes, in the gaps between those

# Of the contours.
_HAIR_SIGMA, _INSIDE_HAIR = 0.04, (0.7, 0.95)  # eye distances, and a ramp on the blurred hair
_MORE_ON_SKIN = 0.035  # the strength that a line on plain skin needs besides
_LONG_LINE_NEED, _SHORT_LINE_POINTS = 0.6, 5  # the need is times (this + these / a line's points)
_WEAK_AND_STRONG = 0.05, 0.35  # strengths
_WEAK_WIDTH, _STRONG_GAIN, _THINNER_ON_SKIN = 0.45, 0.55, 0.35  # shares of the full width


@dataclass(frozen=True)
class _Fill:
    """Strokes that fill an area. They lie closer to cover more, so any one pen keeps the tone.

    direction: h×w×2 unit vectors, along which they run.
    where, cover: H×W; true on the area, and the cover that is wanted there.
    width, length: of a stroke.
    """

    direction: np.ndarray
    where: np.ndarray
    cover: np.ndarray
    width: float
    length: float

    def traced(self, nib: float) -> Strokes:
        spacing = _MEAN_WIDTH * self.width * nib / self.cover.clip(_LEAST_COVER, 1)
        spacing = np.maximum(spacing, _CLOSEST) * self.where
        strokes = streamlines(self.direction, spacing, self.length * nib)
        swell = _THINNEST + _SWELL * strokes.values_in(self.cover)
        return strokes.drawn_with(self.width * nib * swell, taper=_FILL_TAPER * nib)


@dataclass(frozen=True)
class Ink:
    """Bold contours, with strands in the hair and hatching in the shadows."""

    strokes: ClassVar[bool] = True

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Strokes:
        nib, flow = nib_of(drawing), drawing.direction
        tone, shade = (_tone(drawing, sigma * nib) for sigma in (_INK_TONE_SIGMA, _INK_SHADE_SIGMA))
        hair, brows = (drawing.region(one) > 0.5 for one in (Region.HAIR, Region.BROWS))
        plain = ~(hair | brows | (drawing.region(Region.EYES, Region.MOUTH) > _NEAR_FEATURE))
        slanted, crossed = (hatching_direction(drawing, one) for one in (SLANT, _CROSS_SLANT))
        strands = np.minimum(_STRAND_GAIN * tone**_STRAND_GAMMA + _LEAST_STRANDS, _MOST_STRANDS)
        hatch = _HATCH_GAIN * np.minimum(shade, _DARKEST_HATCH)
        cross_hatch = shade - _LEFT_TO_THE_HATCH
        fills = [
            _Fill(flow, hair & (tone > _LIGHTEST_HAIR), strands, width=1.5, length=130),
            _Fill(flow, brows & (tone > _LIGHTEST_HAIR), _BROW_GAIN * tone, width=1, length=14),
            _Fill(slanted, plain & (shade > _HATCHED), hatch, width=0.8, length=45),
            _Fill(crossed, plain & (shade > _CROSS_HATCHED), cross_hatch, width=0.8, length=35),
        ]
        filled = each(partial(_Fill.traced, nib=nib), fills)
        lines = _contours(drawing, width=2.6, weakest=0.1, weakest_in_hair=0.1)
        features = _features(drawing, boldness=1.25)
        return Strokes.joined([*filled, lines, features]).moved(drawing.onto(size))


@dataclass(frozen=True)
class Line:
    """A few clean contours, with the eyes, the brows and the hair's flow."""

    strokes: ClassVar[bool] = True

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Strokes:
        nib, flow = nib_of(drawing), drawing.direction
        tone = _tone(drawing, _LINE_TONE_SIGMA * nib)
        hair, brows = (
            (drawing.region(one) > 0.5) & (tone > _LIGHTEST_HAIR)
            for one in (Region.HAIR, Region.BROWS)
        )
        hair_cover = _LINE_HAIR_COVER[0] + _LINE_HAIR_COVER[1] * tone**2
        brow_cover = _LINE_BROW_COVER[0] + _LINE_BROW_COVER[1] * tone
        strands = _Fill(flow, hair, hair_cover, width=0.9, length=160).traced(nib)
        strokes = [
            strands.only(strands.counts > _FEWEST_STRAND_POINTS * nib),
            _Fill(flow, brows, brow_cover, width=0.9, length=24).traced(nib),
            _contours(drawing, width=1.8, weakest=0.13, weakest_in_hair=0.3),
            _features(drawing, boldness=1),
        ]
        return Strokes.joined(strokes).moved(drawing.onto(size))


def _tone(drawing: Drawing, sigma: float) -> np.ndarray:
    """H×W: the tone that a pen should show, blurred by `sigma` pixels."""
    return blur(drawing.tone, sigma) * ramp(drawing.presence, *_PRESENCE)


def _features(drawing: Drawing, boldness: float) -> Strokes:
    """The eyes and the mouth, with dark glasses and the inside of the mouth filled in solid."""
    gap, across = max(nib_of(drawing), _CLOSEST), np.array([[[1, 0]]])
    solid = drawing.region(Region.MOUTH, Region.GLASSES) > _SOLID_CHANCE
    solid &= _tone(drawing, 1) > _SOLID_TONE
    filled = streamlines(across, solid * np.float32(gap), _SOLID_LENGTH * gap)
    curves = drawing.features.drawn_with(boldness * drawing.features.widths, taper=0)
    return Strokes.joined([filled.drawn_with(_SOLID_WIDTH * gap, taper=0), curves])


def _contours(drawing: Drawing, width: float, weakest: float, weakest_in_hair: float) -> Strokes:
    """The lines whose mean strength is at least `weakest`. The strongest have that `width`.

    A short line needs more. So does one on plain skin, which is drawn thinner too, since bold
    creases would age the sitter.
    """
    lines, on_skin = drawing.lines, on_plain_skin(drawing)
    hair = blur(drawing.region(Region.HAIR), _HAIR_SIGMA * drawing.eye_distance)
    in_hair = lines.values_in(ramp(hair, *_INSIDE_HAIR))
    needed = weakest + _MORE_ON_SKIN * on_skin + (weakest_in_hair - weakest) * in_hair
    needed = lines.mean_per_stroke(needed) * (_LONG_LINE_NEED + _SHORT_LINE_POINTS / lines.counts)
    weight = _WEAK_WIDTH + _STRONG_GAIN * ramp(lines.pressures, *_WEAK_AND_STRONG)
    weight *= 1 - _THINNER_ON_SKIN * on_skin
    drawn = lines.drawn_with(nib_of(drawing) * width * weight, taper=4)
    return drawn.only(lines.mean_per_stroke(lines.pressures) > needed)
