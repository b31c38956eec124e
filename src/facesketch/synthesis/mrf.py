"""The multiscale Markov random field of Wang and Tang (TPAMI 2009)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from facesketch.errors import SettingsError
from facesketch.execution.lanes import with_margin
from facesketch.synthesis.belief import propagate
from facesketch.synthesis.direction import Method
from facesketch.synthesis.exemplars import Exemplars, Solution
from facesketch.synthesis.grid import COARSE, FINE, Layer, check_layers, coverage
from facesketch.synthesis.patches import squared_distances
from facesketch.synthesis.search import Candidates
from facesketch.synthesis.stack import Stack


@dataclass(frozen=True)
class MRF(Method):
    """Chooses one training patch for each node, so that it fits the input and its neighbours.

    layers: the scales, finest first; the finest is the result.
    candidates: K, the states of a node.
    sigma_e, sigma_c: the spreads of the local evidence and of the overlaps. A larger
        `sigma_e / sigma_c` is smoother and less faithful.
    estimate: "map" keeps each node's likeliest patch; "mmse" blends them, which blurs.
    iterations: rounds of belief propagation; 0 keeps each node's closest patch.
    """

    layers: tuple[Layer, ...] = (FINE, COARSE)
    candidates: int = 10
    sigma_e: float = 0.5
    sigma_c: float = 1.0
    estimate: str = "map"
    iterations: int = 5

    def __post_init__(self) -> None:
        check_layers(self.layers)
        if self.estimate not in ("map", "mmse"):
            raise SettingsError(f"estimate must be map or mmse, not {self.estimate!r}")
        if not (self.candidates >= 1 and self.iterations >= 0):
            raise SettingsError("candidates must be 1 or more, and iterations 0 or more")
        if not (self.sigma_e >= 1e-9 and self.sigma_c >= 1e-9):
            raise SettingsError("sigma_e and sigma_c must be 1e-9 or more")

    def solve(self, image: Stack, exemplars: Exemplars, exclude: int | None = None) -> Solution:
        # Section 2.2: patch matching.
        layers = exemplars.index.search(image, self.layers, self.candidates, exclude)

        # Equation 3: the local evidence Φ.
        distances = np.concatenate([layer.distances for layer in layers])
        evidence = distances * (exemplars.source.unit / (2 * self.sigma_e**2))

        # Equations 4 and 12: the compatibility Ψ, within and between layers.
        ends, pair = _network(layers, exemplars, 1 / (2 * self.sigma_c**2))

        # Equations 7 to 10.
        summed = self.estimate == "mmse"
        beliefs = propagate(evidence, ends, pair, self.iterations, summed=summed)
        beliefs = beliefs[: len(layers[0].grid)].astype(np.float64)
        if not summed:
            return Solution(layers[0], np.eye(beliefs.shape[1])[beliefs.argmin(axis=1)])
        odds = np.exp(beliefs.min(axis=1, keepdims=True) - beliefs)
        return Solution(layers[0], odds / odds.sum(axis=1, keepdims=True))


def _network(
    layers: list[Candidates], exemplars: Exemplars, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's two nodes, numbered through all layers, and its overlaps' weighted distances."""
    bases = np.cumsum([0] + [len(layer.grid) for layer in layers])
    links = [(n, n, layer.grid.neighbours) for n, layer in enumerate(layers)]
    links += [(n, n + 1, coverage(a.grid, b.grid)) for n, (a, b) in enumerate(pairwise(layers))]
    ends = [np.column_stack([o.first + bases[m], o.second + bases[n]]) for m, n, o in links]
    shared = (exemplars.shared(layers[m], layers[n], overlaps) for m, n, overlaps in links)
    mismatch = [squared_distances(*sides, weight) for sides in shared]
    pair = with_margin(sum(map(len, mismatch)), *mismatch[0].shape[1:])
    return np.concatenate(ends), np.concatenate(mismatch, out=pair)
