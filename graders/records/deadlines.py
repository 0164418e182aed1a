"""Due dates, extensions and the late penalty, all kept in nbgrader's gradebook, in UTC."""

import math
import warnings
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.dates import read_moment
from graders.records.extensions import extended_until, grant, settle_extensions

_DAY = 24 * 3600


class LatePenalty(LateSubmissionPlugin):  # type: ignore[misc]
    """A share of the points earned, for each day begun after the deadline."""

    percent_per_day = Float(0, min=0, max=100).tag(config=True)
    grace_minutes = Float(0, min=0).tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        if total_seconds_late <= 60 * self.grace_minutes:
            return None
        if self.penalty_method == "zero":
            return score
        days = math.ceil(total_seconds_late / _DAY)
        return round(score * days * self.percent_per_day / 100, 2) or None


def course_zone(course: Course) -> ZoneInfo:
    return course.zone


def read_timestamp(text: str, zone: ZoneInfo) -> datetime:
    """The moment in a timestamp.txt. One that names no zone is in UTC, as in nbgrader."""
    names_zone = len(text.split()) > 2
    return read_moment(text, zone if names_zone else ZoneInfo("UTC"), strict=False)


def submission_of(gradebook: Gradebook, assignment: str, student: str) -> Any:
    """The student's entry for an assignment, which is made if need be."""
    # nbgrader links a new submission's rows before adding them, of which SQLAlchemy warns.
    with warnings.catch_warnings(action="ignore"):
        return gradebook.update_or_create_submission(assignment, student)


def due_date(course: Course, assignment: str) -> datetime | None:
    with course.registered(assignment) as (_, entry):
        due: datetime | None = entry.duedate
    return due and due.replace(tzinfo=UTC)


def set_due_date(course: Course, assignment: str, due: datetime | None) -> dict[str, datetime]:
    """Extended deadlines stay where they are. Returns those that the new date has overtaken,
    which apply again if it comes back."""
    with course.registered(assignment) as (gradebook, saved):
        settle_extensions(gradebook.db, saved)
        applied = [submission for submission in saved.submissions if submission.extension]
        saved.duedate = due and due.replace(tzinfo=None)
        settle_extensions(gradebook.db, saved)
        gradebook.db.commit()
        moments = extended_until(gradebook.db, saved)
        return {
            submission.student_id: moments[submission.id].replace(tzinfo=UTC)
            for submission in applied
            if submission.id in moments and not submission.extension
        }


def extend(course: Course, assignment: str, student: str, until: datetime | None) -> None:
    """Give one student another deadline, or with None the common one."""
    if (due := due_date(course, assignment)) is None:
        raise ArbresError(f"{assignment} has no due date: set one with `arbres due`.")
    if until and until < due:
        raise ArbresError(f"That is before the due date of {assignment}.")
    with course.gradebook() as gradebook:
        if student in course.students("submitted", assignment):
            gradebook.update_or_create_student(student)
        try:
            submission = submission_of(gradebook, assignment, student)
        except MissingEntry as error:
            raise ArbresError(
                f"No student {student!r}: `nbgrader db student list` shows the ids. A newcomer "
                "gets one from `arbres collect`, and can be given the extension then."
            ) from error
        end = until and until.astimezone(UTC).replace(tzinfo=None)
        grant(gradebook.db, submission.id, end, due.replace(tzinfo=None))
        gradebook.db.commit()
