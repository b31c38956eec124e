"""Driving the page in real browsers. conftest.py offers these fixtures to every test.

One server and one browser of each kind serve all the tests, so a test makes the people, cases and
styles that it needs under names of its own. FACESKETCH_SHOTS names a folder for screenshots.
"""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import PHOTOS, serving
from interfaces import client_for
from playwright.sync_api import Error, expect, sync_playwright

import facesketch as fs
from facesketch.inputs.images import Encoded

PATIENCE_MS = 15_000
DESKTOP, LAPTOP, PHONE = (1360, 900), (1366, 650), (390, 760)
_PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
expect.set_options(timeout=PATIENCE_MS)
# A test with this mark runs in both browsers, and any other in Chromium.
in_both_browsers = pytest.mark.parametrize("browser_name", _PROGRAMS)


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture(scope="session")
def browsers():
    """Gives the system's browser of a name, which is started when it is first asked for."""
    started = {}

    def browser(name):
        if not (program := next(filter(None, map(shutil.which, _PROGRAMS[name])), None)):
            pytest.skip(f"install {name} to run this browser test")
        if name not in started:
            # This channel drives an ordinary Firefox, through WebDriver BiDi.
            own = {"channel": "moz-firefox"} if name == "firefox" else {"args": _CHROMIUM_FLAGS}
            started[name] = getattr(playwright, name).launch(executable_path=program, **own)
        return started[name]

    with sync_playwright() as playwright:
        yield browser
        for one in started.values():
            one.close()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The address of a server whose gallery starts with the people "starter 01" to "starter 20"."""
    home = tmp_path_factory.mktemp("site")
    with fs.Gallery(home / "gallery") as gallery:
        files = [Encoded(f"starter {photo.stem}", photo.read_bytes()) for photo in PHOTOS[:20]]
        gallery.enroll(files)
    with serving(home / "gallery", "--styles", home / "styles") as address:
        yield address


@pytest.fixture(scope="session")
def site_api(site):
    with client_for(site) as client:
        yield client


@pytest.fixture
def open_page(browsers, browser_name, site):
    """Opens the page in a fresh profile, with a window's size and Playwright's context options.

    The test fails if any tab throws, or asks another server for anything.
    """
    wrong, contexts, base = [], [], site.split("?")[0]

    def watch(page):
        page.on("pageerror", lambda error: wrong.append(error))
        page.on("console", lambda said: "Content Security" in said.text and wrong.append(said.text))
        allowed = base, "blob:", "data:"
        page.on("request", lambda sent: sent.url.startswith(allowed) or wrong.append(sent.url))

    def opened(size=DESKTOP, **options):
        window = {"width": size[0], "height": size[1]}
        try:
            contexts.append(browsers(browser_name).new_context(viewport=window, **options))
        except Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip("this Playwright is too new for this Firefox; the dev extra's is not")
        contexts[-1].set_default_timeout(PATIENCE_MS)
        contexts[-1].on("page", watch)
        page = contexts[-1].new_page()
        page.goto(site)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not wrong


@pytest.fixture
def page(open_page):
    return open_page()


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
