"""Groups of patches, and the squared distances between them."""

from dataclasses import dataclass

import numpy as np

from facesketch.execution.dots import load_shorts, squared_differences
from facesketch.execution.kernels import inlined, kernel
from facesketch.execution.lanes import (
    LANES,
    aligned_zeros,
    lane_sums,
    load,
    splat,
    store,
    with_margin,
)
from facesketch.execution.threads import share
from facesketch.synthesis.stack import Stack

_SHORTS = 2 * LANES  # the int16 in a vector
_TILE = 5  # patches that are compared with one at a time; the kernel has a sum for each


@dataclass(frozen=True)
class Patches:
    """E groups of K patches in a stack. A group's patches are all seen through its R windows.

    stack: the images that they lie in.
    starts: each patch's `Stack.address`, E×K.
    windows: (y, x, height, width) in pixels from the patch's corner, E×R×4.
    """

    stack: Stack
    starts: np.ndarray
    windows: np.ndarray

    def _most_bytes(self) -> int:
        areas = (self.windows[..., 2] * self.windows[..., 3]).clip(0).sum(axis=1)
        return int(areas.max(initial=0)) * self.stack.channels

    def _arrays(self, part: slice) -> tuple[np.ndarray, ...]:
        picked = (np.ascontiguousarray(one[part], np.int64) for one in (self.starts, self.windows))
        return self.stack.flat, *picked


@inlined
def _pack(
    patches: tuple[np.ndarray, ...], group: int, channels: int, pitch: int, packed: np.ndarray
) -> int:
    """Put each patch's windows end to end in a row of `packed`, and return their length."""
    flat, starts, windows = patches
    count, room, length = starts.shape[1], packed.shape[1], 0
    for w in range(windows.shape[1]):
        at = windows[group, w, 0] * pitch + windows[group, w, 1] * channels
        height, width = windows[group, w, 2], max(windows[group, w, 3], 0) * channels
        end = at + (height - 1) * pitch + width
        for k in range(count):
            if starts[group, k] + at < 0 or starts[group, k] + end > len(flat) - _SHORTS:
                raise ValueError("a window leaves the stack")
        for _ in range(height):
            # Each store's overhang is covered by the next.
            for x in range(0, width, _SHORTS):
                for k in range(count):
                    row = load_shorts(flat, starts[group, k] + at + x)
                    store(packed, k * room + length + x, row)
            at, length = at + pitch, length + width
    for k in range(count):
        store(packed, k * room + length, splat(0))
    return length


@kernel
def _distances(
    first: tuple[np.ndarray, ...],
    second: tuple[np.ndarray, ...],
    same: bool,
    channels: int,
    pitch: int,
    scale: float,
    left: np.ndarray,
    right: np.ndarray,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """`left` and `right` are room for a group's packed patches, and `table` for its result."""
    rows, columns, room = first[1].shape[1], second[1].shape[1], left.shape[1]
    for group in range(len(out)):
        length = _pack(first, group, channels, pitch, left)
        if not same and _pack(second, group, channels, pitch, right) != length:
            raise ValueError("the two sides' windows must be of one size")
        for k in range(rows):
            # In this order, too, each store's overhang is covered by the next.
            for m in range(k - k % _TILE if same else 0, columns, _TILE):
                a = b = c = d = e = splat(0)
                x = 0
                while x < length:
                    own, at = load(left, k * room + x), m * room + x
                    a = a + squared_differences(own, load(right, at))
                    b = b + squared_differences(own, load(right, at + room))
                    c = c + squared_differences(own, load(right, at + 2 * room))
                    d = d + squared_differences(own, load(right, at + 3 * room))
                    e = e + squared_differences(own, load(right, at + 4 * room))
                    x += _SHORTS
                store(table, k * columns + m, lane_sums((a, b, c, d, e)) * splat(scale))
        if same:
            for k in range(_TILE, rows):
                for m in range(k - k % _TILE):
                    table[np.uint64(k * columns + m)] = table[np.uint64(m * columns + k)]
        for i in range(out.shape[1]):
            out[group, i] = table[i]


def squared_distances(a: Patches, b: Patches, weight: float = 1.0) -> np.ndarray:
    """The squared distance from each patch of `a` to each of the same group of `b`.

    The result is E×K×M float32, in the energy of `Stack.unit`, times `weight`.
    """
    stack, (groups, rows), columns = a.stack, a.starts.shape, b.starts.shape[1]
    if stack.pixels.shape[1:] != b.stack.pixels.shape[1:]:
        raise ValueError("the two stacks must hold images of one shape")
    if {len(a.windows), len(b.windows), len(b.starts)} != {groups}:
        raise ValueError("both sides need patches and windows for the same groups")
    out = with_margin(groups, rows * columns)
    vectors = max(a._most_bytes(), b._most_bytes()) // _SHORTS + 2

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        left, right = aligned_zeros(2, max(rows, columns) + _TILE, vectors * LANES).view(np.int16)
        room = left, left if a is b else right, np.empty(rows * columns + LANES, np.float32)
        layout = stack.channels, stack.width * stack.channels, weight * stack.unit
        _distances(a._arrays(part), b._arrays(part), a is b, *layout, *room, out[part])

    share(work, groups, least=100)
    return out.reshape(groups, rows, columns)
