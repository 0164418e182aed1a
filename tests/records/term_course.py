"""A course of three small assignments, `a`, `b` and `c`, worth 10, 20 and 10."""

import csv

import nbformat
from nbgrader.api import Gradebook

from graders.notebook.model_answers import filled
from tests import ordinary
from tests.support import arbres, confined, submit

POINTS = {"a": 10, "b": 20, "c": 10}
TENTHS = {
    "ana": {"a": 10, "b": 5, "c": 8},
    "bob": {"a": 5, "b": 10},
    "eve": {"a": 2, "b": 2, "c": 10},
}
_CONFIG = "from graders.course.settings import use_arbres\nuse_arbres(c)\n"


def make(root):
    """Graded. Each student earns some tenths of each assignment; bob has not handed in `c`."""
    ordinary.make(root, [ordinary.check("pass")], _CONFIG, f"c.Arbres.sandbox = {confined()}")
    for tp, points in POINTS.items():
        checks = [ordinary.check(f"assert x > {n}", f"t{n}", points / 10) for n in range(10)]
        ordinary.write([ordinary.answer("x = 10"), *checks], root / "source" / tp / "n.ipynb")
    arbres(root, "release", *POINTS)
    for student, tenths in TENTHS.items():
        for tp, earned in tenths.items():
            hand_in(root, student, tp, earned)
    for tp in POINTS:
        arbres(root, "grade", tp, "--jobs", 1)
    return root


def hand_in(root, student, tp, tenths):
    notebook = nbformat.read(root / "release" / tp / "n.ipynb", 4)
    return submit(root, student, filled(notebook, {"answer": f"x = {tenths}"}), tp, "n.ipynb")


def mark(root, student, tp, cell, points, notebook="n"):
    """As Formgrader does."""
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        grade = gradebook.find_grade(cell, notebook, tp, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        gradebook.db.commit()


def exported(root, *args):
    """What `export` says, and its rows by student."""
    path = root / "grades.csv"
    said = arbres(root, "export", *args, "-o", path)
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    return said, {row["student"]: row for row in rows}
