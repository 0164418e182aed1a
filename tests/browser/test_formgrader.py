"""Formgrader agrees with `arbres`. One JupyterLab serves a course that each test finds anew."""

import shutil
from urllib.request import urlopen

import nbformat
import pytest
from playwright.sync_api import expect

from graders.course.folder import Course
from graders.notebook.master import grade_id
from graders.records.standing import standings
from graders.store.events import changes
from graders.store.ledger import nbgraders_gradebook, writing
from tests.browser.conftest import PATIENCE
from tests.lms.files import zipped
from tests.support import arbres, configure, model, solved, submit

LATE = "2027-01-17 10:00:00 UTC"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    """Ana is two days late. So is Eve, with an extension. Bob's file is cut, Zoé's renamed."""
    folder = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("graded") / "course")
    configure(folder, "c.LatePenalty.percent_per_day = 10")
    notebook = solved()
    notebook.cells.append(nbformat.v4.new_markdown_cell(r"Ma formule : $\sqrt{a<b}$"))
    for student in ("ana", "eve"):
        submit(folder, student, notebook).with_name("timestamp.txt").write_text(LATE)
    submit(folder, "bob", b"{")
    submit(folder, "zoe", solved(), name="mon travail (1).ipynb")
    arbres(folder, "due", "tp1", "2027-01-15 23:59")
    arbres(folder, "extend", "tp1", "eve", "2027-01-17 12:00")
    arbres(folder, "grade", "tp1")
    return folder


@pytest.fixture(scope="module")
def served(graded, start_lab):
    folder = shutil.copytree(graded, graded.with_name("Arbres ? [2027] #1"))
    return folder, start_lab(folder, "prof")


@pytest.fixture
def course(graded, served):
    """A closed page may leave requests behind. One that met the half-copied gradebook would write
    empty tables into it. Formgrader answers in turn, so they are over when it answers ours."""
    folder, lab = served
    urlopen(lab.url("formgrader/api/status"), timeout=PATIENCE).close()
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return shutil.copytree(graded, folder, dirs_exist_ok=True)


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def visit(course, served, page):
    def go(path):
        page.goto(served[1].url(f"formgrader/{path}"))

    go("gradebook")  # the login cookie is for this page's folder
    return go


def cell(page, row, column="score"):
    return page.locator("#main-table tr", has_text=row).locator(f"td.{column}")


def press(page, row, button, outcome):
    """Press one of Formgrader's icons, and return what it reports."""
    cell(page, row, button).locator("a").click()
    report = page.locator(".modal")
    expect(report).to_have_id(f"{outcome}-modal")
    said = report.text_content()
    page.reload()
    assert "Traceback" not in said
    return said


def score(course, student):
    return standings(Course.open(course), "tp1", [student])[0].score


def open_copy(course, visit, page, student):
    with nbgraders_gradebook(Course.open(course)) as gradebook:
        copy = gradebook.find_submission_notebook("tp1", "tp1", student).id
    visit(f"submissions/{copy}/")
    page.wait_for_function("formgrader.loaded && formgrader.grades.loaded")


def type_in(page, field, text):
    page.locator(field).select_text()
    page.keyboard.press("Delete")
    page.keyboard.type(text)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.keyboard.press("Tab")


def edit_source(course, change):
    notebook = nbformat.read(path := course / "source/tp1/tp1.ipynb", 4)
    change(notebook, {grade_id(c): c for c in notebook.cells})
    nbformat.write(notebook, path)


def test_every_table_shows_the_grade_or_a_status(course, visit, page):
    submit(course, "zoe", solved(sce="sce = len"), name="mon travail (1).ipynb")
    shown = {"ana": "16 / 20", "eve": "20 / 20", "bob": "needs review", "zoe": "needs autograding"}
    for path in ("manage_submissions/tp1", "gradebook/tp1/tp1", "manage_students"):
        visit(path)
        for student, text in shown.items():
            expect(cell(page, student)).to_contain_text(text)
            assert ("/ 20" in cell(page, student).text_content()) == ("/" in text)
    for path in ("manage_students/ana", "manage_students/ana/tp1"):
        visit(path)
        expect(cell(page, "tp1")).to_have_text("16 / 20after late penalty of 4")
    for path, column in (("gradebook", "score"), ("gradebook/tp1", "avg-score")):
        visit(path)
        expect(cell(page, "tp1", column)).to_have_text("18 / 20without 2 not final")

    settings = course / "nbgrader_config.py"
    settings.write_text(settings.read_text().replace("c.LatePenalty.percent_per_day", "unused"))
    visit("manage_submissions/tp1")
    expect(cell(page, "ana")).to_have_text("20 / 20")
    expect(cell(page, "bob", "status")).to_have_text("needs review")


def test_the_due_date_dialog_is_in_the_courses_zone_and_moves_no_extension(course, visit, page):
    def save(clock, zone=None):
        visit("manage_assignments")
        cell(page, "tp1", "edit").locator("a").click()
        if clock:
            page.locator(".modal-duedate").fill(clock)
        if zone:
            page.locator(".modal-timezone").fill(zone)
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator("button.save").click()
        return score(course, "ana"), score(course, "eve")

    assert save(None) == (16, 20)
    expect(cell(page, "tp1", "duedate")).to_have_text("2027-01-15 23:59:00 Europe/Zurich")
    assert save("2027-07-15T23:59") == (20, 20)
    assert "2027-07-15 23:59 Europe/Zurich" in arbres(course, "due", "tp1")
    assert save("2027-01-14T22:59", "+0000") == (14, 20)
    assert save("2027-01-10T12:00", "Genève") == (14, 20)
    expect(page.locator("#refusal-modal")).to_contain_text("Unknown time zone 'Genève'")


def test_a_mark_and_a_comment_reach_the_whole_group(course, visit, page):
    (sheet := course / "groups.csv").write_text("id,group\nana,A\neve,A")
    arbres(course, "groups", "tp1", sheet)
    open_copy(course, visit, page, "ana")
    type_in(page, "#test_sce", "0,5")
    type_in(page, "#sce-comment", "Revoyez la moyenne.")
    (eve,) = standings(Course.open(course), "tp1", ["eve"])
    assert (eve.score, eve.comments) == (16.5, {("tp1", "sce"): "Revoyez la moyenne."})


def test_a_mark_is_saved_as_typed_or_refused(course, visit, page):
    (course / "reports").mkdir(exist_ok=True)
    (course / "reports/tp1-feedback.zip").write_bytes(zipped({"eve.html": b"20 / 20"}))
    open_copy(course, visit, page, "eve")
    type_in(page, "#test_sce", "0,5")
    expect(page.locator("#standing")).to_have_text("16.5 / 20")
    expect(page.locator("#test_sce")).to_have_value("0.5")
    assert not (course / "reports/tp1-feedback.zip").exists()
    for typed, said in (("5", "not between 0 and 4"), ("-1", "mark -1"), ("1/2", "not a number")):
        type_in(page, "#test_sce", typed)
        expect(page.get_by_role("alert")).to_contain_text(said)
    assert score(course, "eve") == 16.5
    with writing(Course.open(course)) as db:
        (logged,) = changes(db, "tp1", "eve")
    assert logged.change == "test_sce: none → 0.5" and logged.who.endswith("in Formgrader")
    type_in(page, "#test_sce", "")
    type_in(page, "#test_sce_extra_credit", "0,25")
    expect(page.locator("#standing")).to_have_text("20.25 / 20")
    expect(page.get_by_role("alert")).to_have_count(0)

    copy = page.evaluate("submission_id")
    page.locator("#test_gini").fill("40")
    with page.expect_event("dialog") as asked:  # whether to leave a mark that was not saved
        page.get_by_role("link", name="Next").click(no_wait_after=True)
    asked.value.dismiss()
    page.locator("#test_gini").fill("3")
    page.keyboard.press("Control+.")
    page.wait_for_url(lambda url: copy not in url)
    assert score(course, "eve") == 19.25


def test_a_mark_typed_under_other_points_counts_once_it_is_resolved(course, visit, page):
    open_copy(course, visit, page, "eve")
    type_in(page, "#test_sce", "3")
    edit_source(course, lambda _, cells: cells["test_sce"].metadata.nbgrader.update(points=8))
    arbres(course, "release", "tp1")
    type_in(page, "#test_sce", "2")
    expect(page.get_by_role("alert")).to_contain_text("now worth 8")
    arbres(course, "grade", "tp1")
    assert score(course, "eve") is None
    page.on("dialog", lambda dialog: dialog.accept())
    open_copy(course, visit, page, "eve")
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator("#standing")).to_have_text("19 / 24")


def test_formulas_need_no_network(course, visit, page):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    open_copy(course, visit, page, "ana")
    expect(page.locator("mfrac").first).to_be_visible()
    expect(page.locator("p", has_text="Ma formule").locator("msqrt")).to_have_text("a<b")
    assert "$" not in page.locator("main").inner_text()
    assert not errors and all("//127.0.0.1:" in url for url in requests)


def test_generate_changes_nothing_when_it_fails_and_warns_of_a_giveaway(course, visit, page):
    def state():
        paths = [course / "gradebook.db", *(course / "release").rglob("*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def leak(notebook, cells):
        cells["test_gini"].metadata.nbgrader.points = 9
        notebook.cells.append(nbformat.v4.new_code_cell(model()["etape_adaboost"]))

    edit_source(course, leak)
    visit("manage_assignments")
    before = state()
    assert "model answer of etape_adaboost" in press(page, "tp1", "assign", "error")
    assert state() == before
    assert "It supplies answers of tp1" in press(page, "tp2", "assign", "success")
    assert (course / "release/tp2/tp2.ipynb").is_file()


def test_autograde_finds_a_renamed_notebook_and_reports_an_unreadable_one(course, visit, page):
    visit("manage_submissions/tp1")
    press(page, "zoe", "autograde", "success")
    expect(cell(page, "zoe")).to_have_text("20 / 20")
    assert (course / "autograded/zoe/tp1/tp1.ipynb").is_file()
    assert "bob needs review" in press(page, "bob", "autograde", "error")


@pytest.mark.slow
def test_release_feedback_holds_back_an_outdated_page(course, visit, page):
    def sent():
        return [path.read_text() for path in (course / "exchange").rglob("feedback/*.html")]

    arbres(course, "feedback", "tp1")
    arbres(course, "extend", "tp1", "ana", "2027-01-18 12:00")
    open_copy(course, visit, page, "eve")
    type_in(page, "#test_sce", "1")
    submit(course, "zoe", solved(sce="sce = len"), name="mon travail (1).ipynb")
    visit("manage_assignments")
    assert "released to ana, eve, zoe." in press(page, "tp1", "release-feedback", "error")
    assert sent() == [(course / "feedback/bob/tp1/tp1.html").read_text()]

    visit("manage_submissions/tp1")
    press(page, "eve", "generate-feedback", "success")
    press(page, "eve", "release-feedback", "success")
    assert (course / "feedback/eve/tp1/tp1.html").read_text() in sent()

    edit_source(course, lambda _, cells: cells["test_gini"].metadata.nbgrader.update(points=9))
    arbres(course, "release", "tp1")
    assert "Autograde it" in press(page, "eve", "release-feedback", "error")


def test_a_lost_gradebook_is_named_and_not_replaced(course, visit, page):
    expect(cell(page, "tp1")).to_contain_text("/ 20")
    (course / "gradebook.db").unlink()
    visit("manage_submissions/tp1")
    expect(page.locator("#refusal-modal")).to_contain_text("arbres restore")
    assert not (course / "gradebook.db").exists()


@pytest.mark.slow
def test_the_source_notebook_runs_where_it_lies(course, served, page):
    before = sorted((course / "source/tp1").iterdir())
    page.goto(served[1].url("lab/tree/source/tp1/tp1.ipynb"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )
    assert page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(page.locator(".jp-OutputArea", has_text="✔")).to_have_count(5)
    assert sorted((course / "source/tp1").glob("[!.]*")) == before
