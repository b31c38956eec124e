"""Candidate search and patch distances against brute force."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from facesketch.errors import SettingsError
from facesketch.execution import dots, threads
from facesketch.synthesis import cells
from facesketch.synthesis.exemplars import Solution
from facesketch.synthesis.grid import COARSE, FINE, Layer, coverage, grid_for
from facesketch.synthesis.patches import Patches, squared_distances
from facesketch.synthesis.search import PatchIndex
from facesketch.synthesis.stack import LUV_STEP, Stack, encode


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


@pytest.mark.parametrize("seed", range(16))
def test_search_is_exact(seed):
    rng = np.random.default_rng(seed)
    shape = (35, 40) if seed < 6 else tuple(rng.integers(12, 22, 2))
    layers = (FINE, COARSE) if seed < 4 else (Layer(10, 0, 5),) if seed < 6 else random_layers(rng)
    shape = (30, 40) if seed in (4, 5) else shape
    count, channels = int(rng.choice([2, 16, 19])), (1, 3)[seed % 2]
    faces = rng.integers(0, 256, (count, *shape, channels), np.uint8)
    faces[0] = rng.choice([0, 255], faces[0].shape)
    # From flat on the left to noise on the right, so that cells are summed in each of their ways.
    spread = np.geomspace(1, 200, shape[1])[:, None]
    image = (rng.integers(256) + spread * rng.normal(size=faces[0].shape)).clip(0, 255)
    image, exclude = image.astype(np.uint8), 1 if seed % 3 else None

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


@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bit_sums_are_exact_at_their_limit(channels):
    """The faces that are white just where the image is above its mean give the largest sums."""
    rng, modes = np.random.default_rng(channels), set()
    for amplitude in range(1, 70):
        signs = rng.choice([-1, 1], (5, 5, channels))
        image = (128 + amplitude * signs).astype(np.uint8)
        faces = [np.where(sign * signs > 0, 255, 0).astype(np.uint8) for sign in (1, -1)]
        (found,) = PatchIndex(Stack(faces)).search(Stack([image]), (Layer(5, 0, 0),), 2)
        assert found.distances[0].tolist() == [((image - f.astype(int)) ** 2).sum() for f in faces]
        modes.add(cells.cut_into_cells(image, 5).words[0, 0, cells.MODE])
    assert len(modes) == (3 if dots.HAS_SHORT_DOT else 1)


def test_threads_do_not_change_the_choice_among_equal_patches(monkeypatch):
    faces = np.random.default_rng(0).integers(0, 2, (21, 150, 30, 1), np.uint8)
    index, results = PatchIndex(Stack(list(faces[1:]))), []
    for count in (1, 2, 4):
        monkeypatch.setattr(threads, "free_cores", lambda count=count: count)
        results.append(index.search(Stack([faces[0]]), (Layer(5, 0, 7), Layer(10, 5, 8)), 5))
    for layers in zip(*results, strict=True):
        assert len({(one.faces.tobytes(), one.corners.tobytes()) for one in layers}) == 1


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
def test_distances_match_numpy(channels):
    rng = np.random.default_rng(channels)
    stack = Stack(list(rng.integers(0, 256, (4, 50, 60, channels), np.uint8)))
    windows = np.concatenate(
        [rng.integers(0, 5, (9, 2, 2)), rng.integers(0, 40, (9, 2, 2))], axis=2
    )
    sides, vectors = [], []
    for count in (12, 7):
        faces, corners = rng.integers(0, 4, (9, count)), rng.integers(0, 6, (9, count, 2))
        sides.append(Patches(stack, stack.address(corners, faces), windows))
        vectors.append(
            [
                np.array([read(stack, *patch, own) for patch in zip(f, c, strict=True)], int)
                for f, c, own in zip(faces, corners, windows, strict=True)
            ]
        )
    for a, b in ((0, 1), (1, 0), (0, 0)):
        groups = zip(vectors[a], vectors[b], strict=True)
        wanted = np.array([((left[:, None] - right) ** 2).sum(axis=2) for left, right in groups])
        found = squared_distances(sides[a], sides[b], weight=3)
        assert found == pytest.approx(3 * stack.unit * wanted, rel=1e-6)


def test_patches_that_do_not_fit_are_refused_before_memory_is_misread():
    stack = Stack([np.zeros((20, 20, 1), np.uint8)] * 2)
    (found,) = PatchIndex(stack).search(Stack([stack.pixels[0]]), (FINE,), 2)
    whole = found.patches(stack, found.grid.whole)
    for windows in (whole.windows * 3, whole.windows - 1, whole.windows // 2, whole.windows[:3]):
        with pytest.raises(ValueError, match="window"):
            squared_distances(whole, found.patches(stack, windows))
    with pytest.raises(ValueError, match="weights"):
        Solution(found, np.ones((len(found.grid), 3)))
    with pytest.raises(ValueError, match="candidate"):
        PatchIndex(stack).search(Stack([stack.pixels[0]]), (FINE,), 0)


def test_the_longest_distance_does_not_overflow():
    stack = Stack([np.full((64, 64, 3), level, np.uint8) for level in (0, 255)])
    starts = stack.address(np.zeros((1, 2, 2), int), np.array([[0, 1]]))
    patches = Patches(stack, starts, np.tile([0, 0, 64, 64], (1, 4, 1)))
    assert squared_distances(patches, patches)[0, 0] == pytest.approx(
        [0, 4 * 64 * 64 * 3 * 255**2 * stack.unit]
    )


def read(stack, face, corner, windows):
    patch = stack.pixels[face, corner[0] :, corner[1] :]
    return np.concatenate([patch[y : y + h, x : x + w].ravel() for y, x, h, w in windows])


def test_it_is_exact_without_this_processors_instructions(tmp_path):
    generic = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    chosen = ["-k", "search_is_exact or distances_match", "-q", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", __file__, *chosen]
    ran = subprocess.run(command, env=os.environ | generic, capture_output=True, text=True)
    assert "18 passed" in ran.stdout, ran.stdout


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
