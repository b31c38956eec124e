"""The cascade decomposition method: Algorithm 1 of Zhou, Kuang and Wong."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facesketch.execution.kernels import inlined, kernel
from facesketch.execution.lanes import (
    LANES,
    lane_min,
    lane_numbers,
    lane_sum,
    load,
    loadable,
    minimum,
    padded,
    splat,
    store,
    where_less,
)
from facesketch.execution.threads import share
from facesketch.synthesis.grid import Grid

_MOST_STEPS = 200  # in one visit to a node
_BATCH = 32  # nodes that step in turn, so that the processor overlaps their work
# A node is solved when its candidates' gradients agree to within this many times the tolerance,
# as a share of a node's mean energy, or to within float32's rounding.
_SLACK, _ROUNDING = 20, 1e-6
_TINY = np.float32(1e-30)  # keeps a step between identical candidates finite


@dataclass(frozen=True)
class Programme:
    """A quadratic programme in each node's weights w_i, which are 0 or more and sum to 1.

    Minimise Σ_i (linear_iᵀ w_i − ½ w_iᵀ within_i w_i) + Σ_e w_firstᵀ between_e w_second, where the
    edges e are `grid.neighbours`. `within` holds squared distances, so the programme is convex.
    """

    grid: Grid
    linear: np.ndarray  # N×K
    within: np.ndarray  # N×K×K
    between: np.ndarray  # E×K×K


@inlined
def _mixed(matrices: np.ndarray, index: int, weights: np.ndarray, node: int, start: int) -> Any:
    """The rows of `matrices[index]` summed by a node's weights, from column `start`."""
    count, total = matrices.shape[1], splat(0.0)
    for m in range(count):
        row = load(matrices, (index * count + m) * count + start)
        total = total + splat(weights[np.uint64(node), m]) * row
    return total


@inlined
def _find_gradient(terms: Any, weights: np.ndarray, node: int, out: np.ndarray, slot: int) -> None:
    links, linear, within, between = terms
    count, width = within.shape[1], weights.shape[1]
    for start in range(0, width, LANES):
        gradient = load(linear, node * width + start) - _mixed(within, node, weights, node, start)
        for side in range(2, 4):  # the edges on which this node is the second
            edge, other = links[np.uint64(node), side, 0], links[np.uint64(node), side, 1]
            if edge >= 0:
                gradient = gradient + _mixed(between, edge, weights, other, start)
        store(out, slot * width + start, gradient)
    for side in range(2):
        edge, other = links[np.uint64(node), side, 0], links[np.uint64(node), side, 1]
        for k in range(count if edge >= 0 else 0):
            total = splat(0.0)
            for start in range(0, width, LANES):
                row = load(between, (edge * count + k) * count + start)
                total = total + row * load(weights, other * width + start)
            out[slot, k] += lane_sum(total)


@inlined
def _steepest_pair(gradients: np.ndarray, at: int, weights: np.ndarray, node: int) -> Any:
    """The candidate with the lowest gradient, and the one with the highest that has weight."""
    zero, never = splat(0.0), splat(np.inf)
    lowest = negated = never
    ups = downs = numbers = lane_numbers()
    for start in range(0, weights.shape[1], LANES):
        gradient = load(gradients, at + start)
        weight = load(weights, node * weights.shape[1] + start)
        held = where_less(zero, weight, zero - gradient, never)
        ups, lowest = where_less(gradient, lowest, numbers, ups), minimum(gradient, lowest)
        downs, negated = where_less(held, negated, numbers, downs), minimum(held, negated)
        numbers = numbers + splat(LANES)
    up = lane_min(where_less(splat(lane_min(lowest)), lowest, numbers, ups))
    down = lane_min(where_less(splat(lane_min(negated)), negated, numbers, downs))
    return np.uint32(up), np.uint32(down)


@kernel
def _improve(
    nodes: np.ndarray,
    terms: Any,
    weights: np.ndarray,
    slack: float,
    gradients: np.ndarray,
    active: np.ndarray,
) -> float:
    """Equation 15 for each of `nodes`, of which no two touch. Returns how much the energy fell.

    Weight moves between two candidates at a time, by the exact best amount. That needs no
    inverse, so a singular Hessian does no harm, and the energy cannot rise.
    """
    within, width, fall = terms[2], weights.shape[1], 0.0
    count = within.shape[1]
    for first in range(0, len(nodes), _BATCH):
        left = min(_BATCH, len(nodes) - first)
        for i in range(left):
            active[i] = i
            _find_gradient(terms, weights, nodes[first + i], gradients, i)
        for _ in range(_MOST_STEPS):
            stepping, left = left, 0
            for i in range(stepping):
                slot = active[i]
                node = np.uint32(nodes[np.uint64(first + slot)])
                up, down = _steepest_pair(gradients, slot * width, weights, node)
                gap, curve = gradients[slot, down] - gradients[slot, up], within[node, up, down]
                going = gap > slack
                moved = min(gap / (curve + curve + _TINY), weights[node, down]) * np.float32(going)
                weights[node, up] += moved
                weights[node, down] -= moved
                fall += moved * (gap - moved * curve)
                for start in range(0, width, LANES):
                    change = load(within, (node * count + down) * count + start)
                    change = change - load(within, (node * count + up) * count + start)
                    at = slot * width + start
                    store(gradients, at, load(gradients, at) + splat(moved) * change)
                active[np.uint64(left)] = slot
                left += going
            if left == 0:
                break
    return fall


@kernel
def _energy(start: int, stop: int, terms: Any, weights: np.ndarray, gradient: np.ndarray) -> float:
    """The objective's share that falls to these nodes."""
    linear, count, energy = terms[1], terms[2].shape[1], 0.0
    for node in range(start, stop):
        _find_gradient(terms, weights, node, gradient, 0)
        for k in range(count):
            energy += weights[node, k] * (linear[node, k] + gradient[0, k])
    return energy / 2


def cascade(
    programme: Programme, start: np.ndarray, iterations: int, tolerance: float
) -> tuple[np.ndarray, list[float]]:
    """The weights, N×K, and the objective at the `start` and after each iteration.

    It stops early when an iteration lowers the objective by less than `tolerance` of it.
    """
    # Equations 13 and 14: the squares of a checkerboard, of which no two of one colour touch.
    nodes, count = start.shape
    colours = np.add(*np.divmod(np.arange(nodes), len(programme.grid.xs))) % 2
    sets = [np.flatnonzero(colours == colour) for colour in (0, 1)]

    # Rows are padded to whole vectors with candidates that can get no weight.
    weights, linear = padded(start, 0), padded(programme.linear, np.inf)
    terms = programme.grid.links, linear, loadable(programme.within), loadable(programme.between)

    def room() -> np.ndarray:
        return np.empty((_BATCH, weights.shape[1]), np.float32)

    def visit(chosen: np.ndarray, slack: np.float32) -> float:
        def work(a: int, b: int) -> float:
            return _improve(chosen[a:b], terms, weights, slack, room(), np.empty(_BATCH, np.uint32))

        return sum(share(work, len(chosen)))

    objective = [sum(share(lambda a, b: _energy(a, b, terms, weights, room()), nodes))]
    for _ in range(iterations):
        slack = np.float32(max(_SLACK * tolerance, _ROUNDING) * abs(objective[-1]) / nodes)
        fall = sum(visit(chosen, slack) for chosen in sets)
        objective.append(objective[-1] - fall)
        if fall <= tolerance * objective[-1]:
            break
    found = weights[:, :count].astype(np.float64)
    return found / found.sum(axis=1, keepdims=True), objective
