"""A release that would leak is refused, and changes nothing."""

import inspect

import jupytext
import nbformat
import pytest

import arbres_ref
from graders.authoring.from_markdown import notebook_from_text
from graders.authoring.release import release, stale_files
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.judge.suite import Suite
from graders.notebook.bindings import bound_items
from graders.notebook.master import read_master
from tests.support import ASSIGNMENTS, ROOT, model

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


def test_private_text_in_a_support_file_is_refused(course):
    master, secret = read_master(course / MASTER), Course.open(course).secret
    cases = Suite(bound_items(master, course, "tp1")["test_meilleure_coupure"], secret).cases
    for cause, text in [
        ("model answer", model()["meilleure_coupure"]),
        ("model answer", jupytext.writes(master, "py:percent")),
        ("reference", inspect.getsource(arbres_ref.etape_adaboost)),
        ("secret", secret),
        ("hidden case", max((repr(case.args) for case in cases), key=len)),
    ]:
        (course / "source/tp1/notes.py").write_text(text)
        assert_refused(course, f"notes.py holds .*{cause}")


def test_harmless_comments_are_released(course):
    add_cell(course, "# Solution\n# Votre solution ici\n# Fin de la solution\n# Tests\nx = 1")
    opened = Course.open(course)
    assert stale_files(opened, "tp1") == ["tp1.ipynb"]
    release(opened, "tp1")
    assert "Votre solution ici" in (course / "release/tp1/tp1.ipynb").read_text()


@pytest.mark.parametrize("tp", ASSIGNMENTS)
def test_source_is_in_step_with_its_markdown(tp):
    built = notebook_from_text((ROOT / "notebooks" / f"{tp}.md").read_text("utf-8"), tp)
    assert built == (ROOT / "source" / tp / f"{tp}.ipynb").read_text("utf-8")
