"""Typing on the staff's pages, while a save is on its way and around other forms."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessible import PHONE, assert_accessible
from tests.web.test_rubrics import ANA, QUESTION, edit_item, graded, service  # noqa: F401

pytestmark = pytest.mark.long


class Marker:
    """The instructor in Chromium, on an answer whose rubric has one deduction of 0.5."""

    def __init__(self, page, running):
        edit_item(running.visitor("instructor"), -1, "-0.5", comment="Vague.")
        self.page, self.url, self._held = page, running.url, []
        self.note, self.score = page.locator("[name=note]"), page.locator("#score")
        page.goto(running.link("instructor"))
        page.goto(running.url + QUESTION)

    def during_the_save_of(self, key, meanwhile):
        self.page.route("**/marking/**", lambda route: self._held.append(route), times=1)
        self.page.keyboard.press(key)
        while not self._held:
            self.page.wait_for_timeout(10)
        meanwhile()
        self._held.pop().continue_()
        expect(self.page.locator("main")).to_have_attribute("aria-busy", "false")


@pytest.fixture
def marker(new_page, service):  # noqa: F811
    return Marker(new_page(), service)


@pytest.mark.slow
@pytest.mark.parametrize("keys", ["yfaux", "faux"])
def test_a_comment_typed_during_a_save_is_text(marker, keys):
    marker.during_the_save_of("1", lambda: marker.page.keyboard.type(keys))
    marker.page.keyboard.type(" 0 fois")
    expect(marker.note).to_have_value("faux 0 fois")
    expect(marker.score).to_have_text("1.5 / 2")


def test_typing_on_in_a_field_stays_with_its_answer(marker):
    first = marker.page.url
    marker.note.fill("Très ")
    marker.during_the_save_of("Control+Enter", lambda: marker.page.keyboard.type("faux"))
    marker.page.keyboard.type(", fini")
    expect(marker.note).to_have_value("Très faux, fini")
    assert marker.page.url == first


def test_a_key_never_marks_an_answer_that_was_not_shown_yet(marker):
    marker.during_the_save_of("Enter", lambda: marker.page.keyboard.press("f"))
    expect(marker.page.get_by_role("status")).to_contain_text("ignored")
    expect(marker.score).to_have_text("– / 2")


@pytest.mark.parametrize("is_answered_between", [False, True])
def test_a_double_click_on_an_item_gives_it_once(marker, is_answered_between):
    page, button = marker.page, marker.page.locator("[data-key='1']")
    if is_answered_between:
        button.click()
        expect(marker.score).to_have_text("1.5 / 2")
        button.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    else:
        button.dblclick()
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    expect(marker.score).to_have_text("1.5 / 2")


def test_a_mark_and_enter_typed_during_a_save_are_carried_out(marker):
    marker.during_the_save_of("1", lambda: marker.page.keyboard.type("x0,25\n"))
    expect(marker.page.locator("#place")).to_contain_text("Answer 2 of 2")
    marker.page.keyboard.press("ArrowLeft")
    expect(marker.score).to_have_text("0.25 / 2")


def test_a_save_that_gets_no_answer_says_so_and_keeps_the_text(marker):
    marker.page.route("**/marking/**", lambda route: route.abort(), times=1)
    marker.note.fill("Long.")
    marker.page.keyboard.press("Control+Enter")
    expect(marker.page.get_by_role("alert")).to_contain_text("did not answer")
    marker.page.reload()
    expect(marker.note).to_have_value("Long.")


def test_the_rubric_and_the_mark_keep_what_was_typed_in_each_other(marker):
    page = marker.page
    page.get_by_text("Edit the rubric").click()
    page.get_by_label("Or type it").fill("1")
    page.get_by_label("New item's comment").fill("Off topic.")
    page.locator("#item-1 [name=points]").fill("-1")
    page.get_by_role("button", name="Change").click()
    expect(page.locator("[data-key='1'] b")).to_have_text("-1")
    expect(page.get_by_label("Or type it")).to_have_value("1")
    page.get_by_role("button", name="Next to mark").click()
    expect(page.locator("#place")).to_contain_text("1 to mark")
    expect(page.get_by_label("New item's comment")).to_have_value("Off topic.")


def test_text_that_was_refused_can_be_discarded(marker):
    marker.page.keyboard.type("x7\n")
    expect(marker.page.get_by_role("alert")).to_contain_text("not between 0 and 2")
    with marker.page.expect_navigation():
        marker.page.get_by_role("link", name="discard").click()
    expect(marker.page.get_by_label("Or type it")).to_have_value("")


@pytest.mark.slow
def test_another_form_on_a_students_page_keeps_an_unsaved_mark(marker):
    page = marker.page
    page.set_viewport_size(PHONE)
    page.goto(marker.url + ANA.partition("/students")[0])
    page.get_by_text("Deadline, early results").click()
    page.get_by_label("Due").fill("2027-01-15T12:00")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    page.goto(marker.url + ANA)
    mark = page.locator("input.short[name$='/why']")
    mark.fill("1,5")
    with page.expect_navigation():
        page.get_by_role("button", name="Remove any extension").click()
    expect(mark).to_have_value("1,5")
    assert_accessible(page)
    page.get_by_role("button", name="Save").last.click()
    expect(page.locator(".total")).to_have_text("9.5 / 10")
    expect(page.locator(".unsaved")).to_have_count(0)
