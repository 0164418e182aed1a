"""Keeping nbgrader's tables true after a change that needs no grading. Hold the course's lock."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.slip_days import accounts, days_available
from graders.records.standing import Standing, standings
from graders.store.facts import StoredResult, facts_of
from graders.store.ledger import reading
from graders.store.recorded import is_shown, record
from graders.store.results import read_result


def refresh_penalties(
    course: Course, assignment: str, only: Sequence[str] | None = None
) -> list[Standing]:
    """For Formgrader and nbgrader's own export, which read them from the gradebook."""
    everyone = standings(course, assignment, only)
    results = [(s.stored, s.result) for s in everyone if s.stored and s.result]
    record(course, assignment, results, {s.student: s.slip_days for s in everyone})
    return everyone


def refresh_slip_days(course: Course, changed: str, students: Sequence[str]) -> None:
    """What these students spend or free in one assignment moves their penalties in the others."""
    late: dict[str, list[str]] = defaultdict(list)
    for student, account in accounts(course, students).items():
        for need in account.needs:
            if need.most and need.assignment != changed:
                late[need.assignment].append(student)
    for assignment, theirs in late.items():
        with course.locked(), suppress(ArbresError):  # its own pages say what is wrong with it
            refresh_penalties(course, assignment, theirs)


def follow_autograded(course: Course, assignment: str) -> None:
    """After a restore, record the results that `autograded/` has shown since the backup."""
    with reading(course) as db:
        facts = facts_of(db, assignment, None, [StoredResult])
    found = []
    for student, own in facts.items():
        if shown := read_result(course.folder("autograded", assignment, student)):
            found += [(each, shown) for each in own.results.values() if is_shown(each, shown)][-1:]
    record(course, assignment, found, days_available(course, assignment, [*facts]))
