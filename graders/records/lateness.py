"""When a hand-in came, and what that would cost it."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files
from graders.records.deadlines import read_timestamp
from graders.records.extensions import extended_until, length_of
from graders.records.gradebook import Penalty, Row, seconds_late
from graders.records.submitted_files import TIMESTAMP


def stamp_in(files: Files) -> str:
    return files.get(TIMESTAMP, b"").decode("utf-8-sig", "replace").strip()


def hand_in_time(files: Files, zone: ZoneInfo) -> datetime | None:
    try:
        return read_timestamp(stamp, zone) if (stamp := stamp_in(files)) else None
    except ArbresError:
        return None


def grace(course: Course) -> timedelta:
    """Within this time after a deadline, nothing is late."""
    return timedelta(minutes=course.config.LatePenalty.get("grace_minutes", 0))


class Lateness:
    """Under today's deadlines. A hand-in whose time is not known is never late."""

    def __init__(self, course: Course, assignment: str) -> None:
        with course.registered(assignment) as (gradebook, entry):
            self._due, until = entry.duedate, extended_until(gradebook.db, entry)
            self._extensions = {
                s.student_id: length_of(until.get(s.id), self._due, s.extension)
                for s in entry.submissions
            }
        self._penalty = Penalty(course, self._due)
        self._grace = grace(course).total_seconds()

    def _submission(self, student: str, time: datetime | None) -> Row:
        return {
            "student_id": student,
            "timestamp": time and time.replace(tzinfo=None),
            "extension": self._extensions.get(student),
        }

    def is_on_time(self, student: str, time: datetime | None) -> bool:
        return bool(seconds_late(self._submission(student, time), self._due) <= self._grace)

    def penalty(self, student: str, time: datetime | None, points: float) -> float:
        grade = {"auto_score": points, "manual_score": None, "extra_credit": None}
        return self._penalty.of(self._submission(student, time), [grade]) or 0
