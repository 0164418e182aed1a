"""Courses whose notebooks declare their own exercises, made from a few cells."""

from textwrap import dedent

import nbformat
from nbformat.v4 import new_code_cell

from benchmarks.baseline import cell, write
from graders.authoring.release import release
from graders.course.folder import Course
from graders.files import fill
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers
from tests.support import configure, confined

TP = "ps"
SETTINGS = (
    "from graders.course.settings import use_arbres",
    "c = get_config()",
    "use_arbres(c)",
    "c.Arbres.language = 'en'",
    "c.Arbres.partial_credit = True",
)
OPENING = """
from arbres_kit import check
### BEGIN CHECKS
from graders.judge import Exercise, Group, Hidden, Question, Variable, at_least
### END CHECKS
"""


def answer(source, name="a"):
    return cell(name, dedent(source).strip("\n"), answer=True)


def graded(declaration, checks, name="t", points=4):
    block = f"### BEGIN CHECKS\n{dedent(declaration).strip()}\n### END CHECKS\n" * bool(declaration)
    return cell(name, block + dedent(checks).strip(), points)


def written(root, cells, files=(), settings=SETTINGS):
    """A course that is not released yet. Text among `cells` is plain code."""
    root.mkdir(parents=True, exist_ok=True)
    if not (root / "nbgrader_config.py").exists():
        configure(root, *settings, f"c.Arbres.sandbox = {confined()}")
    cells = [new_code_cell(dedent(c).strip()) if isinstance(c, str) else c for c in cells]
    write([new_code_cell(OPENING.strip()), *cells], root / "source" / TP / f"{TP}.ipynb")
    fill(root / "source" / TP, {name: dedent(text).encode() for name, text in dict(files).items()})
    return root


def made(root, cells, files=()):
    release(Course.open(written(root, cells, files)), TP)
    return root


def blank(root):
    return nbformat.read(root / "release" / TP / f"{TP}.ipynb", 4)


def solved(root, **answers):
    """The release with the model answers, but for the given ones."""
    models = model_answers(read_master(root / "source" / TP / f"{TP}.ipynb"))
    return filled(blank(root), models | {id: dedent(code).strip() for id, code in answers.items()})
