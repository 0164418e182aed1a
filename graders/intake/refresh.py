"""Keeping nbgrader's tables true after a change that needs no grading. Hold the course's lock."""

from collections.abc import Sequence

from graders.course.folder import Course
from graders.records.slip_days import days_available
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


def follow_autograded(course: Course, assignment: str) -> None:
    """After a restore, record the results that `autograded/` has shown since the backup."""
    with reading(course) as db:
        facts = facts_of(db, assignment, None, [StoredResult])
    found = []
    for student, own in facts.items():
        if shown := read_result(course.folder("autograded", assignment, student)):
            found += [(each, shown) for each in own.results.values() if is_shown(each, shown)][-1:]
    record(course, assignment, found, days_available(course, assignment, [*facts]))
