"""Cases in a browser: filing, reviews, reports and the log."""

import re

import pypdfium2
import pytest
from playwright.sync_api import expect

from browser.driving import (
    assert_presentable,
    button,
    downloaded,
    failing,
    follow,
    in_both_browsers,
    press,
    requests_to,
    tab_to,
    visit,
)
from browser.searching import bring, candidates, field, logged, search, tick, unseen

pytestmark = pytest.mark.usefixtures("people_with_details")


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
