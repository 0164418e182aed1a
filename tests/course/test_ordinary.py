"""On a course that uses nothing of ours, `arbres grade` gives stock nbgrader's scores."""

import shutil
from pathlib import Path

import nbformat
import nbgrader
from nbgrader.api import Gradebook

from benchmarks.baseline import cell, write
from tests.support import arbres, configure, run

GUIDE = Path(nbgrader.__file__).parent / "docs/source/user_guide"


def grades(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        return {
            (handed.student_id, notebook.name, grade.name): grade.auto_score
            for handed in gradebook.assignment_submissions("ps1")
            for notebook in handed.notebooks
            for grade in notebook.grades
        }


def test_each_cell_gets_the_score_that_stock_gives(tmp_path):
    ours, stock = tmp_path / "ours", tmp_path / "stock"
    for step in ("source", "submitted"):
        shutil.copytree(GUIDE / step, ours / step)
    configure(ours, "c.CourseDirectory.course_id = 'ordinary'")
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
    shutil.copytree(ours, stock)

    run(stock, "nbgrader", "autograde", "ps1")
    arbres(ours, "grade", "ps1")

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
