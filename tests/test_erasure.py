"""A removal leaves no bytes, writes nothing elsewhere, and lasts."""

import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from clerk import ANNA, BOB, CARA, enrol, export, found, ids, left_in, put, search, take, traces_of
from helpers import bytes_under

from facesketch.errors import GalleryError, NotFoundError, SettingsError
from facesketch.gallery import changes
from facesketch.gallery.crops import FRAME_GEOMETRY, StoredPicture

HEADER = "id,booking,name,charge"
OLD = "old.jpg", take(ANNA), "ID-4471", "BK-2019", "Ottoline Quist", "Arson"
NEW = "new.jpg", take(ANNA, 1), "ID-4471", "BK-2024", "Ottoline Quist", "Fraud"
OTHER = "bob.jpg", take(BOB), "B8", "BK-7", "Bob", "Theft"


def test_a_person_is_erased_whole(records, tmp_path):
    week = export(tmp_path / "in", HEADER, OLD, NEW, OTHER)
    enrol(records, week[0] / "old.jpg", week[1], reason="warrant for Quist")
    enrol(records, *week)
    records.search(week[0] / "old.jpg", aligned=True, where="name=quist")
    records.update("ID-4471", {"name": "Ottoline Zabriskie"}, rename="ID-5582", reason="married")
    enrol(records, put(tmp_path / "twin.jpg", take(ANNA, 2)), person="ID-6693")
    shown = search(records, BOB, where="charge!=arson")
    records.merge("ID-6693", into="ID-5582")
    traces = ["4471", "ID-5582", "ID-6693", "Quist", "quist", "Zabriskie", "Arson", "arson"]
    traces += ["BK-2019", "old.jpg", "twin.jpg", "married", take(ANNA)[900:940]]
    traces += traces_of(records, 1) + traces_of(records, 3)
    assert left_in(records.folder, traces) == traces

    receipt = records.remove("ID-5582", operator="Kim", reason="order 9, Ottoline Quist").receipt
    assert left_in(records.folder, traces) == []
    counts = {"people": 1, "bookings": 3, "photos": 3, "queries": 1}
    event = records.history()[0]
    assert (
        asdict(receipt) == {"number": event.number, "time": event.time, "operator": "Kim"} | counts
    )
    assert (event.reason, event.counts) == ("order 9, (removed)", counts)
    assert [one.id for one in records.result(shown.number)] == ["B8", None, None]
    assert records.result(1).filters == ["name=(removed)"]

    assert enrol(records, *week).counts == {"unchanged": 1, "removed": 2}
    for number, earlier_id in enumerate(["ID-4471", "ID-5582", "ID-6693"], 3):
        fresh = put(tmp_path / "fresh.jpg", take(ANNA, number))
        assert enrol(records, fresh, person=earlier_id).counts == {"removed": 1}
    assert enrol(records, *week, readmit=True).counts == {"unchanged": 1, "enrolled": 2}


@pytest.mark.parametrize("others", [[], [NEW]], ids=["their only booking", "one of two"])
def test_an_expunged_booking_stays_out_and_bars_no_later_arrest(records, tmp_path, others):
    enrol(records, *export(tmp_path / "jan", HEADER, OLD, *others))
    shown, photo = search(records, ANNA), records.person("ID-4471").bookings[-1].photos[0]
    traces = ["Arson", "BK-2019", "old.jpg", traces_of(records, photo.number)[1]]
    records.remove("ID-4471", bookings="BK-2019", reason="order for ID-4471")
    assert records.history()[0].reason == "order for (removed)"
    assert left_in(records.folder, traces) == [] and len(records) == len(others)
    assert "Arson" not in str(records.result(shown.number))

    resaved = "resaved.jpg", take(ANNA, 5), *OLD[2:]
    arrest = "arrest.jpg", take(ANNA, 3), "ID-4471", "BK-2026", "Ottoline Quist", "Theft"
    later = export(tmp_path / "feb", HEADER, OLD, resaved, arrest)
    assert enrol(records, *later).counts == {"removed": 2, "enrolled": 1}
    assert enrol(records, *later, readmit=True).counts == {"removed": 2, "unchanged": 1}
    assert left_in(records.folder, traces) == []
    assert enrol(records, later[0] / "old.jpg", later[1], readmit=True).counts == {"enrolled": 1}


def test_one_photo_is_removed_and_its_booking_stays(records, tmp_path):
    week = export(tmp_path / "in", HEADER, OLD, ("wrong.jpg", take(CARA), *OLD[2:]))
    enrol(records, *week)
    shown, traces = search(records, CARA), ["wrong.jpg", *traces_of(records, 2)]
    assert records.remove(photos=[2]).receipt.photos == 1
    assert left_in(records.folder, traces) == [] and found(records, CARA) == []
    first = records.result(shown.number)[0]
    assert (first.id, first.photo, first.details) == ("ID-4471", None, shown[0].details)
    assert enrol(records, *week).counts == {"unchanged": 1, "removed": 1}


def test_an_integer_is_an_id_and_never_a_persons_number(records, tmp_path):
    rows = [(f"{name}.jpg", take(face), name) for face, name in enumerate((2, 3, 70))]
    enrol(records, *export(tmp_path / "in", "id", *rows))
    assert records.person(2).id == "2" and records.person_numbered(2).id == "3"
    assert records.update(3, {"eyes": "blue"}).id == "3"
    assert records.merge(3, into=70).earlier_ids == ["3"]
    with pytest.raises(NotFoundError):
        records.remove(1)
    records.remove(2)
    assert ids(records) == ["70"]


def test_a_removal_takes_no_more_than_it_names(records, tmp_path):
    enrol(records, *export(tmp_path / "in", HEADER, OLD, NEW, OTHER))
    for unclear in ({"photos": []}, {"bookings": iter([])}, {"photos": "12"}):
        with pytest.raises(SettingsError):
            records.remove("ID-4471", **unclear)
    would = records.remove("ID-4471", dry_run=True).counts
    assert would == {"people": 1, "bookings": 2, "photos": 2, "queries": 0}
    first, second = (photo.number for photo in records.person("ID-4471").photos)
    assert records.remove("ID-4471", photos=iter([first])).receipt.photos == 1
    assert [photo.number for photo in records.person("ID-4471").photos] == [second]


def test_an_erased_photo_takes_the_id_that_was_its_path(records, tmp_path):
    folder, table = export(tmp_path / "in", HEADER, OLD, NEW)
    enrol(records, folder)
    search(records, ANNA)
    enrol(records, folder, table)
    records.remove(bookings="BK-2019")
    assert left_in(records.folder, ["old.jpg", "new.jpg"]) == ["new.jpg"]


def test_a_booking_that_was_held_keeps_nothing_of_that_person(records, tmp_path):
    enrol(records, *export(tmp_path / "in", HEADER, OLD, ("z.jpg", take(BOB), OLD[2], "B", "Bob")))
    records.accept(2, to="B8")
    records.remove("ID-4471")
    assert left_in(records.folder, ["ID-4471"]) == [] and found(records, BOB) == ["B8"]


def test_a_booking_name_that_two_people_have_is_not_guessed(records, tmp_path):
    enrol(records, *export(tmp_path / "in", HEADER, OLD, (*OTHER[:3], OLD[3])))
    with pytest.raises(GalleryError, match="several people"):
        records.remove(bookings=OLD[3])
    records.remove("B8", bookings=OLD[3])
    assert ids(records) == ["ID-4471"]


def test_what_else_may_be_theirs_is_shown_and_can_be_erased(records, tmp_path):
    for person, content in zip(
        "ABCD", [take(ANNA), take(ANNA), take(ANNA, 1), take(BOB)], strict=True
    ):
        enrol(records, put(tmp_path / f"{person}.jpg", content), person=person)
    for name, content in (("quist 2015.jpg", take(ANNA, 7)), ("other.jpg", take(CARA))):
        records.search(put(tmp_path / name, content), aligned=True, hide="nose")
    preview = records.remove("A", dry_run=True)
    assert preview.receipt is None and len(records) == 4
    assert {(one.why, one.id, one.search) for one in preview.related} == {
        ("the same file", "B", None),
        ("a like face", "C", None),
        ("a like face", None, 1),
    }
    traces = ["quist 2015", take(ANNA, 7)[900:940], *traces_of(records, 2), *traces_of(records, 3)]
    assert len(records.remove("B").related) == 3
    assert records.remove("A", related_too=True).related == []
    assert ids(records) == ["D"] and left_in(records.folder, traces) == []
    assert records.remove(queries=[2]).receipt.queries == 1 and not records.query_image(2)


def test_no_copy_survives_among_thousands_of_rows_that_came_in_any_order(records, tmp_path):
    """SQLite leaves stray copies of rows that it has moved, so erasure relies on none moving."""
    enrol(records, put(tmp_path / "a.jpg", take(ANNA)))
    rng = random.Random(0)
    names = [f"<{rng.getrandbits(60):x}>" for _ in range(1500)]
    with records.database.writing() as db:
        for name in names:
            person = changes.add_person(db, name)
            booking = changes.add_booking(db, person, name, {"note": name * rng.randint(1, 9)})
            kept = StoredPicture(name.encode() * rng.randint(1, 400), FRAME_GEOMETRY)
            changes.add_photo(db, booking, "tattoo", name, name.encode(), kept)
            changes.refresh(db, [person])
    records.remove(*names[::2])
    stored = b"".join(bytes_under(records.folder).values())
    assert set(re.findall(rb"<[0-9a-f]{10,}>", stored)) == {name.encode() for name in names[1::2]}
    records.remove(*names[1::2])


def test_a_removal_rewrites_only_what_it_erases(records, tmp_path):
    for face in range(32):
        put(tmp_path / f"in/{face}.jpg", take(face))
    enrol(records, tmp_path / "in")
    records.close()
    before = (records.folder / "gallery.sqlite").read_bytes()
    crop = traces_of(records, 32)[1]
    records.remove(str(tmp_path / "in/0.jpg"))
    after = (records.folder / "gallery.sqlite").read_bytes()
    assert after.index(crop) == before.index(crop) and len(after) >= len(before)


@pytest.mark.skipif(os.name == "nt", reason="SQLite finds the temporary folder otherwise there")
def test_nothing_is_written_to_the_temporary_folder(tmp_path):
    """SQLite unlinks its temporary files at once, which shows in their folder's time."""
    (outside := tmp_path / "temporary").mkdir()
    os.utime(outside, (0, 0))
    code = """if True:
        import sys, facesketch as fs
        from facesketch.gallery import changes
        gallery = fs.Gallery(sys.argv[1] + "/g")
        with gallery.database.writing() as db:
            changes.refresh(db, [changes.add_person(db, f"{n:0>9999}") for n in range(600)])
        gallery.remove(next(gallery.people()).id)
        gallery.backup(sys.argv[1] + "/copy")
    """
    environment = os.environ | {"SQLITE_TMPDIR": str(outside)}
    subprocess.run([sys.executable, "-c", code, tmp_path], env=environment, check=True)
    assert outside.stat().st_mtime == 0


def test_a_removal_waits_for_a_long_reader_while_searches_go_on(records, tmp_path):
    enrol(records, *export(tmp_path / "in", HEADER, OLD, OTHER))
    with ThreadPoolExecutor(1) as pool, records.database.reading() as db:
        db.execute("SELECT * FROM people").fetchall()
        removal = pool.submit(records.remove, "ID-4471")
        while len(records) > 1:
            time.sleep(0.01)
        assert found(records, BOB) == ["B8"] and not removal.done()
    assert removal.result().receipt and left_in(records.folder, ["Quist"]) == []


def test_commits_reach_the_drive_itself(records):
    with records.database.reading() as db:
        settings = [
            db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("fullfsync", "synchronous")
        ]
    assert settings == [1, 2]
