"""The functions that a course has nbgrader call before and after each submission."""

from contextlib import chdir

from traitlets.utils.importstring import import_item

from graders.course.folder import Course
from graders.course.stock_settings import given
from graders.errors import ArbresError


def call_hook(course: Course, converter: str, when: str, assignment: str, student: str) -> None:
    """`converter` is nbgrader's class for that step, and `when` is pre or post."""
    setting = f"{when}_convert_hook"
    if (hook := given(course.config, (converter, "BaseConverter"), setting)) is None:
        return
    step = "submitted" if converter == "Autograde" else "autograded"
    notebooks = sorted(map(str, course.folder(step, assignment, student).glob("*.ipynb")))
    try:
        with chdir(course.root):
            function = import_item(hook) if isinstance(hook, str) else hook
            function(assignment=assignment, student=student, notebooks=notebooks)
    except Exception as error:
        failure = f"c.{converter}.{setting} fails for {student} with {error!r:.200}"
        raise ArbresError(f"{failure}. Mend it, then redo that step.") from error
