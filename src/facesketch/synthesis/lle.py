"""The patch-wise locally linear synthesis of Liu et al. (CVPR 2005), a baseline of both papers."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from facesketch.errors import SettingsError
from facesketch.synthesis.direction import Method
from facesketch.synthesis.exemplars import Exemplars, Solution, residual_gram
from facesketch.synthesis.grid import FINE, Layer
from facesketch.synthesis.stack import Stack


@dataclass(frozen=True)
class LLE(Method):
    """Each patch on its own takes the weights that best rebuild it from its nearest neighbours.

    The weights sum to 1 and may be negative. `ridge` steadies them, as a share of the mean error.
    """

    layers: tuple[Layer, ...] = (FINE,)
    candidates: int = 5
    ridge: float = 0.05
    stitch: ClassVar[str] = "average"

    def __post_init__(self) -> None:
        if not (len(self.layers) == 1 and self.candidates >= 1 and self.ridge > 0):
            raise SettingsError("lle needs one layer, 1 or more candidates, and a ridge above 0")

    def solve(self, image: Stack, exemplars: Exemplars, exclude: int | None = None) -> Solution:
        (layer,) = exemplars.index.search(image, self.layers, self.candidates, exclude)
        gram = residual_gram(exemplars.source, layer, image)
        count = gram.shape[1]
        ridge = self.ridge * np.trace(gram, axis1=1, axis2=2) / count + 1e-9
        steadied = gram + ridge[:, None, None] * np.eye(count)
        weights = np.linalg.solve(steadied, np.ones((len(gram), count, 1)))[..., 0]
        return Solution(layer, weights / weights.sum(axis=1, keepdims=True))
