"""Remakes the manual's pictures from the starter faces, by following the walk-throughs.

`make pictures` runs it. It needs Chromium on the PATH.
"""

import io
import os
import re
import shutil
import subprocess
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2
from browser.driving import PROGRAMS, choose, press, settle, visit
from examples import commands, write_inputs
from helpers import COMMAND, serving
from PIL import Image, ImageDraw, ImageFont, ImageOps
from playwright.sync_api import expect, sync_playwright

HERE = Path(__file__).parent.resolve()
GAP, CAPTION_HEIGHT = 10, 30  # pixels
PEN_MM = 0.3


def follow(walkthrough, until=None):
    """Run a walk-through's commands in the present folder, stopping before the command `until`."""
    for arguments, status in commands(HERE.parent / f"walkthroughs/{walkthrough}.md"):
        if arguments[0] == until:
            return
        assert subprocess.run([*COMMAND, *arguments]).returncode == status, arguments


def save(name, image):
    if name.endswith(".png"):
        image.quantize(32, Image.Quantize.MAXCOVERAGE).save(HERE / name, optimize=True)
    else:
        image.convert("RGB").save(HERE / name, quality=80, optimize=True)


def side_by_side(name, pictures, height=290, border=0):
    """Save a row of pictures, which are images or files, each above its caption."""
    images = [one if isinstance(one, Image.Image) else Image.open(one) for one in pictures.values()]
    images = [ImageOps.contain(one, (10 * height, height), Image.LANCZOS) for one in images]
    images = [ImageOps.expand(one.convert("RGB"), border, "silver") for one in images]
    width = sum(image.width + GAP for image in images) - GAP
    row = Image.new("RGB", (width, height + CAPTION_HEIGHT), "white")
    pen, font, left = ImageDraw.Draw(row), ImageFont.load_default(15), 0
    for caption, image in zip(pictures, images, strict=True):
        row.paste(image, (left, 0))
        pen.text((left + image.width / 2, height + CAPTION_HEIGHT / 2), caption, "#333", font, "mm")
        left += image.width + GAP
    save(name, row)


@contextmanager
def web_page(page, height):
    """Serve the folder's gallery, and open it in a window of this height."""
    with serving("mugshots", "--styles", "styles") as address:
        page.set_viewport_size({"width": 1200, "height": height})
        page.goto(address)
        yield
        page.goto("about:blank")


def screenshot(page):
    return Image.open(io.BytesIO(page.screenshot(animations="disabled", caret="initial")))


def save_view(name, page):
    settle(page)
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    save(name, screenshot(page))


def readme(_page):
    subprocess.run([*COMMAND, "demo"], check=True)
    rows = Image.open("demo/demo.png")
    first = rows.crop((0, 0, rows.width, rows.height // 3))
    save("demo.jpg", ImageOps.scale(first, 0.8, Image.LANCZOS))


def portrait(page):
    follow("portrait")
    looks = {f"--look {look}": f"{look}.png" for look in ("colour", "ink", "line")}
    side_by_side("looks.jpg", {"Photo": "selfie.jpg", "Pencil": "selfie-sketch.png", **looks})
    group = {"Photo": "friends.jpg", "--face 2": "friend.png", "--face all": "everybody.png"}
    side_by_side("group.jpg", group)
    with web_page(page, 780):
        visit(page, "draw")
        choose(page, "Choose a file", "selfie.jpg")
        expect(page.get_by_alt_text("Model-drawn sketch")).to_be_visible()
        save_view("draw-view.jpg", page)


def artist(page):
    follow("artist")
    save("preview.jpg", Image.open("mine.style.preview.png"))
    page.set_viewport_size({"width": 560, "height": 794})  # A5
    plots = {}
    for look in ("ink", "line"):
        svg = Path(f"{look}.svg").read_text("utf-8")
        one_pen = re.sub(r'stroke-width="[^"]*"', f'stroke-width="{PEN_MM}"', svg)
        for caption, drawing in ((f"{look}.svg", svg), (f"{look}, with one pen", one_pen)):
            page.set_content(f'<body style="margin:0">{drawing}')
            plots[caption] = screenshot(page)
    side_by_side("plots.png", plots, height=400, border=1)


def records(page):
    follow("records", until="accept")
    with web_page(page, 540):
        visit(page, "gallery/held")
        expect(page.get_by_text("Cole, Sam")).to_be_visible()
        save_view("held-view.jpg", page)


def forensic(page):
    follow("forensic")
    photos = {"No colours given": "grey.png", "--skin 4 --hair dark-brown": "poster.png"}
    side_by_side("poster.jpg", {"Model-drawn sketch": "suspect.png", **photos})
    sheets = [sheet.render(2).to_pil() for sheet in pypdfium2.PdfDocument("27-114.pdf")]
    pages = {f"Page {number}": sheet for number, sheet in enumerate(sheets, 1)}
    side_by_side("report.jpg", pages, height=720, border=1)
    with web_page(page, 820):
        visit(page, "search/1?show=1")
        expect(page.locator(".candidate").first).to_be_visible()
        save_view("search-view.jpg", page)
        visit(page, "search")
        choose(page, "Choose a file", "sketches/01.jpg")
        page.get_by_label("Case", exact=True).fill("27/114")
        press(page, "Refine with a witness")
        expect(page.locator("[data-saved]")).to_be_visible()
        save_view("refine-view.jpg", page)


if __name__ == "__main__":
    os.environ["LOGNAME"] = "R. Diaz"  # the operator's name, in place of your login
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, PROGRAMS["chromium"])))
        browser = playwright.chromium.launch(executable_path=program)
        for make in (readme, portrait, artist, records, forensic):
            with TemporaryDirectory() as folder, chdir(folder):
                write_inputs(Path(folder))
                make(browser.new_page())
