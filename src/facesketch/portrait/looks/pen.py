"""Looks that are made of pen strokes alone, so that a plotter can draw them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from facesketch.execution.threads import each
from facesketch.faces.parser import Region
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.filters import blur, ramp
from facesketch.portrait.looks.hatching import hatching_direction, nib_of
from facesketch.portrait.strokes import Strokes
from facesketch.portrait.tracing import streamlines


@dataclass(frozen=True)
class Ink:
    """Bold contours, with strands in the hair and hatching in the shadows."""

    strokes: ClassVar[bool] = True

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Strokes:
        nib = nib_of(drawing)
        tone = blur(drawing.tone, 1.2 * nib) * drawing.presence
        hair = drawing.region(Region.HAIR) > 0.5
        brows = drawing.region(Region.BROWS) > 0.5
        bare = drawing.region(Region.EYES, Region.MOUTH) > 0.3
        skin = ~(hair | brows | bare)
        shade = blur(drawing.tone, 2.5 * nib) * drawing.presence
        layers = [
            (drawing.direction, hair & (tone > 0.1), tone * 1.12, 1.5, 90),
            (drawing.direction, brows & (tone > 0.16), tone * 1.15, 1.0, 14),
            (
                hatching_direction(drawing, -58),
                skin & (shade > 0.19),
                np.minimum(shade, 0.42) * 0.75,
                0.8,
                45,
            ),
            (hatching_direction(drawing, 28), skin & (shade > 0.47), shade - 0.27, 0.8, 35),
        ]
        filled = each(lambda layer: _fill(drawing, nib, *layer), layers)
        lines = _contours(drawing, nib, width=2.3, least=0.1, in_hair=0.1)
        return Strokes.joined(
            [*filled, _accents(drawing, nib, 0.58), lines, _features(drawing, 1.25)]
        ).moved(drawing.onto(size))


@dataclass(frozen=True)
class Line:
    """A few clean contours, with the eyes, the brows and the hair's flow."""

    strokes: ClassVar[bool] = True

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Strokes:
        nib = nib_of(drawing)
        tone = blur(drawing.tone, 2 * nib) * drawing.presence
        hair = (drawing.region(Region.HAIR) > 0.5) & (tone > 0.15)
        brows = (drawing.region(Region.BROWS) > 0.5) & (tone > 0.14)
        strands = _fill(drawing, nib, drawing.direction, hair, 0.05 + 0.16 * tone**2, 0.9, 160)
        strands = strands.only(strands.counts > 7 * nib)
        brow_hairs = _fill(drawing, nib, drawing.direction, brows, 0.1 + 0.5 * tone, 0.9, 24)
        lines = _contours(drawing, nib, width=1.6, least=0.13, in_hair=0.3)
        return Strokes.joined(
            [strands, brow_hairs, _accents(drawing, nib, 0.62), lines, _features(drawing, 1)]
        ).moved(drawing.onto(size))


def _fill(
    drawing: Drawing,
    nib: float,
    direction: np.ndarray,
    where: np.ndarray,
    cover: np.ndarray,
    width: float,
    length: float,
) -> Strokes:
    """Strokes that lie closer where they are to `cover` more of the paper, so that the tone holds
    with any one pen. `width` and `length` are in nibs."""
    spacing = np.maximum(0.85 * width * nib / cover.clip(0.04, 1), 1.6) * where
    strokes = streamlines(direction, spacing, length * nib)
    swell = 0.75 + 0.6 * strokes.read(cover)
    return strokes.drawn_with(width * nib * swell, taper=2 * nib)


def _features(drawing: Drawing, boldness: float) -> Strokes:
    return drawing.features.drawn_with(boldness * drawing.features.widths, taper=0)


def _accents(drawing: Drawing, nib: float, darker_than: float) -> Strokes:
    """Dark glasses and the inside of the mouth, filled in solid."""
    near = drawing.region(Region.MOUTH, Region.GLASSES) > 0.4
    solid = near & (blur(drawing.tone, 0.5 * nib) * drawing.presence > darker_than)
    level = np.array([[[1, 0]]], np.float32)
    strokes = streamlines(level, solid * np.float32(max(nib, 1.6)), 200 * nib)
    return strokes.drawn_with(1.35 * max(nib, 1.6), taper=0)


def _contours(drawing: Drawing, nib: float, width: float, least: float, in_hair: float) -> Strokes:
    """The lines whose mean strength is at least `least`, or `in_hair` there. A line that is short
    or on plain skin needs more. The strongest are `width` nibs wide."""
    lines = drawing.lines
    plain = ramp(blur(drawing.region(Region.FACE), 0.05 * drawing.eye_distance), 0.8, 0.98)
    hair = ramp(blur(drawing.region(Region.HAIR), 0.04 * drawing.eye_distance), 0.7, 0.95)
    needed = least + 0.03 * lines.read(plain) + (in_hair - least) * lines.read(hair)
    needed = lines.means(needed) * (0.6 + 5 / lines.counts)
    lines = lines.only(lines.means(lines.pressures) > needed)
    return lines.drawn_with(nib * width * (0.45 + 0.55 * ramp(lines.pressures, 0.05, 0.4)), taper=4)
