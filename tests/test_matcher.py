"""The built-in matcher: its parts, its identity, its file and its chances."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES

import facesketch as fs
from facesketch import archive
from facesketch.errors import StyleError
from facesketch.execution.network import Network
from facesketch.faces import arcface, finder
from facesketch.recognition import matcher as matcher_module
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.matchers import builtin_matcher, successor
from facesketch.recognition.regions import hidden_mask

FIXTURES = Path(__file__).parent / "fixtures"


def scored(matcher, pairs):
    photos, sketches = zip(*pairs, strict=True)
    return fs.score_matrix(sketches, photos, matcher=matcher)


@pytest.fixture(scope="module")
def pairs():
    return [tuple(map(fs.align, two)) for two in zip(PHOTOS[:12], SKETCHES[:12], strict=True)]


def test_a_score_is_the_weighed_sum_of_the_parts_scores(pairs):
    matcher, (photo, sketch) = builtin_matcher(), pairs[0]
    cosines = [
        part.project(part.features(sketch, True), True)
        @ part.project(part.features(photo, False), False)
        for part in matcher.parts
    ]
    weights = matcher.weights[1] / np.linalg.norm(matcher.weights[1]) / len(cosines) ** 0.5
    assert scored(matcher, pairs[:1])[0, 0] == pytest.approx(weights @ cosines, abs=1e-5)


def test_each_part_alone_finds_the_starter_faces(pairs):
    for weights in np.eye(2, dtype=np.float32):
        scores = scored(replace(builtin_matcher(), weights=np.stack([weights] * 2)), pairs)
        assert scores.argmax(axis=1).tolist() == list(range(12))


def test_what_is_drawn_in_a_hidden_region_does_not_count(pairs):
    sketch = pairs[0][1]
    scribbled = sketch.image.copy()
    scribbled[520:580:6, 220:380] = 60  # across the mouth
    plain, changed = (
        [builtin_matcher().embed(face, True, hidden_mask(hide, face)) for hide in ([], ["mouth"])]
        for face in (sketch, replace(sketch, image=scribbled))
    )
    assert plain[0] @ changed[0] < 0.98 and plain[1] @ changed[1] > 0.999


def test_the_crop_puts_the_eyes_where_arcface_has_them(pairs):
    for photo, _ in pairs:
        points = photo.landmarks.points
        placed = arcface.to_crop(points)(arcface.five_points(points))
        assert placed == pytest.approx(arcface.FIVE_POINTS, abs=4.5)


def test_identity_covers_the_finder_the_preprocessing_and_the_weights(monkeypatch):
    matcher, usual = builtin_matcher(), finder.builtin_finder()
    identities = [matcher.identity]
    for change in ({}, {"detector": Network(b"other")}, {"landmarker": Network(b"other")}):
        with monkeypatch.context() as patched:
            patched.setattr(finder, "VERSION", finder.VERSION + (not change))
            patched.setattr(matcher_module, "builtin_finder", lambda c=change: replace(usual, **c))
            identities.append(replace(matcher).identity)
    shifted = replace(matcher.recognisers[0], whitening=matcher.recognisers[0].whitening + 1)
    identities.append(replace(matcher, recognisers=[shifted]).identity)
    assert replace(matcher).identity == matcher.identity
    monkeypatch.setattr(matcher_module, "PREPROCESSING", 0)
    assert len({*identities, replace(matcher).identity}) == 6


def test_a_fitted_matcher_is_saved_whole(pairs, tmp_path):
    fitted = builtin_matcher().adapted(pairs)
    fitted.save(tmp_path / "own.matcher")
    loaded = fs.load_matcher(tmp_path / "own.matcher")
    assert loaded.identity == fitted.identity != builtin_matcher().identity
    assert scored(loaded, pairs[:3]) == pytest.approx(scored(fitted, pairs[:3]), abs=1e-6)
    assert successor(loaded) is loaded and loaded.same_face_score == fitted.same_face_score


def test_each_kind_of_file_has_its_own_version(monkeypatch):
    monkeypatch.setitem(archive.VERSIONS, "matcher", 9)
    style, matcher = (archive.pack(kind, {}, {}) for kind in ("style", "matcher"))
    monkeypatch.undo()
    assert archive.unpack(style, "file", "style")[0]["version"] == archive.VERSIONS["style"]
    with pytest.raises(StyleError, match="newer"):
        archive.unpack(matcher, "file", "matcher")


def test_two_photos_of_one_person_agree_and_of_two_do_not(pairs):
    matcher = builtin_matcher()
    vectors = np.array([matcher.embed(photo, False) for photo, _ in pairs])
    mirrored = matcher.embed(fs.align(pairs[0][0].image[:, ::-1]), False)
    assert matcher.as_query(mirrored, False) @ vectors[0] > matcher.same_face_score
    assert not matcher.contradicts(mirrored, vectors)
    assert any(matcher.contradicts(mirrored, other[None]) for other in vectors[1:])


def test_chances_are_honest_for_unrelated_scores():
    rng = np.random.default_rng(0)

    def searches(count, size):
        """Each query has its own mean and spread, as sketches do."""
        noise = rng.logistic(size=(count, size))
        return rng.normal(0, 1, (count, 1)) + rng.uniform(0.5, 2, (count, 1)) * noise

    calibration = Calibration.fit(list(searches(400, 1000)))
    chances = [calibration.chances(row.max(), row, len(row)) for row in searches(1000, 3000)]
    assert np.mean(np.array(chances) < 0.05) == pytest.approx(0.05, abs=0.025)


def test_the_hit_rate_falls_as_the_gallery_grows_and_is_never_extrapolated():
    calibration = Calibration(0, 1, [], [], faces=5000, outranked=[0, 0.002, 0.02, 0.2])
    assert [calibration.hit_rate(10, size) for size in (10, 100, 1000, 5001, 5002)] == [
        *(1, 0.75, 0.5, 0.25, None)
    ]
    assert calibration.unmeasured().hit_rate(10, 1) is None
