"""The functions that a course has nbgrader call before and after each submission."""

from contextlib import chdir
from pathlib import Path
from typing import Any

from traitlets.utils.importstring import import_item

from graders.course.folder import Course
from graders.course.stock_settings import given
from graders.errors import ArbresError


def hook_of(course: Course, converter: str, when: str) -> Any:
    """`converter` is nbgrader's class for that step, and `when` is pre or post."""
    return given(course.config, (converter, "BaseConverter"), f"{when}_convert_hook")


def call_hook(
    course: Course,
    converter: str,
    when: str,
    assignment: str,
    student: str,
    folder: Path | None = None,
) -> None:
    """`folder` holds the notebooks, if they are not where nbgrader has them."""
    if (hook := hook_of(course, converter, when)) is None:
        return
    step = "submitted" if converter == "Autograde" else "autograded"
    folder = folder or course.folder(step, assignment, student)
    notebooks = sorted(map(str, folder.glob("*.ipynb")))
    try:
        with chdir(course.root):
            function = import_item(hook) if isinstance(hook, str) else hook
            function(assignment=assignment, student=student, notebooks=notebooks)
    except Exception as error:
        failure = f"c.{converter}.{when}_convert_hook fails for {student} with {error!r:.200}"
        raise ArbresError(f"{failure}. Mend it, then redo that step.") from error
