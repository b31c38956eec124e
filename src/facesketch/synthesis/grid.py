"""Overlapping patches, and which of them are neighbours."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral

import numpy as np

from facesketch.errors import SettingsError

LARGEST = 64  # of a patch or a radius; larger patches would overflow 32-bit sums


@dataclass(frozen=True)
class Layer:
    """One scale: square patches of `size` that `overlap`, sought within ±`radius` pixels."""

    size: int
    overlap: int
    radius: int

    def __post_init__(self) -> None:
        whole = all(isinstance(value, Integral) for value in (self.size, self.overlap, self.radius))
        if not (whole and 0 <= self.overlap < self.size <= LARGEST and 0 <= self.radius <= LARGEST):
            raise SettingsError(
                f"{self} needs whole numbers, with 0 <= overlap < size <= {LARGEST} "
                f"and 0 <= radius <= {LARGEST}"
            )


FINE, COARSE = Layer(10, 5, 8), Layer(20, 5, 5)


def check_layers(layers: tuple[Layer, ...]) -> None:
    sizes = [layer.size for layer in layers]
    if not sizes or sizes != sorted(set(sizes)):
        raise SettingsError(f"patch sizes must rise from the finest layer, but are {sizes}")


@dataclass(frozen=True)
class Overlaps:
    """The rectangles that E pairs of patches share.

    first, second: the numbers of each pair's nodes.
    in_first, in_second: the rectangle as (y, x, height, width) from that patch's corner, E×1×4.
    """

    first: np.ndarray
    second: np.ndarray
    in_first: np.ndarray
    in_second: np.ndarray


def _overlaps(a: Grid, first: np.ndarray, b: Grid, second: np.ndarray) -> Overlaps:
    ours, theirs = a.corners[first], b.corners[second]
    start = np.maximum(ours, theirs)
    extent = np.minimum(ours + a.layer.size, theirs + b.layer.size) - start
    windows = (np.hstack([start - corners, extent])[:, None] for corners in (ours, theirs))
    return Overlaps(first, second, *windows)


@dataclass(frozen=True, eq=False)
class Grid:
    """A layer's patches, or nodes, numbered by rows. The last ones lie flush with the edges.

    ys, xs: the first pixel of each row of nodes, and of each column.
    """

    layer: Layer
    ys: np.ndarray
    xs: np.ndarray

    def __len__(self) -> int:
        return len(self.ys) * len(self.xs)

    @cached_property
    def corners(self) -> np.ndarray:
        """The (y, x) of each node's top left pixel: N×2."""
        return np.stack(np.meshgrid(self.ys, self.xs, indexing="ij"), axis=2).reshape(-1, 2)

    @cached_property
    def whole(self) -> np.ndarray:
        """Each node's whole patch as a window: N×1×4."""
        return np.tile([0, 0, self.layer.size, self.layer.size], (len(self), 1, 1))

    @cached_property
    def neighbours(self) -> Overlaps:
        """Each node with the one to its right, then each with the one below."""
        nodes = np.arange(len(self)).reshape(len(self.ys), -1)
        first = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
        second = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
        return _overlaps(self, first, self, second)

    @cached_property
    def links(self) -> np.ndarray:
        """Each node's (edge, neighbour) to the right, below, left and above, or −1: N×4×2."""
        first, second = self.neighbours.first, self.neighbours.second
        edges, down = np.arange(len(first)), (second - first == len(self.xs)).astype(int)
        links = np.full((len(self), 4, 2), -1)
        links[first, down] = np.column_stack([edges, second])
        links[second, 2 + down] = np.column_stack([edges, first])
        return links

    @cached_property
    def margins(self) -> np.ndarray:
        """Each node's overlaps with those four neighbours, as windows: N×4×4."""
        edges, nothing = self.links[..., 0], np.zeros((1, 4), int)
        sides = (self.neighbours.in_first, edges[:, :2]), (self.neighbours.in_second, edges[:, 2:])
        return np.hstack([np.vstack([windows[:, 0], nothing])[own] for windows, own in sides])


@lru_cache(64)
def grid_for(layer: Layer, height: int, width: int) -> Grid:
    if layer.size > min(height, width):
        raise SettingsError(f"a patch of {layer.size} does not fit in {width}×{height}")

    def starts(length: int) -> np.ndarray:
        last = length - layer.size
        return np.append(np.arange(0, last, layer.size - layer.overlap), last)

    return Grid(layer, starts(height), starts(width))


@lru_cache(64)
def coverage(fine: Grid, coarse: Grid) -> Overlaps:
    """Each fine node (first) with the coarse node that covers the most of it (second)."""

    def parents(own: np.ndarray, above: np.ndarray) -> np.ndarray:
        ends = np.minimum(own[:, None] + fine.layer.size, above + coarse.layer.size)
        return (ends - np.maximum(own[:, None], above)).argmax(axis=1)

    rows, columns = parents(fine.ys, coarse.ys), parents(fine.xs, coarse.xs)
    second = (rows[:, None] * len(coarse.xs) + columns).ravel()
    return _overlaps(fine, np.arange(len(fine)), coarse, second)
