"""What all the views share: the theme, the token, and the list of routes."""

from playwright.sync_api import expect

from browser.driving import assert_accessible, assert_presentable, failing, follow, press


def lightness(page):
    colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    return int(colour.removeprefix("rgb(").split(",")[0])


def test_the_theme_follows_the_system_until_one_is_chosen(open_page):
    page = open_page(color_scheme="dark")
    page.get_by_role("button", name="Preferences").click()
    assert lightness(page) < 60
    assert_presentable(page, "preferences")
    page.get_by_label("Light").check()
    page.reload()
    assert lightness(page) > 200


def test_a_server_that_is_away_and_a_wrong_token_are_explained(page, site):
    with failing(page, "**/api/state"):
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
    press(page, "Try again")
    expect(page.get_by_role("heading", name="Draw")).to_be_visible()
    page.goto(f"{site}x")
    expect(page.get_by_role("alert")).to_contain_text("token is missing or wrong")


def test_the_list_of_routes(page):
    page.get_by_role("button", name="Preferences").click()
    follow(page, "the API")
    expect(page.get_by_text("POST /api/draw/{to}")).to_be_visible()
    assert_accessible(page)
