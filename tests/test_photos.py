"""Sketch to photo: no invented colours, the witness's own ones, and a clean, sharp picture."""

import logging
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from helpers import SKETCHES, difference, framed
from PIL import ImageColor

import facesketch as fs
from facesketch import archive
from facesketch.errors import Remedy, SettingsError
from facesketch.inputs.images import to_bytes, to_grey
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos import head, studio
from facesketch.portrait.photos.colouring import HAIR_COLOURS, SKIN_TONES, Colouring
from facesketch.portrait.photos.lighting import evenly_lit

SKETCH = framed(SKETCHES[2])  # a woman with dark hair
HAIR = np.s_[42:54, 90:125]
X, Y = np.meshgrid(np.linspace(0, 1, 200), np.linspace(0, 1, 250))
HANDS_AND_LIGHTS = {
    "a heavier hand": lambda sketch: 255 * (sketch / 255) ** 2.2,
    "a lighter hand": lambda sketch: 255 - (255 - sketch) * 0.5,
    "a shadow's edge down the face": lambda sketch: (
        sketch * (0.78 + 0.22 * np.tanh(25 * (X - 0.45)))
    ),
    "a shadow over the lower half": lambda sketch: sketch * (0.75 - 0.25 * np.tanh(8 * (Y - 0.5))),
    "dim paper": lambda sketch: sketch * 0.55,
}


def photo_of(sketch, style=None, **settings):
    return np.asarray((style or fs.Style.builtin()).photo(sketch, aligned=True, **settings))


def lab(colour):
    return cv2.cvtColor(np.float32([[colour]]) / 255, cv2.COLOR_RGB2Lab)[0, 0]


def distance(colour, code):
    """CIE 1976 ΔE from a colour to a swatch."""
    return np.linalg.norm(lab(colour) - lab(ImageColor.getrgb(code)))


def is_neutral(pixels):
    return np.ptp(pixels, axis=-1).max() <= 2


@pytest.mark.parametrize("method", ["guided", "mwf", "mrf", "lle", "eigen"])
def test_the_builtin_style_gives_everyone_the_same_grey_skin(method):
    """The starter sketches shade dark skin heavily, and leave fair skin nearly white."""
    photos = [photo_of(framed(SKETCHES[number]), method=method) for number in (0, 1, 14)]
    assert all(map(is_neutral, photos))
    assert np.ptp([skin_colour(photo).mean() for photo in photos]) < 8


@pytest.mark.parametrize("change", HANDS_AND_LIGHTS)
def test_the_skin_follows_neither_the_hand_nor_the_light(change):
    plain, changed = photo_of(SKETCH), photo_of(to_bytes(HANDS_AND_LIGHTS[change](SKETCH * 1.0)))
    for cheek in (np.s_[140:160, 66:82], np.s_[140:160, 118:134]):
        assert abs(plain[cheek].mean() - changed[cheek].mean()) < 8
    assert difference(plain[:, :12], changed[:, :12]) < 1  # the wall


def test_even_lighting_takes_out_a_shadow_but_not_dark_hair():
    shadowed = to_bytes(HANDS_AND_LIGHTS["a shadow's edge down the face"](SKETCH * 1.0))
    assert difference(evenly_lit(shadowed), evenly_lit(SKETCH)) < 5 < difference(shadowed, SKETCH)
    assert evenly_lit(SKETCH)[HAIR].mean() < SKETCH[HAIR].mean() + 15


def test_skin_follows_the_monk_scale():
    colours = [skin_colour(photo_of(SKETCH, skin=step)) - 1 for step in range(1, 11)]
    assert max(map(distance, colours, SKIN_TONES, strict=True)) < 13
    assert (np.diff([lab(colour)[0] for colour in colours]) < 0).all()
    heavier = photo_of(to_bytes(HANDS_AND_LIGHTS["a heavier hand"](SKETCH * 1.0)), skin=5)
    assert abs(skin_colour(heavier) - colours[4]).max() < 8


@pytest.mark.parametrize("name", HAIR_COLOURS)
def test_hair_takes_the_named_colour_and_the_skin_none(name):
    photo = photo_of(SKETCH, hair=name)
    assert distance(np.median(photo[HAIR], axis=(0, 1)), HAIR_COLOURS[name]) < 14
    assert is_neutral(photo[135:190, 80:120])


def test_skin_alone_leaves_the_hair_as_it_was_drawn():
    coloured, grey = photo_of(SKETCH, skin=7), photo_of(SKETCH)
    assert is_neutral(coloured[HAIR]) and difference(coloured[HAIR], grey[HAIR]) < 1


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({}, Remedy.GIVE_SKIN),
        ({"hair": "red"}, Remedy.GIVE_SKIN),
        ({"skin": 4}, Remedy.GIVE_HAIR),
        ({"skin": 4, "hair": "red"}, None),
    ],
)
def test_it_says_what_was_left_grey(given, remedy):
    remarks = fs.Style.builtin().sheet(SKETCH, "photo", aligned=True, **given).remarks
    assert [remark.remedy for remark in remarks] == ([remedy] if remedy else [])


def test_the_command_line_says_it_once_in_its_own_words(cli):
    ran = cli("photo", *SKETCHES[:2], "-o", "made", "--aligned", "--size", "200")
    said = " ".join(ran.err.split())
    assert ran.status == 0 and said.count("does not show skin colour") == 1 and "--skin" in said


@pytest.mark.parametrize("method", ["guided", "mwf"])
def test_an_artists_style_keeps_its_colours_until_told(style, method, caplog):
    with caplog.at_level(logging.WARNING):
        own, dark, red = (
            photo_of(SKETCH, style, method=method, **given)
            for given in ({}, {"skin": 9}, {"hair": "red"})
        )
    assert not caplog.records and not is_neutral(own)
    assert distance(skin_colour(dark), SKIN_TONES[8]) < 13
    assert difference(dark[HAIR], own[HAIR]) < 1 < difference(red[HAIR], own[HAIR])
    assert abs(skin_colour(red) - skin_colour(own)).max() < 1


def test_a_photo_cleans_its_sketch_once_and_runs_each_guide_once(style, monkeypatch):
    lighting, inputs = Mock(wraps=head.evenly_lit), Mock(wraps=head.sketch_input)
    monkeypatch.setattr(head, "evenly_lit", lighting)
    monkeypatch.setattr(head, "sketch_input", inputs)
    photo_of(SKETCH, style, size=400, skin=3, hair="red")
    assert (lighting.call_count, inputs.call_count) == (1, 2)


def test_the_papers_methods_use_no_network_with_an_artists_style(style, monkeypatch):
    expected = photo_of(SKETCH, style, method="mwf", size=600)
    monkeypatch.setattr(head, "guide_outputs", None)
    assert np.array_equal(photo_of(SKETCH, style, method="mwf", size=600), expected)


@pytest.mark.parametrize(
    "given", [{"skin": 0}, {"skin": 11}, {"skin": 2.5}, {"skin": "3"}, {"skin": True}, {"hair": ""}]
)
def test_colours_off_the_scales_are_refused(given):
    with pytest.raises(SettingsError, match=r"Monk|choose from black"):
        fs.Style.builtin().photo(SKETCH, **given)


def test_hair_names_are_read_as_people_write_them():
    written = ["Dark Brown", "light_brown", "BLONDE", " gray"]
    read = [Colouring(hair=name).hair for name in written]
    assert read == ["dark-brown", "light-brown", "blond", "grey"]


def test_a_large_photo_has_detail_that_the_frame_cannot_hold():
    large, small = (to_grey(photo_of(SKETCH, size=size)) for size in (500, 200))
    enlarged = cv2.resize(small, (500, 625), interpolation=cv2.INTER_CUBIC)

    def detail(image):
        return np.abs(image - cv2.GaussianBlur(image * 1.0, (0, 0), 1))[100:500, 120:380].mean()

    assert detail(large) > 1.8 * detail(enlarged) and difference(large, enlarged) < 4


def test_nothing_is_smeared_beside_the_head():
    marked = SKETCH.copy()
    cv2.putText(marked, "case 27/114", (40, 14), cv2.FONT_HERSHEY_PLAIN, 0.9, 40)
    cv2.line(marked, (6, 60), (10, 110), 120)
    photo = to_grey(photo_of(marked, size=400, skin=8, hair="blond"))[::2, ::2]
    away = cv2.distanceTransform(np.uint8(SKETCH > 235), cv2.DIST_L2, 3) > 12
    away[70:, 50:150] = away[200:] = False  # the fair face, and a white shirt
    assert away.mean() > 0.25 and np.ptp(photo[away]) <= 4


@pytest.mark.parametrize("sketch", [np.full((250, 200), level, np.uint8) for level in (0, 255)])
def test_a_frame_without_a_face_still_gives_a_picture(sketch):
    assert photo_of(sketch, skin=3, hair="red", size=400).shape == (500, 400, 3)


def test_teeth_are_white_on_any_skin(data):
    smiling = fs.Style.builtin().sketch(next((data / "london/train/smiling").glob("002*")))
    face = fs.align(smiling)
    teeth = head.parse_sketch(face.as_sketch()).head.whites > 0.9
    teeth[:150] = False
    assert teeth.sum() > 30
    for step in (2, 6, 9):
        photo = np.asarray(fs.Style.builtin().photo(face, skin=step, size="200x250"))
        assert np.ptp(np.median(photo[teeth], axis=0)) < 10 and np.median(photo[teeth]) > 130


def test_a_style_of_format_1_draws_with_its_own_guide():
    """Such a guide has one output, where today's has two."""
    onnx = pytest.importorskip("onnx", reason="install the train extra")
    style = fs.Style.load(Path(__file__).parent / "fixtures/v1.style")
    before = photo_of(SKETCH, style, size=400)
    model = onnx.load(studio.FILE)
    del model.graph.output[1:]
    style.directions["photo"].learnt["guide"] = archive.as_array(model.SerializeToString())
    assert np.array_equal(photo_of(SKETCH, style, size=400), before)
    assert not is_neutral(before)
