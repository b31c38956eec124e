"""Drawing a solution: patches joined by a minimum-error boundary cut, or averaged."""

import numpy as np

from facesketch.errors import SettingsError
from facesketch.execution.kernels import kernel
from facesketch.execution.threads import share
from facesketch.synthesis.exemplars import Solution

STITCHES = ("cut", "average")


@kernel
def _blend(
    images: np.ndarray,
    faces: np.ndarray,
    corners: np.ndarray,
    weights: np.ndarray,
    channels: int,
    patches: np.ndarray,
) -> None:
    for n in range(len(patches)):
        for k in range(weights.shape[1]):
            weight = np.float32(weights[n, k])
            if weight != 0:
                face, top, left = faces[n, k], corners[n, k, 0], corners[n, k, 1] * channels
                for y in range(patches.shape[1]):
                    for x in range(patches.shape[2]):
                        patches[n, y, x] += weight * images[face, top + y, np.uint64(left + x)]


@kernel
def _average(patches: np.ndarray, corners: np.ndarray, channels: int, canvas: np.ndarray) -> None:
    for n in range(len(patches)):
        top, left = corners[n, 0], corners[n, 1] * channels
        for y in range(patches.shape[1]):
            for x in range(patches.shape[2]):
                canvas[top + y, np.uint64(left + x)] += patches[n, y, x]


@kernel
def cheapest_path(error: np.ndarray, width: int, path: np.ndarray) -> None:
    """Fill `path` with the column in each row of the cheapest way down `error[:, :width]`.

    A step moves one column at most. `error` becomes the cost of reaching each place.
    """
    rows = len(path)
    for y in range(1, rows):
        for x in range(width):
            before = min(error[y - 1, max(x - 1, 0)], error[y - 1, min(x + 1, width - 1)])
            error[y, x] += min(before, error[y - 1, x])
    low, high = 0, width
    for y in range(rows - 1, -1, -1):
        column = low
        for x in range(low + 1, high):
            if error[y, x] < error[y, column]:
                column = x
        path[y] = column
        low, high = max(column - 1, 0), min(column + 2, width)


@kernel
def _quilt(
    patches: np.ndarray, ys: np.ndarray, xs: np.ndarray, channels: int, canvas: np.ndarray
) -> None:
    size = patches.shape[1]
    down, across = np.empty((size, size), np.float32), np.empty((size, size), np.float32)
    left_cut, top_cut = np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(len(ys)):
        for column in range(len(xs)):
            n, top, left = row * len(xs) + column, ys[row], xs[column] * channels
            wide = xs[column - 1] + size - xs[column] if column else 0
            tall = ys[row - 1] + size - top if row else 0
            for y in range(size):
                left_cut[y] = top_cut[y] = 0
                for x in range(size if y < tall else wide):
                    error = np.float32(0)
                    for c in range(x * channels, (x + 1) * channels):
                        difference = patches[n, y, c] - canvas[top + y, left + c]
                        error += difference * difference
                    down[y, x] = across[x, y] = error
            if wide:
                cheapest_path(down, wide, left_cut)
            if tall:
                cheapest_path(across, tall, top_cut)
            for y in range(size):
                for x in range(left_cut[y], size):
                    if y >= top_cut[x]:
                        for c in range(x * channels, (x + 1) * channels):
                            canvas[top + y, left + c] = patches[n, y, c]


def check_stitch(stitch: str) -> None:
    if stitch not in STITCHES:
        raise SettingsError(f"stitch must be {' or '.join(STITCHES)}, not {stitch!r}")


def render(
    solution: Solution, images: np.ndarray, stitch: str, feather: bool = False
) -> np.ndarray:
    """Draw `solution` with the pixels of `images`, M×H×W or M×H×W×channels uint8.

    The images may be a whole number of times larger than those that it was solved on. With
    `feather`, a patch counts for less toward its edges in the average, which then shows no seams.
    """
    check_stitch(stitch)
    candidates, grid = solution.candidates, solution.candidates.grid
    count, height, width = images.shape[:3]
    rows = np.ascontiguousarray(images).reshape(count, height, -1)
    channels = rows.shape[2] // width
    scale = height // int(grid.ys[-1] + grid.layer.size)
    size, ys, xs = grid.layer.size * scale, grid.ys * scale, grid.xs * scale

    patches = np.zeros((len(grid), size, size * channels), np.float32)
    faces, corners, weights = candidates.faces, candidates.corners * scale, solution.weights
    share(
        lambda a, b: _blend(rows, faces[a:b], corners[a:b], weights[a:b], channels, patches[a:b]),
        len(grid),
    )
    canvas = np.zeros(rows.shape[1:], np.float32)
    if stitch == "cut":
        _quilt(patches, ys, xs, channels, canvas)
    else:
        say = np.ones(size, np.float32)
        if feather:
            say = np.minimum(say.cumsum(), say.cumsum()[::-1]) - 0.5
            patches *= np.outer(say, say.repeat(channels))
        _average(patches, grid.corners * scale, channels, canvas)
        down, across = (
            np.bincount((starts[:, None] + np.arange(size)).ravel(), np.tile(say, len(starts)))
            for starts in (ys, xs)
        )
        canvas /= np.outer(down, across.repeat(channels))
    return np.rint(canvas).clip(0, 255).astype(np.uint8).reshape(images.shape[1:])
