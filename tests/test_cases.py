"""Cases: shortlists, reviews, sittings, and what corrections and removals do to them."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import cv2
import numpy as np
import pytest
from clerk import ANNA, BOB, CARA, DAN, enrol, export, left_in, open_gallery, put, search, take
from helpers import SKETCHES, bytes_under, encoded, framed
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import facesketch as fs
from facesketch.cases import sketches
from facesketch.errors import GalleryError, NotFoundError, SettingsError
from facesketch.inputs.images import Encoded

LINE = np.zeros((4, 60), np.uint8)


@pytest.fixture
def people(records, tmp_path):
    rows = [
        ("a.jpg", take(ANNA), "A7", "Annabel Quist", "F"),
        ("a2.jpg", take(ANNA, 1), "A7", "Annabel Quist", "F"),
        ("b.jpg", take(BOB), "B8", "Bob Stone", "M"),
        ("c.jpg", take(CARA), "C9", "Cara Quist", "F"),
    ]
    enrol(records, *export(tmp_path / "in", "id,name,sex", *rows))
    return records


@pytest.fixture
def cases(people):
    return fs.Cases(people, "Diaz")


def listed(case):
    return [one.id for one in case.shortlist()]


def sit(cases, **settings):
    return cases.begin_sitting(framed(SKETCHES[ANNA]), aligned=True, kind="sketch", **settings)


def test_a_shortlist_outlives_each_search_of_its_case_and_no_other_has_it(people, cases):
    first = search(people, ANNA, case="27/114")
    people.shortlist(first.number, 1)
    later = search(people, BOB, top=1, case=" 27/114 ")
    case = cases.case("27/114")
    case.add("B8", "B8")
    assert listed(case) == ["A7", "B8"] and [one.number for one in case.searches()] == [1, 2]
    assert [one.id for one in people.result(first.number) if one.shortlisted] == ["A7", "B8"]
    assert not any(one.shortlisted for one in search(people, ANNA, case="other"))
    case.drop("A7")
    assert listed(cases.case(f"#{later.case_number}")) == ["B8"]
    assert case.shortlist()[0].listing.operator == "Diaz"


def test_only_somebody_who_was_shown_can_be_shortlisted_or_reviewed(people, cases):
    search(people, ANNA, top=1, case="x")
    search(people, BOB, case="x", show=False)
    for act in (cases.case("x").add, lambda one: cases.case("x").review(one, "possible")):
        with pytest.raises(NotFoundError, match="not among the candidates"):
            act("B8")


def test_a_sketch_that_is_filed_later_brings_its_shortlist_and_reviews(people, cases):
    search(people, BOB, case="27/114")
    loose = cases.case_of(search(people, ANNA).number)
    loose.add("A7")
    loose.review("A7", "possible")
    again = cases.search(loose.search, where="sex=f")
    assert again[0].shortlisted and again.sketch == loose.search and not again.case
    loose.file_in("27/114")
    case = cases.case("27/114")
    assert len(case.searches()) == 3 and case.shortlist()[0].reviews[0].conclusion == "possible"
    case.rename("27/141")
    assert people.result(again.number).case == "27/141" and len(cases.find()) == 1
    assert [event.action for event in people.history(limit=2)] == ["renamed a case", "filed"]


def test_the_same_file_in_one_case_is_one_sketch_and_is_stored_once(people, cases):
    for case in ("x", "x", "y"):
        search(people, ANNA, case=case)
    assert [one.sketch for one in people.searches()] == [3, 1, 1]
    with people.database.reading() as db:
        assert db.execute("SELECT count(*) FROM query_files").fetchone() == (2,)


def test_a_second_reviewer_is_blind_and_reviews_are_only_added(people, cases):
    search(people, ANNA, case="x")
    first, second, boss = (fs.Cases(people, name).case("x") for name in ("Diaz", "Ito", "Boss"))
    first.add("A7")
    for _ in range(2):  # as a second click does
        first.review("A7", "possible", "The brow agrees.")
    (before,) = second.shortlist()
    assert (before.reviews, before.withheld) == ([], 1)
    assert len(second.review("A7", "unlikely", "The ears differ.").reviews) == 2
    fs.Cases(people, "DIAZ").case("x").review("A7", "inconclusive")
    boss.read_reviews()
    reviews = boss.review("A7", "possible").reviews
    assert [(one.operator, one.conclusion, one.blind) for one in reviews] == [
        ("Diaz", "possible", True),
        ("Ito", "unlikely", True),
        ("DIAZ", "inconclusive", False),
        ("Boss", "possible", False),
    ]
    first.drop("A7")
    assert len(first.reviewed_only()[0].reviews) == 4
    for wrong in (("certain", ""), ("possible", "x" * 10_001)):
        with pytest.raises(SettingsError):
            first.review("A7", *wrong)


def test_a_shortlist_follows_the_face_through_renaming_merging_and_moving(people, cases):
    search(people, ANNA, case="x")
    case = cases.case("x")
    case.add("A7", "B8")
    case.review("B8", "unlikely")
    people.update("A7", rename="A70")
    assert listed(case) == ["A70", "B8"] and case.shortlist()[0].listing.id == "A7"
    people.move(photo=case.shortlist()[0].lead.photo, to="C9")
    assert listed(case) == ["C9", "B8"]
    people.merge("B8", into="C9")
    (both,) = case.shortlist()
    assert (both.id, len(both.photos), len(both.reviews)) == ("C9", 3, 1)
    case.drop("C9")
    assert listed(case) == []


def test_a_removal_leaves_nothing_of_a_person_in_a_case(people, cases, tmp_path):
    result = search(people, ANNA, case="x")
    case = cases.case("x")
    case.add("A7", "B8")
    case.review("A7", "possible", "A crescent scar.")
    case.review("B8", "unlikely", "Less like it than Annabel, or Ms Quist.")
    people.remove("A7")
    assert listed(case) == ["B8"] and "A7" not in [one.id for one in case.candidates()]
    assert case.shortlist()[0].reviews[0].note == "Less like it than (removed), or Ms Quist."
    assert left_in(people.folder, ["crescent", "Annabel"]) == []
    assert (people.result(result.number)[0].id, people.result(1)[0].shortlisted) == (None, False)


def test_erasing_the_matched_photo_keeps_the_lead_until_its_last_holder_goes(people, cases):
    search(people, ANNA, case="x")
    case = cases.case("x")
    case.add("A7")
    photo = case.review("A7", "possible", "A crescent scar.").lead.photo
    people.move(photo=photo, to="B8")
    people.remove(photos=[photo])
    (left,) = case.shortlist()
    assert (left.id, left.photo_removed, left.reviews[0].note) == ("B8", True, "(removed)")
    case.review("B8", "unlikely", "A zigzag tattoo.")
    people.merge("B8", into="C9")
    assert listed(case) == ["C9"]
    people.remove("C9")
    assert listed(case) == [] and left_in(people.folder, ["crescent", "zigzag"]) == []


def test_a_sitting_is_one_small_entry_and_every_version_comes_back_exactly(people, cases):
    sitting, random = sit(cases, case="x"), np.random.default_rng(0)
    pictures, size = [sitting.picture()], sum(map(len, bytes_under(people.folder).values()))
    for _ in range(100):
        ends = random.integers(100, 500, 2) + random.integers(-60, 60, (2, 2))
        pictures.append(cv2.line(pictures[-1].copy(), *ends.tolist(), 40, 3, cv2.LINE_AA))
        sitting.edit(pictures[-1])
        sitting.show()
    for _ in range(100):
        state = sitting.undo()
    assert (state.undos, state.redos, sitting.undo()) == (0, 100, state)
    assert sitting.redo().version == 201
    sketches._recent.clear()
    for version, expected in ((0, 0), (37, 37), (100, 100), (130, 70), (200, 0), (201, 1)):
        assert np.array_equal(cases.picture(sitting.sketch, version), pictures[expected])
    assert sitting.edit(LINE, (10, 10)).redos == 0
    (entry,) = cases.find_searches()
    assert (entry.sitting, entry.edits) == (True, 202)
    people.close()
    assert sum(map(len, bytes_under(people.folder).values())) < size + 200_000
    with people.database.reading() as db:
        assert db.execute("SELECT count(*) FROM candidates").fetchone() == (3,)
        assert db.execute("SELECT sum(length(content)) FROM deltas").fetchone()[0] < 80_000


def test_a_step_is_safe_to_send_again_and_a_stale_one_is_refused(cases):
    sitting = sit(cases)
    assert sitting.edit(LINE, after=0) == sitting.edit(LINE, after=0)
    assert sitting.undo(after=1) == sitting.undo(after=1)
    for stale in (lambda: sitting.edit(LINE, (9, 9), after=0), lambda: sitting.redo(after=1)):
        with pytest.raises(GalleryError, match="edited elsewhere"):
            stale()
    with pytest.raises(SettingsError, match="within 600×750"):
        sitting.edit(LINE, (590, 0))
    assert sitting.progress().version == 2


def test_a_search_after_a_sitting_uses_its_edits(people, cases):
    sitting = sit(cases)
    sitting.edit(np.asarray(Image.open(io.BytesIO(take(BOB))).convert("L").resize((600, 750))))
    result = cases.search(sitting.sketch)
    assert (result.version, result.edit_of, result[0].score) == (1, 1, sitting.show()[0].score)
    assert cases.search(sitting.sketch, version=0)[0].score != result[0].score
    assert cases.begin_sitting(sitting.sketch).undo().version == 2


def test_reading_the_log_flags_nothing_but_showing_candidates_does(people, cases, tmp_path):
    sitting = sit(cases, case="x")
    people.result(sitting.number), cases.find_searches(), cases.case("x").shortlist()
    cases.report("x", tmp_path / "r.html", others="faces")
    assert "A7" not in (tmp_path / "r.html").read_text("utf-8").split("base64")[0]
    assert cases.case_of(sitting.number).candidates() == []
    assert not sitting.edit(LINE).after_showing
    people.reveal(sitting.number)
    assert sitting.edit(LINE, (0, 50)).after_showing


@pytest.mark.parametrize("journey", ["as saved", "without its label", "to another gallery"])
def test_the_flag_survives_saving_and_loading(people, cases, tmp_path, journey):
    sitting = sit(cases)
    sitting.edit(LINE)
    sitting.show()
    sitting.edit(LINE, (0, 50))
    with open_gallery(tmp_path / "other" if "another" in journey else people.folder) as gallery:
        enrol(gallery, put(tmp_path / "d.jpg", take(DAN)))
        for version, flagged in ((1, False), (2, True)):
            content = cases.sketch_file(sitting.sketch, version)
            if "without" in journey:
                content = encoded(Image.open(io.BytesIO(content)).convert("RGB"), "BMP")
            loaded = fs.Cases(gallery).begin_sitting(Encoded("s", content), aligned=True, case="y")
            assert loaded.progress().after_showing == flagged
            assert loaded.edit(LINE, (0, 99)).after_showing


def test_a_file_that_was_saved_early_and_edited_elsewhere_is_flagged(people, cases):
    sitting = sit(cases)
    saved = Image.open(io.BytesIO(cases.sketch_file(sitting.sketch)))
    (label := PngInfo()).add_text(*next(iter(saved.text.items())))
    edited = [encoded(saved.rotate(angle), pnginfo=label) for angle in (1, 2)]
    assert not people.search(edited[0], aligned=True, show=False).after_showing
    sitting.show()
    assert people.search(edited[1], aligned=True).after_showing


def test_erasing_a_query_erases_its_edits(people, cases):
    sitting = sit(cases, case="x")
    sitting.edit(np.random.default_rng(0).integers(0, 256, (30, 30), np.uint8))
    with people.database.reading() as db:
        rows = db.execute("SELECT content FROM deltas UNION ALL SELECT content FROM canvases")
        traces = [content[200:232] for (content,) in rows]
    people.remove(queries=[cases.search(sitting.sketch).number])
    assert len(traces) == 2 and left_in(people.folder, traces) == []
    for act in (sitting.picture, sitting.progress, sitting.show, lambda: sitting.edit(LINE)):
        with pytest.raises(NotFoundError, match="removed"):
            act()


def test_erasing_a_query_erases_the_files_that_came_as_its_edits(people):
    search(people, ANNA)
    for face in (BOB, CARA):
        search(people, face, edit_of=1)
    search(people, DAN)

    def kept():
        return [number for number in (1, 2, 3, 4) if people.query_image(number)]

    assert people.remove(queries=[3]).receipt.queries == 1 and kept() == [1, 2, 4]
    assert people.remove(queries=[1]).receipt.queries == 2 and kept() == [4]


def test_the_original_file_is_still_the_original_after_a_sitting_has_shown_an_edit(people, cases):
    sitting = sit(cases, case="x")
    sitting.edit(LINE)
    sitting.show()
    again = people.search(framed(SKETCHES[ANNA]), aligned=True, kind="sketch", case="x")
    assert (again.sketch, again.version) == (sitting.sketch, 0)


def test_a_sitting_that_moves_on_to_another_file_keeps_its_original(people, cases, tmp_path):
    sitting = sit(cases, case="x")
    original, (query,) = sitting.picture(), people.result(sitting.number).queries
    people.search(SKETCHES[BOB], aligned=True, edit_of=sitting.number)
    sitting.show()
    assert np.array_equal(cases.picture(sitting.sketch, 0), original)
    assert cases.sketch(sitting.sketch).names == [query.name]
    cases.report("x", tmp_path / "x.html")
    assert query.sha256 in (tmp_path / "x.html").read_text("utf-8")
    people.remove(queries=[sitting.number])
    assert left_in(people.folder, [query.sha256]) == []


def test_a_page_of_the_log_gives_each_search_its_own_cases_shortlist(people):
    for case in ("x", "y", "x", "", ""):
        search(people, ANNA, top=1, case=case)
    for number in (1, 4):
        people.shortlist(number, 1)
    ticked = [result.number for result in people.searches() if result[0].shortlisted]
    assert ticked == [5, 4, 3, 1]  # 4 and 5 searched with the same sketch


def test_finding_by_name_operator_date_and_number(people, cases):
    search(people, ANNA, case="Zoë's bicycle", operator="Diaz")
    people.search(SKETCHES[1], aligned=True, case="Harbour 1", operator="Ito")
    search(people, CARA, operator="Ito")
    fs.Cases(people, "Okafor").case("harbour 1").add("A7")
    today = date.today()

    def found(*text, **wanted):
        searches, named = cases.find_searches(*text, **wanted), cases.find(*text, **wanted)
        return [one.number for one in searches], [one.number for one in named]

    assert found("ZOES") == found(operator="diaz") == found("#1") == ([1], [1])
    assert found("1") == ([1, 2], [1, 2]) and found("3") == ([3], [])
    assert found("02.jpg") == ([2], []) and found(operator="okafor") == ([], [2])
    assert found(since=today, until=str(today.year)) == ([3, 2, 1], [2, 1])
    assert found(until=today - timedelta(1)) == found(since="2999-01-01") == ([], [])
    assert found(skip=1, limit=1) == ([2], [1])
    with pytest.raises(SettingsError, match="YYYY-MM-DD"):
        cases.find(since="01/02/2027")


def test_the_first_releases_search_for_each_stroke_is_one_entry(people, cases):
    first = search(people, ANNA, case="x")
    for face in (BOB, CARA, DAN):
        search(people, face, edit_of=first.number)
    with people.database.writing() as db:
        db.execute("UPDATE searches SET details_are_later = 1")  # as the migration leaves them
    assert [one.number for one in cases.case("x").searches()] == [1, 4]
    assert [one.number for one in cases.find_searches()] == [4, 1]
    assert len(cases.find_searches(every_edit=True)) == len(cases.sketch(1).versions) == 4
    assert cases.find_searches("3")[0].version == 2


def test_people_who_work_at_once_lose_nothing(people, cases):
    sitting, start = sit(cases, case="x"), threading.Barrier(4)
    sitting.show()

    def work(number):
        with open_gallery(people.folder) as gallery:
            own = fs.Cases(gallery, f"reviewer {number}")
            start.wait()
            search(gallery, number, case="New")
            own.case("x").add("A7")
            own.case("x").review("A7", "possible")
            own.sitting(sitting.number).edit(LINE, (0, 10 * number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    (subject,) = fs.Cases(people, "reviewer 0").case("x").shortlist()
    assert [one.blind for one in subject.reviews] == [True] * 4
    assert len(cases.case("new").searches()) == 4
    sketches._recent.clear()
    assert not sitting.picture()[[0, 10, 20, 30], :60].any()


def test_the_commands(cli, people, monkeypatch):
    monkeypatch.setattr("facesketch.cli.options.existing", lambda folder: open_gallery(folder))
    folder, hidden = people.folder, search(people, ANNA, show=False).number
    ran = cli("log", folder, hidden)
    assert "A7" not in ran.out and "--reveal" in ran.err and not people.result(hidden).shown
    assert "A7" in cli("log", folder, hidden, "--reveal", "--operator", "Okafor").out
    with people.database.reading() as db:
        assert db.execute("SELECT operator FROM showings").fetchall() == [("Okafor",)]
    assert "Case #1: 27/114" in cli("case", folder, "27/114", "--add", hidden).out
    assert "A7, B8" in cli("shortlist", folder, "27/114", "A7", "B8").err
    cli("review", folder, "#1", "A7", "possible", "--note", "the brow", "--operator", "Diaz")
    assert "the brow" not in cli("case", folder, "27/114", "--json").out
    assert "the brow" in cli("case", folder, "27/114", "--read-reviews").out
    assert cli("cases", folder, "--operator", "diaz", "--json").json[0]["shortlisted"] == 2
    assert cli("save-sketch", folder, hidden, "-o", "s.png").status == 0
    ran = cli("search", folder, "s.png", "--aligned", "--edit-of", hidden, "--json")
    assert (ran.json[0]["after_showing"], ran.json[0]["case"]) == (True, "27/114")
    assert [one["number"] for one in cli("log", folder, "--find", "s.png", "--json").json] == [2]
    assert "Case #1: 27/114" in cli("case", folder, "#1", "--add", search(people, BOB).number).out
    assert cli("review", folder, "nowhere", "A7", "possible").status == 1
    assert cli("case", folder, f"#{10**30}").status == 2
