"""Each student's deadline, whether or not they have handed in."""

from collections import defaultdict
from datetime import UTC, datetime

from graders.course.folder import Course


def own_deadlines(course: Course, assignment: str) -> defaultdict[str, datetime | None]:
    """By student, extensions included; None where the assignment has no due date."""
    with course.registered(assignment) as (_, entry):
        due = entry.duedate and entry.duedate.replace(tzinfo=UTC)
        extended = {
            s.student_id: due + s.extension for s in entry.submissions if due and s.extension
        }
    return defaultdict(lambda: due, extended)
