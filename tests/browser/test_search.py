"""Choosing a query, searching and reading the result in a browser."""

import pytest
from helpers import PHOTOS, encoded, group_photo
from interfaces import finished, upload
from playwright.sync_api import expect

from browser.driving import (
    PHONE,
    as_file,
    button,
    drag,
    failing,
    follow,
    hanging,
    place_in,
    press,
    requests_to,
    visit,
)
from browser.searching import bring, candidates, field, logged, search, tick, unseen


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


@pytest.mark.usefixtures("people_with_details")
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
