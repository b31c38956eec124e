"""The Markov weight field of Zhou, Kuang and Wong (CVPR 2012)."""

from dataclasses import dataclass

import numpy as np

from facesketch.errors import SettingsError
from facesketch.synthesis.cascade import Programme, cascade
from facesketch.synthesis.direction import Method
from facesketch.synthesis.exemplars import Exemplars, Solution, distances_to
from facesketch.synthesis.grid import COARSE, FINE, Layer, check_layers
from facesketch.synthesis.patches import squared_distances
from facesketch.synthesis.search import Candidates
from facesketch.synthesis.stack import Stack
from facesketch.synthesis.stitch import render

POSE_RADIUS = 20  # the paper's 50×50 and 60×60 regions, for turned heads


@dataclass(frozen=True)
class MWF(Method):
    """Blends each node's candidates, with the weights that best fit the input and the neighbours.

    layers: the scales, finest first; they are solved from the coarsest.
    candidates: K, the patches in a blend.
    alpha: the weight of agreement in the overlaps.
    consistency: the weight of agreement with the coarser layer's result.
    iterations, tolerance: the cascade stops after that many iterations, or when one lowers the
        objective by less than that share.
    """

    layers: tuple[Layer, ...] = (FINE, COARSE)
    candidates: int = 10
    alpha: float = 0.25
    consistency: float = 0.08
    iterations: int = 100
    tolerance: float = 2e-4

    def __post_init__(self) -> None:
        check_layers(self.layers)
        if not (self.candidates >= 1 and self.iterations >= 0):
            raise SettingsError("candidates must be 1 or more, and iterations 0 or more")
        if not all(0 <= one <= 1e9 for one in (self.alpha, self.consistency, self.tolerance)):
            raise SettingsError("alpha, consistency and tolerance must be from 0 to 1e9")

    def solve(self, image: Stack, exemplars: Exemplars, exclude: int | None = None) -> Solution:
        return self.trace(image, exemplars, exclude)[0]

    def trace(
        self, image: Stack, exemplars: Exemplars, exclude: int | None = None
    ) -> tuple[Solution, list[float]]:
        """The solution, and the finest layer's objective at each iteration."""
        layers = exemplars.index.search(image, self.layers, self.candidates, exclude)
        coarser = None
        # Section 5.1: coarse to fine.
        for layer in reversed(layers):
            closeness = 1 / (layer.distances + 1.0)
            start = closeness / closeness.sum(axis=1, keepdims=True)
            programme = self.programme(exemplars, layer, coarser)
            weights, objective = cascade(programme, start, self.iterations, self.tolerance)
            solution = Solution(layer, weights)
            if layer is not layers[0]:
                coarser = Stack([render(solution, exemplars.target.pixels, "average")])
        return solution, objective

    def programme(
        self, exemplars: Exemplars, layer: Candidates, coarser: Stack | None
    ) -> Programme:
        """Equations 5 to 10: the quadratic programme, in blocks by node and by edge.

        Weights sum to 1, so each term can be written with squared distances between patches:
        ‖Σ w_k a_k − Σ v_m b_m‖² = wᵀ D(a, b) v − ½ wᵀ D(a, a) w − ½ vᵀ D(b, b) v.
        """
        source, target, grid = exemplars.source, exemplars.target, layer.grid

        def among(stack: Stack, windows: np.ndarray, weight: float) -> np.ndarray:
            patches = layer.patches(stack, windows)
            return squared_distances(patches, patches, weight)

        # ‖t_i − Σ w p‖²
        linear, within = layer.distances * source.unit, among(source, grid.whole, 1)

        # ‖Σ w s − c_i‖²
        if coarser is not None:
            linear += self.consistency * distances_to(coarser, target, layer)
            within += among(target, grid.whole, self.consistency)

        # α ‖Σ w_i o_i − Σ w_j o_j‖²
        within += among(target, grid.margins, self.alpha)
        between = squared_distances(*exemplars.shared(layer, layer, grid.neighbours), self.alpha)
        return Programme(grid, linear, within, between)
