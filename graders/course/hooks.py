"""The functions that a course has nbgrader call before and after each submission."""

from collections.abc import Iterable
from contextlib import chdir

from traitlets.utils.importstring import import_item

from graders.course.folder import Course
from graders.course.stock_settings import AUTOGRADE, given
from graders.errors import ArbresError
from graders.files import write_atomically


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


class PostHooks:
    """Autograde's. One that an interrupted run still owes is called by the next."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._owed = course.private / "hooks-owed" / assignment

    def owe(self, student: str) -> None:
        if given(self._course.config, AUTOGRADE, "post_convert_hook"):
            write_atomically(self._owed / student, b"")

    def call(self, students: Iterable[str]) -> None:
        for student in (s for s in students if (self._owed / s).exists()):
            call_hook(self._course, "Autograde", "post", self._assignment, student)
            (self._owed / student).unlink()
