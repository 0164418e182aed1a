"""What makes `nbgrader autograde` and Formgrader's button grade as `arbres grade` does."""

import weakref
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters.base import NbGraderException

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan
from graders.grading.whole_class import Grader
from graders.records.gradebook import store
from graders.records.results import read_result

Resources = dict[str, Any]


class SandboxedGrading(NotebookExporter):
    """Stands in for all of Autograde's steps, and grades as `arbres grade` does.

    nbgrader asks twice for each notebook of a submission. The first request grades the submission.
    """

    _grader: Grader | None = None

    def from_filename(  # type: ignore[override]
        self, filename: str, resources: Resources, **_: Any
    ) -> tuple[str, Resources]:
        assignment, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        course = Course.of(self.parent)
        try:
            if self._grader is None or self._grader.plan.assignment != assignment:
                self._grader = Grader(course, load_plan(course, assignment, course.confined))
                weakref.finalize(self, self._grader.close)
            folder = self._grader.folder(student)
            copy = folder / Path(filename).name
            if not copy.exists() or not self._grader.is_fresh(student, read_result(folder)):
                with course.locked():
                    result = self._grader.grade(student)
                    store(course, assignment, [result])
                if result.cause:
                    self.log.warning("%s needs review: %s", student, result.cause.english)
        except ArbresError as error:
            raise NbGraderException(str(error).replace("pass --no-sandbox", _SETTING)) from error
        return copy.read_text("utf-8"), {**resources, "output_extension": ".ipynb"}


_SETTING = "set c.Arbres.sandbox = False, as --no-sandbox does for `arbres grade`"
