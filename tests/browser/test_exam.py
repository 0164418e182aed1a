"""An exam, scheduled and sat in the browser."""

import pytest
from playwright.sync_api import expect

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from graders.store.variants import seen_by
from tests.browser.accessible import assert_accessible
from tests.browser.test_workspace import text_of, write
from tests.groups import regroup
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP
from tests.support import arbres, as_bytes
from tests.variants import n_in, squares
from tests.web.service import Service, enrol, exported, until

pytestmark = pytest.mark.long


def test_an_exam_is_sat_with_the_network_cut_in_the_middle(tmp_path, new_page):
    course = small_course.make(tmp_path / "course")
    with Service(course, enrol(course), "--jobs", "1") as service:
        boss, page = new_page(), new_page()
        page.on("pageerror", lambda error: pytest.fail(str(error)))
        boss.goto(service.link("instructor"))
        boss.goto(f"{service.url}/course/{TP}/schedule")
        boss.get_by_label("Minutes, for an exam").fill("45")
        boss.get_by_label("The room's code").fill("oak")
        boss.get_by_role("button", name="Open on this schedule").dblclick()
        expect(boss.get_by_text("Exam, open")).to_be_visible()
        assert_accessible(boss)

        page.goto(service.link("ana"))
        page.get_by_label("The room's code").fill("elm")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the code")
        assert_accessible(page)
        page.get_by_label("The room's code").fill("OAK")
        page.keyboard.press("Enter")
        expect(page.get_by_role("timer")).to_contain_text("44:")
        page.context.set_offline(True)
        write(page, "twice", ANSWERS["positive"])
        expect(page.locator("#saved")).to_contain_text("does not answer")
        page.context.set_offline(False)
        expect(page.locator("#saved")).to_have_text("Draft saved")

        page.context.set_offline(True)
        arbres(course, "close", TP)
        write(page, "twice", ANSWERS["right"])
        page.context.set_offline(False)
        expect(page.get_by_role("link", name="Last handed in")).to_be_visible()
        expect(page.locator("main")).to_contain_text("when the feedback is published")
        until(lambda: exported(course, TP)["ana"] == 6)

        boss.get_by_role("link", name="Follow the exam").click()
        expect(boss.locator("#lab")).to_contain_text("Saved after the bell")
        boss.get_by_role("combobox").select_option("student ana")
        boss.get_by_label("Minutes").fill("5")
        boss.get_by_role("button", name="Give the time").click()
        expect(boss.locator("#lab")).to_contain_text("1 still writing")
        assert_accessible(boss)
        page.reload()
        assert text_of(page, "twice") == ANSWERS["right"]
        page.get_by_role("button", name="Hand in").click()
        until(lambda: exported(course, TP)["ana"] == 8)

        expect(page.locator("#uploaded")).to_be_hidden()
        file = small_course.copy_with(course, ANSWERS["small"])
        sent = page.request.post(
            f"{service.url}/api/{TP}/attempts",
            data=as_bytes(file),
            headers={"Authorization": f"Bearer {service.tokens['ana']}"},
        )
        assert sent.ok
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator("#uploaded")).to_contain_text("this page replaces it")
        expect(boss.locator("#lab")).to_contain_text("Both a file and a draft")


@pytest.mark.slow
def test_an_open_page_says_that_its_numbers_have_changed_and_the_staff_can_keep_them(
    tmp_path, new_page
):
    arbres(course := squares(tmp_path / "course", count=2), "release", TP)
    with Service(course, enrol(course), "--jobs", "1") as service:
        arbres(course, "open", TP, "--minutes", 30)
        service.visitor("ana").post(f"/api/{TP}/start").raise_for_status()
        service.visitor("bob").post(f"/api/{TP}/start").raise_for_status()
        (page := new_page()).goto(service.link("bob"))
        page.goto(f"{service.url}/tp/{TP}/work")
        own, n = (
            seen_by(Course.open(course), TP)["bob"],
            n_in(page.locator("#chapter").inner_text()),
        )
        regroup(course, ana="A", bob="A")
        write(page, "a", f"square = {n * n}")
        expect(page.locator("#outdated")).to_be_visible()
        expect(page.locator("#saved")).to_have_text("Draft saved")
        page.reload()
        expect(page.locator("#new-variant")).to_be_visible()
        expect(page.locator("#outdated")).to_be_hidden()

        arbres(course, "close", TP)
        until(lambda: exported(course, TP)["ana"] == "needs_review")
        (boss := new_page()).goto(service.link("instructor"))
        boss.goto(f"{service.url}/course/{TP}/students/ana")
        assert_accessible(boss)
        boss.get_by_role("combobox", name="Variant").select_option(str(own))
        boss.get_by_role("button", name="Grade it on this variant").dblclick()
        expect(boss.locator("#values summary")).to_have_text(f"Variant {own}")
        assert exported(course, TP)["bob"] != "awaiting_mark"  # the change of group holds it too
        counted = history_of(Course.open(course), TP, "ana").current.id
        arbres(course, "submissions", TP, "ana", "--count", counted)
        until(lambda: exported(course, TP)["bob"] == "awaiting_mark")
        pair = standings(Course.open(course), TP, ["ana", "bob"])
        assert [(each.result.score, each.problem) for each in pair] == [(4, "")] * 2
