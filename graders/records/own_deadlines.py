"""Each student's deadline, whether or not they have handed in."""

from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import select

from graders.course.folder import Course
from graders.records.extensions import extended_until, length_of
from graders.records.gradebook import SUBMISSION


def own_deadlines(course: Course, assignment: str) -> defaultdict[str, datetime | None]:
    """By student, extensions included; None where the assignment has no due date."""
    with course.registered(assignment) as (gradebook, entry):
        due, until = entry.duedate, extended_until(gradebook.db, entry)
        extended = gradebook.db.execute(select(SUBMISSION).where(SUBMISSION.c.id.in_(until)))
        own: dict[str, datetime | None] = {
            s.student_id: until[s.id].replace(tzinfo=UTC)
            for s in extended
            if length_of(until.get(s.id), due, s.extension)
        }
    return defaultdict(lambda: due and due.replace(tzinfo=UTC), own)
