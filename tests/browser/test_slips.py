"""A beginner's slips, made in JupyterLab. The tests share a student's server and its kernel."""

import re
import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PATIENCE
from tests.browser.test_cycle import command
from tests.support import ROOT, arbres, model, results, run

pytestmark = pytest.mark.long

GINI = model()["gini"]
ADVISED = re.search(
    r"```python\n(from nbgrader.*?)```", (ROOT / "docs/formgrader.md").read_text(), re.S
)[1]
PANEL = "jupyterapp.shell.currentWidget"


class Student:
    """Has fetched tp1. A cell is named by its id."""

    def __init__(self, course, desk, page):
        self.course, self.desk, self.page = course, desk, page

    def configure(self, lines=""):
        (self.desk / "nbgrader_config.py").write_text(
            f"c.Exchange.root = {str(self.course / 'exchange')!r}\n"
            f"c.CourseDirectory.course_id = 'arbres'\n{lines}"
        )

    def do(self, name, **args):
        self.page.evaluate(
            "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, args]
        )

    def open(self, path):
        self.do("docmanager:open", path=path)
        ready = f"{PANEL}?.context?.path == path && {PANEL}.sessionContext.kernelDisplayStatus"
        self.page.wait_for_function(f"path => ({ready}) == 'idle'", arg=path)

    def select(self, cell):
        self.page.evaluate(
            f"id => {{ const book = {PANEL}.content;"
            "book.activeCellIndex = book.widgets.findIndex(cell => cell.model.id == id) }",
            cell,
        )
        return self.page.locator(f"#{self.page.evaluate(f'{PANEL}.id')} .jp-Cell.jp-mod-active")

    def run(self, cell, typed=None):
        """The cell's output, once it has run."""
        selected = self.select(cell)
        if typed:
            selected.locator(".cm-content").click()
            self.page.keyboard.press("Control+a")
            self.page.keyboard.insert_text(typed)
        self.do("notebook:run-cell")
        return selected.locator(".jp-OutputArea")

    def check(self, typed):
        self.run("gini", typed)
        self.save()
        return self.run("test_gini")

    def save(self):
        self.page.evaluate(f"{PANEL}.context.save()")


@pytest.fixture(scope="module")
def fetched(released, tmp_path_factory, start_lab, browser):
    course = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("slips") / "course")
    context = browser.new_context()
    context.set_default_timeout(PATIENCE * 1000)
    student = Student(course, tmp_path_factory.mktemp("desk"), context.new_page())
    student.configure()
    lab = start_lab(student.desk, "eleve")
    run(course, "nbgrader", "release_assignment", "tp1")
    shutil.copytree(course / "release/tp1", student.desk / "tp1")
    student.page.goto(lab.url("lab"))
    student.page.wait_for_function("window.jupyterapp?.commands.hasCommand('docmanager:open')")
    student.page.evaluate("jupyterapp.restored.then(() => null)")
    yield student
    context.close()


@pytest.fixture
def student(fetched):
    fetched.open("tp1/tp1.ipynb")
    fetched.run("outils")
    return fetched


def drawing_of_gini(student):
    cells = nbformat.read(student.desk / "tp1/tp1.ipynb", 4).cells
    return next(cell.id for cell in cells if "courbe_gini" in cell.source)


@pytest.mark.slow
def test_an_old_definition_is_not_judged_after_its_cell_fails(student):
    for slip, said in [
        (GINI.replace("):", ")", 1), "SyntaxError"),
        (GINI.replace("def ", "df "), "SyntaxError"),
        (f"1 / 0\n{GINI}", "ZeroDivisionError"),
        (GINI.replace("gini", "Gini"), "ne définit plus ce nom"),
    ]:
        expect(student.check(GINI)).to_contain_text("✔")
        expect(check := student.check(slip)).to_contain_text(said)
        expect(check).not_to_contain_text("✔")


def test_the_tick_waits_for_the_notebook_to_be_saved(student):
    student.check(GINI)
    student.run("gini", f"essai = 1\n{GINI}")
    expect(check := student.run("test_gini")).to_contain_text("Il reste à enregistrer")
    expect(check).not_to_contain_text("✔")
    student.save()
    expect(student.run("test_gini")).to_contain_text("✔")


def test_a_cell_that_is_saved_and_not_run_gets_no_tick(student):
    student.check(GINI)
    student.select("gini").locator(".cm-content").fill("def gini(e): return 1")
    student.save()
    expect(student.run("test_gini")).to_contain_text("Exécutez la cellule qui commence par def")


def test_after_a_restart_the_cells_to_run_are_named(student):
    student.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    expect(check := student.run("test_gini")).to_contain_text("cellule où vous définissez gini")
    expect(check).not_to_contain_text("NameError")
    expect(student.run(drawing_of_gini(student))).to_contain_text("commence par import math")
    expect(student.check("def gini(e):\n    return math.nan")).to_contain_text("par import math")


def test_a_drawing_stops_an_endless_loop(student):
    hasty = "import arbres_kit.figures\narbres_kit.figures.PATIENCE_SECONDS = 0.3"
    student.run("gini", f"{hasty}\ndef gini(e):\n    while True:\n        pass")
    expect(student.run(drawing_of_gini(student))).to_contain_text("gini tournait encore")


def test_prints_are_shown_within_bounds(student):
    check = student.check("def gini(e):\n    for i in range(999):\n        print('<b>tour', i)")
    expect(check.locator("pre").first).to_have_text(re.compile(r"^<b>tour 0\s.*tour 19\s…$", re.S))


def test_pasted_spaces_are_mended_in_the_kernel_and_in_grading(student):
    said = student.run("gini", GINI.replace("    ", "\u00a0 \u00a0 "))
    expect(said).to_contain_text("espaces insécables")
    student.save()
    expect(student.run("test_gini")).to_contain_text("✔")
    shutil.copytree(student.desk / "tp1", student.course / "submitted/pasted/tp1")
    arbres(student.course, "grade", "tp1")
    result = results(student.course, "pasted")
    assert (result["score"], [notice["kind"] for notice in result["repairs"]]) == (4, ["spaces"])


def test_validate_takes_a_duplicated_cell_and_says_what_fails(student):
    student.run("gini", "def gini(e):\n    p = sum(e) / len(e)\n    return 2 * p * (1 - p)")
    student.do("notebook:duplicate-below")
    student.save()
    expect(student.run("test_gini")).to_contain_text("Supprimez la copie")
    student.configure(ADVISED)
    student.page.get_by_role("button", name="Validate").click()
    expect(dialog := student.page.locator(".jp-Dialog")).to_contain_text("liste vide")
    expect(dialog).not_to_contain_text("ci-dessus")
    dialog.get_by_role("button", name="OK").click()
    student.select("gini")
    student.do("notebook:move-cursor-down")
    student.do("notebook:delete-cell")
    student.save()


def test_a_moved_notebook_is_told_to_the_student_and_held_for_review(student):
    page, rename = student.page, "([a, b]) => jupyterapp.serviceManager.contents.rename(a, b)"
    page.evaluate(rename, ["tp1/tp1.ipynb", "tp1.ipynb"])
    expect(student.check(GINI)).to_contain_text("n'est plus dans le dossier tp1")
    student.configure(ADVISED)
    command(page, "nbgrader:open-assignment-list")
    page.get_by_role("button", name="Submit").click()
    expect(dialog := page.locator(".jp-Dialog")).to_contain_text("tp1.ipynb: MISSING")
    dialog.get_by_role("button", name="OK").click()
    student.configure()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text("UTC")
    page.evaluate(rename, ["tp1.ipynb", "tp1/tp1.ipynb"])
    run(student.course, "nbgrader", "collect", "tp1")
    (sent,) = {path.name for path in student.course.glob("submitted/*")} - {"pasted"}
    run(student.course, "nbgrader", "autograde", "tp1", "--student", sent)
    result = results(student.course, sent)
    assert (result["status"], result["cause"]["kind"]) == ("needs_review", "no-notebook")


def test_the_hint_on_form_does_not_show_the_answer(student, released):
    shutil.copytree(released("tp2") / "release/tp2", student.desk / "tp2")
    student.open("tp2/tp2.ipynb")
    student.run("q_feuilles", 'q_feuilles = "beaucoup"')
    expect(check := student.run("test_q_feuilles")).to_contain_text("est un nombre")
    expect(check).not_to_contain_text(re.compile(r"\d"))
