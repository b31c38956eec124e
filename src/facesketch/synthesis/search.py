"""Candidate search: each training face's best patch in the window, then the best K faces.

The result is exact for the stored bytes. Patches overlap, so squared differences are found once
for each cell and offset, and each patch adds up its cells. A cell is the largest square that tiles
every layer's patches. The lanes of a vector work on a block of training faces at once.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from facesketch.execution.dots import RUN
from facesketch.execution.kernels import inlined, kernel
from facesketch.execution.lanes import LANES, aligned_zeros, load, minimum, splat, store, where_less
from facesketch.execution.threads import each, share
from facesketch.synthesis.cells import cut_into_cells
from facesketch.synthesis.correlation import Strip, as_block, cell_costs, empty_strip, read_strip
from facesketch.synthesis.grid import Grid, Layer, grid_for
from facesketch.synthesis.patches import Patches
from facesketch.synthesis.stack import Stack

_FAR = 2**31 - 1
_RINGS = 4  # vertical offsets that share one reading of a strip; each needs its own ring of costs
_NO_SHIFT = 128 << 8 | 128  # an offset's tag is this plus 256 × dy + dx
# What the kernels know of a node: its number, its side and its place in cells, its top edge in
# pixels, and its window.
_NODE = np.dtype(
    [
        (name, np.int64)
        for name in ("number", "cells", "row", "column", "top", "radius", "first_dx", "last_dx")
    ]
)


@dataclass(frozen=True)
class Candidates:
    """For each of a grid's N nodes, K training patches, the closest first.

    grid: the nodes.
    faces: the number of the training pair that each patch is from, N×K.
    corners: the (y, x) of each patch's top left pixel in that pair, N×K×2.
    distances: each patch's summed squared difference from the input, N×K, in the source stack's
        bytes. Multiply them by `Stack.unit` for an energy.
    """

    grid: Grid
    faces: np.ndarray
    corners: np.ndarray
    distances: np.ndarray

    def patches(
        self, stack: Stack, windows: np.ndarray, nodes: np.ndarray | None = None
    ) -> Patches:
        """The candidates of `nodes`, or of all, seen through `windows` in the images of `stack`."""
        starts = stack.address(self.corners, self.faces)
        return Patches(stack, starts if nodes is None else starts[nodes], windows)


@dataclass(frozen=True)
class _Plan:
    grids: list[Grid]
    cell: int  # its side, in pixels
    nodes: np.ndarray  # of every layer, in the order of their bottom edges
    row_starts: np.ndarray  # where in `nodes` those that end in each row of cells begin


@lru_cache(16)
def _plan(layers: tuple[Layer, ...], height: int, width: int) -> _Plan:
    grids = [grid_for(layer, height, width) for layer in layers]
    y, x = np.vstack([grid.corners for grid in grids]).T
    shapes = [(layer.size, layer.radius) for layer in layers]
    size, radius = np.repeat(shapes, [len(grid) for grid in grids], axis=0).T
    cell = int(np.gcd.reduce([y, x, size], axis=None))
    dxs = np.maximum(-radius, -x), np.minimum(radius, width - size - x)
    fields = np.arange(len(y)), size // cell, y // cell, x // cell, y, radius, *dxs
    order = np.argsort(y + size, kind="stable")
    row_starts = np.searchsorted((y + size)[order], np.arange(1, height // cell + 2) * cell)
    return _Plan(grids, cell, np.column_stack(fields)[order].ravel().view(_NODE), row_starts)


@inlined
def _patch_cost(ring: np.ndarray, slot: int, cells: int, at: int) -> Any:
    """The sum of cells × cells costs, whose bottom left one is at `at` in `ring[slot]`."""
    slots, step = len(ring), ring.shape[2] * LANES
    pitch, total = ring.shape[1] * step, splat(0)
    if cells == 2:  # the papers' fine layer, written out because it is most of the work
        here, above = slot * pitch + at, (slot - 1 if slot else slots - 1) * pitch + at
        total = load(ring, here) + load(ring, here + step)
        return total + load(ring, above) + load(ring, above + step)
    for up in range(cells):
        start = (slot - up if up <= slot else slot - up + slots) * pitch + at
        for across in range(cells):
            total = total + load(ring, start + across * step)
    return total


@kernel
def _keep_best(ring: np.ndarray, row: int, dy: int, nodes: np.ndarray, best: np.ndarray) -> None:
    """Offer `nodes`, which end in `row` of cells, their patches at `dy` and every dx."""
    span, slot = ring.shape[2], row % len(ring)
    for node in nodes:
        if abs(dy) > node.radius or node.top + dy < 0:
            continue
        cells, kept = node.cells, node.number * 2 * LANES
        unshifted = (node.column * span + (span - RUN) // 2) * LANES
        least, tag = load(best, kept), load(best, kept + LANES)
        offered = splat(_NO_SHIFT + 256 * dy + node.first_dx)
        for dx in range(node.first_dx, node.last_dx + 1):
            cost = _patch_cost(ring, slot, cells, unshifted + dx * LANES)
            tag, least = where_less(cost, least, offered, tag), minimum(least, cost)
            offered = offered + splat(1)
        if dy == 0:  # among equals, as on a flat background, the unshifted patch wins
            cost = _patch_cost(ring, slot, cells, unshifted)
            tag = where_less(least, cost, tag, splat(_NO_SHIFT))
        store(best, kept, least)
        store(best, kept + LANES, tag)


@kernel
def _scan(
    block: np.ndarray,
    cells: np.ndarray,
    nodes: np.ndarray,
    row_starts: np.ndarray,
    first_row: int,
    end_row: int,
    strip: Strip,
    rings: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `best[node]` with each face's least cost and its offset's tag.

    It serves the nodes that end in these rows of cells. A ring holds the latest rows' costs.
    """
    size, slots, radius = strip.size, rings.shape[1], (rings.shape[3] - RUN) // 2
    top_row = max(first_row - slots + 1, 0)
    for node in nodes[row_starts[first_row] : row_starts[end_row]]:
        store(best, node.number * 2 * LANES, splat(_FAR))
    for first_dy in range(-radius, radius + 1):
        # The strip at first_dy below one row of cells lies a cell further below the row above.
        if (first_dy + radius) // size % _RINGS:
            continue
        used = min((radius - first_dy) // size + 1, _RINGS)
        for lowest in range(top_row, end_row + used - 1):
            y = lowest * size + first_dy
            if y < 0 or y > (len(cells) - 1) * size:
                continue
            read_strip(block, y, strip)
            for row in range(max(lowest - used + 1, top_row), min(lowest + 1, end_row)):
                ring = rings[lowest - row]
                cell_costs(
                    strip, cells[row], cells.shape[1] // ring.shape[1], radius, ring[row % slots]
                )
                if row >= first_row:
                    ending = nodes[row_starts[row] : row_starts[row + 1]]
                    _keep_best(ring, row, y - row * size, ending, best)


@kernel
def _select(
    best: np.ndarray,
    squares: np.ndarray,
    nodes: np.ndarray,
    count: int,
    exclude: int,
    faces: np.ndarray,
    shifts: np.ndarray,
    distances: np.ndarray,
) -> None:
    """For each of `nodes`, the closest of the `count` faces, by insertion sort."""
    wanted = faces.shape[1]
    for node in nodes:
        n, own = node.number, 0
        for k in range(wanted):
            distances[n, k] = _FAR
        for face in range(count):
            cost = best[face // LANES, n, 0, face % LANES]
            if cost >= distances[n, wanted - 1] or face == exclude:
                continue
            k = wanted - 1
            while k > 0 and distances[n, k - 1] > cost:
                distances[n, k], faces[n, k] = distances[n, k - 1], faces[n, k - 1]
                k -= 1
            distances[n, k], faces[n, k] = cost, face
        for row in range(node.row, node.row + node.cells):
            for column in range(node.column, node.column + node.cells):
                own += squares[row, column]
        for k in range(wanted):
            tag = best[faces[n, k] // LANES, n, 1, faces[n, k] % LANES]
            shifts[n, k, 0], shifts[n, k, 1] = (tag >> 8) - 128, (tag & 255) - 128
            distances[n, k] += own


class PatchIndex:
    """The training faces' source images, laid out for searching. Threads may share it."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        firsts = range(0, stack.count, LANES)
        self._blocks = each(lambda first: as_block(stack.pixels[first : first + LANES]), firsts)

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
        if count < 1:
            raise ValueError("a node needs at least one candidate")
        plan = _plan(layers, stack.height, stack.width)
        cells = cut_into_cells(image.pixels[0], plan.cell)
        rows, columns = cells.squares.shape
        words = cells.words.reshape(rows, -1)
        span = 2 * max(layer.radius for layer in layers) + RUN
        ring = max(layer.size for layer in layers) // plan.cell
        best = aligned_zeros(len(self._blocks), len(plan.nodes), 2, LANES)

        def scan(start: int, stop: int) -> None:
            strip = empty_strip(plan.cell, stack.width, stack.channels)
            rings = aligned_zeros(_RINGS, ring, columns, span, LANES)
            for block in range(start // rows, -(-stop // rows)):
                part = max(start - block * rows, 0), min(stop - block * rows, rows)
                layout = plan.nodes, plan.row_starts, *part
                _scan(self._blocks[block], words, *layout, strip, rings, best[block])

        # A thread's share may end inside a block. The next then repeats a ring's rows.
        share(scan, len(self._blocks) * rows, least=5 * ring)

        faces, distances = np.empty((2, len(plan.nodes), count), np.int64)
        shifts = np.empty((*faces.shape, 2), np.int64)
        skipped = -1 if exclude is None else exclude
        share(
            lambda a, b: _select(
                best, cells.squares, plan.nodes[a:b], stack.count, skipped, faces, shifts, distances
            ),
            len(faces),
        )
        ends = np.cumsum([len(grid) for grid in plan.grids])
        parts = [slice(end - len(grid), end) for grid, end in zip(plan.grids, ends, strict=True)]
        return [
            Candidates(grid, faces[part], shifts[part] + grid.corners[:, None], distances[part])
            for grid, part in zip(plan.grids, parts, strict=True)
        ]
