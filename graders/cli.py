"""The `arbres` command. Each command imports what it needs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graders.errors import ArbresError

if TYPE_CHECKING:
    from graders.course.course import Course

app = typer.Typer(
    help="Release, grade and return notebooks. Commands act on the course in the current folder.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Assignment = Annotated[str, typer.Argument(metavar="TP", help="An assignment, such as tp1.")]
Assignments = Annotated[list[str] | None, typer.Argument(metavar="[TP...]", help="Default: all.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code unconfined, with all your rights.")
]


def here() -> "Course":
    from graders.course.course import Course

    return Course.open(Path.cwd())


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo")) -> None:
    """Make a course and a simulated class, and run the whole cycle."""
    from graders.demo.run import run_demo

    run_demo(folder)


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a course."""
    from graders.course.create import create_course

    create_course(folder)
    print(f"Made a course in {folder}. Keep it private: it holds the model answers.")
    print("Next, in that folder: arbres release tp1")


@app.command()
def release(assignments: Assignments = None) -> None:
    """Write the students' version to release/, and register it in the gradebook."""
    from graders.commands import releasing

    course = here()
    releasing.release_all(course, assignments or course.assignments())


@app.command()
def grade(
    assignment: Assignment,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: one per core.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Redo unchanged work too.")] = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade submitted/ into autograded/ and the gradebook."""
    from graders.commands import grading

    course = here()
    grading.grade(course, assignment, student, jobs, force, course.confined and not no_sandbox)


@app.command()
def check(assignments: Assignments = None, no_sandbox: NoSandbox = False) -> None:
    """Prove the course: model answers, stubs, named mistakes, mutants and the release."""
    from graders.commands import checking

    course = here()
    checking.check(course, assignments or course.assignments(), course.confined and not no_sandbox)


def main() -> None:
    # jsonschema, which nbformat imports, spends seconds building a grammar for a format that
    # notebooks do not use. It does without when this import fails.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app()
    except ArbresError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f": {os.fsdecode(error.filename)}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}")
