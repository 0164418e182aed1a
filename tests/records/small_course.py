"""A course that is quick to grade: one judged function, one ordinary test, one written answer."""

import csv
from contextlib import chdir
from datetime import datetime

from nbformat.v4 import new_markdown_cell
from nbgrader.api import Gradebook

from graders.cli import app
from graders.course.folder import Course
from graders.kit.messages import Words
from graders.store.ledger import nbgraders_gradebook
from tests import ordinary
from tests.lms.files import ENGLISH, row, sheet, zipped
from tests.support import confined

TP = ordinary.TP
DUE = "2027-01-15 12:00"
STUDENTS = {"ana": 1, "bob": 2}
ANSWERS = {
    "right": "def twice(x):\n    return 2 * x",
    "positive": "def twice(x):\n    return 2 * abs(x)",
    "small": "def twice(x):\n    return 2 * x if x < 1000 else 0",
}
_MODEL = "def twice(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
_DECLARATION = """
from graders.judge import Exercise, Group, Mistake
from .shared import twice

DRAWN = Group("Drawn", 1, draw=lambda r: (r.randint(1, 900),), count=8)
EDGE = Group("Edge", 1, cases=[({edge:+},)])
SIGN = Mistake("sign", "Mind the sign.", lambda x: 2 * abs(x))
EXERCISES = [Exercise(twice, groups=[DRAWN, EDGE], mistakes=[SIGN])]
"""


def write_checks(root, edge=-1, probe=5):
    """`twice` is worth 4, of which 2 for `edge`; the test of `probe` 4; the written answer 2."""
    written = new_markdown_cell("Because.", metadata=ordinary.cell("why", "", 2, True).metadata)
    cells = [
        "from arbres_kit import verifier",
        ordinary.answer(_MODEL, "twice"),
        ordinary.check('verifier("twice")', "test_twice", 4),
        ordinary.check(f"assert twice({probe}) == {2 * probe}", "probe", 4),
        written,
    ]
    ordinary.write(
        [ordinary.new_code_cell(c) if isinstance(c, str) else c for c in cells],
        root / "source" / TP / "n.ipynb",
    )
    (root / "exercises").mkdir(exist_ok=True)
    (root / "exercises/shared.py").write_text("def twice(x):\n    return 2 * x\n")
    (root / f"exercises/{TP}.py").write_text(_DECLARATION.format(edge=edge))


def make(root, attempts="last", **checks):
    root.mkdir(parents=True)
    (root / "nbgrader_config.py").write_text(
        "from graders.course.settings import use_arbres\nuse_arbres(c)\n"
        f"c.Arbres.sandbox = {confined()}\nc.Arbres.language = 'en'\n"
        f"c.Arbres.attempts = {attempts!r}\nc.LatePenalty.percent_per_day = 25\n"
    )
    write_checks(root, **checks)
    ordinary.release(root)
    with nbgraders_gradebook(Course.open(root)) as gradebook:
        for student in STUDENTS:
            gradebook.add_student(student, first_name=student, email=f"{student}@example.org")
    return root


def command(root, *args):
    """Run `arbres` in this process, and let its output and its exceptions through."""
    with chdir(root):
        app(list(map(str, args)), standalone_mode=False)


def copy_with(root, code, why=""):
    return ordinary.copy_of(root, twice=code, why=why or Words("en")("stub.text"))


def from_moodle(root, student, answer, day, why=""):
    """The arguments that collect one submission, made on a day of January at 10:00."""
    notebook = copy_with(root, ANSWERS[answer], why)
    return collecting(root, student, notebook, datetime(2027, 1, day, 10))


def collecting(root, student, notebook, time):
    """The arguments that collect one notebook from a Moodle zip, dated by a worksheet."""
    number, archive, worksheet = STUDENTS[student], root.parent / "in.zip", root.parent / "in.csv"
    archive.write_bytes(zipped({f"{student}_{number}_assignsubmission_file/n.ipynb": notebook}))
    line = row(number, student, f"{student}@example.org", f"{time.day} {time:%B %Y, %I:%M %p}")
    line[3] = "Submitted for grading"
    worksheet.write_bytes(sheet(line, header=ENGLISH))
    return "collect", TP, archive, "--worksheet", worksheet


def mark(root, student, points):
    """As Formgrader does."""
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        grade = gradebook.find_grade("why", "n", TP, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        gradebook.db.commit()


def exported(path):
    """By student: the grade, or else the status."""
    with path.open(encoding="utf-8-sig") as file:
        return {
            line["student"]: float(line["score"]) if line["score"] else line["status"]
            for line in csv.DictReader(file)
        }
