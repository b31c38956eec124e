"""The starter faces are shown as mugshots, so no matcher may trace one to a real person."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES, framed
from PIL import Image

import facesketch as fs
from facesketch.execution.network import Network
from facesketch.faces.face import Choice
from facesketch.portrait.guide import skin_colour
from facesketch.recognition.matchers import builtin_matcher
from facesketch.recognition.recogniser import Recogniser

ROOT = Path(__file__).parents[1]
# For each starter face, the London Set's people who went into it. The hair's donor is first.
CONTRIBUTORS = [
    names.split()
    for names in json.loads((ROOT / "training/starter_contributors.json").read_text()).values()
]


def our_scores(_, queries, people):
    matcher = builtin_matcher()
    asked = [matcher.as_query(matcher.embed(one, one.is_sketch), one.is_sketch) for one in queries]
    return np.array(asked) @ np.array([matcher.embed(one, False) for one in people]).T


def mobilefacenet_scores(data, queries, people):
    if not (model := data / "models/mobilefacenet.onnx").exists():
        pytest.skip("the data folder has no models/mobilefacenet.onnx")
    recogniser = Recogniser.plain(Network(model.read_bytes()), "imagenet", 128)
    asked, known = ([recogniser.features(one, False) for one in side] for side in (queries, people))
    return np.array(asked) @ np.array(known).T


def dlib_scores(_, queries, people):
    """The search for the faces does not consult this matcher."""
    dlib = pytest.importorskip("dlib", reason="install the bench extra")
    from benchmarks.measuring import dlib_peer

    embed, box = dlib_peer()[1], dlib.rectangle(38, 88, 162, 212)
    asked, known = (
        np.array([embed(f.as_photo(), box) for f in side]) for side in (queries, people)
    )
    return -np.linalg.norm(asked[:, None] - known, axis=2)


@pytest.mark.parametrize(
    ("scores_by", "files"),
    [
        (our_scores, PHOTOS),
        (our_scores, SKETCHES),
        (mobilefacenet_scores, PHOTOS),
        (dlib_scores, PHOTOS),
    ],
    ids=["ours", "ours by sketch", "MobileFaceNet", "dlib"],
)
def test_no_matcher_finds_a_contributor_more_often_than_chance(data, scores_by, files):
    from scipy.stats import binom

    photos = sorted((data / "london/train/neutral").iterdir())
    starters = [Choice(aligned=True).only(file) for file in files]
    first = scores_by(data, starters, [*map(fs.align, photos)]).argmax(axis=1)
    named = [(photos[one].stem, names) for one, names in zip(first, CONTRIBUTORS, strict=True)]
    found, donors = sum(a in b for a, b in named), sum(a == b[0] for a, b in named)
    print(f"a contributor for {found}, the hair's donor for {donors}")
    # A blind guess would pass nine times in ten.
    assert found <= binom.ppf(0.9, len(files), len(CONTRIBUTORS[0]) / len(photos))
    assert donors <= binom.ppf(0.9, len(files), 1 / len(photos))


def test_the_starter_faces_are_different_people_of_many_skin_tones():
    assert len(PHOTOS) == len(SKETCHES) == len(CONTRIBUTORS) == 32
    assert {Image.open(file).size for file in PHOTOS} == {(400, 500)}
    tones = [skin_colour(framed(file)).mean() for file in PHOTOS]
    assert np.histogram(tones, [0, 105, 150, 255])[0].min() >= 4

    photos, sketches = ([*map(Choice(aligned=True).only, files)] for files in (PHOTOS, SKETCHES))
    between = our_scores(None, photos, photos)[~np.eye(len(photos), dtype=bool)]
    assert between.max() < builtin_matcher().same_face_score
    assert our_scores(None, sketches, photos).argmax(axis=1).tolist() == list(range(32))
