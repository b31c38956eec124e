"""Sizes, paper, transparency, masks, and the files that a plotter reads."""

import io
from itertools import pairwise
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from helpers import PHOTO_EYES, PHOTOS, SKETCHES, difference, encoded, group_photo
from PIL import Image, ImageDraw
from svgelements import SVG, Line, Move, Shape

import facesketch as fs
from facesketch.errors import ImageError, SettingsError

PHOTO, STYLE = PHOTOS[4], fs.Style.builtin()
MM_PER_INCH = 25.4


def ink_box(image):
    """Left, top, right and bottom of the marks."""
    return np.array(image.convert("L").point(lambda level: 255 * (level < 255)).getbbox())


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({}, (800, 1000)),
        ({"aligned": True}, (200, 250)),
        ({"size": 400}, (400, 500)),
        ({"size": "333x777"}, (333, 777)),
        ({"size": (640, 200), "method": "eigen"}, (640, 200)),
        ({"size": "300x300", "aligned": True}, (300, 300)),
        ({"size": "300x200", "framing": "original"}, (300, 200)),
        ({"size": "32x1000", "look": "ink"}, (32, 1000)),
    ],
)
def test_a_sketch_has_exactly_the_size_asked_for_on_white_paper(settings, size):
    drawn = STYLE.sketch(PHOTO, **settings)
    assert drawn.size == size and drawn.getpixel((0, 0)) == 255 and drawn.getextrema()[0] < 150
    assert "dpi" not in Image.open(io.BytesIO(encoded(drawn))).info


def test_a_photo_has_exactly_the_size_asked_for():
    for settings, size in (({}, (512, 640)), ({"size": "300x200"}, (300, 200))):
        assert STYLE.photo(SKETCHES[4], **settings).size == size


@pytest.mark.parametrize("name", ["a4.png", "a4.jpg"])
def test_paper_has_its_size_its_margins_and_its_dpi(name, tmp_path):
    drawn = STYLE.sketch(PHOTO, paper="a4", margin=20)
    drawn.save(tmp_path / name)
    saved = Image.open(tmp_path / name)
    assert saved.size == (2480, 3508) and saved.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    left, top, right, bottom = ink_box(drawn)
    assert min(left, top, 2480 - right, 3508 - bottom) >= 236 and right - left > 1500


def test_paper_lies_on_its_side_for_a_wide_picture():
    drawn = STYLE.sketch(group_photo(), framing="original", paper="100x150mm", dpi=127)
    assert drawn.size == (750, 500)


@pytest.mark.parametrize("look", ["pencil", "colour", "line"])
def test_a_transparent_sheet_looks_the_same_on_white(look):
    plain, clear = (STYLE.sketch(PHOTO, size=300, look=look, transparent=t) for t in (False, True))
    assert clear.mode == "RGBA" and clear.getpixel((0, 0))[3] == 0
    on_white = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear)
    assert difference(on_white.convert("RGB"), plain.convert("RGB")) < 0.3


def pen_up_length(lines):
    return sum(np.linalg.norm(after[0] - before[-1]) for before, after in pairwise(lines))


@pytest.mark.parametrize("look", ["ink", "line"])
def test_another_program_reads_centre_lines_in_millimetres_in_a_good_order(cli, look):
    assert cli("sketch", PHOTO, "--look", look, "--paper", "A5", "-o", "me.svg").status == 0
    svg = SVG.parse("me.svg", ppi=MM_PER_INCH, on_error="raise")  # a unit is 1 mm
    assert (svg.width, svg.height) == pytest.approx((148, 210), abs=0.01)
    paths = list(svg.elements(lambda element: isinstance(element, Shape)))
    assert len(paths) > 30
    for path in paths:
        assert path.fill.value is None and path.stroke == "black"
        assert [type(part) for part in path] == [Move] + [Line] * (len(path) - 1)

    lines = [np.array([(part.end.x, part.end.y) for part in path]) for path in paths]
    points, raster = np.vstack(lines), STYLE.sketch(PHOTO, look=look, paper="A5")
    bounds = [*points.min(axis=0), *points.max(axis=0)]
    assert bounds == pytest.approx(ink_box(raster) * MM_PER_INCH / 300, abs=1)

    shuffled = [lines[number] for number in np.random.default_rng(0).permutation(len(lines))]
    drawn = sum(np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines)
    assert pen_up_length(lines) < min(0.25 * pen_up_length(shuffled), drawn)


@pytest.mark.parametrize(("look", "kind"), [("ink", pdfium.raw.FPDF_PAGEOBJ_PATH), ("colour", 3)])
def test_a_pdf_shows_the_same_picture_at_the_papers_size(look, kind):
    sheet = STYLE.sheet(PHOTO, look=look, paper="A6", dpi=200)
    page = pdfium.PdfDocument(sheet.encode(".pdf"))[0]
    assert np.array(page.get_size()) * 25.4 / 72 == pytest.approx([105, 148], abs=0.15)
    assert {one.type for one in page.get_objects()} == {kind}
    shown = page.render(200 / 72).to_pil()
    small = (
        one.convert("L").resize((52, 74), Image.Resampling.BOX) for one in (shown, sheet.image)
    )
    assert difference(*small) < 5


def test_a_folder_is_drawn_in_the_format_asked_for(cli):
    ran = cli("sketch", *PHOTOS[:2], "--look", "line", "--format", "svg", "-o", "out")
    assert ran.status == 0
    assert sorted(file.name for file in Path("out").glob("*.svg")) == ["01.svg", "02.svg"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o x.svg", "make a sketch in one of those looks"),
        ("-o x.jpg --transparent", "cannot be transparent"),
        ("-o x.png --format pdf", "only once"),
        ("--look oil", "pencil, colour, ink, line"),
        ("--paper B9", "unknown paper"),
        ("--paper A4 --size 800", "not both"),
        ("--paper A4 --margin 100", "from 0 to 84 mm"),
        ("--paper A4 --margin nan", "from 0 to 84 mm"),
        ("--paper A2 --dpi 1200", "another paper or dpi"),
        ("--margin 10", "give a paper"),
        ("--skin 3", "for a photo"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_anything_is_written(cli, flags, cause):
    ran = cli("sketch", PHOTO, *flags.split())
    assert ran.status == 2 and cause in " ".join(ran.err.split()) and not list(Path().iterdir())


def left_half(mode, drawn, left_out):
    mask = Image.new(mode, (200, 250), left_out)
    ImageDraw.Draw(mask).rectangle((0, 0, 99, 249), drawn)
    return mask


@pytest.mark.parametrize(
    "mask",
    [
        left_half("L", 255, 0),
        np.asarray(left_half("L", 1, 0)),
        encoded(left_half("RGBA", (20, 20, 20, 255), (0, 0, 0, 0))),
    ],
    ids=["white", "labels", "cut-out"],
)
def test_a_mask_says_what_to_draw(mask):
    photo = Image.open(PHOTO).copy()
    ImageDraw.Draw(photo).ellipse((5, 5, 35, 35), "black")  # a thing that is no part of the person
    drawn = np.asarray(STYLE.sketch(photo, framing="original", mask=mask))
    assert drawn[:, 212:].min() == 255 and drawn[12:28, 12:28].mean() < 180


def test_a_mask_that_cannot_be_meant_is_refused():
    with pytest.raises(ImageError, match="400×500, but the mask is 300×300"):
        STYLE.sketch(PHOTO, mask=Image.new("L", (300, 300), 255))
    with pytest.raises(ImageError, match="nothing to draw"):
        STYLE.sketch(PHOTO, mask=Image.new("L", (400, 500), 0))
    with pytest.raises(SettingsError, match="for a sketch"):
        STYLE.photo(SKETCHES[0], mask=Image.new("L", (400, 500), 255))


def test_the_input_can_be_laid_under_its_drawing():
    photo = Image.open(PHOTO).copy()
    ImageDraw.Draw(photo).circle(PHOTO_EYES[0].tolist(), 4, (0, 255, 0))
    sheet = STYLE.sheet(photo, size="500x400")
    under = np.asarray(sheet.before(), int)
    row, column = np.argwhere(under[..., 1] - under[..., 0] > 150).mean(axis=0).astype(int)
    assert under.shape == (400, 500, 3)
    assert np.asarray(sheet.image)[row - 4 : row + 4, column - 6 : column + 6].mean() < 150


def test_a_resized_photo_is_still_marked_as_synthetic():
    small = STYLE.photo(SKETCHES[0], aligned=True).resize((100, 125)).convert("L")
    assert "Synthetic" in Image.open(io.BytesIO(encoded(small))).getexif()[0x010E]
