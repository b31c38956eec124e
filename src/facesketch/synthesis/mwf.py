"""The Markov weight field of Zhou, Kuang and Wong (CVPR 2012)."""

from dataclasses import dataclass

from facesketch.errors import SettingsError
from facesketch.synthesis.cascade import Programme, cascade
from facesketch.synthesis.direction import Method
from facesketch.synthesis.exemplars import Exemplars, Solution, residual_gram
from facesketch.synthesis.grid import COARSE, FINE, Layer, check_layers
from facesketch.synthesis.search import Candidates
from facesketch.synthesis.stack import Stack, products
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
        if not (self.alpha >= 0 and self.consistency >= 0 and self.tolerance >= 0):
            raise SettingsError("alpha, consistency and tolerance must be 0 or more")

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
            programme = self.programme(image, exemplars, layer, coarser)
            weights, objective = cascade(programme, start, self.iterations, self.tolerance)
            solution = Solution(layer, weights)
            if layer is not layers[0]:
                coarser = Stack([render(solution, exemplars.target.pixels, "average")])
        return solution, objective

    def programme(
        self, image: Stack, exemplars: Exemplars, layer: Candidates, coarser: Stack | None
    ) -> Programme:
        """Equations 5 to 10: the quadratic programme, in blocks by node and by edge."""
        target, grid = exemplars.target, layer.grid

        # ‖t_i − Σ w p‖²
        own = residual_gram(exemplars.source, layer, image)

        # ‖Σ w s − c_i‖²
        if coarser is not None:
            own += self.consistency * residual_gram(target, layer, coarser)

        # α ‖Σ w_i o_i − Σ w_j o_j‖²
        scale = self.alpha * target.unit
        margins = layer.patches(target, grid.margins)
        own += scale * products(margins, margins)
        cross = products(*exemplars.shared(layer, layer, grid.neighbours))
        return Programme(grid, own, cross, scale)
