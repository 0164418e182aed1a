"""`nbgrader export`, whose columns cannot say that a number is not a grade."""

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.formgrader.due_dates import store_penalties


class CsvExport(CsvExportPlugin):  # type: ignore[misc]
    """Writes today's penalties, and names the rows that are not final."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course.of(self.parent)
        asked = {*map(str, self.assignment)} or {*course.assignments()}
        try:
            for assignment in sorted(asked & {*course.assignments()}):
                if course.students("submitted", assignment):
                    self._bring_up_to_date(course, assignment)
        except ArbresError as error:
            self.parent.fail("%s", error)
        gradebook.db.expire_all()
        super().export(gradebook)

    def _bring_up_to_date(self, course: Course, assignment: str) -> None:
        with course.locked():
            everyone = store_penalties(course, assignment)
        if pending := [s.student for s in everyone if s.score is None]:
            self.log.warning(
                "The number written for %s is not a grade: %s. `arbres export %s` tells why.",
                *(assignment, ", ".join(pending), assignment),
            )
