"""Steps that the tests of searching, refining and cases share."""

import re
from itertools import count

from helpers import SKETCHES, encoded
from PIL import Image
from playwright.sync_api import expect

from browser.driving import (
    as_file,
    choose,
    press,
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
