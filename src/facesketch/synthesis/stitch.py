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
        above = np.uint64(y - 1)
        left = middle = error[above, 0]
        for x in range(width):
            right = error[above, np.uint64(min(x + 1, width - 1))]
            error[y, x] += min(left, middle, right)
            left, middle = middle, right
    low, high = 0, width
    for y in range(rows - 1, -1, -1):
        column, least = low, np.float32(np.inf)
        for x in range(low, high):
            cost = error[np.uint64(y), np.uint64(x)]
            column, least = x if cost < least else column, min(cost, least)
        path[y] = column
        low, high = max(column - 1, 0), min(column + 2, width)


@kernel
def _quilt(
    patches: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    errors: np.ndarray,
    cuts: np.ndarray,
    canvas: np.ndarray,
) -> None:
    """Lay the patches by rows, each cut where it best agrees with those to its left and above.

    `errors`, 2 × size × size, and `cuts`, 2 × size, are room for the two cuts.
    """
    size, channels = patches.shape[1], patches.shape[2] // patches.shape[1]
    down, across, left_cut, top_cut = errors[0], errors[1], cuts[0], cuts[1]
    for row in range(len(ys)):
        for column in range(len(xs)):
            patch, top, left = patches[row * len(xs) + column], ys[row], xs[column] * channels
            wide = xs[column - 1] + size - xs[column] if column else 0
            tall = ys[row - 1] + size - top if row else 0
            for y in range(size):
                left_cut[y] = top_cut[y] = 0
                laid = canvas[np.uint64(top + y)]
                for x in range(size if y < tall else wide):
                    error, c, end = np.float32(0), x * channels, (x + 1) * channels
                    while c < end:
                        difference = patch[y, np.uint64(c)] - laid[np.uint64(left + c)]
                        error, c = error + difference * difference, c + 1
                    down[y, x] = across[x, y] = error
            if wide:
                cheapest_path(down, wide, left_cut)
            if tall:
                cheapest_path(across, tall, top_cut)
            for y in range(size):
                laid = canvas[np.uint64(top + y)]
                for x in range(left_cut[y], size):
                    if y >= top_cut[np.uint64(x)]:
                        for c in range(x * channels, (x + 1) * channels):
                            laid[np.uint64(left + c)] = patch[y, np.uint64(c)]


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
        errors, cuts = np.empty((2, size, size), np.float32), np.empty((2, size), np.int64)
        _quilt(patches, ys, xs, errors, cuts, canvas)
    else:
        weight = np.ones(size, np.float32)
        if feather:
            weight = np.minimum(weight.cumsum(), weight.cumsum()[::-1]) - 0.5
            patches *= np.outer(weight, weight.repeat(channels))
        _average(patches, grid.corners * scale, channels, canvas)
        down, across = (
            np.bincount((starts[:, None] + np.arange(size)).ravel(), np.tile(weight, len(starts)))
            for starts in (ys, xs)
        )
        canvas /= np.outer(down, across.repeat(channels))
    return np.rint(canvas).clip(0, 255).astype(np.uint8).reshape(images.shape[1:])
