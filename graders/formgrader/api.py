"""What Formgrader's pages ask of nbgrader, answered from where each student stands."""

from datetime import datetime
from functools import cached_property
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from graders.course.folder import Course
from graders.formgrader.due_dates import dialog_fields
from graders.formgrader.scores import Row, Scores, overall
from graders.intake.write_submitted import collected_time
from graders.store.ledger import nbgraders_gradebook

_REFUSALS = ("nbgrader.converters.base.NbGraderException", "nbgrader.exchange.")


class CourseAPI(NbGraderAPI):  # type: ignore[misc]
    @cached_property
    def _course(self) -> Course:
        return Course.of(self)

    @property
    def gradebook(self) -> Any:
        """nbgrader's own would replace a lost gradebook with an empty one."""
        return nbgraders_gradebook(self._course)

    def get_submitted_students(self, assignment_id: str) -> set[str]:
        asked = self._course.assignments() if assignment_id == "*" else [assignment_id]
        return {student for name in asked for student in self._course.students("submitted", name)}

    def get_assignment(self, assignment_id: str, released: Any = None) -> Row | None:
        row: Row | None = super().get_assignment(assignment_id, released)
        if row is None:
            return None
        due = row["duedate"] and datetime.fromisoformat(row["duedate"])
        averages = Scores.of(self._course, assignment_id).averages()
        return row | dialog_fields(self._course, due) | averages

    def get_notebooks(self, assignment_id: str) -> list[Row]:
        scores = Scores.of(self._course, assignment_id)
        return [row | scores.averages(row["name"]) for row in super().get_notebooks(assignment_id)]

    def get_submission(self, assignment_id: str, student_id: str, *_: Any, **__: Any) -> Row:
        scores = Scores.of(self._course, assignment_id, [student_id])
        return self._submissions(assignment_id, scores, [student_id])[0]

    def get_submissions(self, assignment_id: str) -> list[Row]:
        scores = Scores.of(self._course, assignment_id)
        handed_in = [student for student, its in scores.everyone.items() if its.handed_in]
        return self._submissions(assignment_id, scores, handed_in)

    def _submissions(self, assignment: str, scores: Scores, students: list[str]) -> list[Row]:
        with self.gradebook as gradebook:
            names = {s.id: (s.first_name, s.last_name) for s in gradebook.students}
            ids = {s.student_id: s.id for s in gradebook.assignment_submissions(assignment)}
        rows, zone = [], self._course.zone
        for standing in map(scores.standing, students):
            student = standing.student
            first_name, last_name = names.get(student, (None, None))
            when = standing.submitted_at or collected_time(self._course, assignment, student)
            row = {
                "id": ids.get(student) if standing.result else None,
                "name": assignment,
                "student": student,
                "first_name": first_name,
                "last_name": last_name,
                "timestamp": when and when.replace(tzinfo=None).isoformat(),
                "display_timestamp": when and when.astimezone(zone).strftime(self.timestamp_format),
                "submitted": standing.handed_in,
                "autograded": standing.result is not None,
            }
            rows.append(row | scores.of_student(student))
        return rows

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        scores = Scores.of(self._course, assignment_id)
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return [row | scores.of_student(row["student"], notebook_id) for row in rows]

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        scores = Scores.of(self._course, assignment_id, [student_id])
        rows = super().get_student_notebook_submissions(student_id, assignment_id)
        return [row | scores.of_student(student_id, row["name"]) for row in rows]

    def get_student(self, student_id: str, submitted: Any = None) -> Row | None:
        row: Row | None = super().get_student(student_id, submitted)
        return row and row | overall(student_id, self._collected([student_id]))

    def get_students(self) -> list[Row]:
        collected = self._collected()
        return [row | overall(row["id"], collected) for row in super().get_students()]

    def _collected(self, only: list[str] | None = None) -> dict[str, Scores]:
        begun = filter(self.get_submitted_students, self._course.assignments())
        return {assignment: Scores.of(self._course, assignment, only) for assignment in begun}

    def autograde(self, assignment_id: str, student_id: str, *args: Any, **options: Any) -> Row:
        report = _plain(super().autograde(assignment_id, student_id, *args, **options))
        standing = Scores.of(self._course, assignment_id, [student_id]).standing(student_id)
        if report["success"] and standing.status == "needs_review":
            return {"success": False, "log": f"{student_id} needs review: {standing.why}"}
        return report

    def generate_assignment(self, *args: Any, **options: Any) -> Row:
        return _plain(super().generate_assignment(*args, **options))

    def release_feedback(self, *args: Any, **options: Any) -> Row:
        return _plain(super().release_feedback(*args, **options))


def _plain(report: Row) -> Row:
    """A refusal is in the log already, and needs no traceback."""
    if report.get("error", "\n").splitlines()[-1].startswith(_REFUSALS):
        del report["error"]
    return report
