"""Everyday portraits: who is drawn, in what tones, and how they are framed."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from helpers import PHOTO_EYES, PHOTOS, difference, group_photo
from PIL import Image, ImageDraw, ImageFilter

import facesketch as fs
from facesketch.faces.face import Choice
from facesketch.faces.parser import Region
from facesketch.faces.regions import Person
from facesketch.portrait.looks import LOOKS

STYLE = fs.Style.builtin()
CHEEK = np.s_[290:320, 135:165]  # in a starter photo


def photo_of(number):
    return Image.open(PHOTOS[number]).convert("RGB")


def in_place(photo, **settings):
    return np.asarray(STYLE.sketch(photo, framing="original", **settings).convert("L"))


def wall_of(photo):
    """Where a starter photo shows its plain wall, found with no help from the parser."""
    mask, slack = np.zeros((502, 402), np.uint8), (9, 9, 9)
    for corner in ((2, 2), (397, 2)):
        flags = cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE
        cv2.floodFill(np.array(photo), mask, corner, 0, slack, slack, flags)
    return mask[1:-1, 1:-1] > 0


@pytest.fixture(scope="module")
def by_skin():
    """The starter faces' numbers, from the darkest skin to the lightest."""
    return np.argsort([np.asarray(photo_of(n))[CHEEK].mean() for n in range(len(PHOTOS))])


@pytest.fixture(scope="module")
def dark_haired():
    return photo_of(
        int(np.argmin([np.asarray(photo_of(n))[70:110, 170:230].mean() for n in range(16)]))
    )


@pytest.mark.parametrize("look", LOOKS)
def test_every_look_draws_this_face(look):
    drawn = STYLE.sketch(PHOTOS[6], look=look)
    assert (drawn.size, drawn.mode) == ((800, 1000), "RGB" if look == "colour" else "L")
    assert drawn == STYLE.sketch(PHOTOS[6], look=look)
    own = in_place(PHOTOS[6], look=look)
    for x, y in PHOTO_EYES.astype(int):
        assert own[y - 6 : y + 6, x - 6 : x + 6].mean() < own[CHEEK].mean() - 60


@pytest.mark.parametrize("look", LOOKS)
def test_a_drawing_in_any_look_is_known_for_a_sketch(look, by_skin):
    assert all(fs.align(STYLE.sketch(PHOTOS[n], look=look)).is_sketch for n in by_skin[[0, 16, -1]])


def test_the_looks_differ_as_their_names_say(dark_haired):
    pencil, ink, line = (in_place(dark_haired, look=look) for look in ("pencil", "ink", "line"))
    assert (255 - line).mean() < 0.5 * (255 - ink).mean()
    greys = STYLE.sketch(dark_haired, look="ink", size=2000).histogram()[40:215]
    assert sum(greys) < 0.1 * 2000 * 2500
    assert ((pencil > 40) & (pencil < 215)).mean() > 0.15
    red, green, blue = np.asarray(STYLE.sketch(dark_haired, look="colour", size=400, aligned=True))[
        CHEEK
    ].mean(axis=(0, 1))
    assert red > green + 5 > blue + 5


@pytest.mark.parametrize("look", ["pencil", "ink"])
def test_a_wall_with_lettering_is_left_out(dark_haired, look):
    poster, wall = Image.new("RGB", (400, 500), (40, 70, 150)), wall_of(dark_haired)
    for top in range(0, 500, 60):
        ImageDraw.Draw(poster).text((-top // 6, top), "FILM AWARDS 2020", "white", font_size=44)
    drawn = in_place(np.where(wall[..., None], poster, dark_haired), look=look)
    far = cv2.erode(wall.astype(np.uint8), np.ones((21, 21))) > 0
    assert far.mean() > 0.05 and (drawn[far] < 215).sum() < 0.005 * drawn.size


def test_the_parser_names_the_parts_of_a_face(dark_haired):
    face = fs.align(dark_haired)
    regions = Person(face).regions(face.transform, (200, 250)).chances.argmax(axis=0)
    places = {(125, 75): "EYES", (150, 70): "FACE", (45, 100): "HAIR", (3, 3): "BACKGROUND"}
    assert {place: Region(regions[place]).name for place in places} == places


def test_white_hair_is_drawn_and_black_lenses_stay_black(dark_haired):
    photo = np.array(dark_haired)
    hair = cv2.blur(np.float32(photo.mean(axis=2) < 90), (5, 5))[:190, :, None]
    photo[:190] += np.uint8(hair * (255 * (photo[:190] / 255) ** 0.12 - photo[:190]).clip(0))
    for eye in PHOTO_EYES.astype(int).tolist():
        cv2.ellipse(photo, eye, (40, 28), 0, 0, 360, (12, 12, 14), -1)
    drawn = in_place(photo)
    assert 130 < drawn[70:110, 170:230].mean() < 235 and drawn[70:110, 170:230].std() > 8
    assert drawn[240:260, 135:165].mean() < 70


def test_skin_keeps_its_tone_at_any_exposure(by_skin):
    tones = []
    for number in by_skin[[0, 5, -1]]:
        photo = np.asarray(photo_of(number))
        seen = [in_place(np.uint8(photo * gain))[CHEEK].mean() for gain in (1, 0.5)]
        assert seen[0] == pytest.approx(seen[1], abs=5)
        tones.append(seen[0])
    assert tones[0] < tones[1] - 8 and tones[1] < tones[2] - 8


def standing(head, jacket):
    """A starter face on a body with a jacket, a shirt, a tie and one hand, on a clear layer."""
    figure = Image.new("RGBA", (760, 1200))
    paint = ImageDraw.Draw(figure)
    paint.rounded_rectangle((90, 470, 670, 1400), 140, jacket)
    paint.polygon([(300, 470), (460, 470), (380, 900)], "white")
    paint.polygon([(365, 510), (395, 510), (400, 780), (380, 880), (360, 780)], (120, 20, 30))
    paint.ellipse((200, 950, 340, 1040), head.getpixel((150, 305)))
    inside = ~wall_of(head)
    inside[440:, :120] = inside[440:, 280:] = False
    figure.paste(head, (180, 0), Image.fromarray(inside).convert("L"))
    return figure.filter(ImageFilter.GaussianBlur(1.2)).reduce(2)


def test_a_group_is_drawn_whole_as_one_picture(dark_haired):
    photo = Image.new("RGB", (760, 640), (150, 170, 140))
    for left, head, jacket in ((20, dark_haired, (35, 35, 50)), (340, photo_of(3), (70, 45, 40))):
        photo.paste(figure := standing(head, jacket), (left, 40), figure)
    drawn = in_place(photo)
    for left in (20, 340):
        own = drawn[40:, left:]
        for jacket in (np.s_[330:380, 70:120], np.s_[330:380, 260:310], np.s_[560:598, 120:260]):
            assert own[jacket].mean() < 190
        assert own[300:380, 186:194].mean() < own[260:290, 162:176].mean() - 40  # tie and shirt
        assert own[490:505, 120:150].mean() > own[560:598, 120:260].mean() + 30  # the hand
    assert drawn[:200, 350:400].min() == drawn[:30].min() == 255


def test_a_head_is_drawn_without_its_neighbour():
    photo = group_photo()
    faces = Choice(face="all").faces(photo)
    for own, other in (faces, faces[::-1]):
        drawn = in_place(photo, eyes=own.eyes)
        (x, y), (u, v) = own.eyes[0].astype(int), other.eyes[0].astype(int)
        assert drawn[y - 9 : y + 9, x - 9 : x + 9].min() < 120
        assert drawn[v - 30 : v + 30, u - 30 : u + 30].min() == 255


def test_hair_that_the_photo_cuts_runs_off_the_page_or_fades_out(dark_haired):
    cut = dark_haired.crop((0, 90, 400, 500))
    assert np.asarray(STYLE.sketch(cut))[0].mean() < 225
    tones = 255 - np.asarray(STYLE.sketch(cut, paper="A6", dpi=150))[:, 250:370].mean(axis=1)
    top = np.argmax(tones > 2)
    assert top > 40 and np.diff(tones[top - 2 : top + 40]).max() < 0.2 * tones[top + 40]


def test_the_head_fills_a_tall_sheet(dark_haired):
    page = Image.new("RGB", (900, 2000), dark_haired.getpixel((2, 2)))
    page.paste(dark_haired, (250, 1500))
    columns = np.flatnonzero(np.asarray(STYLE.sketch(page, size="400x700")).min(axis=0) < 200)
    assert np.ptp(columns) > 300


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("eyes", [[[0, 0], [5, 0]], [[60, 20], [0, 40]]])
def test_eyes_on_a_picture_of_nothing_give_a_sheet(look, eyes):
    for level, framing in ((0, "head"), (255, "original")):
        nothing = np.full((40, 60), level, np.uint8)
        sheet = STYLE.sheet(nothing, eyes=eyes, look=look, size="64x64", framing=framing)
        assert sheet.image.size == (64, 64) and sheet.encode(".pdf").startswith(b"%PDF")


def test_threads_draw_heads_and_groups_at_once():
    def draw(framing):
        return STYLE.sketch(PHOTOS[2], framing=framing, size=200)

    jobs = ["original", "original", "head"] * 3
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert list(pool.map(draw, jobs, timeout=120)) == [*map(draw, jobs[:3])] * 3


def test_a_photo_on_its_side_gives_the_same_head():
    upright, turned = (STYLE.sketch(photo_of(6).rotate(a, expand=True), size=64) for a in (0, 90))
    assert difference(upright, turned) < 6


def test_detail_beyond_the_frame_reaches_the_drawing(dark_haired):
    large = np.array(dark_haired.resize((1200, 1500), Image.Resampling.BICUBIC))
    for column in (
        425,
        431,
        437,
    ):  # three lashes, which the frame would merge into one pixel or two
        large[775:815, column : column + 2] //= 4
    across = in_place(large)[780:810].mean(axis=0)
    assert across[[425, 431, 437]].max() < across[[428, 434]].min() - 30


@pytest.mark.parametrize("method", ["guided", "mwf"])
def test_an_artists_style_draws_the_head_in_their_own_tones(style, method):
    heavy = fs.Style(
        style.names, style.photos, np.uint8(255 * (style.sketches / 255) ** 3), [None] * len(style)
    )
    heavy.directions["sketch"].learnt = {"tone": np.uint8(255 * np.linspace(0, 1, 256) ** 3)}
    own, theirs = (
        np.asarray(one.sketch(PHOTOS[30], method=method, framing="original"))
        for one in (style, heavy)
    )
    assert theirs[200:400, 120:280].mean() < own[200:400, 120:280].mean() - 15
