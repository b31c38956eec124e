"""Finding strokes in planes: streamlines that fill an area, and the centre lines of ridges."""

import cv2
import numpy as np

from facesketch.execution.kernels import inlined, kernel
from facesketch.portrait.filters import blur, unit_vectors
from facesketch.portrait.strokes import Strokes

_STEPS_PER_POINT = 3  # a trace advances one pixel a step
_CLOSEST = 0.55  # a streamline ends when it comes within this share of the spacing of another
_SHARPEST_TURN = 0.6  # the cosine between a heading and the field, below which a trace ends
_SMOOTHED_OVER = 5  # steps on each side of a ridge's point
_RIDGE_CLEARANCE = 2  # pixels on each side of a traced ridge, in which no other starts
_STEERING = 0.35  # the field's weight in a streamline's next heading, beside 1 for its last
_LARGEST_SIDESTEP = 0.4  # pixels a step, by which a trace moves toward a ridge's crest
_RANDOM_LENGTHS = 1024  # that are drawn beforehand, for the streamlines to take in turn
_NO_START, _NO_PASSING = 1, 2  # the marks that a trace leaves beside itself, and on itself


def streamlines(
    direction: np.ndarray, spacing: np.ndarray, length: float, seed: int = 0
) -> Strokes:
    """Evenly spaced strokes along a field, after Jobard and Lefer (1997).

    direction: h×w×2 unit vectors, at any resolution.
    spacing: H×W, the pixels between strokes; 0 where there are none.
    length: of the longest stroke, in pixels. Lengths vary down to half of that.
    """
    spacing = np.ascontiguousarray(spacing, np.float32)
    points = np.empty((spacing.size // 2 + 64, 2), np.float32)
    counts = np.empty(len(points) // 2, np.int64)
    lengths = np.random.default_rng(seed).uniform(0.5, 1, _RANDOM_LENGTHS) * max(
        length, 2 * _STEPS_PER_POINT
    )
    field = np.ascontiguousarray(direction, np.float32)
    # Nothing starts on the page's edge.
    claims = np.full(spacing.shape, _NO_START, np.uint8)
    claims[1:-1, 1:-1] = 0
    room = claims, _empty_path(spacing)
    strokes = _trace_streamlines(field, spacing, lengths.astype(np.int64), *room, points, counts)
    return Strokes.along(points[: counts[:strokes].sum()].copy(), counts[:strokes].copy())


def _empty_path(page: np.ndarray) -> np.ndarray:
    """Room for a path's steps. It grows both ways from its seed, which is stored in the middle."""
    return np.empty((2 * sum(page.shape) + 1, 4), np.float32)


@kernel
def _trace_streamlines(
    field: np.ndarray,
    spacing: np.ndarray,
    lengths: np.ndarray,
    claims: np.ndarray,
    path: np.ndarray,
    points: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Writes the strokes' `points` and `counts`, and returns how many strokes there are."""
    height, width = spacing.shape
    to_field = min(field.shape[0] / height, field.shape[1] / width)
    middle = len(path) // 2  # each step is x, y and the heading
    strokes = total = 0
    for row in range(0, height, 2):
        for column in range(width):
            if claims[row, column] or spacing[row, column] <= 0:
                continue
            first = last = middle
            steps_left = min(lengths[(strokes + column) % len(lengths)], middle)
            for way in (1, -1):
                x, y = float(column), float(row)
                cell = field[int(y * to_field), int(x * to_field)]
                dx, dy = cell[0] * way, cell[1] * way
                _set_step(path, middle, x, y, dx, dy)
                for step in range(1, steps_left // (2 if way > 0 else 1) + 1):
                    x, y = x + dx, y + dy
                    if not (0 <= x <= width - 1 and 0 <= y <= height - 1):
                        break
                    at = int(y + 0.5), int(x + 0.5)
                    cell = field[int(y * to_field), int(x * to_field)]
                    agreement = cell[0] * dx + cell[1] * dy
                    if (
                        claims[at] >= _NO_PASSING
                        or spacing[at] <= 0
                        or abs(agreement) < _SHARPEST_TURN
                    ):
                        break
                    pull = _STEERING if agreement > 0 else -_STEERING
                    dx, dy = dx + pull * cell[0], dy + pull * cell[1]
                    norm = np.sqrt(dx * dx + dy * dy)
                    dx, dy = dx / norm, dy / norm
                    _set_step(path, middle + way * step, x, y, dx, dy)
                    first, last = min(first, middle + way * step), max(last, middle + way * step)
                steps_left -= last - middle
            count = (last - first) // _STEPS_PER_POINT + 1
            if count < 2 or total + count > len(points):
                continue
            for n in range(count):
                step = first + (last - first) * n // (count - 1)
                points[total + n, 0], points[total + n, 1] = path[step, 0], path[step, 1]
            counts[strokes] = count
            strokes, total = strokes + 1, total + count
            _claim_streamline(claims, spacing, path[first : last + 1])
    return strokes


@inlined
def _set_step(path: np.ndarray, step: int, x: float, y: float, third: float, fourth: float) -> None:
    path[step, 0], path[step, 1], path[step, 2], path[step, 3] = x, y, third, fourth


@inlined
def _claim_streamline(claims: np.ndarray, spacing: np.ndarray, path: np.ndarray) -> None:
    """Marks the pixels on each side of a streamline's N×4 `path`, as far as the `spacing`."""
    height, width = claims.shape
    for step in range(len(path)):
        x, y, dx, dy = path[step, 0], path[step, 1], path[step, 2], path[step, 3]
        gap = spacing[int(y + 0.5), int(x + 0.5)]
        for offset in range(-int(gap - 0.5), int(gap - 0.5) + 1):
            claim = _NO_PASSING if abs(offset) < _CLOSEST * gap - 0.5 else _NO_START
            across, down = x - dy * offset + 0.5, y + dx * offset + 0.5
            if 1 <= down < height - 1 and 1 <= across < width - 1:
                # Half a step ahead too, or a slanted stroke would leave holes.
                claims[int(down), int(across)] |= claim
                claims[int(down + dy / 2), int(across + dx / 2)] |= claim


def ridges(plane: np.ndarray, start: float, stop: float, sigma: float = 1.2) -> Strokes:
    """The centre lines of the ridges of `plane`, after Steger (1998), as smooth curves.

    A line begins where its ridge stands `start` above its flanks, and goes on until that falls to
    `stop`. Each point's pressure is that height. `sigma` is about a ridge's half width in pixels.
    """
    smooth = blur(plane, sigma)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *d, scale=1 / 4) for d in ((2, 0), (0, 2), (1, 1)))
    doubled = np.array([xx - yy, 2 * xy])
    # The Hessian's more negative eigenvalue, scaled to about the ridge's height.
    height = (cv2.magnitude(*doubled) - xx - yy) * np.float32(2 * sigma**2)
    rows, columns = np.nonzero((height > start) & (height >= cv2.dilate(height, np.ones((3, 3)))))
    seeds = np.column_stack([columns, rows])[np.argsort(-height[rows, columns])]
    tangents = unit_vectors(np.array([blur(part, sigma) for part in doubled]))
    found = np.empty((plane.size // 3 + 64, 3), np.float32)
    counts = np.empty(len(seeds), np.int64)
    room = np.zeros(plane.shape, np.uint8), _empty_path(plane)
    counts = counts[: _trace_ridges(height, tangents, seeds, stop, *room, found, counts)]
    found = found[: counts.sum()]
    return Strokes(found[:, :2].copy(), counts, np.ones(len(found), "f4"), found[:, 2].copy())


@inlined
def _bilinear(plane: np.ndarray, x: float, y: float) -> float:
    column, row = int(x), int(y)
    right, down = x - column, y - row
    upper = plane[row, column] * (1 - right) + plane[row, column + 1] * right
    lower = plane[row + 1, column] * (1 - right) + plane[row + 1, column + 1] * right
    return upper * (1 - down) + lower * down


@kernel
def _trace_ridges(
    height: np.ndarray,
    tangents: np.ndarray,
    seeds: np.ndarray,
    stop: float,
    claims: np.ndarray,
    path: np.ndarray,
    found: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Writes the lines' points and heights to `found`, and returns how many lines there are."""
    rows, columns = height.shape
    middle = len(path) // 2
    lines = total = 0
    for seed in range(len(seeds)):
        seed_x, seed_y = float(seeds[seed, 0]), float(seeds[seed, 1])
        if claims[int(seed_y), int(seed_x)]:
            continue
        first = last = middle
        _set_step(
            path, middle, seed_x, seed_y, _bilinear(height, seed_x - 1e-3, seed_y - 1e-3), 0.0
        )
        for way in (1, -1):
            x, y = seed_x, seed_y
            dx, dy = tangents[int(y), int(x), 0] * way, tangents[int(y), int(x), 1] * way
            for step in range(1, middle):
                x, y = x + dx, y + dy
                if not (1 <= x < columns - 2 and 1 <= y < rows - 2):
                    break
                here = _bilinear(height, x, y)
                left, right = _bilinear(height, x + dy, y - dx), _bilinear(height, x - dy, y + dx)
                # Toward the top of the parabola through the three heights.
                aside = (right - left) / max(2 * (2 * here - left - right), 0.5 * abs(here) + 1e-6)
                aside = min(max(aside, -_LARGEST_SIDESTEP), _LARGEST_SIDESTEP)
                x, y = x - dy * aside, y + dx * aside
                at = int(y + 0.5), int(x + 0.5)
                agreement = tangents[at][0] * dx + tangents[at][1] * dy
                if here < stop or abs(agreement) < _SHARPEST_TURN:
                    break
                _set_step(path, middle + way * step, x, y, here, 0.0)
                first, last = min(first, middle + way * step), max(last, middle + way * step)
                if claims[at] == _NO_PASSING:
                    break
                pull = 1 if agreement > 0 else -1
                dx, dy = dx + pull * tangents[at][0], dy + pull * tangents[at][1]
                norm = np.hypot(dx, dy)
                dx, dy = dx / norm, dy / norm
                if step > 3 * _RIDGE_CLEARANCE:  # so that a loop ends where it began
                    behind = path[middle + way * (step - 3 * _RIDGE_CLEARANCE)]
                    _claim_ridge(claims, behind[0], behind[1])
        for step in range(first, last + 1):
            _claim_ridge(claims, path[step, 0], path[step, 1])
        count = (last - first) // 2 + 1
        if count < 3 or total + count > len(found):
            continue
        for n in range(count):
            centre = first + (last - first) * n // (count - 1)
            reach = min(_SMOOTHED_OVER, centre - first, last - centre)
            for part in range(3):
                found[total + n, part] = 0
                for step in range(centre - reach, centre + reach + 1):
                    found[total + n, part] += path[step, part] / (2 * reach + 1)
        counts[lines] = count
        lines, total = lines + 1, total + count
    return lines


@inlined
def _claim_ridge(claims: np.ndarray, x: float, y: float) -> None:
    """Marks the pixels around a traced point of a ridge, so that it is not traced again."""
    row, column = int(y + 0.5), int(x + 0.5)
    for r in range(max(row - _RIDGE_CLEARANCE, 0), min(row + _RIDGE_CLEARANCE + 1, len(claims))):
        for c in range(max(column - _RIDGE_CLEARANCE, 0), column + _RIDGE_CLEARANCE + 1):
            if c < claims.shape[1]:
                is_on = abs(r - row) + abs(c - column) < 2
                claims[r, c] = max(claims[r, c], _NO_PASSING if is_on else _NO_START)
