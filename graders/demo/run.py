"""The steps of the demo, each named by the command that an instructor would type."""

import shutil
from pathlib import Path

import nbformat

from graders.commands import grading, releasing
from graders.commands.output import say
from graders.course.answers import model_answers
from graders.course.course import Course, write_atomically
from graders.course.create import create_course
from graders.course.master import read_master
from graders.demo.students import simulated_class
from graders.errors import ArbresError
from graders.sandbox.process import can_confine

TP = "tp1"
_MARK = ".arbres-demo"


def run_demo(folder: Path) -> None:
    course = _fresh_course(folder)
    _step(f"release {TP}")
    releasing.release_all(course, [TP])
    models = model_answers(read_master(course.sources(TP)[0]))
    released = read_master(course.folder("release", TP) / f"{TP}.ipynb")
    for number, notebook in enumerate(simulated_class(released, models), 1):
        path = course.folder("submitted", TP, f"fictif-{number:02}") / f"{TP}.ipynb"
        write_atomically(path, nbformat.writes(notebook).encode())
    _step(f"grade {TP}")
    if not (confined := can_confine()):
        say("This machine has no sandbox. The demo runs only its own code, so it goes on without.")
    grading.grade(course, TP, confined=confined)


def _step(command: str) -> None:
    say()
    say(f"$ arbres {command}")


def _fresh_course(folder: Path) -> Course:
    """An earlier demo is replaced; anything else is left alone."""
    if (folder / _MARK).exists():
        shutil.rmtree(folder)
    elif folder.is_dir() and any(folder.iterdir()):
        raise ArbresError(f"{folder} is not empty. Name a new folder for the demo.")
    create_course(folder)
    (folder / _MARK).touch()
    (folder / ".gitignore").write_text("*\n")
    say(f"Made a course in {folder}, with a class of fictional students.")
    return Course.open(folder)
