"""The steps of the demo, each named by the command that an instructor would type."""

import shutil
from pathlib import Path

from graders.authoring.new_course import create_course
from graders.commands import collecting, deadlines, exporting, grading, releasing, reporting
from graders.commands.feedback import feedback
from graders.commands.output import say
from graders.course.folder import CONFIG, Course
from graders.demo.moodle import DUE, moodle_files
from graders.demo.students import simulated_class
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.notebook.master import read_master
from graders.notebook.model_answers import model_answers
from graders.records.standing import standings
from graders.sandbox.host.sandbox import why_unconfined

ASSIGNMENT = "tp1"
_MOODLE_FILES = ("rendus.zip", "notes.csv", "notes-remplies.csv")
_MARK = ".arbres-demo"


def run_demo(folder: Path) -> None:
    course = _fresh_course(folder)
    _step(f"release {ASSIGNMENT}")
    releasing.release_all(course, [ASSIGNMENT])
    models = model_answers(read_master(course.sources(ASSIGNMENT)[0]))
    released = read_master(course.folder("release", ASSIGNMENT) / f"{ASSIGNMENT}.ipynb")
    archive, worksheet, upload = (course.root / "moodle" / name for name in _MOODLE_FILES)
    files = moodle_files(simulated_class(released, models))
    for path, content in zip((archive, worksheet), files, strict=True):
        write_atomically(path, content)
    _step(f'due {ASSIGNMENT} "{DUE}"')
    deadlines.due(course, ASSIGNMENT, DUE)
    _step(f"collect {ASSIGNMENT} moodle/{archive.name} --worksheet moodle/{worksheet.name}")
    collecting.collect(course, ASSIGNMENT, archive, worksheet)
    _step(f"grade {ASSIGNMENT}")
    if cause := why_unconfined():
        say(f"The sandbox cannot start. {cause}")
        say("The demo runs only its own code, so it goes on without.")
    grading.grade(course, ASSIGNMENT, confined=not cause)
    _step(f"export {ASSIGNMENT} -o moodle/{upload.name} --worksheet moodle/{worksheet.name}")
    exporting.export(course, ASSIGNMENT, upload, worksheet)
    _step(f"feedback {ASSIGNMENT}")
    _suggest(course, feedback(course, ASSIGNMENT))
    _step(f"report {ASSIGNMENT}")
    reporting.report(course, ASSIGNMENT)


def _suggest(course: Course, pages: dict[str, list[Path]]) -> None:
    results = [standing.result for standing in standings(course, ASSIGNMENT) if standing.result]
    worth_opening = {
        "varied mistakes": max(
            results, key=lambda result: len({v.mistake for v in result.exercises.values()})
        ),
        "full marks": max(results, key=lambda result: result.score or 0),
        "not graded": max(results, key=lambda result: result.cause is not None),
    }
    say()
    say("Open in a browser:")
    for what, result in worth_opening.items():
        say(f"  {pages[result.student][0]}  ({what})")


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
    config = folder / CONFIG
    config.write_bytes(config.read_bytes().replace(b"percent_per_day = 0", b"percent_per_day = 10"))
    (folder / ".gitignore").write_text("*\n")
    say(f"Made a course in {folder}, with a class of fictional students.")
    return Course.open(folder)
