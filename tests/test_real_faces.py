"""Floors on real faces. They run when FACESKETCH_DATA names the data.

No floor is on a test folder, so that the test scores cannot steer development. The faces are the
tenth of each train folder that `training.data` sets aside for validation. No shipped network was
fitted to them, but they did help to choose its settings, and the matcher's chances were counted on
them. So these floors catch regressions, and their values are not results.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import difference

import facesketch as fs
from facesketch.evaluation import conditions, large_sets, scores
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.framing import eye_error
from facesketch.evaluation.searcher import Searcher
from facesketch.execution.executor import Threads
from facesketch.execution.threads import each
from facesketch.faces.face import Choice
from facesketch.faces.pairing import pair_folders
from facesketch.inputs.images import read_image
from facesketch.recognition.matchers import builtin_matcher
from facesketch.style.pairs import read_pairs
from training.data import training_pairs


def set_aside(data, source):
    """The validation pairs of one set."""
    return [pair for pair in training_pairs(data) if pair.validation and pair.source == source]


@pytest.fixture(scope="module")
def cuhk(data):
    """CUHK's train folder, as the pairs that a style may learn from and the validation pairs."""
    pairs = Data(data).pairs("cuhk", "train")
    names = [f"cuhk/{pair.photo.path.stem}" for pair in set_aside(data, "cufs/cuhk")]
    aside = np.isin(pairs.names, names)
    return pairs.pick(np.flatnonzero(~aside)), pairs.pick(np.flatnonzero(aside))


@pytest.fixture(scope="module")
def artist(cuhk):
    return cuhk[0].style()


@pytest.fixture(scope="module")
def validation(cuhk):
    return cuhk[1]


@pytest.fixture(scope="module")
def searcher():
    return Searcher(Threads(), builtin_matcher())


def mean_scores(draw, sources, targets, **settings):
    """SSIM, FSIM and Scoot."""

    def score(pair):
        return list(fs.compare(draw(pair[0], aligned=True, **settings), pair[1]).values())

    return np.mean(each(score, list(zip(sources, targets, strict=True))), axis=0)


def test_metrics_match_the_reference_scores(data):
    with (data / "peers/scores.csv").open() as file:
        for row in csv.DictReader(file):
            ours = fs.compare(data / row.pop("result"), data / row.pop("reference"))
            assert ours == pytest.approx({k: float(v) for k, v in row.items()}, abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "to_sketch", "to_photo"),
    [
        ({"method": "mrf", "stitch": "average"}, (0.677, 0.767, 0.65), (0.714, 0.804)),
        ({"method": "mwf", "stitch": "average"}, (0.71, 0.771, 0.60), (0.766, 0.819)),
        ({"method": "guided"}, (0.715, 0.802, 0.70), (0.78, 0.827)),
    ],
    ids=["mrf", "mwf", "guided"],
)
def test_synthesis(artist, validation, settings, to_sketch, to_photo):
    photos, sketches = validation.photos, validation.sketches
    assert all(mean_scores(artist.sketch, photos, sketches, **settings) >= to_sketch)
    assert all(mean_scores(artist.photo, sketches, photos, **settings)[:2] >= to_photo)


@pytest.mark.parametrize(
    "change", [conditions.dark, conditions.lit_from_left, conditions.tinted, conditions.cluttered]
)
def test_guided_holds_outside_the_studio(artist, validation, change):
    plain, changed = (
        mean_scores(artist.sketch, photos, validation.sketches)[0]
        for photos in (validation.photos, map(change, validation.photos))
    )
    assert plain - changed <= 0.015


@pytest.mark.parametrize("strategy", ["sketch", "photo"])
def test_the_papers_search(data, strategy, tmp_path):
    """No shipped weight takes part, so half of the train folder can be set aside."""
    files = Data(data).files("cuhk", "train")
    style = fs.Style.learn(read_pairs(files[::2], True, Threads())[0], strategy)
    with fs.Gallery(tmp_path / "g", matcher=style.matcher(strategy)) as gallery:
        gallery.enroll([photo for photo, _ in files[1::2]], aligned=True)

        def comes_first(pair):
            return gallery.search(pair[1], 1, aligned=True)[0].source == str(pair[0].absolute())

        assert sum(each(comes_first, files[1::2])) >= 42


def test_eyes_and_the_built_in_matcher_on_cufsf(data, searcher):
    """The validation people are sought among all 299, of whom the others were trained on."""
    aside = set_aside(data, "cufsf")
    others = [one for one in training_pairs(data) if one.source == "cufsf" and not one.validation]
    photos = searcher.photos([pair.photo.path for pair in aside + others])
    sketches = searcher.sketches([pair.sketch.path for pair in aside])
    for found, side in ((photos[: len(aside)], "photo"), (sketches, "sketch")):
        published = np.array([getattr(pair, side).eyes for pair in aside])
        assert eye_error(found.eyes, published).max() <= 0.1
    matrix = sketches.scores(photos)
    assert scores.rank_one(matrix) >= 96 and scores.verification(matrix) >= 96

    frames = [fs.align(pair.sketch.path).as_sketch() for pair in aside]
    faxes = searcher.frames(frames, True, conditions.faxed)
    assert scores.rank_one(faxes @ photos.vectors.T) >= 90


def test_sketches_find_their_people_two_weeks_later(data, searcher):
    """These people's later photos, though not their sketches, shaped the matcher's projection."""
    galleries, sketches, mates = large_sets.ar_two_weeks_later(Data(data), "train")
    aside = np.isin(sketches, [pair.sketch.path for pair in set_aside(data, "cufs/ar")])
    queries = searcher.sketches(np.array(sketches)[aside].tolist())
    firsts = [queries.scores(searcher.photos(files)).argmax(axis=1) for files in galleries]
    assert np.mean(firsts == mates[aside]) >= 0.85


def test_turned_sketches_and_photos_give_the_upright_face(data):
    def differs(job):
        number, file = job
        image = read_image(file)
        faces = (Choice().only(np.rot90(image, turns)) for turns in (0, 1 + number % 3))
        return difference(*(face.as_sketch() for face in faces))

    files = [one.path for pair in set_aside(data, "cufsf") for one in (pair.photo, pair.sketch)]
    assert max(each(differs, list(enumerate(files)))) < 15


def test_training_on_uncropped_files_under_their_published_names(cli, data):
    """Half of the training people make the style, and the other half's crops are searched."""
    raw, cropped = (
        pair_folders(folder / "photos", folder / "sketches").pairs
        for folder in (data / "cuhk-uncropped", data / "cuhk-as-published/train")
    )
    for kind, files in zip(("photos", "sketches"), zip(*raw[::2], strict=True), strict=True):
        Path(kind).mkdir()
        for file in files:
            shutil.copy(file, kind)
    assert cli("train", "photos", "sketches", "-o", "cuhk.style", "--strategy", "photo").status == 0
    photos, sketches = zip(*cropped[1::2], strict=True)
    assert not {photo.stem.lower() for photo in photos} & {photo.stem for photo, _ in raw[::2]}
    assert cli("enroll", "g", *photos, "--style", "cuhk.style").status == 0
    found = cli("search", "g", *sketches[::2], "--json").json
    firsts = np.array([Path(one["candidates"][0]["source"]).name for one in found])
    assert np.sum(firsts == [photo.name for photo in photos[::2]]) >= 20
