"""A release that would leak is refused, and changes nothing."""

import inspect
import shutil

import jupytext
import nbformat
import pytest

import arbres_ref
from graders.authoring.from_markdown import notebook_from_text
from graders.authoring.release import release, stale_files
from graders.authoring.shown_answers import shown_answers
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.judge.exercise import Question
from graders.judge.suite import Suite
from graders.kit.messages import Words, languages
from graders.notebook.bindings import bound_items
from graders.notebook.master import read_master
from graders.store.secret import secret_of
from tests.support import ROOT, SHIPPED, model, new_declared_apart

MASTER = "source/tp1/tp1.ipynb"


def add_cell(course, source):
    notebook = nbformat.read(course / MASTER, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, course / MASTER)


def assert_refused(course, cause):
    def state():
        paths = [course / "gradebook.db", *(course / "release").rglob("*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = state()
    with pytest.raises(ArbresError, match=cause) as refused:
        release(Course.open(course), "tp1")
    assert "\n" not in str(refused.value)
    assert state() == before


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("BEGIN SOLUTON", "END SOLUTION"),
        ("BEGIN SOLUTION", "END SOLUTON"),
        ("begin solution", "end solution"),
        ("DÉBUT SOLUTION", "FIN SOLUTION"),
    ],
)
def test_a_mistyped_marker_is_refused(course, begin, end):
    text = (course / MASTER).read_text()
    text = text.replace("BEGIN SOLUTION", begin, 1).replace("END SOLUTION", end, 1)
    (course / MASTER).write_text(text)
    assert_refused(course, "markers of cell gini|gini is not a stub.*### BEGIN SOLUTION")


def test_a_model_answer_in_a_plain_cell_is_refused(course):
    add_cell(course, model()["etape_adaboost"])
    assert_refused(course, "model answer of etape_adaboost")


@pytest.mark.parametrize(
    ("answer", "text", "stub", "leaks"),
    [
        (12, "Répondez par un entier, comme `12`.", "q = None", True),
        (12, "Combien ?", "q = None  # par exemple : 12", True),
        (0.5, "Write `q = 0.50`.", "q = None", True),
        ("bd", 'Sur le modèle de `"db"`.', "q = None", True),
        ("bd", 'Sur le modèle de `"xy"`.', "q = None", False),
        (12, "Avec `12` exemples, comme 12 feuilles, comme `120`.", "q = None  # ex. 1.12", False),
        (1.25, "How many?", "q = None", False),
    ],
)
@pytest.mark.parametrize("language", languages())
def test_an_example_of_form_must_not_be_the_answer(answer, text, stub, leaks, language):
    question = Question("q", answer, hint="…", choices="abcd" if answer == "bd" else "")
    cell = nbformat.v4.new_code_cell(stub, metadata={"nbgrader": {"grade_id": "q"}})
    notebook = nbformat.NotebookNode(cells=[nbformat.v4.new_markdown_cell(text), cell])
    assert any(shown_answers(question, cell, notebook, Words(language))) == leaks


@pytest.mark.long
def test_a_statement_whose_example_is_the_answer_is_refused(released, tmp_path):
    folder = shutil.copytree(released("tp2"), tmp_path / "course")
    master = folder / "source/tp2/tp2.ipynb"
    master.write_text(master.read_text().replace("peut-il avoir,", "(par exemple `12`),"))
    with pytest.raises(ArbresError, match="q_feuilles shows its answer: choose another example"):
        release(Course.open(folder), "tp2")


@pytest.mark.long
def test_private_text_in_a_support_file_is_refused(course):
    master, secret = read_master(course / MASTER), secret_of(Course.open(course))
    cases = Suite(bound_items(master, course, "tp1")["test_meilleure_coupure"], secret).cases
    for cause, text in [
        ("model answer", model()["meilleure_coupure"]),
        ("model answer", jupytext.writes(master, "py:percent")),
        ("reference", inspect.getsource(arbres_ref.etape_adaboost)),
        ("secret", secret),
        ("hidden case", max((repr(case.args) for case in cases), key=len)),
    ]:
        (course / "source/tp1/notes.py").write_text(text.replace("BEGIN SOLUTION", ""))
        assert_refused(course, f"notes.py holds .*{cause}")


def test_harmless_comments_are_released(course):
    add_cell(course, "# Solution\n# Votre solution ici\n# Fin de la solution\n# Tests\nx = 1")
    opened = Course.open(course)
    assert stale_files(opened, "tp1") == ["arbres_kit/cells.json", "tp1.ipynb"]
    release(opened, "tp1")
    assert "Votre solution ici" in (course / "release/tp1/tp1.ipynb").read_text()


@pytest.mark.parametrize("tp", SHIPPED)
def test_source_is_in_step_with_its_markdown(tp):
    built = notebook_from_text((ROOT / "notebooks" / f"{tp}.md").read_text("utf-8"), tp)
    assert built == (ROOT / "source" / tp / f"{tp}.ipynb").read_text("utf-8")


@pytest.mark.long
@pytest.mark.parametrize("is_ready_made", [False, True])
def test_the_reference_that_a_courses_own_declaration_uses_is_not_released(course, is_ready_made):
    new_declared_apart(course)
    reference = course / "exercises/stats_ref.py"
    reference.write_text(
        "def mediane(valeurs):\n"
        "    rangs = sorted(valeurs, reverse=True)\n"
        "    return (rangs[len(rangs) // 2] + rangs[(len(rangs) - 1) // 2]) / 2\n"
        + "from arbres_ref import gini\n"
        * is_ready_made
    )
    leaked = (
        inspect.getsource(arbres_ref.etape_adaboost) if is_ready_made else reference.read_text()
    )
    (course / "source/stats/notes.py").write_text(leaked)
    with pytest.raises(ArbresError, match=r"notes\.py holds the reference's"):
        release(Course.open(course), "stats")
