"""Each student's deadline, and what lateness costs them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.store.connection import Students
from graders.store.extensions import extensions
from graders.store.ledger import reading
from graders.store.registered import Registered, find_registered

_KEPT = "due-dates"
_Kept = dict[str, tuple[datetime | None, dict[str, datetime]]]


@dataclass(frozen=True)
class Deadlines:
    """An assignment's deadlines. A submission whose time is not known is never late."""

    course: Course
    due: datetime | None
    extended: dict[str, datetime]
    """The deadlines of the students who have their own."""

    @classmethod
    def of(cls, course: Course, assignment: Registered, only: Students = None) -> "Deadlines":
        with reading(course) as db:
            found = extensions(db, assignment, only).items()
        return cls(course, assignment.due, {s: own.until for s, own in found if own.length})

    def __getitem__(self, student: str) -> datetime | None:
        return self.extended.get(student, self.due)

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.course.config.LatePenalty.get("grace_minutes", 0))

    def end(self, student: str) -> datetime | None:
        """The last moment at which their work is on time."""
        return (deadline := self[student]) and deadline + self.grace

    def is_late(self, student: str, time: datetime | None) -> bool:
        return bool(time and (end := self.end(student)) and time > end)

    def seconds_late(self, student: str, time: datetime | None) -> float:
        """From the deadline itself, as nbgrader counts."""
        deadline = self[student]
        return max(0, (time - deadline).total_seconds()) if time and deadline else 0

    def penalty(self, student: str, time: datetime | None, points: float) -> float | None:
        """Asks the course's late-submission plugin, as `nbgrader autograde` does."""
        plugin = self.course.late_plugin
        if not (late := self.seconds_late(student, time)):
            return None
        try:
            penalty = plugin.late_submission_penalty(student, points, late)
            return None if penalty is None else float(min(max(penalty, 0), points))
        except Exception as error:
            name = type(plugin).__name__
            raise ArbresError(f"The late plugin {name} fails with {error!r}: mend it.") from error


def keep_deadlines(course: Course, assignments: Iterable[str]) -> None:
    """Copy them to a file, from which the service reads while the gradebook cannot be used."""
    released = filter(None, (find_registered(course, name) for name in assignments))
    kept = {each.name: (each.due, Deadlines.of(course, each).extended) for each in released}
    if kept != _kept(course):
        write_atomically(course.private / _KEPT, msgspec.json.encode(kept))


def kept_deadlines(course: Course, assignment: str) -> Deadlines:
    return Deadlines(course, *_kept(course).get(assignment, (None, {})))


def _kept(course: Course) -> _Kept:
    try:
        return msgspec.json.decode((course.private / _KEPT).read_bytes(), type=_Kept)
    except (FileNotFoundError, ValueError):
        return {}
