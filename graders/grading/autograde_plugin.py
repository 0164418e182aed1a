"""What makes `nbgrader autograde` and Formgrader's button grade as `arbres grade` does."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters.base import NbGraderException

from graders.course.folder import Course
from graders.course.selection import selected_assignments
from graders.course.stock_settings import unapplied_notice
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan
from graders.grading.autograded import Autograded
from graders.grading.examiner import Examiner
from graders.grading.model_check import ModelCache
from graders.grading.whole_class import grade_student
from graders.records.results import read_result

Resources = dict[str, Any]

_SETTINGS = {
    "--no-sandbox": "c.Arbres.sandbox = False",
    "--ignore-model": "c.Arbres.ignore_model = True",
}


class SandboxedGrading(NotebookExporter):
    """Stands in for all of Autograde's steps, and grades as `arbres grade` does.

    Our own Autograde calls `grade`. nbgrader's asks twice for each notebook of a submission, and
    the first request grades the submission.
    """

    def __init__(self, **options: Any) -> None:
        """The models are graded now: from here on, nbgrader deletes the copies that it redoes."""
        super().__init__(**options)  # type: ignore[no-untyped-call]
        course = Course.of(self.parent)
        if said := unapplied_notice(course.config):
            self.log.warning("%s", said)
        with self._in_nbgraders_words():
            self._ready = {
                assignment: self._prepared(course, assignment)
                for assignment in selected_assignments(course)
                if course.students("submitted", assignment)
            }

    def from_filename(  # type: ignore[override]
        self, filename: str, resources: Resources, **_: Any
    ) -> tuple[str, Resources]:
        assignment, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        folders, _examiner = self._ready[assignment]
        copy = folders.folder(student) / Path(filename).name
        if not copy.exists() or not self.is_fresh(assignment, student):
            self.grade(assignment, student)
        return copy.read_text("utf-8"), {**resources, "output_extension": ".ipynb"}

    def is_fresh(self, assignment: str, student: str) -> bool:
        folders, _ = self._ready[assignment]
        with self._in_nbgraders_words():
            return folders.is_fresh(student, read_result(folders.folder(student)))

    def grade(self, assignment: str, student: str) -> None:
        folders, examiner = self._ready[assignment]
        with self._in_nbgraders_words(), folders.course.locked():
            result = grade_student(folders, examiner, student)
        if result.cause:
            self.log.warning("%s needs review: %s", student, result.cause.english)

    def _prepared(self, course: Course, assignment: str) -> tuple[Autograded, Examiner]:
        plan = load_plan(course, assignment, course.confined)
        cache = ModelCache(course, plan)
        examiner = Examiner(plan, course.ignores_model, cache.read())
        weakref.finalize(self, examiner.close)
        cache.write(outcome := examiner.model())
        for remark in filter(None, (outcome.problem, outcome.note)):
            self.log.warning("%s", remark)
        return Autograded(course, plan), examiner

    @contextmanager
    def _in_nbgraders_words(self) -> Iterator[None]:
        try:
            yield
        except ArbresError as error:
            message = str(error)
            for flag, setting in _SETTINGS.items():
                message = message.replace(f"pass {flag}", f"set {setting}, as {flag} does")
            self.parent.log.error("%s", message)  # type: ignore[union-attr]
            raise NbGraderException(message) from error
