"""A student and an instructor, each in their own JupyterLab, from fetching to feedback."""

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support import arbres, model, run, solved, submit

FORGETS_EMPTY = "def gini(e):\n    p = sum(e) / len(e)\n    return 2 * p * (1 - p)"
RAN = "top.document.title = window.ran = 'ran'"
MARKUP = f'<script>{RAN}</script><img src="none.png" onerror="{RAN}">'
LINKS = f'<a href="javascript:{RAN}">piège</a>\n\n[piège](javascript:window.ran=1)'


def command(page, name):
    page.wait_for_function("name => window.jupyterapp?.commands.hasCommand(name)", arg=name)
    page.evaluate(
        "name => jupyterapp.restored.then(() => void jupyterapp.commands.execute(name))", name
    )


def cell_with(page, text):
    return page.locator(".jp-CodeCell").filter(has=page.locator(".cm-content", has_text=text))


def execute(page, text, typed=None):
    """Run the cell that holds `text`, after typing over it."""
    cell_with(page, text).locator(".cm-content").click()
    if typed:
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(typed)
    page.keyboard.press("Control+Enter")


def student_works_and_submits(page):
    command(page, "nbgrader:open-assignment-list")
    page.get_by_role("button", name="Fetch", exact=True).click()
    page.locator("#fetched_assignments_list").get_by_text("tp1").first.click()
    page.locator("#fetched_assignments_list .list_item .list_item").get_by_text("tp1").click()
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )
    execute(page, "import math")
    execute(page, "def gini(", FORGETS_EMPTY)
    execute(page, 'verifier("gini")')
    check = cell_with(page, 'verifier("gini")').locator(".jp-OutputArea")
    expect(check).to_contain_text("Piste")
    expect(check).to_contain_text("liste vide")
    expect(check).not_to_contain_text("Traceback")
    execute(page, "def gini(", model()["gini"])
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    execute(page, 'verifier("gini")')
    expect(check).to_contain_text("✔")
    command(page, "nbgrader:open-assignment-list")
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text("UTC")


def press(page, button):
    """Press one of Formgrader's icons, and close the report of its success."""
    page.locator(f"td.{button} a").click()
    report = page.locator("#success-modal")
    expect(report).to_be_visible()
    page.reload()


def saved(page, table):
    return page.expect_response(lambda r: r.request.method == "PUT" and f"/api/{table}/" in r.url)


def instructor_grades_and_returns(page, lab):
    page.goto(lab.url("formgrader/manage_assignments"))
    press(page, "collect")
    page.goto(lab.url("formgrader/manage_submissions/tp1"))
    press(page, "autograde")
    expect(page.locator("td.score")).to_have_text("4 / 20")
    open_first_copy(page, lab)
    expect(page.locator("#test_gini")).to_have_attribute("placeholder", "4")
    with saved(page, "grade"):
        page.locator("#test_sce").fill("1.5")
        page.locator("#test_sce").blur()
    with saved(page, "comment"):
        page.locator("#sce-comment").fill("Bonne idée au tableau.")
        page.locator("#sce-comment").blur()
    page.goto(lab.url("formgrader/manage_submissions/tp1"))
    press(page, "generate-feedback")
    press(page, "release-feedback")


def open_first_copy(page, lab):
    page.goto(lab.url("formgrader/gradebook"))  # the login cookie is for this page's folder
    page.goto(lab.url("formgrader/gradebook/tp1/tp1"))
    page.get_by_role("link", name="Submission #1").click()
    page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments.loaded")


@pytest.mark.slow
def test_from_fetching_to_feedback(course, tmp_path, start_lab, new_page):
    desk = tmp_path / "desk"
    desk.mkdir()
    (desk / "nbgrader_config.py").write_text(
        f"c.Exchange.root = {str(course / 'exchange')!r}\nc.CourseDirectory.course_id = 'arbres'\n"
    )
    student_lab, instructor_lab = start_lab(desk, "eleve"), start_lab(course, "prof")
    run(course, "nbgrader", "release_assignment", "tp1")
    student = new_page()
    student.goto(student_lab.url("lab"))
    student_works_and_submits(student)

    instructor_grades_and_returns(new_page(), instructor_lab)

    student.get_by_role("button", name="Fetch Feedback").click()
    expect(student.get_by_text("view feedback")).to_be_visible()
    (fetched,) = desk.glob("tp1/feedback/*/tp1.html")
    student.goto(fetched.as_uri())
    expect(student.locator("#grade")).to_have_text("5,5 / 20")
    expect(student.locator("#sce-section")).to_contain_text("Bonne idée au tableau.")


@pytest.mark.long
def test_a_students_markup_runs_neither_in_formgrader_nor_in_feedback(course, start_lab, new_page):
    lab = start_lab(course, "prof")
    notebook = solved(gini=f"def gini(e):\n    raise ValueError({MARKUP + 'x' * 300!r})")
    shown = f"display(HTML({MARKUP + LINKS!r}), Markdown({MARKUP!r}), Javascript({RAN!r}))"
    notebook.cells += [
        nbformat.v4.new_markdown_cell(f"Ma prose {MARKUP} {LINKS}"),
        nbformat.v4.new_code_cell(f"from IPython.display import *\n{shown}\nprint({MARKUP!r})"),
    ]
    submit(course, "eleve", notebook)
    arbres(course, "grade", "tp1")
    page = new_page()
    open_first_copy(page, lab)
    cells = page.locator("main")
    expect(cells).to_contain_text("Ma prose")
    assert cells.locator("script, [onerror], [href^=javascript]").count() == 0
    assert page.evaluate("window.ran") is None
    with saved(page, "comment"):  # comments are rendered as written answers are
        wide = "$$" + "+".join("x" * 80) + "$$"
        page.locator("#gini-comment").fill(f"{MARKUP} {LINKS} ![figure](figure.png)\n\n{wide}")
        page.locator("#gini-comment").blur()

    arbres(course, "feedback", "tp1")
    address = (course / "feedback/eleve/tp1/tp1.html").as_uri()
    phone = new_page(viewport={"width": 320, "height": 640}, bypass_csp=True)
    requests = []
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(address)
    phone.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    expect(phone.locator("#gini-section")).to_contain_text("<script>")
    expect(phone.locator("#gini-section mfrac").first).to_be_visible()
    assert phone.locator("script, img, [onerror], a[href]:not([href^='#'])").count() == 0
    assert phone.evaluate("window.ran") is None
    assert requests == [address]
    assert phone.evaluate("document.documentElement.scrollWidth") <= 320
