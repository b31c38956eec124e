"""The Draw view, with the face picker that other views share."""

import base64
import io
import re
from urllib.parse import parse_qs

import pypdfium2
import pytest
from helpers import PHOTOS, SKETCHES, cover_page, difference, document, encoded, group_photo
from PIL import Image
from playwright.sync_api import expect

from browser.driving import (
    LAPTOP,
    PHONE,
    as_file,
    assert_fits,
    assert_presentable,
    button,
    choose,
    downloaded,
    drag,
    failing,
    follow,
    hanging,
    in_both_browsers,
    place_in,
    press,
    requests_to,
    settle,
    tab_to,
    visit,
    wait_until,
)

SKETCH, PHOTO = "Model-drawn sketch", "Synthetic photo"


def draw(page, file, settings="size=200", shows=SKETCH):
    """Tiny pictures keep the tests quick."""
    visit(page, f"draw?{settings}")
    choose(page, "Choose a file", file)
    expect(page.get_by_alt_text(shows).first).to_be_visible()
    settle(page)


def pick(page, name, value):
    page.get_by_role("combobox", name=name, exact=True).select_option(value)


def radio(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def placed_eyes(page, face=1):
    text = parse_qs(page.url.partition("?")[2])[f"eyes{face}"][0]
    return [float(number) for number in text.split(",")]


def move_marker(page, name, shift, pointer="mouse"):
    """Returns where it was grabbed."""
    x, y = place_in(button(page, name), (0.3, 0.3))
    drag(page, (x, y), (x + shift[0], y + shift[1]), pointer)
    return x, y


@in_both_browsers
def test_a_reload_another_view_and_a_new_tab_lose_nothing(page):
    assert_presentable(page, "draw-empty")
    draw(page, PHOTOS[2])
    radio(page, "Ink").check()
    move_marker(page, "Left eye", (3, 0))
    eyes = placed_eyes(page)
    follow(page, "Gallery")
    follow(page, "Draw")
    page.reload()
    other = page.context.new_page()
    other.goto(page.url)
    for tab in (other, page):
        tab.bring_to_front()
        expect(tab.get_by_alt_text(SKETCH)).to_have_js_property("naturalWidth", 200)
        expect(radio(tab, "Ink")).to_be_checked()
        assert placed_eyes(tab) == eyes and "token" not in tab.url
    assert_presentable(page, "draw")


def test_the_last_person_is_not_drawn_while_a_new_picture_loads(page):
    draw(page, PHOTOS[2])
    drawings = requests_to(page, "POST", "/draw/")
    with hanging(page, "**/uploads") as held:
        choose(page, "Choose a file", PHOTOS[3])
        wait_until(page, lambda: held)
        pick(page, "Size", "")
        expect(page.get_by_text("Uploading…")).to_be_visible()
        expect(button(page, "Download")).to_have_count(0)
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "04-sketch.png" and len(drawings) == 1


def test_a_picture_that_is_out_of_date_cannot_be_downloaded(page):
    draw(page, PHOTOS[2])
    with hanging(page, "**/draw/sketch"):
        pick(page, "Size", "")
        expect(page.locator("[inert]")).to_contain_text("Download")
    assert Image.open(downloaded(page, "Download")).size == (800, 1000)
    with failing(page, "**/draw/sketch"):
        pick(page, "Size", "200")
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        expect(button(page, "Download")).to_be_hidden()
    press(page, "Try again")
    assert Image.open(downloaded(page, "Download")).size == (200, 250)


def test_a_request_that_hangs_can_be_given_up(page):
    page.clock.install()
    with hanging(page, "**/uploads") as held:
        choose(page, "Choose a file", PHOTOS[2])
        wait_until(page, lambda: held)
        page.clock.fast_forward("00:10")
        press(page, "Stop waiting")
    expect(page.get_by_role("alert")).to_contain_text("did not answer in time")
    draw(page, PHOTOS[2])


def test_comparisons_follow_the_size(page):
    draw(page, PHOTOS[2], "size=200&show=methods")
    widths = "(images) => images.map((image) => image.naturalWidth)"
    assert page.get_by_alt_text(SKETCH).evaluate_all(widths) == [200] * 5
    pick(page, "Show", "looks")
    expect(page.get_by_alt_text(SKETCH)).to_have_count(4)
    assert_presentable(page, "draw-looks")
    pick(page, "Show", "split")
    expect(page.get_by_alt_text("Before")).to_have_js_property("naturalWidth", 200)
    assert_presentable(page, "draw-split")


def test_sheets_download_in_the_formats_that_their_look_allows(page):
    draw(page, PHOTOS[2])
    expect(button(page, "Download as SVG")).to_have_count(0)
    radio(page, "Line").check()
    pick(page, "Size", "A6")
    assert 'width="105.00mm"' in downloaded(page, "Download as SVG").read_text("utf-8")
    size = pypdfium2.PdfDocument(downloaded(page, "Download as PDF")).get_page_size(0)
    assert size == pytest.approx((105 * 72 / 25.4, 148 * 72 / 25.4), abs=0.5)
    pick(page, "Size", "200")
    page.get_by_label("transparent background").check()
    unmasked = Image.open(downloaded(page, "Download"))
    half = Image.new("L", Image.open(PHOTOS[2]).size)
    half.paste(255, (0, 0, half.width, half.height // 2))
    choose(page, "Use a mask…", as_file("mask.png", encoded(half)))
    expect(button(page, "Take the mask off")).to_be_visible()
    assert unmasked.mode == "RGBA" and Image.open(downloaded(page, "Download")) != unmasked


def test_the_guess_is_told_and_never_overrides_a_choice(page, site_api):
    draw(page, SKETCHES[3], shows=PHOTO)
    expect(page.get_by_text("This looks like a sketch, so a photo is made.")).to_be_visible()
    expect(radio(page, "Not known")).to_have_count(2)
    radio(page, "Tone 8").check()
    radio(page, "Dark brown").check()
    sent = {"image": SKETCHES[3].read_bytes()}
    asked = {"size": 200, "skin": 8, "hair": "dark-brown"}
    wanted = Image.open(io.BytesIO(site_api.post("draw/photo", files=sent, data=asked).content))
    assert difference(Image.open(downloaded(page, "Download")), wanted) < 1
    assert_presentable(page, "draw-photo")
    radio(page, "A sketch").check()
    choose(page, "Choose a file", SKETCHES[4])
    expect(page.get_by_role("heading", name=SKETCHES[4].name)).to_be_visible()
    expect(page.get_by_alt_text(SKETCH)).to_be_visible()
    expect(page.get_by_text("Your choice holds.")).to_be_visible()
    assert "skin" not in page.url  # it was what the witness said of the other sketch


@pytest.mark.parametrize("how", ["paste", "drop"])
def test_a_picture_can_be_pasted_or_dropped(page, how):
    expect(button(page, "Choose a file")).to_be_visible()
    page.locator("main").evaluate(
        """(main, [text, how]) => {
          const data = new DataTransfer();
          data.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], "s.jpg"));
          const given = { dataTransfer: data, clipboardData: data, bubbles: true };
          main.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, given));
        }""",
        [base64.b64encode(SKETCHES[3].read_bytes()).decode(), how],
    )
    expect(page.get_by_alt_text(PHOTO)).to_be_visible()


def test_the_camera_and_markers_when_no_face_is_found(page):
    visit(page, "draw?size=200")
    press(page, "Camera")
    press(page, "Take the photo")
    expect(page.get_by_role("heading", name="camera.png")).to_be_visible()
    choose(page, "Choose a file", as_file("wall.png", encoded(Image.new("L", (400, 500), 200))))
    expect(page.get_by_role("heading", name="No face was found")).to_be_visible()
    move_marker(page, "Left eye", (-10, 5))
    expect(page.get_by_alt_text(SKETCH)).to_be_visible()


def test_choosing_the_page_of_a_pdf(page):
    pages = cover_page(), Image.open(SKETCHES[3]).resize((320, 400)), Image.open(SKETCHES[2])
    draw(page, as_file("fax.pdf", document("PDF", *pages)), shows=PHOTO)
    expect(page.get_by_label("Page")).to_have_value("3")
    largest = downloaded(page, "Download").read_bytes()
    pick(page, "Page", "2")
    assert downloaded(page, "Download").read_bytes() != largest
    pick(page, "Page", "1")
    expect(page.get_by_role("heading", name="Pick a face")).to_be_visible()


def test_every_face_in_place_uses_the_eyes_that_were_placed(page):
    draw(page, as_file("group.png", encoded(group_photo())))
    largest = downloaded(page, "Download").read_bytes()
    press(page, "Face 2")
    assert downloaded(page, "Download").read_bytes() != largest
    pick(page, "Framing", "original")
    as_found = downloaded(page, "Download").read_bytes()
    move_marker(page, "Right eye", (8, 8))
    press(page, "Face 1")
    assert downloaded(page, "Download").read_bytes() != as_found
    expect(page.get_by_alt_text(SKETCH)).to_have_js_property("naturalHeight", 125)


@pytest.mark.parametrize("pointer", ["mouse", "touch", "pen"])
def test_markers_follow_the_hand_never_jump_and_never_cross(open_page, pointer):
    page = open_page(has_touch=True)
    draw(page, PHOTOS[2])
    grabbed = move_marker(page, "Left eye", (-20, 20), pointer)
    now = place_in(button(page, "Left eye"), (0.3, 0.3))
    assert now == pytest.approx((grabbed[0] - 20, grabbed[1] + 20), abs=1)
    eyes = placed_eyes(page)
    move_marker(page, "Left eye", (0, 0), pointer)
    assert placed_eyes(page) == eyes
    move_marker(page, "Left eye", (130, -20), pointer)
    crossed = placed_eyes(page)
    assert crossed[:2] == eyes[2:] and crossed[0] < crossed[2]
    press(page, "Turn over")
    assert placed_eyes(page) == crossed[2:] + crossed[:2]


def test_markers_go_back_to_where_the_eyes_were_found(page):
    draw(page, PHOTOS[2])
    as_found = downloaded(page, "Download").read_bytes()
    move_marker(page, "Right eye", (6, 6))
    assert downloaded(page, "Download").read_bytes() != as_found
    press(page, "Reset")
    assert downloaded(page, "Download").read_bytes() == as_found


def test_a_small_face_is_zoomed_to_and_is_not_covered(page):
    wall = Image.new("RGB", (1600, 1200), "lightgrey")
    wall.paste(Image.open(PHOTOS[2]).resize((160, 200)), (1100, 200))
    draw(page, as_file("far.jpg", encoded(wall, "JPEG")))

    def apart():
        left, right = (button(page, f"{side} eye").bounding_box() for side in ("Left", "Right"))
        return right["x"] - left["x"] - left["width"]

    close_up = apart()
    expect(page.locator(".window img")).to_have_count(2)  # the sharper one lies over the preview
    press(page, "Show the whole picture")
    assert 15 < apart() < close_up - 30


@in_both_browsers
def test_by_keyboard_alone_many_arrow_keys_send_one_drawing(page):
    visit(page, "draw?size=200")
    tab_to(page, button(page, "Try a starter face"))
    page.keyboard.press("Enter")
    expect(page.get_by_alt_text(SKETCH)).to_be_visible()
    tab_to(page, button(page, "Right eye"))
    drawings = requests_to(page, "POST", "/draw/")
    # Held back, the timer cannot end the pause between keys on a busy machine.
    page.evaluate("() => { window.setTimeout = () => 0; }")
    for _ in range(12):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    page.wait_for_url(re.compile("eyes1"))
    settle(page)
    _, left, _, right = placed_eyes(page)
    assert right - left > 10 and len(drawings) == 1


@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_the_result_and_errors_are_on_a_small_screen(open_page, size):
    page = open_page(size, has_touch=True)
    draw(page, PHOTOS[2], "")
    for shown in (page.get_by_alt_text(SKETCH), button(page, "Download")):
        expect(shown).to_be_in_viewport(ratio=1)
    button(page, "Choose a file").scroll_into_view_if_needed()
    choose(page, "Choose a file", as_file("<i>" + "x" * 90 + ".jpg", b"words"))
    expect(page.get_by_role("alert")).to_contain_text("<i>xxx")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert_fits(page)
