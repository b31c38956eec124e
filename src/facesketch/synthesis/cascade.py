"""The cascade decomposition method: Algorithm 1 of Zhou, Kuang and Wong."""

from dataclasses import dataclass

import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.execution.threads import share
from facesketch.synthesis.grid import Grid

_MOST_STEPS = 200


@dataclass(frozen=True)
class Programme:
    """Minimise Σ_i w_iᵀ own_i w_i − 2 scale Σ_e w_firstᵀ cross_e w_second, each w_i on the simplex.

    The edges are `grid.neighbours`.
    """

    grid: Grid
    own: np.ndarray  # N×K×K
    cross: np.ndarray  # E×K×K
    scale: float


@kernel
def _improve(
    nodes: np.ndarray,
    links: np.ndarray,
    own: np.ndarray,
    cross: np.ndarray,
    scale: float,
    weights: np.ndarray,
    slack: float,
    steps: int,
) -> tuple[float, float]:
    """Equation 15 for each node. Returns the nodes' energy before, and how much it fell.

    Weight moves between two candidates at a time, by the exact best amount. That needs no
    inverse, so a singular Hessian does no harm, and the energy cannot rise.
    """
    count = weights.shape[1]
    slope, pull = np.empty(count), np.empty(count)
    energy = fall = 0.0
    for n in nodes:
        for k in range(count):
            slope[k] = pull[k] = 0.0
        for side in range(4):
            e, other = links[n, side, 0], links[n, side, 1]
            if e < 0:
                continue
            for m in range(count):
                w = weights[other, m]
                if w > 0 and side < 2:
                    for k in range(count):
                        pull[k] += w * cross[e, k, m]
                elif w > 0:
                    for k in range(count):
                        pull[k] += w * cross[e, m, k]
        for m in range(count):
            w = weights[n, m]
            if w > 0:
                for k in range(count):
                    slope[k] += w * own[n, m, k]
        for k in range(count):
            slope[k] -= scale * pull[k]
            energy += weights[n, k] * slope[k]

        for _ in range(steps):
            up, down, lowest, highest = 0, 0, np.inf, -np.inf
            for k in range(count):
                if slope[k] < lowest:
                    up, lowest = k, slope[k]
                held = slope[k] if weights[n, k] > 0 else -np.inf
                if held > highest:
                    down, highest = k, held
            gap = highest - lowest
            if gap <= slack:
                break
            curve = own[n, up, up] + own[n, down, down] - 2 * own[n, up, down]
            moved = weights[n, down] if gap >= curve * weights[n, down] else gap / curve
            weights[n, up] += moved
            weights[n, down] -= moved
            fall += moved * (2 * gap - moved * curve)
            for k in range(count):
                slope[k] += moved * (own[n, up, k] - own[n, down, k])
    return energy, fall


def cascade(
    programme: Programme, start: np.ndarray, iterations: int, tolerance: float
) -> tuple[np.ndarray, list[float]]:
    """The weights, and the objective at the `start` and after each iteration.

    It stops early when an iteration lowers the objective by less than `tolerance` of it.
    """
    # Equations 13 and 14: the squares of a checkerboard, of which no two of one colour touch.
    colours = np.add(*np.divmod(np.arange(len(start)), len(programme.grid.xs))) % 2
    sets = [np.flatnonzero(colours == colour) for colour in (0, 1)]
    weights = np.array(start, np.float64, order="C")
    terms = programme.grid.links, programme.own, programme.cross, programme.scale, weights

    def visit(nodes: np.ndarray, slack: float, steps: int) -> np.ndarray:
        parts = share(lambda a, b: _improve(nodes[a:b], *terms, slack, steps), len(nodes))
        return np.sum(parts, axis=0)

    objective = [float(visit(np.arange(len(weights)), 0.0, 0)[0])]
    for _ in range(iterations):
        slack = 10 * tolerance * objective[-1] / len(weights) + 1e-12
        fall = sum(visit(nodes, slack, _MOST_STEPS)[1] for nodes in sets)
        objective.append(objective[-1] - float(fall))
        if fall <= tolerance * objective[-1]:
            break
    return weights, objective
