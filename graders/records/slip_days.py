"""Each student's slip days, which are spent in the order of their due dates.

They go to the submission that counts without them, so they never change which one counts. None is
spent on an exam, or on an assignment from which the student is excused.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from graders.course.folder import Course
from graders.course.term_settings import slip_days
from graders.records.history import History, Rule
from graders.store.deadlines import Deadlines
from graders.store.excuses import excused
from graders.store.facts import facts_of
from graders.store.fingerprint import Today
from graders.store.folders import time_in
from graders.store.ledger import reading
from graders.store.registered import find_registered

MayLook = Callable[[str], bool]


@dataclass(frozen=True, order=True)
class _Need:
    """The days by which a student's work on one assignment is late."""

    due: datetime
    assignment: str
    least: int
    most: int
    """These differ while it is not known which submission counts."""


@dataclass(frozen=True)
class Account:
    total: int
    needs: list[_Need]
    """For each assignment on which the student can spend days, in the order of spending."""

    @property
    def left(self) -> int:
        """At least."""
        return max(0, self.total - sum(need.most for need in self.needs))

    def _before(self, assignment: str) -> list[_Need] | None:
        names = [need.assignment for need in self.needs]
        return self.needs[: names.index(assignment)] if assignment in names else None

    def available(self, assignment: str) -> int:
        """What the earlier assignments leave for this one, at least."""
        before = self._before(assignment)
        return 0 if before is None else max(0, self.total - sum(need.most for need in before))

    def spare(self, assignment: str) -> int:
        """What this one can spend without taking days from a later one."""
        return max(0, self.total - sum(n.most for n in self.needs if n.assignment != assignment))

    def waits_for(self, assignment: str, days_late: int) -> str:
        """An earlier assignment whose grading could give this one more days, if it needs more."""
        before = self._before(assignment) or []
        at_most = self.total - sum(need.least for need in before)
        is_open = min(days_late, at_most) > self.available(assignment)
        return next((n.assignment for n in before if is_open and n.least != n.most), "")


def accounts(
    course: Course, students: Sequence[str], may_look: MayLook = lambda _: True
) -> dict[str, Account]:
    """It is empty in a course without slip days. Which submission is the best is hidden, so for a
    student's page `may_look` names the assignments whose results they may see."""
    if not (students and (total := slip_days(course))):
        return {}
    needs: dict[str, list[_Need]] = {student: [] for student in students}
    with reading(course):
        for assignment in course.assignments():
            for student, need in _needs(course, assignment, students, may_look):
                needs[student].append(need)
    return {student: Account(total, sorted(own)) for student, own in needs.items()}


def days_available(course: Course, assignment: str, students: Sequence[str]) -> dict[str, int]:
    return {
        student: own.available(assignment) for student, own in accounts(course, students).items()
    }


def _needs(
    course: Course, assignment: str, students: Sequence[str], may_look: MayLook
) -> Iterator[tuple[str, _Need]]:
    if not (released := find_registered(course, assignment)):
        return
    deadlines, today = Deadlines.of(course, released, students), Today(course, assignment)
    rule, left_out = Rule(deadlines, released.max_score), excused(course, assignment)
    with reading(course) as db:
        facts = facts_of(db, assignment, students)
    for student in () if deadlines.window.is_exam else {*students} - left_out:
        if due := deadlines.due_of(student):
            days = _days(today, rule, student, History(facts[student]), may_look)
            yield student, _Need(due, assignment, min(days), max(days))


def _days(today: Today, rule: Rule, student: str, history: History, may_look: MayLook) -> set[int]:
    """How late each submission is that may be the one that counts."""
    course, days_late = today.course, rule.deadlines.days_late
    if not (folder := course.folder("submitted", today.assignment, student)).is_dir():
        return {0}
    days = {days_late(student, each.time) for each in rule.rivals(history)}
    if (time := time_in(folder, course.zone)) not in [row.time for row in history.rows[-1:]]:
        return {*days, days_late(student, time)}  # it has come, and is not imported yet
    counted = rule.counted(history) if len(days) > 1 and may_look(today.assignment) else None
    if counted and not counted.result.cause and not today.change_since(counted.result.fingerprint):
        return {days_late(student, counted.submission.time)}
    return days
