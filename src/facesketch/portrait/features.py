"""The eyes and the mouth as clean curves, fitted to their regions.

A likeness hangs on these few lines, and traced ones wander. They are worked out in a view where the
eyes are level, and lengths here are in eye distances.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial import polynomial

from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import EYE_PAIR, PAIRS
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person, Regions
from facesketch.inputs.images import to_grey
from facesketch.portrait.strokes import Strokes

_PIXELS = 96  # to an eye distance, in the view
_SIZE = 224, 208
_EYES = np.array([[64.0, 36], [160, 36]])
_POINTS = 41  # along a curve
_IRIS, _PUPIL, _RING = (
    0.094,
    0.042,
    0.0125,
)  # two radii, and the step between the rings that fill them
_NARROWEST_EYE, _SHUT = 0.17, 0.045  # an eye's width, and the height under which it shows no iris
_LIPS_PARTED = 0.035
_GLASSES_SHARE = 0.05  # of the view, from which the person wears some
_CLEAR_LENS = 0.42  # what lies behind one is at least this bright, beside the skin
_EYE_POINTS = "eye outer", "eye inner", "upper lid", "lower lid"


@dataclass(frozen=True)
class _Opening:
    """A region that is wider than tall, as its upper and lower edges at some columns `x`."""

    x: np.ndarray
    top: np.ndarray
    bottom: np.ndarray

    @classmethod
    def of(cls, chances: np.ndarray, narrowest: float) -> "_Opening | None":
        """The largest blob, if it is wide enough. Its edges are found between pixels."""
        count, parts, stats, _ = cv2.connectedComponentsWithStats((chances > 0.4).astype(np.uint8))
        if count < 2:
            return None
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        left, _, width, _, _ = stats[largest]
        if width < narrowest * _PIXELS:
            return None
        near = cv2.dilate((parts == largest).astype(np.uint8), np.ones((5, 5)))
        own = (chances * near)[:, left : left + width]
        height = own.sum(axis=0)
        middle = np.arange(len(own)) @ own / height
        x, columns = np.linspace(left - 1, left + width, _POINTS), left + np.arange(width)
        middle, height = (np.interp(x, columns, one) for one in (middle, height))
        return cls(x, middle - height / 2, middle + height / 2)

    @classmethod
    def through(cls, corners: np.ndarray, upper: np.ndarray, lower: np.ndarray) -> "_Opening":
        """Two parabolas from corner to corner, which reach these (x, y) points."""
        corners = corners[np.argsort(corners[:, 0])]
        x, y = np.linspace(corners[0], corners[1], _POINTS).T
        arch = 1 - np.linspace(-1, 1, _POINTS) ** 2
        return cls(x, *(y + arch * (point[1] - y.mean()) for point in (upper, lower)))

    def smoothed(self, degree: int) -> "_Opening":
        """With polynomial edges that meet at both corners."""
        along = np.linspace(-1, 1, _POINTS)
        middle = polynomial.Polynomial.fit(along, (self.top + self.bottom) / 2, degree)(along)
        shapes = polynomial.polyvander(along, degree) * ((1 - along**2) ** 0.8)[:, None]
        height = (shapes @ np.linalg.lstsq(shapes, self.bottom - self.top)[0]).clip(0)
        return _Opening(self.x, middle - height / 2, middle + height / 2)

    def holds(self, points: np.ndarray) -> np.ndarray:
        x, y = points.T
        top, bottom = (np.interp(x, self.x, edge) for edge in (self.top, self.bottom))
        return (top < y) & (y < bottom)


def _smoothed(values: np.ndarray, sigma: float, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """A Gaussian blur of a curve's values, with `sigma` in points."""
    side = 2 * int(4 * sigma + 0.5) + 1
    return cv2.GaussianBlur(values[None], (side, 1), sigma, borderType=border)[0]


def _curve(x: np.ndarray, y: np.ndarray, width: np.ndarray | float, weight: float) -> Strokes:
    """`weight` is the stroke's pressure. A look may leave out the lighter ones."""
    line = Strokes.along(np.column_stack([x, y]).astype(np.float32), np.array([len(x)]))
    return line.drawn_with(np.asarray(width) * _PIXELS, weight, taper=3)


def _eye(eye: _Opening, grey: np.ndarray, skin: float, outward: int) -> Iterator[Strokes]:
    toward_temple = np.linspace(0, 1, _POINTS)[::outward]
    yield _curve(eye.x, eye.top - 0.4, 0.012 + 0.016 * toward_temple, 1)
    yield _curve(eye.x[2:-2], eye.bottom[2:-2] + 0.4, 0.004 + 0.006 * toward_temple[2:-2], 0.6)
    heights = eye.bottom - eye.top
    if heights.max() < _SHUT * _PIXELS:
        return
    rows = eye.top + np.linspace(0.3, 0.85, 5)[:, None] * heights
    places = np.dstack(np.broadcast_arrays(eye.x, rows)).astype(np.float32)
    levels = cv2.remap(grey, places, None, cv2.INTER_LINEAR).mean(axis=0)
    radius = _IRIS * _PIXELS
    darkness = (np.average(levels, weights=heights) - levels) * heights
    darkest = _smoothed(darkness, 0.5 * radius / (eye.x[1] - eye.x[0]), cv2.BORDER_REFLECT).argmax()
    across = np.abs(eye.x - eye.x[darkest]) < 0.8 * radius
    dark = float(np.interp(levels[across].mean() / skin, [0.3, 0.7], [1, 0]))
    # An iris rests on the lower lid, and the upper lid covers its top.
    down = max(eye.bottom[darkest] - 0.92 * radius, eye.top[darkest] + 0.25 * heights[darkest])
    centre = complex(eye.x[darkest], down)
    turns = np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, _POINTS))
    for ring in np.arange(_IRIS, 0.004, -_RING):
        solid = ring == _IRIS or ring < _PUPIL + _RING / 2
        circle = centre + ring * _PIXELS * turns
        width = (1.25 if solid else 0.3 + 0.8 * dark) * _RING
        line = _curve(circle.real, circle.imag, width, 0.9 if solid else 0.55)
        glint = np.abs(circle - centre - (0.3 - 0.12j) * radius) < 0.22 * radius
        yield line.drawn_with(width * _PIXELS, line.pressures, taper=0).cut(
            eye.holds(line.points) & ~glint
        )


def _mouth(regions: Regions, grey: np.ndarray) -> Iterator[Strokes]:
    if not (lips := _Opening.of(regions.of(Region.LIPS, Region.MOUTH), 0.35)):
        return
    outer = lips.smoothed(4)
    upper = (outer.top + _smoothed(lips.top, 1.2)) / 2  # with Cupid's bow
    yield _curve(outer.x[3:-3], upper[3:-3], 0.0075, 0.55)
    yield _curve(outer.x[6:-6], outer.bottom[6:-6], 0.009, 0.6)
    inner = _Opening.of(regions.of(Region.MOUTH), 0.2)
    if inner and (inner.bottom - inner.top).max() > _LIPS_PARTED * _PIXELS:
        inner = inner.smoothed(3)
        for edge, width in ((inner.top, 0.017), (inner.bottom, 0.011)):
            x = np.r_[outer.x[0] - 2, inner.x[2:-2], outer.x[-1] + 2]
            y = np.interp(outer.x, x, np.r_[outer.top[0], edge[2:-2], outer.top[-1]])
            yield _curve(outer.x, _smoothed(y, 1), width, 1)
        return
    # The seam of closed lips is their darkest line.
    rows = outer.top + np.linspace(0.15, 0.7, 12)[:, None] * (outer.bottom - outer.top)
    places = np.dstack(np.broadcast_arrays(outer.x, rows)).astype(np.float32)
    levels = cv2.remap(grey, places, None, cv2.INTER_LINEAR)
    weights = np.exp((levels.min(axis=0) - levels) / (0.15 * np.ptp(levels, axis=0) + 1))
    seam = _smoothed(np.average(rows, axis=0, weights=weights), 1.5)
    yield _curve(outer.x, seam, 0.017, 1)


def _eye_by_landmarks(
    points: np.ndarray, side: int, grey: np.ndarray, skin: float
) -> _Opening | None:
    """For an eye that the parser misses, as in a blur or behind glasses. Dark lenses hide it."""
    outer, inner, upper, lower = (points[2 * PAIRS.index(name) + side] for name in _EYE_POINTS)
    around = cv2.getRectSubPix(grey, (36, 24), ((outer + inner) / 2).tolist())
    if (
        abs(outer[0] - inner[0]) < _NARROWEST_EYE * _PIXELS
        or np.median(around) < _CLEAR_LENS * skin
    ):
        return None
    return _Opening.through(np.array([outer, inner]), upper, lower)


def feature_lines(person: Person) -> Strokes:
    """In the image's pixels."""
    to_view, skin = Transform.fit(person.eyes, _EYES), float(person.skin.mean())
    regions, points = person.features(to_view, _SIZE), to_view(person.face.landmarks.points)
    grey = to_grey(person.view(to_view, _SIZE)).astype(np.float32)
    lines, glasses = [Strokes.none(), *_mouth(regions, grey)], regions.of(Region.GLASSES).mean()
    for side, outward in enumerate((-1, 1)):
        own_half = (np.arange(_SIZE[0]) - points[EYE_PAIR, 0].mean()) * outward > 0
        eye = _Opening.of(regions.of(Region.EYES) * own_half, _NARROWEST_EYE)
        if glasses > _GLASSES_SHARE or not (eye or person.face.landmarks.in_profile):
            eye = _eye_by_landmarks(points, side, grey, skin)
        if eye:
            lines += _eye(eye.smoothed(2), grey, skin, outward)
    return Strokes.joined(lines).moved(to_view.inverse)
