"""Ordinary nbgrader courses, made from a few cells, and graded by us or by stock nbgrader."""

import os
import shutil
from pathlib import Path
from textwrap import dedent

import nbformat
from nbformat.v4 import new_code_cell
from nbgrader.api import Base, Gradebook
from sqlalchemy import create_engine

from benchmarks.baseline import cell, write
from graders.authoring.release import render
from graders.course.folder import Course
from graders.files import fill
from graders.notebook.model_answers import filled
from tests.support import configure, run, submit

TP = "ps"


def answer(source, name="answer"):
    return cell(name, dedent(source).strip("\n"), answer=True)


def check(source, name="test", points=1):
    return cell(name, dedent(source).strip("\n"), points)


def make(root, notebooks, *settings, files=(), kernel=None):
    """A released course. `notebooks` is a list of cells, or several by name; text is plain code."""
    root.mkdir(parents=True, exist_ok=True)
    configure(root, *settings)
    source = root / "source" / TP
    for name, cells in (notebooks if isinstance(notebooks, dict) else {"n": notebooks}).items():
        cells = [new_code_cell(dedent(c).strip()) if isinstance(c, str) else c for c in cells]
        write(cells, path := source / f"{name}.ipynb")
        if kernel:
            path.write_text(path.read_text().replace('"python3"', f'"{kernel}"'))
    fill(source, dict(files))
    release(root)
    return root


def release(root):
    """Without the seconds that nbgrader takes to stamp a new gradebook, and without side files."""
    engine = create_engine(f"sqlite:///{root}/gradebook.db")
    Base.metadata.create_all(engine)
    engine.dispose()
    course = Course.open(root)
    course.config.CourseDirectory.ignore = [
        path.name for path in (root / "source" / TP).iterdir() if path.suffix != ".ipynb"
    ]
    fill(root / "release" / TP, render(course, TP, register=True))


def copy_of(root, notebook="n", **answers):
    """The released notebook with the source's answers, but for the given ones."""
    master = nbformat.read(root / "source" / TP / f"{notebook}.ipynb", 4)
    own = (c for c in master.cells if c.metadata.get("nbgrader", {}).get("solution"))
    given = {c.metadata.nbgrader.grade_id: c.source for c in own} | answers
    return filled(nbformat.read(root / "release" / TP / f"{notebook}.ipynb", 4), given)


def hand_in(root, student, **answers):
    for path in (root / "source" / TP).glob("*.ipynb"):
        submit(root, student, copy_of(root, path.stem, **answers), TP, path.name)


def scores(root):
    """By student, notebook and cell."""
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        return {
            (handed.student_id, notebook.name, grade.name): grade.auto_score
            for handed in gradebook.assignment_submissions(TP)
            for notebook in handed.notebooks
            for grade in notebook.grades
        }


def stock_scores(root):
    """What `nbgrader autograde` gives, with a real kernel, on a copy of the course."""
    twin = shutil.copytree(root, Path(f"{root}-stock"), symlinks=True)
    # ipykernel does not watch the file descriptors when it believes that it is under test.
    environment = {k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}
    run(twin, "nbgrader", "autograde", TP, "--force", env=environment)
    return scores(twin)
