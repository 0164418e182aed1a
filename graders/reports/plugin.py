"""What makes `nbgrader generate_feedback` and Formgrader's buttons write our pages."""

from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters.base import NbGraderException

from graders.course.folder import Course
from graders.course.selection import selected_students
from graders.errors import ArbresError
from graders.records.standing import Standing, standings
from graders.reports.feedback import Feedback


class FeedbackPages(Exporter):
    """nbgrader makes one for each run, so what is read for the first page serves them all."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self.file_extension = ".html"
        self._classes: dict[str, tuple[Feedback, dict[str, Standing]]] = {}

    def from_filename(  # type: ignore[override]
        self, filename: str, resources: dict[str, Any], **_: Any
    ) -> tuple[bytes, dict[str, Any]]:
        names = resources["nbgrader"]
        try:
            feedback, everyone = self._class(names["assignment"])
        except ArbresError as error:
            raise NbGraderException(str(error)) from error
        standing = everyone[names["student"]]
        if not standing.handed_in:
            raise NbGraderException(f"{standing.student} has nothing in submitted/ any more.")
        feedback.write(standing)
        return feedback.page(standing, names["notebook"]), {
            **resources,
            "output_extension": ".html",
        }

    def _class(self, assignment: str) -> tuple[Feedback, dict[str, Standing]]:
        if assignment not in self._classes:
            course = Course.of(self.parent)
            asked = selected_students(course, "autograded", assignment)
            with course.locked():
                everyone = {s.student: s for s in standings(course, assignment, asked)}
                self._classes[assignment] = Feedback(course, assignment), everyone
        return self._classes[assignment]
