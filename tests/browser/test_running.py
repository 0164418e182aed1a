"""The instructor runs a course in Chromium, and presses every button by keyboard."""

import pytest
from playwright.sync_api import expect

from tests import ordinary
from tests.browser.accessible import assert_accessible
from tests.lms.files import ENGLISH, row, sheet
from tests.records import small_course
from tests.web.service import Service, links

pytestmark = pytest.mark.long


@pytest.mark.slow
def test_a_course_is_run_from_the_browser(new_page, tmp_path):
    root, page, complaints = small_course.make(tmp_path / "course"), new_page(), []
    cells = [small_course.new_markdown_cell("# Counting"), ordinary.answer("x = 1")]
    ordinary.write([*cells, ordinary.check("assert x == 1", points=10)], root / "source/b/n.ipynb")
    (root / "submitted/ana" / small_course.TP).mkdir(parents=True)
    page.on("console", lambda said: complaints.append(said.text))

    def look():
        assert not complaints  # such as of a style that the policy refused
        assert_accessible(page)
        complaints.clear()  # axe-core's own

    def press(role, name):
        with page.expect_navigation():
            page.get_by_role(role, name=name).first.press("Enter")

    with Service(root, links(root), "--jobs", "1") as service:
        page.goto(service.link("instructor"))
        look()
        press("link", "Counting")
        press("button", "Release")
        expect(page.locator("#check")).to_contain_text("No problem.")
        look()
        page.goto(f"{service.url}/course/{small_course.TP}/release")
        press("button", "Release again")
        look()

        press("link", "Students")
        page.get_by_text("Paste a list").press("Enter")
        page.get_by_label("A line of titles").fill(pasted := "Name\tEmail\nLéa Dupont\tl@a.org")
        press("button", "Preview the list")
        look()
        press("link", "Go back without saving")
        expect(page.get_by_label("A line of titles")).to_have_value(pasted)
        press("button", "Preview the list")
        press("button", "Add to the roster")
        look()
        press("link", "Link of Léa Dupont")
        look()
        press("link", "Revoke this link")
        look()

        page.goto(f"{service.url}/course/-/rules")
        page.get_by_label("Counting").fill("3")
        press("link", "See the term")
        press("link", "Change the rules")
        expect(page.get_by_label("Counting")).to_have_value("3")
        press("button", "Save the rules")
        look()
        press("link", "Log of the course")
        look()
        press("link", "Term")
        press("link", "Léa Dupont")
        press("button", "Excuse: Counting")
        look()
        press("link", "Back to the term")
        expect(page.get_by_role("row", name="Léa Dupont")).to_contain_text("Excused")
        look()

        page.goto(f"{service.url}/course/b/worksheet")
        look()
        content = sheet(row(1, "ana", "ana@example.org"), header=ENGLISH)
        file = {"name": "Grades.csv", "mimeType": "text/csv", "buffer": content}
        page.set_input_files("input[type=file]", file)
        press("button", "Fill it in")
        look()
        with page.expect_download() as saved:
            page.get_by_role("link", name="Download").press("Enter")
        assert b"ana@example.org" in saved.value.path().read_bytes()
