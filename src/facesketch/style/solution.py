"""A patch method's solution, in the terms of the papers."""

import numpy as np

from facesketch.synthesis.exemplars import Solution
from facesketch.synthesis.grid import Grid
from facesketch.synthesis.stitch import render


class PatchSolution:
    """What `Style.solve` returns: K candidates and their weights, for each of N nodes.

    A node is one patch of the finest layer. Nodes are numbered row by row, and each one's
    candidates are sorted by cost. All positions are (y, x) of a patch's top left corner, in pixels
    of the 200×250 frame.
    """

    def __init__(self, solution: Solution, targets: np.ndarray, unit: float, stitch: str) -> None:
        self._solution, self._targets, self._unit, self._stitch = solution, targets, unit, stitch

    @property
    def grid(self) -> Grid:
        """The nodes: `grid.corners` is their N×2 positions, and `grid.layer.size` their side."""
        return self._solution.candidates.grid

    @property
    def exemplars(self) -> np.ndarray:
        """N×K: the pair that each candidate is cut from, as an index into `Style.names`."""
        return self._solution.candidates.faces

    @property
    def positions(self) -> np.ndarray:
        """N×K×2: where in that pair each candidate lies."""
        return self._solution.candidates.corners

    @property
    def costs(self) -> np.ndarray:
        """N×K: the sum of squared differences between the input's patch and each candidate's.

        Grey is measured as level/255, and colour as CIE Luv/100. A sketch is compared after its
        contrast is stretched.
        """
        return self._solution.candidates.distances * self._unit

    @property
    def weights(self) -> np.ndarray:
        """N×K: each candidate's share in its node's patch. Each row sums to 1.

        An MRF's MAP estimate gives one candidate all of it. LLE's weights can be negative.
        """
        return self._solution.weights

    def patches(self) -> np.ndarray:
        """The candidates' pixels on the side that is drawn: N×K×size×size bytes, ×3 in colour."""
        steps = np.arange(self.grid.layer.size)
        top, left = (self.positions[..., axis, None, None] for axis in (0, 1))
        return self._targets[self.exemplars[..., None, None], top + steps[:, None], left + steps]

    def render(self, stitch: str | None = None) -> np.ndarray:
        """The weighted patches joined into one image: 250×200 bytes, ×3 in colour.

        stitch: "cut" for a minimum-error boundary cut, or "average"; by default, the method's own.
        """
        return render(self._solution, self._targets, stitch or self._stitch)
