"""On a course that uses nothing of ours, `arbres grade` gives stock nbgrader's scores."""

import shutil
from pathlib import Path

import nbformat
import nbgrader
import pytest
from nbgrader.api import Gradebook

from benchmarks.baseline import NAME, cell, make_course, write
from tests.support import Grading, arbres, configure, run

GUIDE = Path(nbgrader.__file__).parent / "docs/source/user_guide"


def grades(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        return {
            (handed.student_id, notebook.name, grade.name): grade.auto_score
            for handed in gradebook.assignment_submissions("ps1")
            for notebook in handed.notebooks
            for grade in notebook.grades
        }


def penalties(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        handed = gradebook.assignment_submissions("ps1")
        return {each.student_id: each.late_submission_penalty for each in handed}


@pytest.mark.long
def test_the_baseline_course_scores_as_designed_and_an_unfinished_test_earns_nothing(tmp_path):
    make_course(tmp_path, 5)
    configure(tmp_path, "c.Execute.timeout = 2")
    copies = [nbformat.read(path, 4) for path in sorted(tmp_path.glob("submitted/*/*/*.ipynb"))]
    with Grading(tmp_path, NAME) as grade:
        assert [grade(notebook).score for notebook in copies] == [10, 10, 10, 10, 6]
        (answer,) = (c for c in copies[0].cells if c.source.startswith("def etape_adaboost"))
        for ending in ("while True: pass", "import os; os._exit(0)"):
            answer.source = f"def etape_adaboost(poids, correct):\n    {ending}"
            assert grade(copies[0]).score == 8


@pytest.mark.long
def test_each_cell_gets_the_score_that_stock_gives(tmp_path):
    ours, stock = tmp_path / "ours", tmp_path / "stock"
    for step in ("source", "submitted"):
        shutil.copytree(GUIDE / step, ours / step)
    configure(ours, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    (ours / "source/ps1/data.txt").write_text("42")
    extra = [
        cell("partial", "1.5", 2),
        cell("stderr", "import sys\nprint('oh', file=sys.stderr)", 1),
        cell("support", "assert open('data.txt').read() == '42'", 1),
    ]
    write(extra, ours / "source/ps1/extra.ipynb")
    run(ours, "nbgrader", "generate_assignment", "ps1")
    handed = nbformat.read(ours / "release/ps1/extra.ipynb", 4)
    nbformat.write(handed, ours / "submitted/hacker/ps1/extra.ipynb")
    with Gradebook(f"sqlite:///{ours}/gradebook.db") as gradebook:
        gradebook.update_or_create_assignment("ps1", duedate="2015-02-02 00:00:00 UTC")
    shutil.copytree(ours, stock)

    run(stock, "nbgrader", "autograde", "ps1")
    arbres(ours, "grade", "ps1", "--ignore-model")  # which fails the test `stderr`

    assert penalties(ours) == penalties(stock) == {"bitdiddle": 1.5, "hacker": 0}
    given = grades(ours)
    assert given == grades(stock)
    assert [given["hacker", "extra", name] for name in ("partial", "stderr", "support")] == [
        1.5,
        0,
        1,
    ]
    for student, total in (("bitdiddle", 1.5), ("hacker", 3)):
        sample = [s for (who, book, _), s in given.items() if who == student and book != "extra"]
        assert sum(filter(None, sample)) == total
        assert None in sample
