"""A gallery that is large enough for its index, with invented vectors beside a few real faces."""

import numpy as np
import pytest
from helpers import PHOTOS, SKETCHES

import facesketch as fs
from facesketch.faces.face import align
from facesketch.gallery import index, people
from facesketch.gallery.database import Database
from facesketch.recognition.subspace import unit

COUNT = 3000


@pytest.fixture
def vectors(gallery, monkeypatch):
    monkeypatch.setattr(index, "UNINDEXED", 500)
    gallery.enroll(PHOTOS[0], person="real")
    made = unit(np.random.default_rng(0).normal(size=(COUNT, 384))).astype(people.VECTOR)
    database = Database(gallery.folder, create=False)
    with database.writing() as db:
        for n, vector in enumerate(made):
            person = people.ensure(db, str(n))
            people.add_photo(db, person, str(n), str(n).encode(), vector.tobytes(), b"")
            people.set_details(db, person, {"half": str(n % 2), "rare": str(n % 100)})
    database.close()
    gallery.reindex()
    return made.astype(np.float32)


@pytest.mark.parametrize(("where", "step"), [(None, 1), ("half=0", 2), ("rare=0", 100)])
def test_the_index_agrees_with_an_exact_scan(gallery, vectors, where, step):
    assert (gallery.folder / index.FILE).exists()
    for sketch in SKETCHES[1:5]:
        scores = vectors[::step] @ gallery.matcher.embed(align(sketch), True)
        result = gallery.search(sketch, 21, where=where)
        ids = [int(candidate.id) for candidate in result if candidate.id != "real"][:20]
        assert ids == (np.argsort(-scores)[:20] * step).tolist()
        assert result.searched == COUNT // step + 1


def test_one_more_photo_is_found_without_touching_the_index(gallery, vectors):
    before = (gallery.folder / index.FILE).read_bytes()
    gallery.search(SKETCHES[5])
    with fs.Gallery(gallery.folder) as other:
        other.enroll(PHOTOS[5], person="late")
    assert gallery.search(SKETCHES[5])[0].id == "late"
    assert (gallery.folder / index.FILE).read_bytes() == before


@pytest.mark.parametrize(
    "harm", [lambda file: file.unlink(), lambda file: file.write_bytes(b"junk")]
)
def test_a_lost_index_is_made_again(gallery, vectors, harm):
    wanted = [candidate.id for candidate in gallery.search(SKETCHES[0])]
    harm(gallery.folder / index.FILE)
    with fs.Gallery(gallery.folder) as other:
        assert [candidate.id for candidate in other.search(SKETCHES[0])] == wanted
    assert (gallery.folder / index.FILE).stat().st_size > COUNT * 96


def test_removal_blanks_the_persons_codes(gallery, vectors):
    database = Database(gallery.folder, create=False)

    def likeness():
        with database.reading() as db:
            loaded = index.load(gallery.folder, db)
        scores, rows = loaded.codes.search(vectors[[7, 8]] @ loaded.rotation, 1)
        return scores[:, 0], rows[:, 0]

    assert likeness()[0].min() > 0.8
    gallery.remove("7", "real")
    scores, rows = likeness()
    assert scores[0] < 0.3 and scores[1] > 0.8 and rows[1] == 9
    result = gallery.search(SKETCHES[0])
    assert len(result) == 10 and result.searched == COUNT - 1 and not result.stands_out
    database.close()
