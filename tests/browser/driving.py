"""Driving the page in a browser. FACESKETCH_SHOTS names a folder for screenshots."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PATIENCE_MS = 40_000
DESKTOP, LAPTOP, PHONE = (1360, 900), (1366, 650), (390, 760)
PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
expect.set_options(timeout=PATIENCE_MS)
# A test with this mark runs in both browsers, and any other in Chromium.
in_both_browsers = pytest.mark.parametrize("browser_name", PROGRAMS)


def visit(page, place):
    """Go to an address of the page, such as "gallery/history"."""
    page.evaluate("(place) => { location.hash = place; }", place)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press(scope, name):
    button(scope, name).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def choose(scope, label, files):
    """Give files to the chooser behind the button called `label`."""
    scope.locator(f"input[type=file][aria-label='{label}']").set_input_files(files)


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return Path(download.value.path())


def settle(page):
    """Wait until nothing is pending."""
    expect(page.locator("main")).to_be_visible()
    expect(page.locator(".pending, [aria-busy=true]")).to_have_count(0)


def shot(page, name):
    # In Firefox, a screenshot adds a style to the page, which its security policy refuses.
    folder = os.environ.get("FACESKETCH_SHOTS")
    if folder and page.context.browser.browser_type.name == "chromium":
        page.wait_for_timeout(400)
        page.screenshot(path=f"{folder}/{name}.png", caret="initial")


def place_in(target, shares):
    """The window's point at these shares of an element's width and height."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return box["x"] + shares[0] * box["width"], box["y"] + shares[1] * box["height"]


def drag(page, start, end, pointer="mouse", force=0.5):
    """Drag between two points of the window. "touch" and "pen" need Chromium."""
    if pointer == "mouse":
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=4)
        page.mouse.up()
        return
    devices = page.context.new_cdp_session(page)
    middle = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
    steps = [("touchStart", "mousePressed", start), ("touchMove", "mouseMoved", middle)]
    steps += [("touchMove", "mouseMoved", end), ("touchEnd", "mouseReleased", end)]
    for touch, pen, (x, y) in steps:
        if pointer == "touch":
            points = [] if touch == "touchEnd" else [{"x": x, "y": y}]
            devices.send("Input.dispatchTouchEvent", {"type": touch, "touchPoints": points})
        else:
            event = {"type": pen, "x": x, "y": y, "button": "left", "force": force}
            devices.send("Input.dispatchMouseEvent", {**event, "pointerType": "pen"})
    devices.detach()


def tab_to(page, target):
    """Move the focus to an element with the Tab key alone, backwards if it lies behind."""
    behind = """(element) => element.compareDocumentPosition(document.activeElement)
      === Node.DOCUMENT_POSITION_FOLLOWING"""
    expect(target).to_be_visible()
    for _ in range(120):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press("Shift+Tab" if target.evaluate(behind) else "Tab")
    raise AssertionError(f"Tab never reaches {target}")


@contextmanager
def failing(page, pattern):
    """Inside the block, requests that match never reach the server."""
    page.route(pattern, lambda route: route.abort())
    yield
    page.unroute(pattern)


@contextmanager
def hanging(page, pattern):
    """Inside the block, requests that match wait, in the list that this yields. Then they go on."""
    held, holding = [], True
    page.route(pattern, lambda route: held.append(route) if holding else route.continue_())
    yield held
    holding = False
    for route in held:
        route.continue_()


def wait_until(page, condition):
    for _ in range(PATIENCE_MS // 20):
        if condition():
            return
        page.wait_for_timeout(20)
    raise AssertionError("it never came true")


def requests_to(page, method, path):
    """A list that gathers the requests with this method whose address holds `path`."""
    sent = []
    page.on("request", lambda one: one.method == method and path in one.url and sent.append(one))
    return sent


def assert_fits(page):
    """Nothing makes the page or an open dialog scroll sideways."""
    overflows = """() => [document.documentElement, ...document.querySelectorAll(".dialog-body")]
      .map((element) => element.scrollWidth - element.clientWidth)"""
    assert not any(page.evaluate(overflows))


def assert_accessible(page):
    """axe-core finds nothing serious in what is on show, in either theme."""
    settle(page)
    for theme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
        page.evaluate("(theme) => { document.documentElement.dataset.theme = theme; }", theme)
        options = {"resultTypes": ["violations"], "preload": False, **rules}
        found = Axe().run(page, options=options).response
        serious = [
            (theme, one["id"], [node["html"] for node in one["nodes"]])
            for one in found["violations"]
            if one["impact"] in ("serious", "critical")
        ]
        assert serious == []
    page.evaluate("document.documentElement.dataset.theme = ''")


def assert_presentable(page, name):
    """What is on show is accessible, and fits a phone too. `name` is for the screenshots."""
    assert_accessible(page)
    shot(page, name)
    before = page.viewport_size
    page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    shot(page, f"{name}-phone")
    assert_fits(page)
    page.set_viewport_size(before)
