"""What a solver works from, and what it returns."""

from dataclasses import dataclass

import numpy as np

from facesketch.synthesis.grid import Overlaps
from facesketch.synthesis.search import Candidates, PatchIndex
from facesketch.synthesis.stack import Patches, Stack, products


class Exemplars:
    """Aligned training pairs: `source` is searched, and `target` is drawn from."""

    def __init__(self, source: Stack, target: Stack) -> None:
        self.source, self.target = source, target
        self.index = PatchIndex(source)

    def shared(
        self, first: Candidates, second: Candidates, overlaps: Overlaps
    ) -> tuple[Patches, Patches]:
        """Each overlap as its two nodes' candidate target patches show it."""
        return (
            first.patches(self.target, overlaps.in_first, overlaps.first),
            second.patches(self.target, overlaps.in_second, overlaps.second),
        )


@dataclass(frozen=True)
class Solution:
    """Which training patches make the result, and in what shares."""

    candidates: Candidates
    weights: np.ndarray  # N×K; each row sums to 1


def residual_gram(stack: Stack, candidates: Candidates, wanted: Stack) -> np.ndarray:
    """G, N×K×K, such that wᵀGw = ‖Σ w_k patch_k − wanted patch‖² for weights that sum to 1."""
    grid = candidates.grid
    patches = candidates.patches(stack, grid.whole)
    own = Patches(wanted, wanted.address(grid.corners)[:, None], grid.whole)
    to_wanted = products(patches, own, as_distance=True)
    gram = products(patches, patches, as_distance=True)
    gram -= to_wanted
    gram -= to_wanted.swapaxes(1, 2)
    gram *= -stack.unit / 2
    return gram
