"""The grades that a group, a variant or an exam's bell leaves in doubt, which wait for staff."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.former_variants import former_variants
from graders.records.group_faults import differing_marks, group_faults
from graders.records.history import History
from graders.records.left_out import left_out
from graders.records.loans import WITHDRAW, left_behind, loans
from graders.records.regrouped import regrouped
from graders.records.set_aside import set_aside
from graders.store.connection import Students
from graders.store.groups import groups_of
from graders.store.ledger import reading
from graders.store.registered import Registered, find_registered


def holds(
    course: Course, db: Connection, assignment: Registered, only: Students = None
) -> dict[str, str]:
    """Their causes, by student, for at least these."""
    name, faults = assignment.name, group_faults(course, db, assignment, only)
    variants = dict(former_variants(course, db, name, only))
    return _joined(left_out(db, name, only), _moved(course, db, name, only), faults, variants)


def _moved(course: Course, db: Connection, name: str, only: Students = None) -> dict[str, str]:
    parted = loans(db, name, only) | regrouped(course, db, name, only)
    return _joined(set_aside(db, name, only), parted)


def _joined(*causes: dict[str, str]) -> dict[str, str]:
    """One choice by the staff can settle several, so none may hide another."""
    students = dict.fromkeys(student for each in causes for student in each)
    return {s: ". Also, ".join(each[s] for each in causes if s in each) for s in students}


def may_be_held(history: History) -> bool:
    """A change of group that was undone leaves only its undoing among the facts."""
    kinds = "group", "undo", "variant-choice", "left-out"
    return any(each.kind in kinds for each in history.facts.events)


@contextmanager
def naming_holds(course: Course, assignment: str, remarks: list[str]) -> Iterator[None]:
    """Around a change of groups, which itself says who has other work. The grades that it holds
    for another cause, or leaves to a former partner's work, are added to the `remarks`."""

    def doubts() -> dict[str, str]:
        with reading(course) as db:
            entry, groups = find_registered(course, assignment), groups_of(db, assignment)
            marks = differing_marks(db, entry, groups) if entry else {}
            held = _moved(course, db, assignment) | marks
            kept = {
                student: f"{student} keeps the submission that {sender} handed in. If it is not "
                f"theirs too, {WITHDRAW}."
                for student, sender in left_behind(db, assignment).items()
            }
        return kept | {s: f"The grade of {s} is held: {why}." for s, why in held.items()}

    before = doubts()
    yield
    remarks += [said for student, said in doubts().items() if before.get(student) != said]
