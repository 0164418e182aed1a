"""Releasing again once the gradebook holds extensions, marks and comments."""

from datetime import datetime

import nbformat
import pytest
from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.records.standing import standings
from tests import ordinary
from tests.ordinary import TP, answer, check
from tests.support import arbres, refusal

SETTINGS = ("from graders.course.settings import use_arbres", "use_arbres(c)")
ONE = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"


@pytest.fixture
def root(tmp_path):
    cells = [answer(ONE), check("assert x == 1", "one", 2)]
    root = ordinary.make(tmp_path / "course", cells, *SETTINGS, "c.LatePenalty.percent_per_day=10")
    ordinary.hand_in(root, "ana", answer="x = 1")
    (root / "submitted/ana" / TP / "timestamp.txt").write_text("2027-01-17 10:00:00 UTC")
    arbres(root, "due", TP, "2027-01-15 12:00")
    arbres(root, "extend", TP, "ana", "2027-01-17 12:00")
    return root


def gradebook(root):
    return Gradebook(f"sqlite:///{root}/gradebook.db")


def edit(root, change, name="n"):
    notebook = nbformat.read(root / "source" / TP / "n.ipynb", 4)
    notebook.cells = change(notebook.cells)
    nbformat.write(notebook, root / "source" / TP / f"{name}.ipynb")


def ana(root):
    return standings(Course.open(root), TP)[0]


@pytest.mark.long
def test_cells_and_notebooks_come_and_go_around_extensions_marks_and_comments(root):
    edit(root, lambda cells: [*cells, check("assert x > 0", "two", 3)])
    edit(root, lambda cells: cells, "extra")
    arbres(root, "release", TP)
    (root / "source" / TP / "extra.ipynb").unlink()
    arbres(root, "release", TP)
    arbres(root, "grade", TP)
    assert (ana(root).score, ana(root).penalty) == (5, 0)

    with gradebook(root) as book:
        book.find_grade("one", "n", TP, "ana").manual_score = 1.5
        book.find_comment("answer", "n", TP, "ana").manual_comment = "Bien."
        book.db.commit()
    edit(root, lambda cells: [*cells[:2], check("assert x < 9", "three", 4)])
    arbres(root, "release", TP)
    assert ana(root).status == "not_graded"
    arbres(root, "grade", TP)
    assert (ana(root).score, ana(root).max_score) == (5.5, 6)
    assert ana(root).comments == {("n", "answer"): "Bien."}

    edit(root, lambda cells: [cells[0], cells[2]])
    assert "ana has a mark or a comment on it" in refusal(root, "release", TP)
    assert ordinary.scores(root) == {("ana", "n", "one"): 2, ("ana", "n", "three"): 4}

    edit(root, lambda cells: [cells[0], check("assert x == 1", "one", 1), cells[1]])
    arbres(root, "release", TP)
    arbres(root, "grade", TP)
    assert (ana(root).status, ana(root).score) == ("needs_review", None)
    assert "in one, the mark 1.5 is not between 0 and 1" in ana(root).why


@pytest.mark.long
def test_an_extension_keeps_its_moment_whoever_moves_the_due_date(root):
    arbres(root, "grade", TP)
    for due in ("2027-01-13 12:00", "2027-01-20 12:00", None, "2027-01-14 12:00"):
        with gradebook(root) as book:
            book.update_or_create_assignment(TP, duedate=due)
        assert ana(root).score == 2
        arbres(root, "grade", TP)
    with gradebook(root) as book:
        assert book.find_submission(TP, "ana").duedate == datetime(2027, 1, 17, 12)
        book.grant_extension(TP, "ana", days=2)
    assert ana(root).score == 1.8
    arbres(root, "extend", TP, "ana", "none")
    assert ana(root).score == 1.4
