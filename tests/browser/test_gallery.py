"""The Gallery view: enrolling, and correcting and removing people."""

import itertools
import re

import pytest
from helpers import PHOTOS, encoded, group_photo
from interfaces import finished, upload
from playwright.sync_api import expect

from browser.driving import (
    LAPTOP,
    as_file,
    assert_presentable,
    button,
    choose,
    failing,
    follow,
    hanging,
    in_both_browsers,
    press,
    requests_to,
    settle,
    tab_to,
    visit,
    wait_until,
)

ANNA, BOB, CARA = 20, 21, 22  # starter faces that the gallery does not start with
_takes = itertools.count(1)


def take(face):
    """A file of this face that no test has used yet."""
    return PHOTOS[face].read_bytes() + b"." * next(_takes)


@pytest.fixture
def enrol(site_api):
    """Enrols a face under an ID, and gives the person. Afterwards all who are new are removed."""

    def everybody():
        return {one["id"] for one in site_api.get("people?limit=200").json()["people"]}

    def enrolled(person, face, **details):
        name = f"{person}.jpg"  # another face under the same path and ID is sure to be held
        cells = {"file": name, "id": person, **details}
        table = f"{','.join(cells)}\n{','.join(cells.values())}".encode()
        batch = upload(site_api, photos=[(name, take(face))], table=[("t.csv", table)])
        finished(site_api, site_api.post("enrolments", json={"batch": batch}))
        return lookup(site_api, person)

    before = everybody()
    yield enrolled
    while new := everybody() - before:
        site_api.post("removals", json={"ids": list(new)}).raise_for_status()


def lookup(api, person):
    return api.get("people", params={"find": person}).json()["exact"]


def open_person(page, person):
    visit(page, f"gallery/people/{person['number']}")
    expect(page.get_by_role("heading", name=person["id"], exact=True)).to_be_visible()


@in_both_browsers
def test_enrolling_with_a_table_and_picking_a_face(page, site_api, enrol, browser_name):
    ids = [f"{browser_name}-{number}" for number in (1, 2)]
    table = f"file;id;name\na.jpg;{ids[0]};<img src=x>\ntwo.png;{ids[1]};Lee\n".encode()
    group = encoded(group_photo()) + b"." * next(_takes)
    files = {"a.jpg": take(ANNA), "two.png": group, "broken.jpg": b"words"}
    visit(page, "gallery/enrol")
    choose(page, "Choose photos", [as_file(*one) for one in files.items()])
    choose(page, "Choose a table", as_file("t.csv", table))
    assert_presentable(page, "enrol")
    press(page, "Enrol")
    expect(page.locator(".counts")).to_contain_text("1 enrolled")
    page.reload()
    expect(page.get_by_text("broken.jpg: not an image")).to_be_visible()
    expect(page.get_by_text(re.compile("two.png: it has 2 faces.*; pick one"))).to_be_visible()
    assert_presentable(page, "enrolment-report")
    press(page, "Pick the face in two.png")
    press(page, "Face 2")
    assert_presentable(page, "face-dialog")
    press(page, "Enrol this face")
    expect(page.locator(".counts")).to_have_text(re.compile("(?=.*2 enrolled)(?=.*1 failed)"))
    assert lookup(site_api, ids[1])["details"] == {"name": "Lee"}
    follow(page, "See the people")
    page.get_by_label("Find").fill(ids[0])
    expect(page.locator(".tile")).to_have_text([re.compile("<img src=x>")])


def test_a_dry_run_words_its_remedy_and_is_enrolled_without_another_upload(page, site_api, enrol):
    visit(page, "gallery/enrol")
    choose(page, "Choose photos", as_file("d.jpg", take(ANNA)))
    choose(page, "Choose a table", as_file("t.csv", b"file,id,dob\nd.jpg,dated,01/02/1990"))
    page.get_by_label("Take people who were removed").check()
    press(page, "Dry run")
    expect(page.get_by_role("alert")).to_contain_text("say which under “Dates”")
    expect(page.get_by_label("Take people who were removed")).to_be_checked()
    page.get_by_label("Dates").select_option("dmy")
    uploads = requests_to(page, "POST", "/batches")
    press(page, "Dry run")
    expect(page.get_by_role("heading", name="Dry run: done")).to_be_visible()
    assert lookup(site_api, "dated") is None
    assert_presentable(page, "dry-run")
    press(page, "Enrol")
    expect(page.get_by_role("heading", name="Done", exact=True)).to_be_visible()
    assert lookup(site_api, "dated")["details"] == {"birth date": "1990-02-01"} and not uploads
    press(page, "Close the report")
    expect(page.get_by_label("Take people who were removed")).not_to_be_checked()


def test_the_face_of_a_single_photo_is_picked_before_it_is_enrolled(page, site_api, enrol):
    open_person(page, enrol("single", 3))
    follow(page, "Add photos")
    expect(page.get_by_role("heading", name="Add photos of single")).to_be_visible()
    choose(page, "Choose photos", as_file("two.png", encoded(group_photo())))
    press(page, "Pick the face or set the eyes…")
    press(page, "Face 2")
    press(page, "Use this face")
    press(page, "Enrol")
    expect(page.locator(".counts")).to_have_text("1 enrolled")
    assert len(lookup(site_api, "single")["photos"]) == 2


def test_a_reload_keeps_an_enrolments_progress_and_its_cancel(page, site_api, enrol, tmp_path):
    for number in range(600):
        (tmp_path / f"{number}.jpg").write_bytes(PHOTOS[CARA].read_bytes() + b"%d" % number)
    before = site_api.get("state").json()["people"]
    visit(page, "gallery/enrol")
    choose(page, "Choose a folder", tmp_path)
    page.get_by_label("One ID for all").fill("many")
    press(page, "Enrol")
    page.wait_for_url(re.compile(r"enrol/\w+"))
    page.reload()
    expect(page.get_by_text(re.compile(r"Enrolling\D+[1-9]"))).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_role("heading", name="Cancelled")).to_be_visible()
    done = len(lookup(site_api, "many")["photos"])
    assert 0 < done < 600
    expect(page.locator(".counts")).to_have_text(f"{done} enrolled")
    expect(page.locator("header")).to_contain_text(f"{before + 1} people")
    expect(page.get_by_role("heading", name="Carry on with these files")).to_be_visible()


def test_cancel_during_the_last_upload_starts_nothing(page):
    visit(page, "gallery/enrol")
    choose(page, "Choose photos", as_file("late.jpg", take(ANNA)))
    started = requests_to(page, "POST", "/enrolments")
    with hanging(page, "**/batches/*/photos") as held:
        press(page, "Enrol")
        wait_until(page, lambda: held)
        press(page, "Cancel")
        expect(page.get_by_text("Cancelled. Nothing was changed.")).to_be_visible()
    expect(page.get_by_text("late.jpg")).to_be_visible()
    assert not started


def test_a_stale_edit_is_refused_and_its_typing_is_kept(page, site_api, enrol):
    open_person(page, enrol("stale", ANNA, name="Ana", height="170"))
    press(page, "Edit…")
    page.get_by_label("name", exact=True).fill("Anna")
    page.reload()
    expect(page.get_by_label("name", exact=True)).to_have_value("Anna")
    site_api.patch("people", json={"id": "stale", "details": {"name": "Hanna", "height": "171"}})
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("Hanna, and was Ana")
    assert lookup(site_api, "stale")["details"] == {"name": "Hanna", "height": "171"}
    assert_presentable(page, "stale-edit")
    press(page, "Carry on from the new record")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert lookup(site_api, "stale")["details"] == {"name": "Anna", "height": "171"}


def test_a_dialog_shows_its_error_on_a_low_screen(open_page, enrol):
    page = open_page(LAPTOP)
    open_person(page, enrol("tall", ANNA, **{f"detail {n}": "x" for n in range(20)}))
    press(page, "Edit…")
    page.get_by_label("ID", exact=True).fill("starter 01")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("already somebody else's")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    with failing(page, "**/api/**"):
        press(page, "Save")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_label("ID", exact=True)).to_have_value("starter 01")


def test_a_held_booking_is_given_to_somebody_else(page, site_api, enrol):
    enrol("holder", ANNA, name="Anna")
    enrol("holder", BOB, name="Bob")
    visit(page, "gallery")
    page.get_by_role("link", name=re.compile("^Held")).click()
    assert_presentable(page, "held")
    press(page, "It is somebody else…")
    page.get_by_label("The other ID").fill("bob's own")
    expect(page.get_by_text("a new person will be made")).to_be_visible()
    press(page, "Move")
    expect(page.get_by_text("Nothing is held")).to_be_visible()
    assert lookup(site_api, "bob's own")["details"] == {"name": "Bob"}
    enrol("holder", BOB, name="Robert")
    page.reload()
    button(page, "It is the same person").dblclick()
    expect(page.get_by_text("Nothing is held")).to_be_visible()
    assert len(lookup(site_api, "holder")["photos"]) == 2


def test_merging_moving_and_removing_one_photo_are_in_the_history(page, site_api, enrol):
    kept = enrol("kept", ANNA, booking="B1", name="Anna")
    twin = enrol("twin", ANNA, booking="B2", name="Anna", height="170")
    page.get_by_role("button", name="Preferences").click()
    page.get_by_label("Your name").fill("Clerk Ray")
    press(page, "Done")
    open_person(page, twin)
    press(page, "Merge…")
    page.get_by_label("The other ID").fill("kep")
    page.get_by_role("dialog").get_by_role("button", name="kept").click()
    page.get_by_label("Reason").fill("fingerprints")
    assert_presentable(page, "merge")
    press(page, "Merge")
    expect(page.get_by_text("Earlier IDs: twin")).to_be_visible()
    assert_presentable(page, "person")
    press(page, f"Remove photo {kept['photos'][0]['number']}")
    press(page, "Erase for good")
    expect(page.get_by_text("Erased for good")).to_be_visible()
    assert lookup(site_api, "kept")["photos"] == twin["photos"]
    press(page, "Move booking B2")
    page.get_by_label("The other ID").fill("third")
    press(page, "Move")
    expect(page.get_by_role("heading", name="third")).to_be_visible()
    follow(page, "History")
    rows = page.get_by_role("row").filter(has_text="Clerk Ray")
    expect(rows).to_contain_text(["Moved booking B2", "Removed 1 photo", "fingerprints"])
    assert_presentable(page, "history")


def test_a_double_click_erases_once_and_other_tabs_follow(page, site_api, enrol):
    going, _ = enrol("going", BOB), enrol("going too", BOB)
    open_person(page, going)
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_role("heading", name="going")).to_be_visible()
    press(page, "Remove…")
    page.get_by_label(re.compile("under going too")).check()
    assert_presentable(page, "remove")
    sent = requests_to(page, "POST", "/removals")
    button(page, "Erase for good").dblclick(delay=60)
    expect(page.get_by_text("Erased for good")).to_be_visible()
    settle(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(sent) == 1 and site_api.get("people?find=going").json()["people"] == []
    expect(other.get_by_text("no longer in the gallery")).to_be_visible()
    assert_presentable(page, "people")


@in_both_browsers
def test_a_correction_by_keyboard_alone(page, site_api, enrol, browser_name):
    enrol(person := f"keys-{browser_name}", CARA, name="Car")
    tab_to(page, page.get_by_role("link", name="Gallery"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("Find"))
    page.keyboard.type(person)
    expect(page.locator(".tile")).to_have_count(1)
    settle(page)
    for target in (page.locator(".tile"), button(page, "Edit…")):
        tab_to(page, target)
        page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("name", exact=True))
    page.keyboard.type("Cara\n")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(button(page, "Edit…")).to_be_focused()
    assert lookup(site_api, person)["details"] == {"name": "Cara"}
