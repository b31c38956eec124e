"""The Styles view: pairing, training, and looking after styles."""

import re

from helpers import PHOTOS, SKETCHES, encoded
from PIL import Image
from playwright.sync_api import expect

from browser.driving import (
    as_file,
    assert_presentable,
    button,
    choose,
    drag,
    follow,
    hanging,
    place_in,
    press,
    requests_to,
    visit,
    wait_until,
)


def pair_and_align(page, photos, sketches):
    visit(page, "styles")
    choose(page, "Choose photos", photos)
    choose(page, "Choose sketches", sketches)
    press(page, "Pair and align")


def expect_usable(page, count):
    expect(page.get_by_role("heading", name=f"{count} usable pairs")).to_be_visible()


def test_a_review_outlives_reloads_and_a_second_pairing_and_trains_once(page, site_api):
    name = "Zoë O'Neil_v1.2 हिन्दी"
    sketches = [as_file(one.name, one.read_bytes()) for one in SKETCHES[:3]]
    sketches.append(as_file("04.png", encoded(Image.new("L", (400, 500), 250))))
    sketches.append(as_file("five.jpg", SKETCHES[4].read_bytes()))
    pair_and_align(page, PHOTOS[:5], sketches)
    expect_usable(page, 3)
    expect(page.get_by_text("no face found; place the eyes by hand")).to_be_visible()
    expect(page.get_by_label("Not paired")).to_contain_text("five.jpg")
    assert_presentable(page, "pairs")
    press(page, "Pair these")
    expect_usable(page, 4)
    expect(page.get_by_text(re.compile("Not paired|goes with it"))).to_have_count(0)
    press(page, "Set the eyes of the sketch 04.png")
    x, y = place_in(button(page, "Left eye"), (0.5, 0.5))
    drag(page, (x, y), (x - 10, y))
    press(page, "Use these eyes")
    expect_usable(page, 5)

    with hanging(page, "**/batches/*/sketches") as held:
        press(page, "Pair and align")
        wait_until(page, lambda: held)
        press(page, "Cancel")
    page.get_by_label("Name of the style").fill(name)
    page.reload()
    expect_usable(page, 5)
    press(page, "Drop 04.jpg")
    expect_usable(page, 4)
    trainings = requests_to(page, "POST", "/api/styles")
    with hanging(page, "**/api/batches/*"), page.expect_response("**/api/styles"):
        button(page, "Train").dblclick(delay=60)
        page.wait_for_timeout(500)
        button(page, "Train").click(force=True)  # the page has not yet heard of the job
    expect(page.get_by_text(f"{name} is ready. It learnt from 4 pairs.")).to_be_visible()
    page.reload()
    assert_presentable(page, "style-ready")
    expect(page.get_by_alt_text("A preview of the style")).to_be_visible()
    assert len(trainings) == 1

    follow(page, "Draw with it")
    with page.expect_request("**/draw/sketch") as drawing:
        press(page, "Try a starter face")
    assert name in drawing.value.post_data and drawing.value.response().ok

    follow(page, "Styles")
    press(page, "Rename…")
    page.get_by_label("New name").fill("../con: 50%?")
    press(page, "Rename")
    expect(page.get_by_role("heading", name="../con: 50%?")).to_be_visible()
    press(page, "Delete…")
    press(page, "Delete for good")
    expect(page.get_by_label("Your styles").get_by_role("link")).to_have_text(["Built-in"])
    assert site_api.get("state").json()["styles"] == ["Built-in"]


def test_cancelling_a_second_pairing_leads_back_to_the_first(page):
    pair_and_align(page, PHOTOS[:3], SKETCHES[:3])
    press(page, "Drop 03.jpg")
    expect_usable(page, 2)
    for kind, file in (("photos", PHOTOS[0]), ("sketches", SKETCHES[0])):
        copies = [as_file(f"{number}.jpg", file.read_bytes()) for number in range(200)]
        choose(page, f"Choose {kind}", copies)
    press(page, "Pair and align")
    expect(page.get_by_role("heading", name="Pairing")).to_be_visible()
    press(page, "Cancel")
    follow(page, "Back to the earlier pairs")
    expect_usable(page, 2)


def test_swapped_folders_do_not_train_until_they_are_swapped_back(page):
    pair_and_align(page, SKETCHES[:3], PHOTOS[:3])
    expect(page.get_by_text("The photos look like sketches")).to_be_visible()
    expect(button(page, "Train")).to_be_disabled()
    press(page, "Swap them")
    expect(button(page, "Train")).to_be_enabled()
    expect(page.get_by_text("look swapped")).to_have_count(0)
    press(page, "Discard these files")
    expect(page.get_by_alt_text("A preview of the style Built-in")).to_be_visible()
    assert_presentable(page, "styles")
