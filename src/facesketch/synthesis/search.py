"""Candidate search: each training face's best patch in the window, then the best K faces.

The result is exact for the stored bytes. Squared differences are summed once for each cell and
offset, where a cell is the largest square that tiles every layer's patches, and each patch adds up
its cells. The 16 lanes of a vector hold 16 training faces, and each lane holds four bytes.
"""

from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import cv2
import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.lanes import (
    LANES,
    RUN,
    add_run,
    aligned_zeros,
    dot4_run,
    load,
    splat,
    store,
    where_less,
    zero_run,
)
from facesketch.execution.threads import each, share
from facesketch.synthesis.grid import Grid, Layer, grid_for
from facesketch.synthesis.stack import SIGN_BITS, Patches, Stack

_FAR = 2**31 - 2


@dataclass(frozen=True)
class Candidates:
    """For each of a grid's N nodes, K training patches, the closest first."""

    grid: Grid
    faces: np.ndarray  # N×K
    corners: np.ndarray  # N×K×2 (y, x) in those faces
    distances: np.ndarray  # N×K squared, in the source stack's steps

    def patches(
        self, stack: Stack, windows: np.ndarray, nodes: np.ndarray | None = None
    ) -> Patches:
        """The candidates of `nodes`, or of all, in the images of `stack`."""
        starts = stack.address(self.corners, self.faces)
        return Patches(stack, starts if nodes is None else starts[nodes], windows)


@dataclass(frozen=True)
class _Plan:
    grids: list[Grid]
    cell: int
    # Every layer's (y, x, size, radius, number, size in cells, x in cells), by bottom edge.
    nodes: np.ndarray
    row_starts: np.ndarray  # where in `nodes` those that end in each row of cells begin


@lru_cache(16)
def _plan(layers: tuple[Layer, ...], height: int, width: int) -> _Plan:
    grids = [grid_for(layer, height, width) for layer in layers]
    nodes = np.vstack(
        [
            np.hstack([g.corners, np.tile([g.layer.size, g.layer.radius], (len(g), 1))])
            for g in grids
        ]
    )
    cell = int(np.gcd.reduce(nodes[:, :3], axis=None))
    last_rows = (nodes[:, 0] + nodes[:, 2]) // cell - 1
    order = np.argsort(last_rows, kind="stable")
    row_starts = np.searchsorted(last_rows[order], np.arange(height // cell + 1))
    table = np.column_stack([nodes, np.arange(len(nodes)), nodes[:, [2, 1]] // cell])
    return _Plan(grids, cell, np.ascontiguousarray(table[order]), row_starts)


@kernel
def _scan(
    words: np.ndarray,
    norms: np.ndarray,
    taps: np.ndarray,
    query: np.ndarray,
    constants: np.ndarray,
    nodes: np.ndarray,
    row_starts: np.ndarray,
    cell: int,
    width: int,
    costs: np.ndarray,
    best: np.ndarray,
) -> None:
    """For 16 faces, each node's least distance and a tag that encodes its offset."""
    ring, columns, span = costs.shape[:3]
    rows, radius = len(constants), (span - RUN) // 2
    height = rows * cell
    for turn in range(2 * radius + 1):
        dy = turn // 2 if turn % 2 == 0 else -(turn + 1) // 2
        for row in range(rows):
            y, slot = row * cell + dy, row % ring
            if y < 0 or y + cell > height:
                continue
            for column in range(columns):
                x = column * cell
                constant = splat(constants[row, column])
                for dx in range(max(-radius, -x), min(radius, width - cell - x) + 1, RUN):
                    at = (y * width + x + dx) * LANES
                    dots = zero_run()
                    for t in range(len(taps)):
                        dots = dot4_run(dots, words, at + taps[t], splat(query[row, column, t]))
                    to = ((slot * columns + column) * span + dx + radius) * LANES
                    for i in range(RUN):
                        cost = load(norms, at + i * LANES) + constant - dots[i] - dots[i]
                        store(costs, to + i * LANES, cost)

            for n in range(row_starts[row], row_starts[row + 1]):
                top, left, size, reach = nodes[n, 0], nodes[n, 1], nodes[n, 2], nodes[n, 3]
                if abs(dy) > reach or top + dy < 0:
                    continue
                kept = nodes[n, 4] * 2 * LANES
                least, tag = load(best, kept), load(best, kept + LANES)
                cells, first_column = nodes[n, 5], nodes[n, 6]
                last = min(reach, width - size - left)
                for dx in range(max(-reach, -left), last + 1, RUN):
                    sums = zero_run()
                    for r in range(cells):
                        above = slot - r if r <= slot else slot - r + ring
                        to = ((above * columns + first_column) * span + dx + radius) * LANES
                        for c in range(cells):
                            sums = add_run(sums, costs, to + c * span * LANES)
                    offset = splat((dy + 128) << 8 | (dx + 128))
                    for i in range(RUN):
                        if dx + i <= last:
                            # Among equals, as on a flat background, the unshifted patch wins.
                            bar = least + splat(1) if dy == 0 and dx + i == 0 else least
                            tag = where_less(sums[i], bar, offset + splat(i), tag)
                            least = where_less(sums[i], least, sums[i], least)
                store(best, kept, least)
                store(best, kept + LANES, tag)


@kernel
def _select(
    best: np.ndarray,
    start: int,
    count: int,
    exclude: int,
    faces: np.ndarray,
    shifts: np.ndarray,
    distances: np.ndarray,
) -> None:
    wanted = faces.shape[1]
    for n in range(len(faces)):
        for k in range(wanted):
            distances[n, k] = _FAR
        for face in range(count):
            distance = best[face // LANES, start + n, 0, face % LANES]
            if distance >= distances[n, wanted - 1] or face == exclude:
                continue
            k = wanted - 1
            while k > 0 and distances[n, k - 1] > distance:
                distances[n, k], faces[n, k] = distances[n, k - 1], faces[n, k - 1]
                k -= 1
            distances[n, k], faces[n, k] = distance, face
        for k in range(wanted):
            tag = best[faces[n, k] // LANES, start + n, 1, faces[n, k] % LANES]
            shifts[n, k, 0], shifts[n, k, 1] = (tag >> 8) - 128, (tag & 255) - 128


def _words(stack: Stack) -> np.ndarray:
    """The four bytes that start at each pixel: count×H×W int32."""
    shape, strides = stack.pixels.shape[:3], stack.pixels.strides[:3]
    return np.ndarray(shape, np.int32, stack.flat, strides=strides)


def _in_lanes(images: np.ndarray) -> np.ndarray:
    """Up to 16 int32 images with the face innermost, and room for a run past the end."""
    pixels = images[0].size
    lanes = aligned_zeros((pixels + RUN) * LANES)
    lanes.reshape(-1, LANES)[:pixels, : len(images)] = images.reshape(len(images), -1).T
    return lanes


class PatchIndex:
    """The training faces' source images, laid out for searching. Threads may share it."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._blocks = [slice(first, first + LANES) for first in range(0, stack.count, LANES)]
        self._words = each(lambda faces: _in_lanes(_words(stack)[faces] ^ SIGN_BITS), self._blocks)
        self._norms: dict[int, list[np.ndarray]] = {}
        self._lock = Lock()

    def search(
        self, image: Stack, layers: tuple[Layer, ...], count: int, exclude: int | None = None
    ) -> list[Candidates]:
        """Each layer's candidates for the one image in `image`, none from face `exclude`.

        `count` is lowered to the number of faces. A patch never leaves its image. The cost is
        pixels × offsets × faces, however many layers there are.
        """
        stack = self.stack
        if image.pixels.shape != (1, *stack.pixels.shape[1:]):
            raise ValueError("the image must have the training faces' size and channels")
        count = min(count, stack.count - (exclude is not None))
        plan = _plan(layers, stack.height, stack.width)
        cell, norms = plan.cell, self._norms_of(plan.cell)
        query = _query(image, cell)
        span = 2 * max(layer.radius for layer in layers) + RUN
        ring = (max(layer.size for layer in layers) // cell, stack.width // cell, span, LANES)
        best = aligned_zeros(len(self._blocks) * len(plan.nodes) * 2 * LANES)
        best = best.reshape(len(self._blocks), -1, 2, LANES)

        def scan(start: int, stop: int) -> None:
            costs = aligned_zeros(int(np.prod(ring))).reshape(ring)
            layout = plan.nodes, plan.row_starts, cell, stack.width
            for block in range(start, stop):
                best[block] = _FAR
                _scan(self._words[block], norms[block], *query, *layout, costs, best[block])

        share(scan, len(self._blocks), least=1)

        faces, distances = np.empty((2, len(plan.nodes), count), np.int64)
        shifts = np.empty((*faces.shape, 2), np.int64)
        skipped = -1 if exclude is None else exclude
        share(
            lambda a, b: _select(
                best, a, stack.count, skipped, faces[a:b], shifts[a:b], distances[a:b]
            ),
            len(faces),
        )
        ends = np.cumsum([len(grid) for grid in plan.grids])
        parts = [slice(end - len(grid), end) for grid, end in zip(plan.grids, ends, strict=True)]
        return [
            Candidates(grid, faces[part], shifts[part] + grid.corners[:, None], distances[part])
            for grid, part in zip(plan.grids, parts, strict=True)
        ]

    def _norms_of(self, cell: int) -> list[np.ndarray]:
        """Σp² over the cell at every position, which the paper also computes ahead."""

        def one(image: np.ndarray) -> np.ndarray:
            squares = np.einsum("yxc,yxc->yx", image, image, dtype=np.int32)
            return cv2.boxFilter(squares, -1, (cell, cell), anchor=(0, 0), normalize=False)

        with self._lock:
            if cell not in self._norms:
                blocks = (self.stack.pixels[faces] for faces in self._blocks)
                self._norms[cell] = [_in_lanes(np.array([*map(one, block)])) for block in blocks]
            return self._norms[cell]


def _query(image: Stack, cell: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image by cells: where each word lies in a cell, the words, and each cell's constant."""
    step = 4 // image.channels
    ys, xs = (axis.ravel() for axis in np.mgrid[0:cell, 0:cell:step])
    masks = (2 ** (8 * image.channels * np.minimum(step, cell - xs)) - 1).astype(np.uint32)
    cells = _words(image).reshape(image.height // cell, cell, -1, cell).swapaxes(1, 2)
    words = np.ascontiguousarray(cells[:, :, ys, xs] & masks.view(np.int32))
    # The training bytes are stored less 128: Σ(q − p)² = Σp² − 2Σq(p − 128) + Σq(q − 256).
    values = words.view(np.uint8).astype(np.int32)
    constants = np.einsum("yxt,yxt->yx", values, values - 256)
    return (ys * image.width + xs) * LANES, words, constants
