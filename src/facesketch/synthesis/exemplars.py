"""What a solver works from, and what it returns."""

from dataclasses import dataclass

import numpy as np

from facesketch.synthesis.grid import Overlaps
from facesketch.synthesis.patches import Patches, squared_distances
from facesketch.synthesis.search import Candidates, PatchIndex
from facesketch.synthesis.stack import Stack


class Exemplars:
    """A style's aligned training pairs, as a solver sees them.

    source: the `Stack` of the side that is searched, such as the photos.
    target: the `Stack` of the side that is drawn from, in the same order.
    index: the `PatchIndex` of `source`.
    """

    def __init__(self, source: Stack, target: Stack) -> None:
        self.source, self.target = source, target
        self.index = PatchIndex(source)

    def shared(
        self, first: Candidates, second: Candidates, overlaps: Overlaps
    ) -> tuple[Patches, Patches]:
        """Each of E overlaps, as the K target patches of each of its two nodes show it."""
        return (
            first.patches(self.target, overlaps.in_first, overlaps.first),
            second.patches(self.target, overlaps.in_second, overlaps.second),
        )


@dataclass(frozen=True)
class Solution:
    """Which training patches make the result, and in what shares.

    candidates: the K patches that were considered for each of N nodes.
    weights: each one's share of its node, N×K. A row sums to 1.
    """

    candidates: Candidates
    weights: np.ndarray

    def __post_init__(self) -> None:
        if np.shape(self.weights) != self.candidates.faces.shape:
            raise ValueError(
                f"the weights must be {self.candidates.faces.shape}, as the candidates are"
            )


def distances_to(wanted: Stack, stack: Stack, candidates: Candidates) -> np.ndarray:
    """From each node's patch of `wanted` to its candidates in `stack`: N×K squared distances."""
    grid = candidates.grid
    own = Patches(wanted, wanted.address(grid.corners)[:, None], grid.whole)
    return squared_distances(own, candidates.patches(stack, grid.whole))[:, 0]


def residual_gram(stack: Stack, candidates: Candidates, wanted: Stack) -> np.ndarray:
    """G, N×K×K, such that wᵀGw = ‖Σ w_k patch_k − wanted patch‖² for weights that sum to 1.

    The patches are the candidates' in `stack`, and the result is an energy, as `Stack.unit` tells.
    """
    patches = candidates.patches(stack, candidates.grid.whole)
    to_wanted = distances_to(wanted, stack, candidates).astype(np.float64)
    return (to_wanted[:, :, None] + to_wanted[:, None] - squared_distances(patches, patches)) / 2
