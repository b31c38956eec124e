"""One server, and one browser of each kind, for all the tests of this package.

So a test makes the people, cases and styles that it needs under names of its own. The fixtures end
with the package, since Playwright keeps an event loop running that other tests would trip over.
"""

import shutil

import pytest
from helpers import PHOTOS, encoded, serving
from interfaces import client_for, finished, upload
from PIL import Image
from playwright.sync_api import Error, sync_playwright

import facesketch as fs
from browser.driving import DESKTOP, PATIENCE_MS, PROGRAMS
from facesketch.inputs.images import Encoded

_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture(scope="package")
def browsers():
    """Gives the system's browser of a name, which is started when it is first asked for."""
    started = {}

    def browser(name):
        if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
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


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """The address of a server whose gallery starts with the people "starter 01" to "starter 20"."""
    home = tmp_path_factory.mktemp("site")
    with fs.Gallery(home / "gallery") as gallery:
        files = [Encoded(f"starter {photo.stem}", photo.read_bytes()) for photo in PHOTOS[:20]]
        gallery.enroll(files)
    with pytest.MonkeyPatch.context() as environment:
        # With more threads, a job that a test means to cancel could be over too soon.
        environment.setenv("FACESKETCH_THREADS", "2")
        with serving(home / "gallery", "--styles", home / "styles") as address:
            environment.undo()
            yield address


@pytest.fixture(scope="package")
def site_api(site):
    with client_for(site) as client:
        yield client


@pytest.fixture(scope="package")
def people_with_details(site_api):
    rows = "file,id,name,sex\na.jpg,K1,Kim Ono,F\nb.jpg,K1,Kim Ono,F\nc.jpg,K2,Max Orr,M\n"
    mirrored = Image.open(PHOTOS[26]).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    photos = [PHOTOS[26].read_bytes(), encoded(mirrored, "JPEG"), PHOTOS[27].read_bytes()]
    named = list(zip(("a.jpg", "b.jpg", "c.jpg"), photos, strict=True))
    batch = upload(site_api, photos=named, table=[("t.csv", rows.encode())])
    report = finished(site_api, site_api.post("enrolments", json={"batch": batch}))
    assert report["result"]["counts"] == {"enrolled": 3}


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
