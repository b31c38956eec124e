"""Enrolling week after week: the right face stays under the right name."""

import io
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from clerk import ANNA, BOB, CARA, DAN, enrol, export, found, ids, left_in, put, search, take
from helpers import PHOTO_EYES, PHOTOS, SKETCHES, difference, framed, group_photo, transaction
from PIL import Image

import facesketch as fs
from facesketch.errors import GalleryError
from facesketch.faces.face import Choice
from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import Landmarks
from facesketch.gallery.crops import StoredPicture
from facesketch.inputs.images import Encoded, encode_image, mark_synthetic

WALL = encode_image(np.full((300, 300), 128, np.uint8))


@pytest.mark.parametrize(
    "written", ["{}/2019/001.jpg", "2019/001.jpg", "D:\\2019\\001.jpg", "/old/2019/photos/001.jpg"]
)
def test_a_row_never_names_a_file_of_the_same_name_in_another_folder(records, tmp_path, written):
    put(tmp_path / "2019/001.jpg", take(ANNA))
    bob = put(tmp_path / "2020" / ("photos" if "photos" in written else "") / "001.jpg", take(BOB))
    table = put(tmp_path / "t.csv", f"file,id\n{written.format(tmp_path)},Anna".encode())
    assert "no file matches" in enrol(records, tmp_path / "2020", table).notes[0]
    assert found(records, BOB) == [str(bob)]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("id", "none"),
        ("id", "0"),
        ("id", "#REF!"),
        ("subject", "Burglary"),
        ("booking", "2024-03-01"),
    ],
)
def test_a_value_that_is_no_id_joins_nobody(records, tmp_path, column, value):
    rows = [(f"{face}.jpg", take(face), value) for face in (ANNA, BOB, CARA)]
    assert enrol(records, *export(tmp_path / "a", column, *rows)).counts == {"enrolled": 3}
    assert len(records) == 3


@pytest.mark.parametrize("rounded", ["2.02401E+11", "2,02401E+11", "20240112345678900"])
def test_ids_that_a_spreadsheet_rounded_are_refused(records, tmp_path, rounded):
    rows = [(f"{face}.jpg", take(face), rounded) for face in (ANNA, BOB)]
    summary = enrol(records, *export(tmp_path / "a", "id", *rows, ("c.jpg", take(CARA), "C7")))
    assert summary.counts == {"failed": 2, "enrolled": 1} and ids(records) == ["C7"]
    assert "row 2: a spreadsheet rounded" in summary.failures[0]


@pytest.mark.parametrize(
    ("paths", "wanted"),
    [
        (["007/front", "008/front"], ["007", "008"]),
        (["007/2019", "008/2019"], ["007", "008"]),
        (["007/photos/cam1", "008/photos/cam1"], ["007", "008"]),
        (["2019/007", "2019/008"], ["007", "008"]),
        (["north/007", "south/007"], ["007"]),
        (["week 1/ray", "week 2/ray"], ["ray"]),
        (["1987", "2004"], ["1987", "2004"]),
        (["007/desk", "008/desk"], []),
    ],
)
def test_by_folder_takes_the_folder_that_names_a_person(records, tmp_path, paths, wanted):
    for face, path in enumerate(paths):
        put(tmp_path / "in" / path / "1.jpg", take(face))
    summary = enrol(records, tmp_path / "in", by_folder=True)
    assert ids(records) == wanted and bool(summary.failures) == (not wanted)


@pytest.mark.parametrize("person", ["1", "4471"])
def test_a_photo_that_contradicts_its_person_is_held(records, tmp_path, person):
    header = "id,name,sex"
    enrol(records, *export(tmp_path / "jan", header, ("a.jpg", take(ANNA), person, "Anna", "F")))
    february = export(tmp_path / "feb", header, ("b.jpg", take(BOB), person, "Bob", "M"))
    assert enrol(records, *february, dry_run=True).counts == {"held": 1} and not records.held()
    for _ in range(2):
        summary = enrol(records, *february)
        assert summary.counts == {"held": 1} and "face, name and sex differ" in summary.held[0]
    assert records.person(person).details == {"name": "Anna", "sex": "F"}
    assert found(records, BOB) == [] and search(records, BOB).searched == 1

    photo = records.held()[0].bookings[1].photos[0].number
    assert records.accept(photo, to="B2").details == {"name": "Bob", "sex": "M"}
    assert enrol(records, *february).counts == {"unchanged": 1}
    assert (found(records, ANNA), found(records, BOB), records.held()) == ([person], ["B2"], [])


def test_row_numbers_are_doubted_even_without_details(records, tmp_path):
    enrol(records, *export(tmp_path / "jan", "id", ("a.jpg", take(ANNA), "1")))
    summary = enrol(records, *export(tmp_path / "feb", "id", ("b.jpg", take(BOB), "1")))
    assert "look like row numbers" in summary.held[0]
    records.accept(2)
    assert found(records, BOB) == ["1"]


@pytest.mark.parametrize(("face", "name", "said"), [(ANNA, "Alias", "name"), (BOB, "Ray", "face")])
def test_details_alone_or_the_face_alone_only_earn_a_note(records, tmp_path, face, name, said):
    enrol(records, *export(tmp_path / "jan", "id,name", ("a.jpg", take(ANNA), "A7", "Ray")))
    summary = enrol(
        records, *export(tmp_path / "b", "id,name", ("b.jpg", take(face, 1), "A7", name))
    )
    assert summary.counts == {"enrolled": 1} and f"its {said} differs" in summary.notes[0]


def test_a_reused_file_name_replaces_nothing(records, tmp_path):
    camera = put(tmp_path / "camera/IMG_0001.jpg", take(ANNA))
    enrol(records, camera)
    assert enrol(records, put(camera, take(BOB))).counts == {"enrolled": 1}
    assert found(records, ANNA) == [str(camera)] != found(records, BOB) and len(records) == 2
    assert enrol(records, put(camera, take(BOB, 1))).counts == {"enrolled": 1} and len(records) == 2
    records.remove(str(camera))
    assert enrol(records, put(camera, take(CARA))).counts == {"enrolled": 1}


@pytest.mark.parametrize("header", ["id", "name"])
def test_a_reused_file_name_does_not_inherit_the_old_row(records, tmp_path, header):
    for face, wanted in ((ANNA, "enrolled"), (BOB, "held")):
        week = export(tmp_path / "camera", header, ("IMG_0001.jpg", take(face), "Anna"))
        assert enrol(records, *week).counts == {wanted: 1}
    assert len(found(records, ANNA)) == 1 and found(records, BOB) == []


def test_a_later_booking_adds_to_an_earlier_one(records, tmp_path):
    for number, hair in enumerate(["black", "blond"]):
        row = "a.jpg", take(ANNA, number), "A7", f"B-{number}", hair
        enrol(records, *export(tmp_path / hair, "id,Booking No,hair", row))
    anna = records.person("A7")
    assert anna.details == {"booking no": "B-0 | B-1", "hair": "black | blond"}
    assert [(one.name, one.details["hair"]) for one in anna.bookings] == [
        ("B-0", "black"),
        ("B-1", "blond"),
    ]
    passing = [
        hair for hair in ("black", "blond", "red") if found(records, ANNA, where={"hair": hair})
    ]
    assert passing == ["black", "blond"]


def test_corrections_and_renamed_ids_survive_any_enrolment(records, tmp_path):
    header, row = "id,dob", ("a.jpg", take(ANNA), "O07", "1990-02-01")
    first = export(tmp_path / "jan", header, row)
    enrol(records, *first)
    records.update("O07", {"DOB": "1991-02-01"}, rename="007")
    assert enrol(records, *first).counts == {"unchanged": 1}
    later = export(tmp_path / "feb", header, row, ("b.jpg", take(ANNA, 1), "O07", "1990-02-01"))
    assert enrol(records, *later).counts == {"unchanged": 1, "enrolled": 1}
    (anna,) = records.people()
    assert (anna.id, anna.details, len(anna.photos)) == ("007", {"birth date": "1991-02-01"}, 2)
    assert anna.bookings[0].details == {"birth date": "1990-02-01"}
    with pytest.raises(GalleryError, match="it is now '007'"):
        records.remove("O07")


def test_a_corrected_row_corrects_its_booking(records, tmp_path):
    for sex, status in (("M", "enrolled"), ("F", "updated"), ("F", "unchanged")):
        week = export(tmp_path / "a", "id,sex", ("a.jpg", take(ANNA), "A7", sex))
        assert enrol(records, *week).counts == {status: 1}
    assert records.person("A7").details == {"sex": "F"}
    enrol(records, *export(tmp_path / "a copy", "id,sex", ("a.jpg", take(ANNA), "A7", "X")))
    assert records.person("A7").details == {"sex": "F | X"}


@pytest.mark.parametrize("pair", [("A7", "B8"), ("1", "2")])
@pytest.mark.parametrize("again", ["jan", "a copy"])
def test_swapped_ids_are_put_right_by_the_corrected_table(records, tmp_path, pair, again):
    def table(folder, annas, bobs):
        rows = [(f"a{n}.jpg", take(ANNA, n), annas, "Anna") for n in range(1 + (pair[0] != "1"))]
        return export(tmp_path / folder, "id,name", *rows, ("b.jpg", take(BOB), bobs, "Bob"))

    enrol(records, *table("jan", *pair[::-1]))
    assert enrol(records, *table(again, *pair)).counts["regrouped"] == 2
    assert (found(records, ANNA), found(records, BOB)) == ([pair[0]], [pair[1]])
    assert [one.details for one in records.people()] == [{"name": "Anna"}, {"name": "Bob"}]
    assert set(enrol(records, *table(again, *pair)).counts) == {"unchanged"}


def test_a_photo_refiled_in_another_folder_follows(records, tmp_path):
    for path, content in (("7/a", take(ANNA)), ("7/b", take(BOB, 1)), ("8/c", take(BOB))):
        put(tmp_path / f"in/{path}.jpg", content)
    enrol(records, tmp_path / "in", by_folder=True)
    (tmp_path / "in/7/b.jpg").rename(tmp_path / "in/8/b.jpg")
    assert enrol(records, tmp_path / "in", by_folder=True).counts["regrouped"] == 1
    assert found(records, BOB) == ["8"]


@pytest.mark.parametrize("header", ["Booking No", "name", None])
def test_an_overlapping_folder_makes_no_new_people(records, tmp_path, header):
    rows = [(f"{face}.jpg", take(face), f"24-{face}") for face in range(4)]
    for name, some, counts in (
        ("jan", rows[:3], {"enrolled": 3}),
        ("feb", rows[1:], {"unchanged": 2, "enrolled": 1}),
    ):
        folder, table = export(tmp_path / name, header or "x", *some)
        assert enrol(records, folder, header and table).counts == counts
    assert len(records) == 4 and (header != "Booking No" or found(records, BOB) == ["24-1"])


def test_an_id_that_is_a_path_follows_its_file(records, tmp_path):
    a, b, c = (tmp_path / f"in/{name}.jpg" for name in "abc")
    enrol(records, put(a, take(ANNA)))
    put(b, take(ANNA)), put(a, take(BOB))
    assert enrol(records, a.parent).counts == {"moved": 1, "enrolled": 1}
    assert (found(records, ANNA), found(records, BOB)) == ([str(b)], [str(a)])
    a.rename(c), b.rename(a), c.rename(b)
    assert enrol(records, a.parent).counts == {"moved": 2}
    assert (found(records, ANNA), found(records, BOB)) == ([str(a)], [str(b)])


def test_a_table_gives_ids_and_bookings_to_photos_that_had_none(records, tmp_path):
    rows = [(f"{n}.jpg", take(ANNA, n), "A7", f"B{n // 2}", "F") for n in range(3)]
    folder, table = export(tmp_path / "a", "id,booking,sex", *rows)
    enrol(records, folder)
    records.update(str(folder / "1.jpg"), {"note": "kept"})
    assert enrol(records, folder, table).counts == {"regrouped": 3}
    (anna,) = records.people()
    assert [(one.name, len(one.photos)) for one in anna.bookings] == [("B0", 2), ("B1", 1)]
    assert anna.details == {"booking": "B0 | B1", "note": "kept", "sex": "F"}


def test_sketches_and_synthetic_photos_are_not_enrolled(gallery, booking):
    shutil.copy(SKETCHES[0], booking / "suspect.jpg")
    for suffix in ("png", "jpg", "webp"):
        mark_synthetic(Image.open(PHOTOS[9]).copy()).save(booking / f"made.{suffix}")
    summary = gallery.enroll(booking)
    assert summary.counts == {"enrolled": 6, "failed": 4}
    assert ["shows nobody" in line for line in summary.failures] == [True, True, True, False]
    assert gallery.enroll(booking, kind="photo").counts["enrolled"] == 1


def test_a_search_keeps_what_it_showed(records, tmp_path):
    enrol(records, *export(tmp_path / "a", "id,hair", ("a.jpg", take(ANNA), "A7", "black")))
    enrol(records, put(tmp_path / "b.jpg", take(BOB)), person="B8")
    shown = search(records, ANNA)
    fs.Cases(records).report([shown.number], tmp_path / "before.csv")
    (tmp_path / "a/a.jpg").unlink()
    rows = ("c.jpg", take(ANNA), "A7", "grey"), ("d.jpg", take(ANNA, 1), "A7", "red")
    enrol(records, *export(tmp_path / "a", "id,hair", *rows))
    records.update("A7", {"hair": "blond", "sex": "F"}, rename="A9")
    records.merge("A9", into="B8")
    assert records.result(shown.number) == shown and shown[0].details == {"hair": "black"}
    fs.Cases(records).report([shown.number], tmp_path / "after.csv")
    assert (tmp_path / "after.csv").read_bytes() == (tmp_path / "before.csv").read_bytes()


def test_profiles_and_tattoos_are_attachments(records, tmp_path):
    def whole(face):
        return PHOTOS[face].read_bytes()

    folder, table = export(
        tmp_path / "a",
        "id,view",
        ("1.png", WALL, "A7", "Tattoo, left arm"),
        ("2.jpg", whole(DAN), "A7", "R"),
        ("3.jpg", whole(ANNA), "A7", "Front"),
        ("4.png", WALL + b" ", "A7", ""),
        ("bob_front.jpg", whole(BOB), "B8", ""),
    )
    put(folder / "bob_left.jpg", whole(CARA))
    summary = records.enroll(folder, metadata=table)
    assert summary.counts == {"enrolled": 2, "attached": 4} and not summary.failures
    kinds = [[a.kind for b in one.bookings for a in b.attachments] for one in records.people()]
    assert kinds == [["tattoo", "profile", "no face"], ["profile"]]
    assert search(records, DAN).searched == 2
    assert records.portrait(records.person("A7").bookings[0].attachments[0].number)
    assert records.enroll(folder, metadata=table).counts == {"unchanged": 6}


def test_an_unlabelled_profile_is_searched_only_if_its_booking_has_no_front(
    records, tmp_path, monkeypatch
):
    takes = {"A7/1": take(BOB), "A7/2": take(ANNA), "B8/1": take(BOB, 1), "B8/2": take(BOB, 2)}
    for name, content in takes.items():
        put(tmp_path / f"in/{name}.jpg", content)
    turned = Choice(aligned=True).only(take(BOB)).landmarks.points
    as_bob = property(lambda face: np.abs(face.points - turned).mean() < 0.5)
    monkeypatch.setattr(Landmarks, "in_profile", as_bob)
    for counts in ({"enrolled": 3, "attached": 1}, {"unchanged": 4}):
        assert enrol(records, tmp_path / "in", by_folder=True).counts == counts
    booking = records.person("A7").bookings[0]
    assert [(one.kind, one.source[-5:]) for one in booking.attachments] == [("profile", "1.jpg")]


def test_an_attachment_without_an_id_joins_only_the_face_of_its_own_name(records, tmp_path):
    for face, name in enumerate(["IMG_front_1", "IMG_front_2", "IMG_left_2", "IMG_left_3"]):
        put(tmp_path / f"in/{name}.jpg", take(face))
    assert enrol(records, tmp_path / "in").counts == {"enrolled": 3, "attached": 1}
    assert [len(one.bookings[0].attachments) for one in records.people()] == [0, 1, 0]


def test_a_held_photo_stays_held_when_its_booking_gets_a_name(records, tmp_path):
    rows = ("a.jpg", take(ANNA), "A7", "Anna"), ("b.jpg", take(BOB), "A7", "Bob")
    enrol(records, *export(tmp_path / "a", "id,name", *rows))
    named = export(tmp_path / "a", "id,name,booking", *((*row, f"B-{row[0]}") for row in rows))
    assert enrol(records, *named).counts == {"regrouped": 1, "held": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_is_not_taken_for_missing(records, tmp_path):
    enrol(records, put(tmp_path / os.fsdecode(b"Mu\xf1oz.jpg"), take(ANNA)))
    assert enrol(records, put(tmp_path / "copy.jpg", take(ANNA))).counts == {"unchanged": 1}


def test_a_lone_photo_called_profile_is_a_face_and_a_lone_wall_fails(records, tmp_path):
    put(tmp_path / "in/007/profile.jpg", PHOTOS[ANNA].read_bytes())
    put(tmp_path / "in/008/a.png", WALL)
    assert records.enroll(tmp_path / "in", by_folder=True).counts == {"enrolled": 1, "failed": 1}
    assert ids(records) == ["007"]


def test_transactions_are_bookings(records, tmp_path):
    pictures = (take(ANNA), {}), (take(DAN), {20: "L"}), (WALL, {3: "TATTOO"})
    anna = {15: "WV1", 18: "RAY,ANNA", 22: "19900201", 24: "F", 27: "506", 31: "BLU"}
    put(tmp_path / "in/a.an2", transaction(*pictures, person=anna, booking="T1"))
    for face in (BOB, CARA):  # a transaction's number is no ID
        unborn = {22: "20850101", 24: "M"}
        put(tmp_path / f"in/{face}.eft", transaction((take(face), {}), person=unborn, booking="T1"))
    put(tmp_path / "in/prints.an2", transaction(person=anna))
    put(tmp_path / "in/notes.txt", b"words")
    summary = enrol(records, tmp_path / "in")
    assert summary.counts == {"enrolled": 3, "attached": 2, "failed": 1} and len(records) == 3
    assert [Path(one.name).name for one in summary.passed_over] == ["notes.txt"]
    assert ["2085" in line for line in summary.failures] == [True, True, False]
    (booking,) = records.person("WV1").bookings
    assert (booking.name, [one.kind for one in booking.attachments]) == (
        "T1",
        ["profile", "tattoo"],
    )
    assert found(records, ANNA, where=["height=165-170", "eyes=blue", "dob=1990"]) == ["WV1"]
    assert enrol(records, tmp_path / "in").counts == {"unchanged": 5, "failed": 1}


def test_choosing_a_face_corrects_a_named_photo_and_adds_an_unnamed_one(records, tmp_path):
    group_photo().save(file := tmp_path / "group.png")
    assert [records.enroll(file, face=n).counts for n in (1, 2)] == [{"enrolled": 1}] * 2
    group_photo().save(file := tmp_path / "group.jpg")
    records.enroll(file, face=1, person="D")
    assert records.enroll(file, face=2, person="D").counts == {"changed": 1}
    assert len(records.person("D").photos) == 1 and len(records) == 3


@pytest.mark.parametrize(("scale", "least", "most"), [(0.5, 49, 51), (1, 90, 101), (4, 90, 121)])
def test_a_loose_crop_is_kept_with_its_transform_and_landmarks(records, scale, least, most):
    photo = Image.new("RGB", (800, 900), "grey")
    photo.paste(Image.open(PHOTOS[ANNA]), (200, 200))
    photo = photo.resize((int(800 * scale), int(900 * scale)))
    eyes = Transform.resize(scale)(PHOTO_EYES + 200)
    records.enroll([Encoded("a.jpg", encode_image(photo, ".jpg"))], eyes=eyes)
    with records.database.reading() as db:
        kept = StoredPicture.read(db, 1)
    face, geometry = kept.face(), {name: np.array(v) for name, v in kept.geometry.items()}
    distance = np.linalg.norm(face.eyes[1] - face.eyes[0])
    assert least <= distance <= most and face.image.shape[1] > 4.5 * distance
    assert Transform(geometry["transform"])(eyes) == pytest.approx(face.eyes, abs=0.01)
    assert geometry["landmarks"][:2] == pytest.approx(face.eyes, abs=0.1 * distance)
    portrait = Image.open(io.BytesIO(records.portrait(1)))
    assert difference(portrait, framed(PHOTOS[ANNA])) < 4


def test_a_dry_run_writes_nothing_and_tells_what_the_run_will_do(records, tmp_path):
    rows = [(f"{face}.jpg", take(face), "A7", f"Quist{face}") for face in (ANNA, BOB)]
    week = export(tmp_path / "a", "id,name", *rows)
    assert enrol(records, *week, dry_run=True).counts == {"enrolled": 1, "held": 1}
    assert left_in(records.folder, ["Quist"]) == [] and not records.history()
    assert enrol(records, *week).counts == {"enrolled": 1, "held": 1}
