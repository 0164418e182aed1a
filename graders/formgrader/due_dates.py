"""A due date that is changed through nbgrader: Formgrader's dialog, or `nbgrader db`."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from graders.course.folder import Course
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.lms.dates import read_moment
from graders.records.refresh import refresh_penalties
from graders.store.due_dates import set_due_date
from graders.store.extensions import settle_extensions
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.registered import find_registered


def settle(course: Course, assignments: Iterable[str]) -> None:
    for assignment in assignments:
        with writing(course) as db:
            if released := find_registered(course, assignment):
                settle_extensions(db, released)


def dialog_fields(course: Course, due: datetime | None) -> dict[str, str | None]:
    """The zone is named, as an offset would be wrong for a date across a change of the clocks."""
    zone = course.zone
    local = due and due.replace(tzinfo=UTC).astimezone(zone)
    return {
        "duedate_notimezone": f"{local:%Y-%m-%dT%H:%M:%S}" if local else None,
        "duedate_timezone": f"{local:%z}" if local and local.fold else zone.key,
        "display_duedate": f"{local:%Y-%m-%d %H:%M:%S} {zone.key}" if local else None,
    }


def save_dialog(course: Course, assignment: str, fields: dict[str, Any]) -> None:
    clock, zone = fields.get("duedate_notimezone"), fields.get("duedate_timezone") or ""
    due = read_moment(f"{clock} {zone}", course.zone) if clock else None
    with course.locked():
        with nbgraders_gradebook(course) as gradebook:
            gradebook.update_or_create_assignment(assignment)
        set_due_date(course, assignment, due)
        course.folder("source", assignment).mkdir(parents=True, exist_ok=True)
        if assignment in course.assignments():
            MoodleDeadlines(course, assignment).apply()
            refresh_penalties(course, assignment)
