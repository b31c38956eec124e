"""The public calls that a researcher builds on."""

from dataclasses import dataclass

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES, framed, group_photo
from PIL import Image

import facesketch as fs
from docs import make_api
from facesketch import research
from facesketch.errors import ImageError, SettingsError, SeveralFacesError, StyleError
from facesketch.inputs.images import to_grey

PHOTO, SKETCH = framed(PHOTOS[30]), framed(SKETCHES[30])


def test_the_api_reference_is_current():
    assert make_api.PAGE.read_text("utf-8") == make_api.page(), "run: python docs/make_api.py"


def test_the_api_reference_describes_every_exported_name():
    exported = [f"fs.{name}" for name in dir(fs)] + [f"research.{n}" for n in research.__all__]
    assert set(exported) <= set(make_api.ENTRIES)
    assert [name for name in exported if not make_api.resolve(name).__doc__] == []


def test_a_faces_vector_is_the_same_from_any_form_of_its_image():
    vector = fs.embed(PHOTOS[0])
    assert (vector.shape, vector.dtype) == ((384,), np.float32)
    for image in (PHOTOS[0].read_bytes(), Image.open(PHOTOS[0]), fs.align(PHOTOS[0])):
        assert np.array_equal(fs.embed(image, kind="photo"), vector)
    assert fs.embed(framed(PHOTOS[0]), aligned=True) @ vector > 0.9 > fs.embed(PHOTO) @ vector
    guessed, right, wrong = (fs.embed(SKETCH, kind=kind) for kind in (None, "sketch", "photo"))
    assert np.array_equal(guessed, right) and not np.allclose(guessed, wrong)


@pytest.mark.parametrize(("kind", "queries"), [("sketch", SKETCHES), ("photo", PHOTOS)])
def test_the_matrix_holds_the_scores_that_a_gallery_gives(gallery, kind, queries):
    scores = fs.score_matrix(queries[:3], iter(PHOTOS[:5]), query_kind=kind)
    assert scores.shape == (3, 5) and scores.argmax(axis=1).tolist() == [0, 1, 2]
    gallery.enroll(PHOTOS[:5])
    for row, query in zip(scores, queries, strict=False):
        shown = {one.id: one.score for one in gallery.search(query)}
        assert row == pytest.approx([shown[str(photo)] for photo in PHOTOS[:5]], abs=0.02)


def test_the_matrix_takes_a_styles_matcher_and_a_stack_of_aligned_arrays(style):
    sketches, photos = (np.array([*map(framed, one[22:27])]) for one in (SKETCHES, PHOTOS))
    scores = fs.score_matrix(sketches, photos, aligned=True, matcher=style.matcher())
    assert scores.argmax(axis=1).tolist() == list(range(5))
    assert not np.allclose(scores, fs.score_matrix(sketches, photos, aligned=True), atol=0.05)


def test_the_appearance_vector_has_its_documented_layout():
    image = np.zeros((250, 200), np.uint8)
    image[:, 55:] = 200  # the gradient points along x, in the sixth column of cells
    cells = fs.appearance_vector(image, kind="photo", aligned=True).reshape(25, 20, 8)
    assert np.unravel_index(cells[12].argmax(), (20, 8)) == (5, 0)
    turned = fs.appearance_vector(Image.open(PHOTOS[30]).rotate(15, Image.Resampling.BICUBIC))
    own, other = (fs.appearance_vector(PHOTOS[n]) for n in (30, 3))
    assert turned @ own > turned @ other + 0.05


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda _: fs.embed(group_photo()), SeveralFacesError),
        (lambda _: fs.embed(PHOTO, kind="drawing"), SettingsError),
        (lambda style: fs.embed(PHOTO, matcher=style), SettingsError),
        (lambda _: fs.score_matrix("sketches", PHOTOS), SettingsError),
        (lambda _: fs.score_matrix([SKETCH], []), SettingsError),
        (lambda _: fs.score_matrix([SKETCH], [PHOTO, b"words"]), ImageError),
        (lambda style: style.solve(PHOTO, method="guided"), SettingsError),
        (lambda style: style.solve(PHOTO, method="eigen"), SettingsError),
        (lambda style: style.solve(PHOTO, method=fs.MRF), SettingsError),
        (lambda style: style.solve(PHOTO, "painting"), SettingsError),
        (lambda style: style.solve(PHOTO, exclude="nobody"), SettingsError),
        (lambda style: style.solve(PHOTO, exclude=12), SettingsError),
        (lambda style: style.subset([0]).solve(PHOTO, exclude=0), SettingsError),
    ],
)
def test_misuse_gives_our_own_errors(style, call, error):
    with pytest.raises(error):
        call(style)


@pytest.mark.parametrize("method", ["mrf", "mwf", "lle"])
def test_a_solution_is_what_the_style_draws(style, method):
    solution = style.solve(SKETCH, "photo", method=method, aligned=True)
    assert np.array_equal(solution.render(), style.photo(SKETCH, method=method, aligned=True))
    assert solution.weights.sum(axis=1) == pytest.approx(1)
    assert ((solution.weights > 0).sum(axis=1).max() == 1) == (method == "mrf")
    assert solution.patches().shape == (*solution.weights.shape, 10, 10, 3)


def test_a_solutions_arrays_mean_what_the_reference_says(style):
    solution = style.solve(PHOTO, aligned=True, grey=True)
    assert solution.costs.shape == (49 * 39, 10) and (np.diff(solution.costs) >= 0).all()
    for node, k in ((0, 0), (700, 3), (1910, 9)):
        (y, x), (top, left) = solution.grid.corners[node], solution.positions[node, k]
        pair, window = solution.exemplars[node, k], np.s_[top : top + 10, left : left + 10]
        wanted = to_grey(PHOTO)[y : y + 10, x : x + 10] / 255
        cost = np.square(to_grey(style.photos[pair])[window] / 255 - wanted).sum()
        assert solution.costs[node, k] == pytest.approx(cost)
        assert np.array_equal(solution.patches()[node, k], style.sketches[pair][window])


def test_an_excluded_pair_gives_no_candidate(style):
    assert style.solve(style.photos[3], aligned=True).costs[:, 0].max() == 0
    for pair in (3, style.names[3]):
        assert 3 not in style.solve(style.photos[3], aligned=True, exclude=pair).exemplars


@dataclass(frozen=True)
class Closest(research.Method):
    def solve(self, image, exemplars, exclude=None):
        (found,) = exemplars.index.search(image, (fs.Layer(10, 5, 2),), 1, exclude)
        return research.Solution(found, np.ones(found.faces.shape))


def test_the_inner_products_that_a_new_method_needs(style):
    class Checked(research.Method):
        def solve(self, image, exemplars, exclude=None):
            (found,) = exemplars.index.search(image, (fs.Layer(10, 5, 2),), 3, exclude)
            seen["gram"] = research.residual_gram(exemplars.source, found, image)
            shared = exemplars.shared(found, found, found.grid.neighbours)
            seen["overlaps"] = research.squared_distances(*shared)
            return research.Solution(found, np.full(found.faces.shape, 1 / 3))

    seen = {}
    solution = style.solve(PHOTO, method=Checked(), aligned=True)
    assert seen["gram"].diagonal(0, 1, 2) == pytest.approx(solution.costs, abs=1e-4)
    edges, patches = solution.grid.neighbours, solution.patches() / 255
    left, right = patches[edges.first[700], :, :, 5:], patches[edges.second[700], :, :, :5]
    assert seen["overlaps"][700] == pytest.approx(np.square(left[:, None] - right).sum(axis=(2, 3)))


class OwnPCA(research.PCA):
    pass


@pytest.mark.parametrize("own", [{"method": Closest()}, {"classifier": OwnPCA()}])
def test_a_search_with_ones_own_code_scores_but_is_never_stored(pairs, tmp_path, own):
    style = fs.Style.train(*pairs, aligned=True, **own)
    scores = fs.score_matrix(SKETCHES[22:25], PHOTOS[22:25], matcher=style.matcher())
    assert scores.argmax(axis=1).tolist() == [0, 1, 2]
    for save in (style.save, style.matcher().save):
        with pytest.raises(StyleError, match=r"your own \w+ cannot be stored"):
            save(tmp_path / "file")
    assert not list(tmp_path.iterdir())
