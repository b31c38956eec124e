"""The eyes and the mouth as clean curves, fitted to their regions.

A likeness depends on these few lines, and traced ones would wander. They are worked out in a view
in which the eyes are level. Lengths are in eye distances, unless their comment says otherwise.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial import polynomial

from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import EYE_OUTLINES, EYE_PAIR
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person, Regions
from facesketch.inputs.images import to_grey
from facesketch.portrait.filters import dilated
from facesketch.portrait.strokes import Strokes


class _Pen(NamedTuple):
    width: float
    pressure: float
    flare: float = 0  # the width that an eyelid gains from the nose to the temple
    trim: int = 0  # the points that are left off at each end


_EYE_DISTANCE = 96  # pixels of the view
_VIEW_SIZE, _VIEW_EYES = (224, 208), np.array([[64.0, 36], [160, 36]])
_POINTS = 41  # along a curve
_INSIDE = 0.4  # the probability from which a pixel belongs to a region
_CORNER_POWER = 0.8  # of the parabola by which an opening narrows; 0.5 would give round corners
_EYE_DEGREE, _PARTING_DEGREE, _LIPS_DEGREE = 2, 3, 4  # of the polynomials along their edges

_UPPER_LID, _LOWER_LID = _Pen(0.012, 1, flare=0.016), _Pen(0.004, 0.6, flare=0.006, trim=2)
_LID_OFFSET = 0.4  # pixels by which each lid's line lies outside the eye
_NARROWEST_EYE, _SHUT_HEIGHT = 0.17, 0.045
_GLASSES_SHARE = 0.05  # of the view, from which the person wears glasses
_LENS_SIZE = 36, 24  # pixels
_CLEAR_LENS = 0.42  # what lies behind a clear lens has at least this share of the skin's level

_IRIS_RADIUS, _PUPIL_RADIUS, _SMALLEST_RING, _RING_STEP = 0.094, 0.042, 0.004, 0.0125
_IRIS_ROWS = np.linspace(0.3, 0.85, 5)  # shares of the eye's height, where the iris is sought
_IRIS_BLUR, _IRIS_CORE, _IRIS_ABOVE_LID = 0.5, 0.8, 0.92  # iris radii
_HIGHEST_IRIS = 0.25  # the share of the eye's height that lies above its centre, at least
_DARK_AND_PALE_IRIS = 0.3, 0.7  # shares of the skin's level
_GLINT_PLACE, _GLINT_RADIUS = 0.3 - 0.12j, 0.22  # iris radii from its centre, as x + yj
# The widths of these are in ring steps. A dark iris's rings are wider than a pale one's.
_SOLID_RING, _PALE_RING, _DARK_RING_GAIN = _Pen(1.25, 0.9), _Pen(0.3, 0.55), 0.8

_UPPER_LIP, _LOWER_LIP = _Pen(0.0075, 0.55, trim=3), _Pen(0.009, 0.6, trim=6)
_SEAM, _LOWER_PARTING = _Pen(0.017, 1), _Pen(0.011, 1)
_NARROWEST_LIPS, _NARROWEST_PARTING, _PARTED_HEIGHT = 0.35, 0.2, 0.035
_CORNER_REACH = 2  # pixels by which the line of parted lips passes their corners
_SEAM_ROWS = np.linspace(0.15, 0.7, 12)  # shares of the lips' height, where the seam is sought
_SEAM_SOFTNESS = 0.15  # the share of a column's range of levels that counts as equally dark
_BOW_SIGMA, _PARTING_SIGMA, _SEAM_SIGMA = 1.2, 1, 1.5  # points


@dataclass(frozen=True)
class _Opening:
    """An eye or a mouth, as its upper and lower edges at `_POINTS` columns `x`, in pixels."""

    x: np.ndarray
    top: np.ndarray
    bottom: np.ndarray

    @classmethod
    def of(cls, chances: np.ndarray, narrowest: float) -> _Opening | None:
        """The largest blob of a region's H×W `chances`, if it is wide enough."""
        inside = (chances > _INSIDE).astype(np.uint8)
        count, parts, stats, _ = cv2.connectedComponentsWithStats(inside)
        if count < 2:
            return None
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        left, _, width, _, _ = stats[largest]
        if width < narrowest * _EYE_DISTANCE:
            return None
        # Summing the probabilities down each column places the edges between pixels.
        near = dilated((parts == largest).astype(np.uint8), 5)
        blob = (chances * near)[:, left : left + width]
        height = blob.sum(axis=0)
        middle = np.arange(len(blob)) @ blob / height
        x, columns = np.linspace(left - 1, left + width, _POINTS), left + np.arange(width)
        middle, height = (np.interp(x, columns, one) for one in (middle, height))
        return cls(x, middle - height / 2, middle + height / 2)

    @classmethod
    def through(cls, corners: np.ndarray, upper: np.ndarray, lower: np.ndarray) -> _Opening:
        """Two parabolas between the 2×2 `corners`, which reach the points `upper` and `lower`."""
        corners = corners[np.argsort(corners[:, 0])]
        x, y = np.linspace(corners[0], corners[1], _POINTS).T
        arch = 1 - np.linspace(-1, 1, _POINTS) ** 2
        return cls(x, *(y + arch * (point[1] - y.mean()) for point in (upper, lower)))

    @property
    def heights(self) -> np.ndarray:
        return self.bottom - self.top

    def smoothed(self, degree: int) -> _Opening:
        """With polynomial edges that meet at both corners."""
        along = np.linspace(-1, 1, _POINTS)
        middle = polynomial.Polynomial.fit(along, (self.top + self.bottom) / 2, degree)(along)
        basis = polynomial.polyvander(along, degree) * ((1 - along**2) ** _CORNER_POWER)[:, None]
        height = (basis @ np.linalg.lstsq(basis, self.heights)[0]).clip(0)
        return _Opening(self.x, middle - height / 2, middle + height / 2)

    def contains(self, points: np.ndarray) -> np.ndarray:
        x, y = points.T
        top, bottom = (np.interp(x, self.x, edge) for edge in (self.top, self.bottom))
        return (top < y) & (y < bottom)

    def sample(self, grey: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The y and the grey level at N `shares` of each column's height; both are N×_POINTS."""
        rows = self.top + shares[:, None] * self.heights
        places = np.dstack(np.broadcast_arrays(self.x, rows)).astype(np.float32)
        return rows, cv2.remap(grey, places, None, cv2.INTER_LINEAR)


def feature_lines(person: Person) -> Strokes:
    """The curves of a person's eyes and mouth, in the image's pixels."""
    to_view, skin = Transform.fit(person.eyes, _VIEW_EYES), float(person.skin.mean())
    regions, points = person.features(to_view, _VIEW_SIZE), to_view(person.face.landmarks.points)
    grey = to_grey(person.view(to_view, _VIEW_SIZE)).astype(np.float32)
    lines, glasses = [Strokes.none(), *_mouth(regions, grey)], regions.of(Region.GLASSES).mean()
    for outline, outward in zip(EYE_OUTLINES, (-1, 1), strict=True):
        own_half = (np.arange(_VIEW_SIZE[0]) - points[EYE_PAIR, 0].mean()) * outward > 0
        eye = _Opening.of(regions.of(Region.EYES) * own_half, _NARROWEST_EYE)
        if glasses > _GLASSES_SHARE or not (eye or person.face.landmarks.in_profile):
            eye = _eye_by_landmarks(points[outline], grey, skin)
        if eye:
            lines += _eye(eye.smoothed(_EYE_DEGREE), grey, skin, outward)
    return Strokes.joined(lines).moved(to_view.inverse)


def _eye_by_landmarks(outline: np.ndarray, grey: np.ndarray, skin: float) -> _Opening | None:
    """For an eye that the parser misses, as in a blur or behind glasses. Dark lenses give None."""
    outer, upper, inner, lower = outline
    lens = cv2.getRectSubPix(grey, _LENS_SIZE, ((outer + inner) / 2).tolist())
    is_narrow = abs(outer[0] - inner[0]) < _NARROWEST_EYE * _EYE_DISTANCE
    if is_narrow or np.median(lens) < _CLEAR_LENS * skin:
        return None
    return _Opening.through(np.array([outer, inner]), upper, lower)


def _eye(eye: _Opening, grey: np.ndarray, skin: float, outward: int) -> Iterator[Strokes]:
    """`outward` is the sign of x toward the temple."""
    yield _curve(eye.x, eye.top - _LID_OFFSET, _UPPER_LID, outward)
    yield _curve(eye.x, eye.bottom + _LID_OFFSET, _LOWER_LID, outward)
    if eye.heights.max() >= _SHUT_HEIGHT * _EYE_DISTANCE:
        yield from _iris(eye, grey, skin)


def _iris(eye: _Opening, grey: np.ndarray, skin: float) -> Iterator[Strokes]:
    """Concentric rings at the eye's darkest place, cut by the lids and by a glint."""
    radius, heights = _IRIS_RADIUS * _EYE_DISTANCE, eye.heights
    levels = eye.sample(grey, _IRIS_ROWS)[1].mean(axis=0)
    darkness = (np.average(levels, weights=heights) - levels) * heights
    sigma = _IRIS_BLUR * radius / (eye.x[1] - eye.x[0])
    darkest = _smoothed(darkness, sigma, cv2.BORDER_REFLECT).argmax()
    core = np.abs(eye.x - eye.x[darkest]) < _IRIS_CORE * radius
    dark = float(np.interp(levels[core].mean() / skin, _DARK_AND_PALE_IRIS, [1, 0]))
    # An iris rests on the lower lid, and the upper lid covers its top.
    resting = eye.bottom[darkest] - _IRIS_ABOVE_LID * radius
    highest = eye.top[darkest] + _HIGHEST_IRIS * heights[darkest]
    centre = complex(eye.x[darkest], max(resting, highest))

    shading = _PALE_RING._replace(width=_PALE_RING.width + _DARK_RING_GAIN * dark)
    unit_circle = np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, _POINTS))
    for ring in np.arange(_IRIS_RADIUS, _SMALLEST_RING, -_RING_STEP):
        is_solid = ring == _IRIS_RADIUS or ring < _PUPIL_RADIUS + _RING_STEP / 2
        pen = _SOLID_RING if is_solid else shading
        circle = centre + ring * _EYE_DISTANCE * unit_circle
        line = _curve(circle.real, circle.imag, pen._replace(width=pen.width * _RING_STEP), taper=0)
        glint = np.abs(circle - centre - _GLINT_PLACE * radius) < _GLINT_RADIUS * radius
        yield line.cut(eye.contains(line.points) & ~glint)


def _mouth(regions: Regions, grey: np.ndarray) -> Iterator[Strokes]:
    if not (lips := _Opening.of(regions.of(Region.LIPS, Region.MOUTH), _NARROWEST_LIPS)):
        return
    outer = lips.smoothed(_LIPS_DEGREE)
    with_cupids_bow = (outer.top + _smoothed(lips.top, _BOW_SIGMA)) / 2
    yield _curve(outer.x, with_cupids_bow, _UPPER_LIP)
    yield _curve(outer.x, outer.bottom, _LOWER_LIP)
    inner = _Opening.of(regions.of(Region.MOUTH), _NARROWEST_PARTING)
    if inner and inner.heights.max() > _PARTED_HEIGHT * _EYE_DISTANCE:
        inner = inner.smoothed(_PARTING_DEGREE)
        x = np.r_[outer.x[0] - _CORNER_REACH, inner.x[2:-2], outer.x[-1] + _CORNER_REACH]
        for edge, pen in ((inner.top, _SEAM), (inner.bottom, _LOWER_PARTING)):
            y = np.interp(outer.x, x, np.r_[outer.top[0], edge[2:-2], outer.top[-1]])
            yield _curve(outer.x, _smoothed(y, _PARTING_SIGMA), pen)
        return
    # The seam of closed lips is their darkest line, which a soft minimum finds in each column.
    rows, levels = outer.sample(grey, _SEAM_ROWS)
    weights = np.exp((levels.min(axis=0) - levels) / (_SEAM_SOFTNESS * np.ptp(levels, axis=0) + 1))
    yield _curve(outer.x, _smoothed(np.average(rows, axis=0, weights=weights), _SEAM_SIGMA), _SEAM)


def _curve(x: np.ndarray, y: np.ndarray, pen: _Pen, outward: int = 1, taper: int = 3) -> Strokes:
    """One stroke through `_POINTS` points. Its ends narrow over `taper` points."""
    kept = slice(pen.trim, _POINTS - pen.trim)
    points = np.column_stack([x, y]).astype(np.float32)[kept]
    widths = pen.width + pen.flare * np.linspace(0, 1, _POINTS)[::outward][kept]
    line = Strokes.along(points, np.array([len(points)]))
    return line.drawn_with(widths * _EYE_DISTANCE, pen.pressure, taper)


def _smoothed(values: np.ndarray, sigma: float, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """A Gaussian blur of a curve's values, with `sigma` in points."""
    side = 2 * int(4 * sigma + 0.5) + 1
    return cv2.GaussianBlur(values[None], (side, 1), sigma, borderType=border)[0]
