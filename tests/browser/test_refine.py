"""Editing a sketch with a witness in a browser, with each way of losing a stroke."""

import base64
import io
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from browser.driving import (
    as_file,
    assert_presentable,
    button,
    downloaded,
    drag,
    failing,
    hanging,
    in_both_browsers,
    place_in,
    press,
    requests_to,
    settle,
    tab_to,
    visit,
)
from browser.searching import bring, candidates, logged, search, tick, unseen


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
