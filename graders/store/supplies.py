"""Assignments that supply the answers of an earlier one, and so must come after its deadline."""

from datetime import UTC, datetime

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.notebook.master import ours, read_master
from graders.store.deadlines import Deadlines
from graders.store.windows import served


def supplied_by(course: Course, assignment: str) -> list[str]:
    cells = [cell for path in course.sources(assignment) for cell in read_master(path).cells]
    return sorted({earlier for cell in cells for earlier in ours(cell, "supplies") or ()})


def suppliers_out_by(course: Course, assignment: str, moment: datetime) -> list[str]:
    """The assignments that students can have by then, and that supply this one's answers."""
    out = (name for name, window in served(course).items() if window.is_out(moment))
    return [name for name in out if assignment in supplied_by(course, name)]


def last_deadline(deadlines: Deadlines) -> datetime | None:
    """The latest of any section's, extensions aside."""
    return max(filter(None, [deadlines[""], *deadlines.ends_by_section().values()]), default=None)


def refuse_overlap(assignment: str, wanted: Deadlines) -> None:
    """An assignment that is already scheduled would open by itself, and give the answers away."""
    course, now = wanted.course, datetime.now(UTC)
    if not (wanted.window.is_open and (due := last_deadline(wanted))):
        return
    for later, window in served(course).items():
        ahead = (span.start for span in window.spans.values() if span.start and now < span.start)
        start = min(ahead, default=due) if window.is_open and not window.is_out(now) else due
        if start < due and assignment in supplied_by(course, later):
            raise ArbresError(
                f"{later} supplies answers of {assignment}, and opens on "
                f"{course.local_time(start)}. First schedule it after {course.local_time(due)}, or "
                "close it."
            )
