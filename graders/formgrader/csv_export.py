"""`nbgrader export`, whose columns cannot say that a number is not a grade."""

from collections.abc import Container
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.refresh import refresh_penalties
from graders.store.registered import find_registered


class CsvExport(CsvExportPlugin):  # type: ignore[misc]
    """Writes today's penalties, and leaves the scores empty where there is no final grade."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course.of(self.parent)
        asked = {*map(str, self.assignment)} or {*course.assignments()}
        try:
            pending = {
                (assignment, student)
                for assignment in sorted(asked & {*course.assignments()})
                if find_registered(course, assignment)
                for student in self._bring_up_to_date(course, assignment)
            }
        except ArbresError as error:
            self.parent.fail("%s", error)
        gradebook.db.expire_all()
        super().export(gradebook)
        if (path := Path(self.to or "grades.csv")).is_file():
            lines = path.read_text().splitlines()  # in the locale's encoding, as nbgrader wrote it
            path.write_text("".join(f"{_emptied(line, pending)}\n" for line in lines))

    def _bring_up_to_date(self, course: Course, assignment: str) -> list[str]:
        """Returns the students who have no final grade."""
        with course.locked():
            everyone = refresh_penalties(course, assignment)
        pending = [standing.student for standing in everyone if standing.score is None]
        if pending and any(standing.handed_in for standing in everyone):
            self.log.warning(
                "No grade is written for %s: %s. `arbres export %s` tells why.",
                *(assignment, ", ".join(pending), assignment),
            )
        return pending


def _emptied(line: str, pending: Container[tuple[str, str]]) -> str:
    """nbgrader quotes nothing, so the three scores are counted from the end, before the maximum."""
    fields = line.split(",")
    if (fields[0], "".join(fields[3:4])) in pending:
        fields[-4:-1] = ["", "", ""]
    return ",".join(fields)
