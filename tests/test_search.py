"""Candidate search and patch products against brute force."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from facesketch.errors import SettingsError
from facesketch.synthesis.grid import COARSE, FINE, Layer, coverage, grid_for
from facesketch.synthesis.search import PatchIndex
from facesketch.synthesis.stack import LUV_STEP, Patches, Stack, encode, products


def brute_force(faces, image, layer, top, left):
    """Each face's least distance over the window, and its distance at every position."""
    patch = image[top : top + layer.size, left : left + layer.size].astype(int)
    windows = sliding_window_view(faces, patch.shape, axis=(1, 2, 3))[:, :, :, 0]
    y, x = max(top - layer.radius, 0), max(left - layer.radius, 0)
    inside = windows[:, y : top + layer.radius + 1, x : left + layer.radius + 1]
    return ((inside - patch) ** 2).sum(axis=(3, 4, 5)).min(axis=(1, 2)), windows, patch


def random_layers(rng):
    sizes = sorted(rng.choice(np.arange(1, 13), rng.integers(1, 4), replace=False).tolist())
    return tuple(Layer(size, int(rng.integers(size)), int(rng.integers(12))) for size in sizes)


@pytest.mark.parametrize("seed", range(10))
def test_search_is_exact(seed):
    rng = np.random.default_rng(seed)
    shape = (35, 40) if seed < 2 else tuple(rng.integers(12, 22, 2))
    layers = (FINE, COARSE) if seed < 2 else random_layers(rng)
    count, channels = int(rng.choice([2, 16, 19])), (1, 3)[seed % 2]
    faces = rng.integers(0, 256, (count + 1, *shape, channels), np.uint8)
    image, faces, exclude = faces[0], faces[1:], 1 if seed % 3 else None

    found = PatchIndex(Stack(list(faces))).search(Stack([image]), layers, 5, exclude)

    for layer, candidates in zip(layers, found, strict=True):
        for node, (top, left) in enumerate(candidates.grid.corners):
            least, windows, patch = brute_force(faces, image, layer, top, left)
            wanted = [face for face in np.argsort(least, kind="stable") if face != exclude][:5]
            assert candidates.faces[node].tolist() == wanted
            assert candidates.distances[node].tolist() == least[wanted].tolist()
            ys, xs = candidates.corners[node].T
            assert ((windows[wanted, ys, xs] - patch) ** 2).sum((1, 2, 3)).tolist() == list(
                least[wanted]
            )
            assert np.abs(candidates.corners[node] - [top, left]).max() <= layer.radius


def test_the_largest_patch_does_not_overflow():
    black, white = np.zeros((64, 64, 3), np.uint8), np.full((64, 64, 3), 255, np.uint8)
    for face, image in ((black, white), (white, black)):
        (found,) = PatchIndex(Stack([face])).search(Stack([image]), (Layer(64, 0, 64),), 3)
        assert found.distances.tolist() == [[64 * 64 * 3 * 255**2]]


def test_a_flat_image_keeps_its_patches_in_place():
    flat = np.full((40, 40, 1), 200, np.uint8)
    (found,) = PatchIndex(Stack([flat] * 3)).search(Stack([flat]), (FINE,), 3)
    assert (found.corners == found.grid.corners[:, None]).all()


@pytest.mark.parametrize("channels", [1, 3])
def test_products_match_numpy(channels):
    rng = np.random.default_rng(channels)
    stack = Stack(list(rng.integers(0, 256, (4, 50, 60, channels), np.uint8)))
    windows = np.concatenate(
        [rng.integers(0, 5, (9, 2, 2)), rng.integers(0, 40, (9, 2, 2))], axis=2
    )
    sides, vectors = [], []
    for count in (3, 2):
        faces, corners = rng.integers(0, 4, (9, count)), rng.integers(0, 6, (9, count, 2))
        sides.append(Patches(stack, stack.address(corners, faces), windows))
        vectors.append(
            [
                np.array([read(stack, *patch, own) for patch in zip(f, c, strict=True)], int)
                for f, c, own in zip(faces, corners, windows, strict=True)
            ]
        )
    pairs = list(zip(*vectors, strict=True))
    assert np.array_equal(products(*sides), [a @ b.T for a, b in pairs])
    assert np.array_equal(products(sides[0], sides[0]), [a @ a.T for a, _ in pairs])
    distances = [((a[:, None] - b) ** 2).sum(axis=2) for a, b in pairs]
    assert np.array_equal(products(*sides, as_distance=True), distances)


def read(stack, face, corner, windows):
    patch = stack.pixels[face, corner[0] :, corner[1] :]
    return np.concatenate([patch[y : y + h, x : x + w].ravel() for y, x, h, w in windows])


def test_it_is_exact_without_this_processors_instructions(tmp_path):
    generic = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    chosen = ["-k", "search_is_exact or products_match", "-q", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", __file__, *chosen]
    ran = subprocess.run(command, env=os.environ | generic, capture_output=True, text=True)
    assert "12 passed" in ran.stdout, ran.stdout


def test_luv_bytes_keep_luv_distances():
    from skimage.color import rgb2luv

    colours = np.random.default_rng(0).choice([0, 60, 128, 255], (20, 20, 3)).astype(np.uint8)
    ours, theirs = encode(colours) * LUV_STEP, rgb2luv(colours)
    assert np.abs((ours - ours[0, 0]) - (theirs - theirs[0, 0])).max() < 1.2


def test_the_papers_grids():
    fine, coarse = grid_for(FINE, 250, 200), grid_for(COARSE, 250, 200)
    assert (len(fine.ys), len(fine.xs), len(coarse.ys), coarse.ys[-1]) == (49, 39, 17, 230)
    assert (coverage(fine, coarse).in_first == [0, 0, 10, 10]).all()


@pytest.mark.parametrize("seed", range(30))
def test_any_grid_covers_its_image_and_links_both_ways(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(12, 40, 2).tolist()
    grid = grid_for(random_layers(rng)[-1], height, width)
    covered = np.zeros((height + 1, width + 1), bool)
    for y, x in grid.corners:
        covered[y : y + grid.layer.size, x : x + grid.layer.size] = True
    assert covered[:-1, :-1].all() and covered.sum() == height * width
    overlaps = grid.neighbours
    ours = grid.corners[overlaps.first] + overlaps.in_first[:, 0, :2]
    assert (ours == grid.corners[overlaps.second] + overlaps.in_second[:, 0, :2]).all()
    for node, side in zip(*np.nonzero(grid.links[..., 0] >= 0), strict=True):
        edge, other = grid.links[node, side]
        assert grid.links[other, (side + 2) % 4].tolist() == [edge, node]


@pytest.mark.parametrize("numbers", [(10, 10, 1), (0, 0, 0), (10, 5, -1), (65, 5, 1), (10.5, 5, 1)])
def test_impossible_layers_are_refused(numbers):
    with pytest.raises(SettingsError):
        Layer(*numbers)
