"""The grades that a group, a variant or an exam's bell leaves in doubt, which wait for staff."""

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.former_variants import former_variants
from graders.records.group_faults import group_faults
from graders.records.history import History
from graders.records.left_out import left_out
from graders.records.loans import loans
from graders.store.connection import Students
from graders.store.registered import Registered


def holds(
    course: Course, db: Connection, assignment: Registered, only: Students = None
) -> dict[str, str]:
    """Their causes, by student, for at least these."""
    name, faults = assignment.name, group_faults(course, db, assignment, only)
    variants = dict(former_variants(course, db, name, only))
    return left_out(db, name, only) | loans(db, name, only) | faults | variants


def may_be_held(history: History) -> bool:
    """A change of group that was undone leaves only its undoing among the facts."""
    kinds = "group", "undo", "variant-choice", "left-out"
    return any(each.kind in kinds for each in history.facts.events)
