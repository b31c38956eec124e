"""Searching, refining, cases and reviews in a browser, with each way of losing work."""

import base64
import io
import re
from itertools import count

import numpy as np
import pypdfium2
import pytest
from helpers import PHOTOS, SKETCHES, encoded, group_photo
from interfaces import finished, upload
from PIL import Image
from playwright.sync_api import expect

from browser.driving import (
    PHONE,
    as_file,
    assert_presentable,
    button,
    choose,
    downloaded,
    drag,
    failing,
    follow,
    hanging,
    in_both_browsers,
    place_in,
    press,
    requests_to,
    settle,
    tab_to,
    visit,
    wait_until,
)

_serial = count(1)


def unseen(number):
    """A file of a starter sketch that no other test has searched with."""
    picture = Image.open(SKETCHES[number])
    return as_file(f"sketch {number}.jpg", encoded(picture, "JPEG", comment=str(next(_serial))))


def logged(api, number=0, route="searches", **fields):
    sent = api.post(route, files={"images": ("s.jpg", unseen(number)["buffer"])}, data=fields)
    return sent.raise_for_status().json()


def bring(page, *files):
    visit(page, "search")
    choose(page, "Choose a file", list(files))
    expect(page.locator(".face-picker").first).to_be_visible()


def search(page):
    """Press Search, and return the new search's number."""
    before = page.url
    press(page, "Search")
    wait_until(page, lambda: page.url != before)
    number = re.search(r"#search/(\d+)", page.url)[1]
    expect(page.locator(f"[data-search='{number}']")).to_be_visible()
    return number


def field(page, label):
    return page.get_by_label(label, exact=True)


def candidates(page):
    return page.locator(".candidate")


def tick(page, rank):
    box = candidates(page).nth(rank - 1).get_by_role("checkbox")
    box.click()
    return box


def saved(page, version):
    expect(page.locator(f"[data-saved='{version}']")).to_be_visible()


def refining(page, api, **fields):
    number = logged(api, route="sittings", **fields)["number"]
    visit(page, f"search/{number}/refine")
    saved(page, 0)
    return number


def stroke(page, height, pointer="mouse", **settings):
    ends = (place_in(page.locator("canvas"), (across, height)) for across in (0.05, 0.2))
    drag(page, *ends, pointer, **settings)


def on_canvas(page):
    url = page.locator("canvas").evaluate("(canvas) => canvas.toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("L"))


def on_server(api, sketch, version):
    return np.asarray(
        Image.open(io.BytesIO(api.get(f"sketches/{sketch}/versions/{version}").content))
    )


@pytest.fixture(scope="module", autouse=True)
def people_with_details(site_api):
    rows = "file,id,name,sex\na.jpg,K1,Kim Ono,F\nb.jpg,K1,Kim Ono,F\nc.jpg,K2,Max Orr,M\n"
    mirrored = Image.open(PHOTOS[26]).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    photos = [PHOTOS[26].read_bytes(), encoded(mirrored, "JPEG"), PHOTOS[27].read_bytes()]
    named = list(zip(("a.jpg", "b.jpg", "c.jpg"), photos, strict=True))
    batch = upload(site_api, photos=named, table=[("t.csv", rows.encode())])
    report = finished(site_api, site_api.post("enrolments", json={"batch": batch}))
    assert report["result"]["counts"] == {"enrolled": 3}


def test_from_a_sketch_to_the_report(page):
    bring(page, unseen(26))
    page.get_by_role("combobox", name="Sex").select_option("female")
    field(page, "Cap").check()
    assert_presentable(page, "search-new")
    page.reload()
    expect(field(page, "Cap")).to_be_checked()
    search(page)
    expect(candidates(page).first).to_contain_text("K1")
    expect(tick(page, 1)).to_be_checked()

    # A case that is named afterwards, and a shortlist that outlives the next search.
    field(page, "Case").fill("Harbour <b>27/114")
    page.keyboard.press("Enter")
    expect(page.locator(".search-facts")).to_contain_text("Harbour <b>27/114")
    expect(page.locator(".search-facts")).to_contain_text(re.compile("sex=female.*cap"))
    assert_presentable(page, "search-result")
    page.get_by_role("combobox", name="Sex").select_option("male")
    expect(page.get_by_text("The settings have changed")).to_be_visible()
    search(page)
    expect(page.locator(".verdict h3")).to_have_text("Nobody stands out")
    expect(page.get_by_role("region", name="Shortlist")).to_contain_text("K1")

    follow(page, "Harbour <b>27/114")
    expect(page.get_by_role("heading", name="Harbour <b>27/114")).to_be_visible()
    assert_presentable(page, "case")
    press(page, "Report")
    field(page, "sex").uncheck()
    assert_presentable(page, "report-dialog")
    pages = pypdfium2.PdfDocument(downloaded(page, "Download").read_bytes())
    text = " ".join(one.get_textpage().get_text_range() for one in pages)
    assert "Kim Ono" in text and "Max Orr" not in text and "sex F" not in text


def test_files_that_are_chosen_together_are_combined_only_when_asked(page, site_api):
    bring(page, unseen(0), unseen(1), unseen(2))
    expect(page.get_by_text("searched one at a time")).to_be_visible()
    number = search(page)
    assert len(site_api.get(f"searches/{number}").json()["queries"]) == 1
    follow(page, "Next file (2 waiting)")
    field(page, "Combine several sketches of one suspect").check()
    expect(page.locator(".face-picker")).to_have_count(2)
    names = [one["name"] for one in site_api.get(f"searches/{search(page)}").json()["queries"]]
    assert names == ["sketch 1.jpg", "sketch 2.jpg"]


def test_the_user_picks_the_face_says_its_kind_and_draws_boxes(page, site_api):
    bring(page, as_file("two.png", encoded(group_photo())))
    expect(button(page, "Search")).to_be_disabled()
    press(page, "Face 2")
    page.get_by_role("radio", name="Sketch").check()
    expect(page.get_by_text("looks like a photo, but is searched as a sketch")).to_be_visible()
    for target in (".face-picker .window", ".box-drawer"):
        press(page, "Draw a box")
        drag(page, *(place_in(page.locator(target), at) for at in ((0.6, 0.1), (0.9, 0.3))))
        result = site_api.get(f"searches/{search(page)}").json()
    assert (result["queries"][0]["kind"], result["candidates"][0]["id"]) == ("sketch", "starter 04")
    assert [box.startswith("frame:") for box in result["hidden"]] == [False, True]


def test_a_refused_search_takes_the_old_result_away_and_its_error_is_in_sight(open_page, site_api):
    page = open_page(PHONE)
    visit(page, f"search/{logged(site_api)['number']}?show=1")
    press(page, "Add a filter")
    page.get_by_role("combobox", name="Detail").select_option("sex")
    field(page, "Its value").fill("femal")
    press(page, "Search")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text("not understood")
    expect(candidates(page)).to_have_count(0)


def test_a_second_click_searches_once_and_a_slow_search_shows_no_old_result(page, site_api):
    visit(page, f"search/{logged(site_api)['number']}?show=1")
    sent = requests_to(page, "POST", "/searches")
    with hanging(page, "**/api/searches"):
        button(page, "Search").dblclick()
        expect(page.get_by_text("Searching…")).to_be_visible()
        expect(candidates(page)).to_have_count(0)
        button(page, "Search").click(force=True)
    expect(candidates(page).first).to_be_visible()
    assert len(sent) == 1


def test_a_tick_that_was_not_saved_is_not_shown(page, site_api):
    visit(page, f"search/{logged(site_api)['number']}?show=1")
    with failing(page, "**/listed*"):
        box = tick(page, 1)
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        expect(box).not_to_be_checked()
    expect(tick(page, 1)).to_be_checked()


def test_a_removed_person_leaves_an_open_result_and_an_open_review(page, site_api):
    batch = upload(site_api, photos=[("Quist.jpg", PHOTOS[28].read_bytes())])
    finished(site_api, site_api.post("enrolments", json={"batch": batch}))
    visit(page, f"search/{logged(site_api, 28)['number']}?show=1")
    expect(tick(page, 1)).to_be_checked()
    review = page.context.new_page()
    review.goto(page.get_by_role("link", name="Candidate 1", exact=True).evaluate("(a) => a.href"))
    for tab in (page, review):
        expect(tab.locator("main")).to_contain_text("Quist")
    site_api.post("removals", json={"ids": ["Quist.jpg"]}).raise_for_status()
    for tab in (page, review):
        tab.evaluate("dispatchEvent(new Event('focus'))")
        expect(tab.locator("main")).not_to_contain_text("Quist")
    expect(candidates(page).first.locator("img")).to_have_count(0)
    expect(review.locator("main img")).to_have_count(0)


@in_both_browsers
def test_a_sitting_outlives_a_reload_and_its_edits_are_what_is_searched(page, site_api):
    bring(page, unseen(3))
    press(page, "Refine with a witness")
    saved(page, 0)
    sketch, original = re.search(r"#search/(\d+)", page.url)[1], on_canvas(page)
    for version, tool in enumerate(("Pencil", "Eraser", "Push"), 1):
        page.get_by_role("radio", name=tool).check()
        ends = (place_in(page.locator("canvas"), (x, 0.3 + version / 10)) for x in (0.3, 0.5))
        drag(page, *ends)
        saved(page, version)
    drawn = on_canvas(page)
    assert np.array_equal(drawn, on_server(site_api, sketch, 3)) and (drawn != original).any()
    page.reload()
    saved(page, 3)
    assert np.array_equal(on_canvas(page), drawn)
    for _ in range(3):
        page.keyboard.press("Control+z")
    saved(page, 6)
    assert np.array_equal(on_canvas(page), original)
    press(page, "Redo")
    saved(page, 7)
    press(page, "Finish")
    result = site_api.get(f"searches/{search(page)}").json()
    assert (result["version"], result["after_showing"]) == (7, False)


def test_undo_reaches_back_past_forty_strokes(page, site_api):
    number = logged(site_api, route="sittings")["number"]
    for version in range(45):
        step = {"action": "edit", "after": version, "left": version, "width": 1, "pixels": "AA=="}
        site_api.post(f"sittings/{number}/steps", json=step).raise_for_status()
    visit(page, f"search/{number}/refine")
    saved(page, 45)
    for _ in range(45):
        page.keyboard.press("Control+z")
    saved(page, 90)
    expect(button(page, "Undo")).to_be_disabled()
    assert on_canvas(page)[0, :45].all()


def test_a_stroke_keeps_the_shortlist_and_the_flag_survives_saving_and_loading(page, site_api):
    asked = requests_to(page, "GET", "/photos/")
    number = refining(page, site_api, case="Quay")
    stroke(page, 0.1)
    saved(page, 1)
    press(page, "Show candidates")
    assert not asked and not site_api.get(f"searches/{number}").json()["seen"]
    press(page, "Show them")
    expect(tick(page, 1)).to_be_checked()
    stroke(page, 0.2)
    expect(page.locator("[data-version='2']")).to_be_visible()
    expect(candidates(page).first.get_by_role("checkbox")).to_be_checked()
    assert_presentable(page, "refine")
    assert len(site_api.get("log", params={"text": "Quay"}).json()) == 1
    bring(page, as_file("again.png", downloaded(page, "Save the sketch").read_bytes()))
    search(page)
    expect(page.get_by_text("so their faces may have influenced it")).to_be_visible()


def test_a_stroke_that_was_not_saved_says_so_and_is_not_lost(page, site_api):
    number = refining(page, site_api)
    page.on("dialog", lambda question: question.accept())
    with failing(page, "**/steps*"):
        stroke(page, 0.1)
        stroke(page, 0.2)
        expect(page.get_by_role("alert")).to_contain_text("Not saved: 2 changes")
        expect(button(page, "Finish")).to_be_disabled()
        drawn = on_canvas(page)
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("Not saved: 2 changes")
    press(page, "Try again")
    saved(page, 2)
    assert np.array_equal(on_server(site_api, number, 2), drawn)

    # The server saves this one, but its answer is lost.
    page.route("**/steps*", lambda route: (route.fetch(), route.abort()), times=1)
    stroke(page, 0.3)
    press(page, "Try again")
    saved(page, 3)
    with hanging(page, "**/steps*"):
        stroke(page, 0.4)
        expect(page.get_by_text("Saving…")).to_be_visible()
        stroke(page, 0.5)
    saved(page, 5)


def test_a_stale_tab_cannot_draw_over_a_newer_edit(page, site_api):
    number = refining(page, site_api)
    settle(page)
    step = {"action": "edit", "after": 0, "width": 1, "pixels": "AA=="}
    site_api.post(f"sittings/{number}/steps", json=step)
    stroke(page, 0.1)
    expect(page.get_by_role("alert")).to_contain_text("edited elsewhere")
    press(page, "Discard them")
    saved(page, 1)
    assert np.array_equal(on_canvas(page), on_server(site_api, number, 1))


def test_drawing_by_finger_by_pen_and_by_keyboard(open_page, site_api):
    page = open_page(has_touch=True)
    refining(page, site_api)
    ink = [(255 - on_canvas(page)).sum()]
    for version, (pointer, force) in enumerate((("touch", 0.5), ("pen", 0.1), ("pen", 1)), 1):
        stroke(page, version / 30, pointer, force=force)
        saved(page, version)
        ink.append((255 - on_canvas(page)).sum())
    by_finger, lightly, firmly = np.diff(ink)
    assert 0 < lightly < by_finger < firmly
    tab_to(page, page.get_by_role("application"))
    for key in ("Space", "Shift+ArrowRight", "ArrowDown", "Space"):
        page.keyboard.press(key)
    saved(page, 4)
    assert on_canvas(page)[375, 302:322].max() < 130


@in_both_browsers
def test_two_reviewers_by_keyboard_alone(page, site_api):
    def enter(target, *keys):
        tab_to(page, target)
        for key in keys or ["Enter"]:
            page.keyboard.press(key)

    def sign(name):
        enter(field(page, "Who is reviewing?"), "Control+a", *name, "Enter")
        expect(page.get_by_text(f"Review by {name}")).to_be_visible()

    visit(page, f"search/{logged(site_api, 26, top=3)['number']}?show=1")
    enter(page.get_by_role("link", name="Candidate 1", exact=True))
    enter(button(page, "Photo 2"))
    expect(page.get_by_text("Another photo")).to_be_visible()
    sign("Diaz")
    enter(page.get_by_role("radio", name="Possible"), "Space", "Tab", *"The brow")
    page.reload()
    expect(page.get_by_role("textbox", name="Note")).to_have_value("The brow")
    enter(button(page, "Record"))
    reviews = page.get_by_role("list", name="Reviews")
    expect(reviews).to_contain_text("The brow")
    enter(button(page, "Change reviewer"))
    sign("Ito")
    expect(page.get_by_text("1 review by others")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("The brow")
    enter(page.get_by_role("radio", name="Possible"), "ArrowRight")
    with failing(page, "**/reviews*"):
        enter(button(page, "Record"))
        expect(page.get_by_role("alert")).to_be_visible()
        expect(page.get_by_text("Not recorded yet")).to_be_visible()
    enter(button(page, "Record"))
    expect(reviews).to_contain_text(re.compile("Diaz.*The brow.*Ito.*Inconclusive.*blind"))
    assert_presentable(page, "review")
    enter(page.get_by_role("link", name="Next"))
    expect(page.get_by_role("heading", name="Candidate 2 of 3")).to_be_visible()


def test_finding_and_opening_a_log_entry_reveals_nothing(page, site_api):
    number = logged(site_api, show=False, case="Zoë's bicycle", operator="Okafor")["number"]
    logged(site_api, case="Orchard")
    asked = requests_to(page, "GET", "/photos/")
    follow(page, "Cases")
    expect(page.get_by_role("link", name="Orchard")).to_be_visible()
    assert_presentable(page, "cases")
    field(page, "Name or number").fill("zoes")
    expect(page.locator("tbody tr")).to_have_count(1)
    follow(page, "All searches")
    field(page, "Name or number").fill("")
    assert_presentable(page, "log")
    field(page, "Operator").fill("okaf")
    expect(page.locator("tbody tr")).to_have_count(1)
    field(page, "To").fill("2020-01-01")
    expect(page.get_by_text("Nothing fits")).to_be_visible()
    field(page, "To").fill("")
    follow(page, f"Search {number}")
    expect(page.get_by_text("The candidates are hidden")).to_be_visible()
    assert_presentable(page, "log-entry")
    assert not asked and not site_api.get(f"searches/{number}").json()["seen"]
    press(page, "Show candidates")
    expect(candidates(page).first).to_be_visible()
    assert site_api.get(f"searches/{number}").json()["seen"]
