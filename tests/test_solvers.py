"""Belief propagation, the cascade and the cut, each against an independent answer."""

from itertools import product

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES, framed
from scipy.optimize import LinearConstraint, minimize

from facesketch import LLE, MRF, MWF, Layer
from facesketch.synthesis.belief import propagate
from facesketch.synthesis.cascade import cascade
from facesketch.synthesis.exemplars import Exemplars, Solution
from facesketch.synthesis.stack import Stack, encode
from facesketch.synthesis.stitch import cheapest_path, render


def problem(height, width, top=112, left=60, faces=8):
    """A corner of a starter photo, with the same corner of others' pairs as exemplars."""
    photos, sketches = (
        [
            encode(framed(file)[top : top + height, left : left + width])
            for file in files[: faces + 1]
        ]
        for files in (PHOTOS, SKETCHES)
    )
    return Stack(photos[:1]), Exemplars(Stack(photos[1:]), Stack(sketches[1:]))


def laid_out(stack, candidates, node):
    """A node's candidates where they would lie in the result, NaN elsewhere: K×H×W×channels."""
    size, (top, left) = candidates.grid.layer.size, candidates.grid.corners[node]
    laid = np.full((candidates.faces.shape[1], *stack.pixels.shape[1:]), np.nan)
    for k, (face, (y, x)) in enumerate(
        zip(candidates.faces[node], candidates.corners[node], strict=True)
    ):
        laid[k, top : top + size, left : left + size] = stack.pixels[
            face, y : y + size, x : x + size
        ]
    return laid * stack.unit**0.5


@pytest.mark.parametrize("seed", range(12))
def test_beliefs_on_a_tree_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    nodes, states = int(rng.integers(2, 7)), int(rng.integers(2, 5))
    ends = rng.permuted([(node, rng.integers(node)) for node in range(1, nodes)], axis=1)
    evidence, pair = rng.random((nodes, states)) * 3, rng.random((nodes - 1, states, states)) * 3
    every = np.array(list(product(range(states), repeat=nodes)))
    energy = evidence[np.arange(nodes), every].sum(axis=1)
    energy += pair[np.arange(nodes - 1), every[:, ends[:, 0]], every[:, ends[:, 1]]].sum(axis=1)

    least = propagate(evidence, ends, pair, nodes, summed=False)
    assert least.argmin(axis=1).tolist() == every[energy.argmin()].tolist()
    odds = np.exp(-propagate(evidence, ends, pair, nodes, summed=True))
    marginals = [np.bincount(column, np.exp(-energy)) / np.exp(-energy).sum() for column in every.T]
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(np.array(marginals), abs=1e-5)


def test_beliefs_with_more_states_than_a_vector_holds():
    rng = np.random.default_rng(0)
    evidence, pair = rng.random((2, 37)), rng.random((1, 37, 37))
    energy = evidence[0, :, None] + evidence[1] + pair[0]
    beliefs = propagate(evidence, np.array([[0, 1]]), pair, 1, summed=False)
    for found, wanted in zip(beliefs, (energy.min(axis=1), energy.min(axis=0)), strict=True):
        assert found - found.min() == pytest.approx(wanted - wanted.min(), abs=1e-5)


def test_the_mrf_on_a_chain_is_the_papers_posterior():
    image, exemplars = problem(10, 30)
    layers = (Layer(10, 5, 3),)
    chosen = MRF(layers, 3, sigma_e=2, sigma_c=0.7).solve(image, exemplars)
    blended = MRF(layers, 3, sigma_e=2, sigma_c=0.7, estimate="mmse").solve(image, exemplars)
    photos, sketches = (
        [laid_out(stack, chosen.candidates, node) for node in range(5)]
        for stack in (exemplars.source, exemplars.target)
    )
    wanted = image.pixels[0] * image.unit**0.5
    every = np.array(list(product(range(3), repeat=5)))
    energy = np.array(
        [
            sum(np.nansum((photos[n][k] - wanted) ** 2) for n, k in enumerate(s)) / (2 * 2**2)
            + sum(np.nansum((sketches[n][s[n]] - sketches[n + 1][s[n + 1]]) ** 2) for n in range(4))
            / (2 * 0.7**2)
            for s in every
        ]
    )
    assert chosen.weights.argmax(axis=1).tolist() == every[energy.argmin()].tolist() != [0] * 5
    marginals = [np.bincount(column, np.exp(-energy)) / np.exp(-energy).sum() for column in every.T]
    assert blended.weights == pytest.approx(np.array(marginals), abs=1e-4)


def test_messages_cross_between_layers():
    image, exemplars = problem(120, 120, top=80, left=40)
    layers = Layer(10, 0, 3), Layer(20, 0, 3), Layer(40, 0, 3)
    choices = [
        MRF(layers[:n], sigma_e=2).solve(image, exemplars).weights.argmax(1) for n in (1, 2, 3)
    ]
    # These patches don't overlap, so only a coarser layer can move one off its closest.
    assert not choices[0].any() and choices[1].any() and (choices[1] != choices[2]).any()
    assert not MRF(layers, iterations=0).solve(image, exemplars).weights.argmax(axis=1).any()


@pytest.mark.parametrize(("top", "left"), [(112, 60), (165, 85), (0, 0), (60, 20)])
def test_the_cascade_reaches_a_general_solvers_optimum(top, left):
    image, exemplars = problem(25, 30, top, left)
    method = MWF((Layer(10, 5, 3), Layer(20, 5, 2)), candidates=5)
    solution, objective = method.trace(image, exemplars)
    candidates, grid = solution.candidates, solution.candidates.grid
    coarse = render(
        MWF(method.layers[1:], 5).solve(image, exemplars), exemplars.target.pixels, "average"
    )

    rows = []  # of one least-squares matrix over all the weights, written from the paper's formula

    def term(weight, *parts):
        known = np.all([np.isfinite(laid[0]) for _, laid in parts], axis=0)
        block = np.zeros((known.sum(), len(grid), 5))
        for node, laid in parts:
            block[:, node] = laid[:, known].T
        rows.append(weight**0.5 * block.reshape(len(block), -1))

    sketches = [laid_out(exemplars.target, candidates, node) for node in range(len(grid))]
    for node, corner in enumerate(grid.corners):
        term(
            1,
            (
                node,
                laid_out(exemplars.source, candidates, node) - image.pixels[0] * image.unit**0.5,
            ),
        )
        term(0.08, (node, sketches[node] - coarse / 255))
        for other in np.flatnonzero(np.abs(grid.corners[:node] - corner).sum(axis=1) == 5):
            term(0.25, (node, sketches[node]), (other, -sketches[other]))
    square = np.vstack(rows).T @ np.vstack(rows)
    scale = 1 / objective[0]
    best = minimize(
        lambda w: (scale * w @ square @ w, 2 * scale * square @ w),
        np.full(len(square), 0.2),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(square),
        constraints=LinearConstraint(np.kron(np.eye(len(grid)), np.ones(5)), 1, 1),
        options={"maxiter": 2000, "ftol": 1e-11},
    )

    def value(weights):
        return weights.ravel() @ square @ weights.ravel()

    assert value(solution.weights) == pytest.approx(objective[-1], rel=1e-6)
    assert value(solution.weights) == pytest.approx(best.fun / scale, rel=1e-3)
    assert solution.weights.min() >= 0 and solution.weights.sum(axis=1) == pytest.approx(1)
    programme, start = (
        method.programme(exemplars, candidates, Stack([coarse])),
        np.full((len(grid), 5), 0.2),
    )
    steps = [value(cascade(programme, start, count, 0)[0]) for count in range(8)]
    assert (np.diff(steps) <= 1e-9).all() and steps[-1] < steps[0]


def test_the_cascade_with_more_candidates_than_a_vector_holds():
    """At the optimum, each candidate that has weight has its node's lowest gradient."""
    image, exemplars = problem(20, 25, faces=19)
    method = MWF((Layer(10, 5, 3),), candidates=19, tolerance=1e-7)
    solution = method.solve(image, exemplars)
    weights, terms = solution.weights, method.programme(exemplars, solution.candidates, None)
    gradient = terms.linear - np.einsum("nkm,nm->nk", terms.within, weights)
    first, second = terms.grid.neighbours.first, terms.grid.neighbours.second
    np.add.at(gradient, first, np.einsum("ekm,em->ek", terms.between, weights[second]))
    np.add.at(gradient, second, np.einsum("ekm,ek->em", terms.between, weights[first]))
    excess = gradient - gradient.min(axis=1, keepdims=True)
    assert excess[weights > 0].max() < 0.01 * excess.mean() and weights[:, 16:].any()


def test_identical_candidates_do_not_upset_the_cascade():
    flat = np.full((20, 20, 1), 250, np.uint8)
    weights = (
        MWF().solve(Stack([flat - 9]), Exemplars(Stack([flat] * 4), Stack([flat] * 4))).weights
    )
    assert weights == pytest.approx(np.full((9, 4), 0.25))


def test_lle_solves_each_patchs_least_squares():
    image, exemplars = problem(10, 15)
    solution = LLE(ridge=1e-9).solve(image, exemplars)
    for node, weights in enumerate(solution.weights):
        errors = (
            laid_out(exemplars.source, solution.candidates, node)
            - image.pixels[0] * image.unit**0.5
        )
        errors = errors[:, np.isfinite(errors[0])]
        rest = np.linalg.lstsq((errors[1:] - errors[0]).T, -errors[0])[0]
        assert weights == pytest.approx([1 - rest.sum(), *rest], abs=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_the_cut_is_the_cheapest_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    rows, width = int(rng.integers(1, 7)), int(rng.integers(1, 5))
    error, path = rng.integers(0, 50, (rows, 6)).astype(np.float32), np.empty(rows, np.int64)
    cheapest_path(error.copy(), width, path)
    paths = [
        p for p in product(range(width), repeat=rows) if np.abs(np.diff(p)).max(initial=0) <= 1
    ]
    assert tuple(path) in paths
    assert error[range(rows), path].sum() == min(error[range(rows), p].sum() for p in paths)


@pytest.mark.parametrize("turned", [False, True])
def test_patches_are_cut_where_they_agree_or_else_averaged(turned):
    images = np.array([np.full((10, 15), 100), np.full((10, 15), 200)], np.uint8)
    images[:, :, 7] = 150
    images = np.ascontiguousarray(images.swapaxes(1, 2)) if turned else images
    stack = Stack([encode(image) for image in images])
    (found,) = Exemplars(stack, stack).index.search(
        Stack([encode(images[0])]), (Layer(10, 5, 0),), 2
    )
    for stitch, row in (
        ("cut", [100] * 7 + [150] + [200] * 7),
        ("average", np.repeat([100, 150, 200], 5)),
    ):
        drawn = render(Solution(found, np.eye(2)), images, stitch)
        assert ((drawn.T if turned else drawn) == row).all()
        larger = render(Solution(found, np.eye(2)), images.repeat(2, 1).repeat(2, 2), stitch)
        assert (larger[::2, ::2] == drawn).all()
