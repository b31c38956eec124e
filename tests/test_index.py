"""A gallery that is large enough for its index, with invented vectors beside a few real faces."""

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES

import facesketch as fs
from facesketch.faces.face import align
from facesketch.gallery import changes, erasure, index, index_file, lookup
from facesketch.gallery.crops import VECTOR, StoredPicture
from facesketch.gallery.database import Database
from facesketch.recognition.subspace import unit

COUNT = 3000


@pytest.fixture
def vectors(gallery, monkeypatch):
    monkeypatch.setattr(index, "UNINDEXED", 500)
    gallery.enroll(PHOTOS[0], person="real")
    size = len(gallery.matcher.embed(align(PHOTOS[0]), False))
    made = unit(np.random.default_rng(0).normal(size=(COUNT, size))).astype(VECTOR)
    database = Database(gallery.folder, create=False)
    with database.writing() as db:
        for n, vector in enumerate(made):
            person = changes.add_person(db, str(n))
            booking = changes.add_booking(
                db, person, None, {"half": str(n % 2), "rare": str(n % 100)}
            )
            kept = StoredPicture(b"-", {}, vector.tobytes())
            changes.add_photo(db, booking, "face", str(n), str(n).encode(), kept)
        changes.refresh(db, range(2, COUNT + 2))
    database.close()
    gallery.reindex()
    return made.astype(np.float32)


@pytest.mark.parametrize(("where", "step"), [(None, 1), ("half=0", 2), ("rare=0", 100)])
def test_the_index_agrees_with_an_exact_scan(gallery, vectors, where, step):
    assert (gallery.folder / index_file.FILE).exists()
    for sketch in SKETCHES[1:5]:
        matcher = gallery.matcher
        scores = vectors[::step] @ unit(matcher.as_query(matcher.embed(align(sketch), True), True))
        result = gallery.search(sketch, 21, where=where)
        ids = [int(candidate.id) for candidate in result if candidate.id != "real"][:20]
        assert ids == (np.argsort(-scores)[:20] * step).tolist()
        assert result.searched == COUNT // step + 1


def test_a_person_with_very_many_photos_hides_nobody(gallery, vectors, monkeypatch):
    monkeypatch.setattr(lookup, "_SHORTLIST", 100)
    matcher = gallery.matcher
    scores = vectors @ unit(matcher.as_query(matcher.embed(align(SKETCHES[1]), True), True))
    first, *others, second = map(str, np.argsort(-scores)[:400])
    gallery.merge(*others, "real", into=first)
    with gallery.database.writing() as db:  # the worst match of all, outside the index
        booking = changes.add_booking(db, person := changes.add_person(db, "late"), None, {})
        picture = StoredPicture(b"-", {}, vectors[scores.argmin()].astype(VECTOR).tobytes())
        changes.add_photo(db, booking, "face", "late", b"late", picture)
        changes.refresh(db, [person])
    found = gallery.search(SKETCHES[1], 2)
    assert [candidate.id for candidate in found] == [first, second]


def test_one_more_photo_is_found_without_touching_the_index(gallery, vectors):
    before = (gallery.folder / index_file.FILE).read_bytes()
    gallery.search(SKETCHES[5])
    with fs.Gallery(gallery.folder) as other:
        other.enroll(PHOTOS[5], person="late")
    assert gallery.search(SKETCHES[5])[0].id == "late"
    assert (gallery.folder / index_file.FILE).read_bytes() == before


@pytest.mark.parametrize(
    "harm", [lambda file: file.unlink(), lambda file: file.write_bytes(b"junk")]
)
def test_a_lost_index_is_made_again(gallery, vectors, harm):
    wanted = [candidate.id for candidate in gallery.search(SKETCHES[0])]
    harm(gallery.folder / index_file.FILE)
    with fs.Gallery(gallery.folder) as other:
        assert [candidate.id for candidate in other.search(SKETCHES[0])] == wanted
    assert (gallery.folder / index_file.FILE).stat().st_size > COUNT * 96


def test_removal_blanks_the_persons_codes(gallery, vectors):
    database = Database(gallery.folder, create=False)

    def likeness():
        with database.reading() as db:
            loaded = index_file.load(gallery.folder, db)
        scores, rows = loaded.codes.search(index._padded(vectors[[7, 8]] @ loaded.rotation), 1)
        return scores[:, 0], rows[:, 0]

    assert likeness()[0].min() > 0.8
    before = (gallery.folder / index_file.FILE).stat()
    gallery.remove("7", "real")
    assert (gallery.folder / index_file.FILE).stat().st_ino == before.st_ino  # it was not rewritten
    scores, rows = likeness()
    assert scores[0] < 0.3 and scores[1] > 0.8 and rows[1] == 10
    result = gallery.search(SKETCHES[0])
    assert len(result) == 10 and result.searched == COUNT - 1
    database.close()


def test_the_index_follows_merges_and_removals_made_while_it_was_built(
    gallery, vectors, monkeypatch
):
    gallery.merge("real", into="12")
    assert gallery.search(SKETCHES[0], where="rare=12")[0].id == "12"
    writing = gallery.database.writing

    def after_a_removal():
        with fs.Gallery(gallery.folder) as other:
            other.remove("7")
        return writing()

    monkeypatch.setattr(gallery.database, "writing", after_a_removal)
    gallery.reindex()
    with gallery.database.reading() as db:
        loaded = index_file.load(gallery.folder, db)
    assert loaded.codes.search(index._padded(vectors[[7]] @ loaded.rotation), 1)[0][0, 0] < 0.3


def test_a_removal_that_was_cut_short_is_finished_on_opening(gallery, vectors, monkeypatch):
    before = (gallery.folder / index_file.FILE).read_bytes()
    with monkeypatch.context() as patched:
        patched.setattr(erasure, "finish", lambda database: None)
        gallery.remove("7")
    assert (gallery.folder / index_file.FILE).read_bytes() == before
    fs.Gallery(gallery.folder).close()
    after = np.frombuffer((gallery.folder / index_file.FILE).read_bytes(), np.uint8)
    assert 50 < (after != np.frombuffer(before, np.uint8)).sum() < vectors.shape[1]
