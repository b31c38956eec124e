"""Galleries that a release stored open whole. A fixture is never made again."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from clerk import ANNA, Thumbnails, enrol, found, ids, left_in, open_gallery, put, take
from helpers import OLD_PHOTOS, OLD_SKETCHES, PHOTOS, SKETCHES, bytes_under, framed

import facesketch as fs
from facesketch.errors import GalleryError
from facesketch.execution.progress import watching
from facesketch.faces.face import Face
from facesketch.gallery import matchers, migration, schema
from facesketch.recognition.matchers import builtin_matcher

FIXTURES = Path(__file__).parent / "fixtures"
GALLERIES = sorted(path.name for path in FIXTURES.glob("gallery-v*"))


def copied(name, tmp_path):
    return shutil.copytree(FIXTURES / name, tmp_path / "g")


def test_every_format_has_a_fixture_and_a_migration():
    assert all(f"gallery-v{number}" in GALLERIES for number in range(1, schema.FORMAT + 1))
    assert list(migration.MIGRATIONS) == list(range(1, schema.FORMAT))


@pytest.mark.parametrize("name", GALLERIES)
def test_stored_vectors_are_what_the_matcher_makes_today(name, tmp_path, monkeypatch):
    """This fails if a release changes how faces are described, but not the matcher's identity."""
    with fs.Gallery(copied(name, tmp_path), create=False) as gallery:
        assert gallery.search(OLD_SKETCHES[1])[0].id == "007" and gallery.check() == []
        embed = gallery.matcher.embed
        monkeypatch.setattr(
            gallery.matcher, "embed", lambda face, drawn: embed(upturned(face), drawn)
        )
        assert "is not its face's" in gallery.check()[0]


def upturned(face):
    return Face(face.image[::-1].copy(), face.eyes)


def test_the_first_fixture_opens(tmp_path):
    with fs.Gallery(copied("gallery-v1", tmp_path), create=False) as gallery:
        details = [(one.id, one.details) for one in gallery.people()]
        assert details == [("007", {"sex": "F"}), ("008", {})]
        assert {one.id for one in gallery.result(1)} == {"007", "008", None}
        assert gallery.search(OLD_SKETCHES[2])[0].id == "008" and gallery.portrait(1)
        assert gallery.enroll(OLD_PHOTOS[6], person="gone").counts == {"removed": 1}


@pytest.mark.parametrize(
    ("name", "matcher"), [("builtin", "built-in"), ("fitted", "fitted to 10"), ("style", "pca")]
)
def test_format_1_opens_whole_without_its_source_files(tmp_path, name, matcher):
    folder = copied(f"gallery-v1-{name}", tmp_path)
    with closing(sqlite3.connect(folder / "gallery.sqlite")) as db:
        portraits = dict(db.execute("SELECT * FROM portraits"))
        queries = db.execute("SELECT search, framed, original FROM queries").fetchall()
        shown = db.execute("SELECT search, rank, id, source, score, shortlisted FROM candidates")
        shown = shown.fetchall()
    with fs.Gallery(folder, create=False) as gallery:
        assert matcher in gallery.matcher.description and len(gallery) == 4
        assert (gallery.matcher.identity == builtin_matcher().identity) == (name == "builtin")
        assert gallery.person("008").details == {
            "hair": "grey",
            "name": "Ottoline Quist",
            "sex": "M",
        }
        assert {photo: gallery.portrait(photo) for photo in portraits} == portraits
        log = gallery.searches()[::-1]
        listed = [
            (r.number, c.rank, c.id, c.source, c.score, c.shortlisted) for r in log for c in r
        ]
        assert listed == shown
        assert queries == [
            (n, gallery.query_image(n), gallery.query_image(n, original=True)) for n in (1, 2, 3)
        ]
        edit = log[1]
        assert (log[0].case, edit.filters, edit.hidden) == ("27/114", ["sex=f"], ["cap"])
        assert (edit.edit_of, edit.after_showing, edit.shown) == (1, True, None)
        assert "when the gallery was upgraded" in " ".join(log[0].cautions)
        cases = fs.Cases(gallery)
        ticked = [row[2] for row in shown if row[-1]]
        assert ticked and [one.lead.search for one in cases.case("27/114").shortlist()] == [1]
        assert [one.after_showing for one in cases.sketch(1).versions] == [False, True]
        assert cases.begin_sitting(1).edit(framed(SKETCHES[3])).after_showing
        cases.report("27/114", tmp_path / "report.html")
        assert gallery.search(OLD_SKETCHES[2], where="hair=grey")[0].id == "008"

        # The log knows 008 by an earlier ID, and holds an earlier photo of them.
        for person, status in (("009", "removed"), ("O08", "enrolled")):
            assert gallery.enroll(OLD_PHOTOS[2], person=person).counts == {status: 1}
        assert len(gallery) == 4 and gallery.person("008").photos[1].number == 7
        assert gallery.remove("008", queries=[3]).receipt.queries == 1
        assert (
            left_in(folder, ["Quist", 'O08"', "bookings/02", "earlier.jpg", portraits[2][900:940]])
            == []
        )
    assert {path.name for path in folder.iterdir()} <= {"gallery.sqlite", "gallery.sqlite-lock"}


def test_format_2_opens_whole(tmp_path):
    with fs.Gallery(copied("gallery-v2", tmp_path), create=False) as gallery:
        anna = gallery.person("007")
        assert (anna.earlier_ids, anna.details) == (["O07"], {"hair": "black | red", "sex": "F"})
        assert [(one.name, len(one.attachments)) for one in anna.bookings] == [("B1", 1), ("B2", 0)]
        assert [one.id for one in gallery.held()] == ["008"]
        assert (gallery.result(1)[0].id, gallery.result(1)[0].details["sex"]) == ("O07", "M")
        assert "removed" in [event.action for event in gallery.history()]
        cases = fs.Cases(gallery, "R. Diaz")
        assert cases.case("27/114").shortlist()[0].reviews[0].note == "The brow agrees."
        drawn = cases.picture(1)
        assert not drawn[200:204, 100:140].any() and drawn[300:304, 100:140].all()
        assert gallery.enroll(OLD_PHOTOS[6], person="gone").counts == {"removed": 1}


@pytest.mark.parametrize("harm", ["DELETE FROM vectors WHERE photo = 1", "DELETE FROM people"])
def test_a_migration_that_would_lose_anything_leaves_the_gallery_alone(tmp_path, harm):
    folder = copied("gallery-v1", tmp_path)
    with closing(sqlite3.connect(folder / "gallery.sqlite")) as db, db:
        db.execute(harm)
    before = bytes_under(folder)
    with pytest.raises(GalleryError, match="damaged"):
        fs.Gallery(folder)
    assert {path: content for path, content in bytes_under(folder).items() if content} == before


def test_the_old_table_undoes_no_correction_of_format_1(tmp_path):
    folder, photo = copied("gallery-v1-builtin", tmp_path), put(tmp_path / "a.jpg", take(ANNA))
    with closing(sqlite3.connect(folder / "gallery.sqlite")) as db, db:
        digest = hashlib.sha256(take(ANNA)).digest()
        db.execute("UPDATE photos SET hash = ? WHERE number = 1", [digest])
    table = put(tmp_path / "t.csv", b"file,id,hair\na.jpg,O07,red")
    with fs.Gallery(folder) as gallery:
        assert "stays under the ID that it has" in enrol(gallery, photo, table).notes[0]
        assert gallery.person("007").details["hair"] == "black | red" and len(gallery) == 4


def test_a_photo_that_cannot_be_described_again_can_be_removed(tmp_path):
    folder = copied("gallery-v1-builtin", tmp_path)
    with closing(sqlite3.connect(folder / "gallery.sqlite")) as db, db:
        db.execute("UPDATE state SET value = 'of long ago' WHERE name = 'matcher'")
        db.execute("UPDATE portraits SET jpeg = x'ff00' WHERE photo = 2")
    with fs.Gallery(folder) as gallery:
        with pytest.raises(GalleryError, match="photo 2 of the gallery"):
            gallery.search(OLD_SKETCHES[1])
        gallery.remove(photos=[2])
        assert gallery.search(OLD_SKETCHES[1])[0].id == "007" and gallery.check() == []


class Mirrored(Thumbnails):
    """Stands for a later release, in which the same stored file describes faces otherwise."""

    def embed(self, face, drawn, hidden=None):
        return super().embed(face, drawn)[::-1]

    def pack(self):
        return b"mirrored"


def test_a_changed_matcher_describes_the_photos_again_and_can_be_resumed(tmp_path, monkeypatch):
    with open_gallery(tmp_path / "g") as gallery:
        for face in range(6):
            enrol(gallery, put(tmp_path / "in.jpg", take(face)), person=str(face))
    (tmp_path / "in.jpg").unlink()
    monkeypatch.setattr(matchers, "matcher_from_bytes", lambda content, name: content)
    monkeypatch.setattr(
        matchers, "successor", {b"thumbnails": Mirrored(), b"mirrored": Mirrored()}.get
    )
    totals = []

    def stop_once(label, done, total):
        totals.append(total)
        if (label, done) == ("Describing the photos", 4):
            raise InterruptedError

    with fs.Gallery(tmp_path / "g") as gallery, watching(stop_once):
        assert len(ids(gallery)) == 6 and not totals
        with pytest.raises(InterruptedError):
            gallery.search(framed(PHOTOS[ANNA]), aligned=True)
        assert [found(gallery, face) for face in range(6)] == [[str(face)] for face in range(6)]
        assert totals[-1] == 2 and gallery.history()[0].action == "reenrolled"
        assert gallery.check() == []


def test_a_newer_release_keeps_a_users_own_recogniser(tmp_path, monkeypatch):
    """The built-in matcher must not take its place, as it does that of an earlier built-in one."""
    from test_own_recogniser import RANGES, save_model

    own = fs.with_recogniser(save_model(tmp_path / "own.onnx", *RANGES["arcface"]))
    with fs.Gallery(tmp_path / "g", matcher=own) as gallery:
        gallery.enroll(PHOTOS[0])
    monkeypatch.setattr("facesketch.recognition.matcher.PREPROCESSING", -1)
    with fs.Gallery(tmp_path / "g") as gallery:
        assert gallery.matcher.description == own.description
        assert gallery.history()[0].action == "reenrolled"
