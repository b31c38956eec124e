import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from clerk import ANNA, BOB, enrol, export, search, take
from helpers import PHOTOS, SKETCHES, bytes_under, framed, group_photo, mates
from PIL import Image

import facesketch as fs
from facesketch.errors import GalleryError, SettingsError, SeveralFacesError
from facesketch.inputs.images import Encoded
from facesketch.recognition.calibration import Calibration


def test_sketches_and_photos_find_their_person(gallery):
    assert gallery.enroll(PHOTOS).counts == {"enrolled": 32}
    for sketch in SKETCHES[::3]:
        result = gallery.search(sketch, top=5)
        assert mates(result)[0] == sketch.stem and result.stands_out and not result.extrapolated
        assert [c.score for c in result] == sorted((c.score for c in result), reverse=True)
    result = gallery.search(Image.open(PHOTOS[4]).rotate(12))
    assert result[0].id == str(PHOTOS[4]) and not result.extrapolated


def test_a_result_says_how_often_such_a_list_misses(gallery):
    gallery.enroll(PHOTOS)
    short, whole = (gallery.search(SKETCHES[0], top) for top in (1, 32))
    assert 0.5 < short.hit_rate < 1 == whole.hit_rate
    assert gallery.search(PHOTOS[0], 1).hit_rate > short.hit_rate
    assert f"missed the right person {1 - short.hit_rate:.0%}" in " ".join(short.cautions)
    assert gallery.result(short.number).hit_rate == short.hit_rate


def test_nobody_stands_out_for_a_stranger(gallery):
    gallery.enroll(PHOTOS[1::2])
    # The starter faces are women and men by turns.
    results = [gallery.search(sketch) for sketch in SKETCHES[0:16:2]]
    assert sum(result.stands_out for result in results) <= 1
    assert any("Nobody stands out" in result.cautions[0] for result in results)


def test_chances_hold_for_unrelated_scores():
    rng = np.random.default_rng(0)
    calibration = Calibration.fit(list(rng.standard_t(12, (300, 300)) * 0.05))
    for size in (30, 2000):
        rows = rng.standard_t(12, (600, size)) * 0.05 + rng.normal(0, 0.01, (600, 1))
        chances = np.array([calibration.chances(row.max(keepdims=True), row, size) for row in rows])
        assert np.mean(chances < 0.05) < 0.08 and 0.35 < np.mean(chances < 0.5) < 0.62


def test_enrolment_is_incremental(gallery, booking):
    gallery.enroll(booking)
    shutil.copy(PHOTOS[9], booking / "01.jpg")
    (booking / "02.jpg").rename(booking / "renamed.jpg")
    (booking / "more").mkdir()
    shutil.copy(PHOTOS[10], booking / "more/03.jpg")
    assert gallery.enroll(booking).counts == {"moved": 1, "unchanged": 4, "enrolled": 2}
    assert gallery.enroll(booking).counts == {"unchanged": 7} and len(gallery) == 8
    assert gallery.search(SKETCHES[0])[0].id == str(booking / "01.jpg")
    assert gallery.search(SKETCHES[9])[0].id.startswith(f"{booking / '01.jpg'} (")
    assert gallery.search(SKETCHES[1])[0].source == str(booking / "renamed.jpg")


def test_bad_files_are_reported_and_the_rest_go_on(gallery, booking):
    (booking / "empty.jpg").touch()
    group_photo().save(booking / "group.png")
    summary = gallery.enroll([booking, booking / "missing.jpg"])
    assert summary.counts == {"enrolled": 6, "failed": 3}
    assert all(cause in " ".join(summary.failures) for cause in ("empty", "2 faces", "missing.jpg"))
    with pytest.raises(SeveralFacesError):
        gallery.search(group_photo())
    assert gallery.enroll(booking / "group.png", face=2, person="second").counts == {"enrolled": 1}
    assert "second" in [candidate.id for candidate in gallery.search(SKETCHES[3], 2)]


def test_a_person_with_several_photos_appears_once(gallery, booking):
    Image.open(PHOTOS[0]).rotate(5).save(booking / "again.png")
    gallery.enroll(booking)
    gallery.enroll([booking / "01.jpg", booking / "again.png"], person="007")
    ids = [candidate.id for candidate in gallery.search(SKETCHES[0])]
    assert ids[0] == "007" and len(ids) == len(gallery) == 6
    assert len(next(gallery.people("007")).photos) == 2


def test_one_photo_under_two_people_is_kept_and_reported(gallery):
    gallery.enroll(PHOTOS[0], person="A")
    assert "two people, B and A" in gallery.enroll(PHOTOS[0], person="B").notes[0]
    assert {candidate.id for candidate in gallery.search(SKETCHES[0])} == {"A", "B"}


def test_two_uploads_with_one_name_are_both_kept(gallery):
    for _ in range(2):
        for photo in PHOTOS[:2]:
            gallery.enroll([Encoded("IMG_1.jpg", photo.read_bytes())])
    assert len(gallery) == 2


def test_combined_sketches_and_hidden_regions(gallery):
    gallery.enroll(PHOTOS[:12])
    sketch, other = framed(SKETCHES[2]), framed(SKETCHES[7])
    wrong_below = np.vstack([sketch[:150], other[150:]])
    plain, hidden = (gallery.search(wrong_below, 12, aligned=True, hide=h) for h in ((), "mask"))
    margins = [
        r[mates(r).index("03")].score - r[mates(r).index("08")].score for r in (plain, hidden)
    ]
    assert mates(hidden)[0] == "03" and margins[1] > margins[0] + 0.2
    boxed = gallery.search(wrong_below, 12, aligned=True, hide="0,146,200,250")
    assert boxed[0].score == hidden[0].score and "a region was left out" in boxed.extrapolated
    both = gallery.search([sketch, other], 2, aligned=True)
    assert sorted(mates(both)) == ["03", "08"] and len(both.queries) == 2
    with pytest.raises(SettingsError, match="whole face"):
        gallery.search(sketch, hide="0,0,200,250")


def test_every_search_is_logged(gallery, booking):
    gallery.enroll(booking)
    result = gallery.search(SKETCHES[0], 3, case="27/114", operator="R. Diaz")
    assert gallery.searches() == [result] and (result.case, result.operator) == (
        "27/114",
        "R. Diaz",
    )
    assert gallery.query_image(result.number, original=True) == SKETCHES[0].read_bytes()


def test_edits_after_showing_are_marked(gallery, booking):
    gallery.enroll(booking)
    original = gallery.search(SKETCHES[0], show=False)
    blind = gallery.search(SKETCHES[1], edit_of=original.number, show=False)
    gallery.reveal(blind.number)
    later = gallery.search(SKETCHES[2], edit_of=blind.number, show=False)
    versions = fs.Cases(gallery).sketch(later.sketch).versions
    assert [one.after_showing for one in versions] == [False, False, True]
    afresh = gallery.search(SKETCHES[0], show=False)
    assert gallery.search(SKETCHES[3], edit_of=afresh.number).after_showing


def test_removing_an_unknown_id_removes_nobody(gallery):
    gallery.enroll(PHOTOS[0], person="A")
    with pytest.raises(GalleryError, match="nobody has the ID 'B'"):
        gallery.remove("A", "B")
    assert len(gallery) == 1


def test_matchers_never_mix_but_can_be_changed_without_the_sources(gallery, booking, style):
    gallery.enroll(booking)
    with (
        fs.Gallery(gallery.folder, style=style) as other,
        pytest.raises(GalleryError, match="never mixed"),
    ):
        other.enroll(PHOTOS[20])
    shutil.rmtree(booking)
    with fs.Gallery(gallery.folder) as other:
        other.reenroll(style.matcher())
    result = gallery.search(SKETCHES[4])
    assert (
        mates(result)[0] == "05"
        and "rs-lda" in result.matcher
        and gallery.portrait(result[0].photo)
    )


def test_a_matcher_fitted_to_ones_own_pairs(pairs, tmp_path):
    fs.fit_matcher(*pairs).save(tmp_path / "own.matcher")
    with fs.Gallery(tmp_path / "g", matcher=fs.load_matcher(tmp_path / "own.matcher")) as gallery:
        gallery.enroll(PHOTOS[20:])
        result = gallery.search(SKETCHES[25])
    assert mates(result)[0] == "26" and "fitted to 12 pairs" in result.matcher


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_files_are_the_owners_alone(gallery, booking):
    gallery.enroll(booking)
    assert {path.stat().st_mode & 0o77 for path in [gallery.folder, *gallery.folder.iterdir()]} == {
        0
    }


@pytest.mark.parametrize("harm", ["newer", "garbled", "truncated", "foreign"])
def test_a_gallery_that_cannot_be_trusted_is_left_untouched(gallery, booking, harm):
    gallery.enroll(booking)
    gallery.close()
    file = gallery.folder / "gallery.sqlite"
    if harm in ("newer", "foreign"):
        with closing(sqlite3.connect(file)) as db:
            db.execute(
                "PRAGMA user_version = 99" if harm == "newer" else "PRAGMA application_id = 1"
            )
    else:
        file.write_bytes(b"x" * 9000 if harm == "garbled" else file.read_bytes()[:50_000])
    before = bytes_under(gallery.folder)
    with pytest.raises(GalleryError, match="newer" if harm == "newer" else "damaged"):
        fs.Gallery(gallery.folder).enroll(booking)
    assert bytes_under(gallery.folder) == before


def test_a_folder_of_other_things_is_not_made_a_gallery(booking):
    with pytest.raises(GalleryError, match="not empty"):
        fs.Gallery(booking)


def test_a_filter_follows_corrections_between_searches(records, tmp_path):
    rows = ("a.jpg", take(ANNA), "A", "170"), ("b.jpg", take(BOB), "B", "190")
    enrol(records, *export(tmp_path / "in", "id,height", *rows))
    for person, height, tall in (("A", 171, ["B"]), ("A", 185, ["A", "B"]), ("B", 160, ["A"])):
        records.update(person, {"height": height})
        assert [one.id for one in search(records, ANNA, where="height>180")] == tall
