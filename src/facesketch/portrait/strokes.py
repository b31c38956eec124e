"""Strokes: centre lines with a width and a pressure, and how they become pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.threads import share
from facesketch.faces.frame import Transform

_TIP = 0.25  # points that are added to a taper, so that a stroke's end keeps some width


@dataclass(frozen=True)
class Strokes:
    """All the strokes' points end to end, in pixels.

    points: N×2 (x, y).
    counts: how many points each stroke has; at least two.
    widths, pressures: N. A pressure of 1 leaves full black.
    """

    points: np.ndarray
    counts: np.ndarray
    widths: np.ndarray
    pressures: np.ndarray

    @classmethod
    def along(cls, points: np.ndarray, counts: np.ndarray) -> Strokes:
        """Black strokes, one pixel wide, through these points."""
        ones = np.ones(len(points), np.float32)
        return cls(points, counts, ones, ones)

    @classmethod
    def none(cls) -> Strokes:
        return cls.along(np.empty((0, 2), np.float32), np.empty(0, np.int64))

    @classmethod
    def joined(cls, parts: Sequence[Strokes]) -> Strokes:
        fields = zip(*((p.points, p.counts, p.widths, p.pressures) for p in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[np.ndarray]:
        """Each stroke's points."""
        return iter(np.split(self.points, self.starts[1:]) if len(self) else [])

    @cached_property
    def starts(self) -> np.ndarray:
        """The number of each stroke's first point."""
        return np.cumsum(self.counts) - self.counts

    def per_point(self, values: np.ndarray) -> np.ndarray:
        """A value for each point, from a value for each stroke."""
        return np.repeat(values, self.counts, axis=0)

    def mean_per_stroke(self, values: np.ndarray) -> np.ndarray:
        """A value for each stroke, from a value for each point."""
        owners = self.per_point(np.arange(len(self)))
        return np.bincount(owners, values, len(self)) / self.counts

    def values_in(self, plane: np.ndarray) -> np.ndarray:
        """For each point, the value of the nearest pixel of an H×W `plane`."""
        x, y = (self.points + 0.5).astype(np.intp).T
        return plane[y.clip(0, plane.shape[0] - 1), x.clip(0, plane.shape[1] - 1)]

    def only(self, kept: np.ndarray) -> Strokes:
        """The strokes for which `kept`, with one flag for each stroke, is true."""
        own = self.per_point(kept)
        return Strokes(self.points[own], self.counts[kept], self.widths[own], self.pressures[own])

    def cut(self, kept: np.ndarray) -> Strokes:
        """The points for which `kept` is true. A stroke is broken where it loses some."""
        begins = ~np.roll(kept, 1)
        begins[self.starts] = True
        counts = np.bincount(np.cumsum(begins & kept)[kept])[1:]
        pieces = Strokes(self.points[kept], counts, self.widths[kept], self.pressures[kept])
        return pieces.only(counts > 1)

    def drawn_with(
        self, width: np.ndarray | float, pressure: np.ndarray | float = 1, taper: float = 3
    ) -> Strokes:
        """With these widths and pressures. Each end narrows over `taper` points."""
        place = np.arange(len(self.points)) - self.per_point(self.starts)
        from_end = np.minimum(place, self.per_point(self.counts) - 1 - place)
        narrowing = np.sqrt(np.minimum((from_end + _TIP) / (taper + _TIP), 1))
        pressures = np.full(len(place), pressure, np.float32)
        return replace(self, widths=(width * narrowing).astype(np.float32), pressures=pressures)

    def moved(self, transform: Transform) -> Strokes:
        points, widths = transform(self.points), self.widths * transform.scale
        return replace(self, points=points.astype(np.float32), widths=widths.astype(np.float32))

    def rasterised(self, size: tuple[int, int]) -> np.ndarray:
        """H×W bytes: the ink on a page of `size`, from 0 for none to 255 for black."""
        ink = np.zeros(size[::-1], np.uint8)
        joins = np.ones(len(self.points), bool)
        joins[self.starts] = False
        arrays = (np.ascontiguousarray(a, "f4") for a in (self.points, self.widths, self.pressures))
        points, widths, pressures = arrays
        share(lambda *rows: _paint(ink, points, joins, widths, pressures, *rows), len(ink))
        return ink


@kernel
def _paint(
    ink: np.ndarray,
    points: np.ndarray,
    joins: np.ndarray,
    widths: np.ndarray,
    pressures: np.ndarray,
    first_row: int,
    last_row: int,
) -> None:
    """Paints a round-ended segment from each point that `joins` the one before."""
    half, one = np.float32(0.5), np.float32(1)
    for n in range(1, len(points)):
        x0, y0, x1, y1 = points[n - 1, 0], points[n - 1, 1], points[n, 0], points[n, 1]
        reach = max(widths[n - 1], widths[n], one) * half + half
        top, bottom = int(min(y0, y1) - reach + 1), int(max(y0, y1) + reach + 1)
        left, right = int(min(x0, x1) - reach + 1), int(max(x0, x1) + reach + 1)
        if not joins[n]:
            continue
        dx, dy = x1 - x0, y1 - y0
        inverse = one / (dx * dx + dy * dy + np.float32(1e-6))
        for row in range(max(top, first_row), min(bottom, last_row)):
            for column in range(max(left, 0), min(right, ink.shape[1])):
                x, y = np.float32(column) - x0, np.float32(row) - y0
                along = min(max((x * dx + y * dy) * inverse, np.float32(0)), one)
                x, y = x - along * dx, y - along * dy
                width = widths[n - 1] + along * (widths[n] - widths[n - 1])
                # A stroke under one pixel wide is painted one pixel wide, and lighter.
                cover = min(max(width, one) * half + half - np.sqrt(x * x + y * y), one)
                level = cover * min(width, one) * pressures[n] * np.float32(255)
                if level > ink[row, column]:
                    ink[row, column] = np.uint8(min(level, np.float32(255)))
