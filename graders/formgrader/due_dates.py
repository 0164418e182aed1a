"""A due date that is changed through nbgrader: Formgrader's dialog, `nbgrader db`, its API."""

from datetime import UTC, datetime
from typing import Any

from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.lms.dates import read_moment
from graders.records.deadlines import course_zone
from graders.records.extensions import settle_extensions
from graders.records.gradebook import store
from graders.records.standing import Standing, standings


class SettlingGradebook(Gradebook):  # type: ignore[misc]
    def update_or_create_assignment(self, name: str, **changes: Any) -> Any:
        """An extension that format 1 or nbgrader granted has its moment noted just in time."""
        for saved in self.assignments:
            if saved.name == name:
                settle_extensions(self.db, saved)
        saved = super().update_or_create_assignment(name, **changes)
        settle_extensions(self.db, saved)
        self.db.commit()
        return saved


def dialog_fields(course: Course, due: datetime | None) -> dict[str, str | None]:
    """The zone is named, as an offset would be wrong for a date across a change of the clocks."""
    zone = course_zone(course)
    local = due and due.replace(tzinfo=UTC).astimezone(zone)
    return {
        "duedate_notimezone": f"{local:%Y-%m-%dT%H:%M:%S}" if local else None,
        "duedate_timezone": f"{local:%z}" if local and local.fold else zone.key,
        "display_duedate": f"{local:%Y-%m-%d %H:%M:%S} {zone.key}" if local else None,
    }


def save_dialog(course: Course, assignment: str, fields: dict[str, Any]) -> None:
    clock, zone = fields.get("duedate_notimezone"), fields.get("duedate_timezone") or ""
    due = read_moment(f"{clock} {zone}", course_zone(course)) if clock else None
    with course.locked():
        with course.gradebook() as gradebook:
            gradebook.update_or_create_assignment(assignment, duedate=due)
        course.folder("source", assignment).mkdir(parents=True, exist_ok=True)
        if assignment in course.assignments():
            MoodleDeadlines(course, assignment).apply()
            store_penalties(course, assignment)


def store_penalties(course: Course, assignment: str) -> list[Standing]:
    """For whoever reads them from the gradebook. The caller holds the course's lock."""
    everyone = standings(course, assignment)
    store(course, assignment, [standing.result for standing in everyone if standing.result])
    return everyone
