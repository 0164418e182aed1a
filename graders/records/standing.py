"""Where each student stands: the result that counts, with today's marks and penalties."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.history import History, Rule
from graders.records.holds import holds, may_be_held
from graders.records.slip_days import Account, accounts
from graders.records.stock_results import Outdated, StockResults
from graders.store.deadlines import Deadlines
from graders.store.facts import Event, StoredResult, Submission, facts_of, results_of
from graders.store.fingerprint import Today
from graders.store.gradebook import Entry, GradeRows, mark_of, penalise
from graders.store.inbox import Inbox
from graders.store.ledger import reading
from graders.store.marks import mark_fault
from graders.store.recorded import recorded, result_of
from graders.store.registered import CellKey, Registered, registered, roster
from graders.store.results import Result

Status = Literal["absent", "not_graded", "needs_review", "awaiting_mark", "graded"]


@dataclass
class Standing:
    student: str
    name: str
    """The full name if the gradebook has one, else the id."""
    email: str
    max_score: float
    handed_in: bool = False
    result: Result | None = None
    """None unless the submission that counts has been graded, with today's fingerprint."""
    stored: StoredResult | None = None
    """The row of `result`; None if nbgrader has graded the work by itself."""
    submission: Submission | None = None
    """The submission of which `result` is."""
    marks: dict[CellKey, float | None] = field(default_factory=dict)
    """None while a cell has no score, or a manual one that a resubmission has outdated."""
    comments: dict[CellKey, str] = field(default_factory=dict)
    """The instructor's manual comments on the work as it stands."""
    earlier_comments: dict[CellKey, str] = field(default_factory=dict)
    """Those written before the answer changed."""
    submitted_at: datetime | None = None
    seconds_late: float = 0
    """Nothing within the grace."""
    slip_days: int = 0
    """Those that are spent on it."""
    penalty: float = 0
    problem: str = ""
    """What holds back the grade of work that was graded, or makes an absence uncertain."""
    is_held: bool = False
    """Whether the staff must say which work is theirs, or how it is marked: see `records.holds`."""
    outdated_by: str = ""
    """What has changed since the result that was set aside."""
    earlier: str = ""
    """The id of the submission that counts, if it is not the latest."""

    @property
    def why(self) -> str:
        """For the instructor, where the status alone does not tell."""
        cause = self.result and self.status == "needs_review" and self.result.cause
        where = f" (in the earlier submission that counts, {self.earlier})" * bool(self.earlier)
        return self.outdated_by or self.problem or (cause.english + where if cause else "")

    @property
    def status(self) -> Status:
        if self.result is None:
            return "not_graded" if self.handed_in else "needs_review" if self.is_held else "absent"
        if self.problem:
            return "needs_review"
        if None not in self.marks.values():
            return "graded"  # even work under review, once every cell is marked by hand
        return "needs_review" if self.result.cause else "awaiting_mark"

    @property
    def points_so_far(self) -> float:
        """The marks known, less the late penalty."""
        return max(0, round(sum(mark or 0 for mark in self.marks.values()) - self.penalty, 6))

    @property
    def score(self) -> float | None:
        """The final grade; None in every state but "graded"."""
        return self.points_so_far if self.status == "graded" else None

    @property
    def share(self) -> float | None:
        """The final grade as a share of the maximum."""
        return None if self.score is None else self.score / (self.max_score or 1)


def standings(
    course: Course, assignment: str, only: Sequence[str] | None = None, today: Today | None = None
) -> list[Standing]:
    """Everyone on the roster or in `submitted/`, by id, under today's checks, marks and deadlines.

    Writes nothing. A caller that watches the course's files may keep a `today` of its own.
    """
    if not today:
        course.sources(assignment)
    today = today or Today(course, assignment)
    with reading(course) as db:
        released = registered(course, assignment)
        facts = facts_of(db, assignment, only, [Submission, Event])
        listed = {*(only or ())}
        if only is None:
            listed = {*roster(course), *course.students("submitted", assignment)}
        students = sorted({*listed, *(facts if only is None else ())})
        histories = {student: History(facts[student]) for student in students}
        everyone = standings_of(today, released, Deadlines.of(course, released, only), histories)
    return [standing for standing in everyone if standing.handed_in or standing.student in listed]


def standings_of(
    today: Today, released: Registered, deadlines: Deadlines, histories: Mapping[str, History]
) -> list[Standing]:
    """For a caller that has just read these. The histories are given the results that can count."""
    course, rule, everyone = today.course, Rule(deadlines, released.max_score), []
    inbox = Inbox(course, released.name, today.folders)
    with reading(course) as db:
        shown, names = recorded(db, released.name, [*histories]), roster(course, [*histories])
        rivals = [each for s, own in histories.items() if s in shown for each in rule.rivals(own)]
        for key, result in results_of(db, rivals).items():
            histories[result.student].results[key] = result
        stock = today.other_language and StockResults(course, db, released, [*histories])
        for student, history in histories.items():
            name, email = names.get(student, (student, ""))
            everyone.append(standing := Standing(student, name, email, rule.max_score))
            standing.handed_in = inbox.holds_work(student, history.rows)
            if (
                (sitting := deadlines.sittings.get(student))
                and sitting.is_over(datetime.now(UTC))
                and not sitting.is_rung
            ):
                standing.handed_in = True
                standing.outdated_by = "their time is over, and their draft has yet to be handed in"
            elif standing.handed_in and stock:
                found = stock.of(student)
                standing.result = found if isinstance(found, Result) else None
                standing.outdated_by = found.why if isinstance(found, Outdated) else ""
            elif standing.handed_in:
                if stored := shown.get(student):
                    _add_result(standing, history, stored, inbox, rule, today)
            elif course.folder("autograded", released.name, student).is_dir():
                standing.problem = (
                    "work that was graded has left submitted/: put it back or, if it is withdrawn, "
                    "delete its folder in autograded/"
                )
        add_marks(db, released, deadlines, everyone)
        doubtful = [student for student, history in histories.items() if may_be_held(history)]
        held = holds(course, db, released, doubtful) if doubtful else {}
        for standing in everyone:
            standing.is_held = standing.student in held
            standing.problem = standing.problem or held.get(standing.student, "")
    return everyone


def _add_result(
    standing: Standing,
    history: History,
    stored: StoredResult,
    inbox: Inbox,
    rule: Rule,
    today: Today,
) -> None:
    """Only if the result that is recorded is still the one that counts."""
    counted, is_replaced = rule.counted(history), inbox.has_news(standing.student, history.rows)
    if not is_replaced and (change := today.change_since(stored.fingerprint)):
        standing.outdated_by = change
    elif is_replaced or not counted or counted.result != stored:
        standing.outdated_by = "what counts has changed, as when another submission has come"
    elif result := result_of(today.course, stored):
        standing.result, standing.stored, standing.submission = result, stored, counted.submission
        if counted.submission is not history.submissions[-1]:
            standing.earlier = counted.submission.id
    else:
        standing.outdated_by = "its result is missing from the archive"


def add_marks(
    db: Connection, assignment: Registered, deadlines: Deadlines, everyone: Collection[Standing]
) -> None:
    """Give those who have a result the gradebook's marks and comments, and their penalty."""
    for standing in everyone:
        if standing.result and not _has_its_points(standing.result, assignment):
            standing.result = standing.stored = standing.submission = None
    if students := [standing.student for standing in everyone if standing.result]:
        rows = GradeRows(db, assignment, students)
        times = {each.student: each.result.submitted_at for each in everyone if each.result}
        spending = accounts(deadlines.course, [s for s in times if deadlines.is_late(s, times[s])])
        left = {student: own.available(assignment.name) for student, own in spending.items()}
        deadlines = replace(deadlines, slip_days=left)
        for standing in everyone:
            if result := standing.result:
                _add_entry(standing, entry := rows.enter(result), assignment)
                standing.submitted_at = time = result.submitted_at
                standing.penalty = penalise(entry, result, deadlines)
                if standing.penalty or deadlines.is_late(standing.student, time):
                    standing.seconds_late = deadlines.seconds_late(standing.student, time)
                if account := spending.get(standing.student):
                    _add_slip_days(standing, account, assignment.name, deadlines)


def _add_slip_days(
    standing: Standing, account: Account, assignment: str, deadlines: Deadlines
) -> None:
    submission = standing.student, standing.submitted_at
    standing.slip_days = deadlines.days_spent(*submission)
    if earlier := standing.penalty and account.waits_for(
        assignment, deadlines.days_late(*submission)
    ):
        standing.problem = standing.problem or (
            f"their slip days depend on which submission of {earlier} counts: "
            f"run `arbres grade {earlier}`"
        )


def _has_its_points(result: Result, assignment: Registered) -> bool:
    """False if a release has changed what the cells are worth since `result` was graded."""
    return math.isclose(result.max_score, assignment.max_score) and all(
        graded.max_score == points
        for (notebook, name), points in assignment.points.items()
        if assignment.kinds[notebook, name] != "task"
        if (graded := result.notebooks.get(notebook, {}).get(name))
    )


def _add_entry(standing: Standing, entry: Entry, assignment: Registered) -> None:
    for key, grade in entry.grades.items():
        standing.marks[key] = None if grade["needs_manual_grade"] else mark_of(grade)
        if fault := mark_fault(
            grade["manual_score"], grade["extra_credit"], assignment.points[key]
        ):
            standing.problem = standing.problem or f"in {key[1]}, {fault}: mark it again"
    for key, comment in entry.comments.items():
        if comment["manual_comment"]:
            kept = standing.earlier_comments if key in entry.earlier_comments else standing.comments
            kept[key] = comment["manual_comment"]
