"""Where each student stands: results.json, with the gradebook's manual marks and penalties."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from graders.course.folder import Course
from graders.records.basis import Today
from graders.records.doubts import doubt_about
from graders.records.gradebook import CellKey, Entry, Ledger, mark_of, seconds_late
from graders.records.hand_ins import HandIns
from graders.records.lateness import grace
from graders.records.results import Result, read_result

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
    """None unless the hand-in that counts has been graded, on today's basis."""
    marks: dict[CellKey, float | None] = field(default_factory=dict)
    """None while a cell has no score, or a manual one that a resubmission has outdated."""
    comments: dict[CellKey, str] = field(default_factory=dict)
    """The instructor's manual comments on the work as it stands."""
    earlier_comments: dict[CellKey, str] = field(default_factory=dict)
    """Those written before the answer changed."""
    submitted_at: datetime | None = None
    seconds_late: float = 0
    """Nothing within the grace."""
    penalty: float = 0
    doubt: str = ""
    """What holds back the grade of a copy that was graded, or makes an absence uncertain."""
    outdated_by: str = ""
    """What has changed since the result that was set aside."""
    earlier: Path | None = None
    """Where the hand-in that counts is kept, if it is not the latest."""

    @property
    def why(self) -> str:
        """For the instructor, where the status alone does not tell."""
        cause = self.result and self.status == "needs_review" and self.result.cause
        where = f" (in the earlier hand-in that counts, {self.earlier})" * bool(self.earlier)
        return self.outdated_by or self.doubt or (cause.english + where if cause else "")

    @property
    def status(self) -> Status:
        if self.result is None:
            return "not_graded" if self.handed_in else "absent"
        if self.doubt:
            return "needs_review"
        if None not in self.marks.values():
            return "graded"  # even a copy under review, once every cell is marked by hand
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


def standings(course: Course, assignment: str, only: Sequence[str] | None = None) -> list[Standing]:
    """Everyone on the roster or in `submitted/`, by id, under today's checks, marks and deadlines.
    Writes nothing."""
    course.sources(assignment)
    handed_in = {
        student
        for student in (course.students("submitted", assignment) if only is None else only)
        if course.folder("submitted", assignment, student).is_dir()
    }
    today, hand_ins = Today(course, assignment), HandIns(course, assignment)
    current, outdated, earlier = [], {}, {}
    for result in stored_results(course, assignment, sorted(handed_in)):
        if not (counted := hand_ins.counted(result)):
            outdated[result.student] = "another hand-in has come, or now counts"
        elif change := today.change_since(result):
            outdated[result.student] = change
        else:
            current.append(result)
            if counted.folder != course.folder("submitted", assignment, result.student):
                earlier[result.student] = counted.folder
    everyone = standings_of(course, assignment, current, handed_in, only)
    for standing in everyone:
        standing.outdated_by = outdated.get(standing.student, "")
        standing.earlier = earlier.get(standing.student)
        graded = course.folder("autograded", assignment, standing.student)
        if not standing.handed_in and graded.is_dir():
            standing.doubt = (
                "work that was graded has left submitted/: put it back or, if it is withdrawn, "
                "delete its folder in autograded/"
            )
    return everyone


def stored_results(course: Course, assignment: str, students: Iterable[str]) -> Iterator[Result]:
    """Whether or not they are still true."""
    for student in students:
        result = read_result(course.folder("autograded", assignment, student))
        if result and result.student == student:
            yield result


def standings_of(
    course: Course,
    assignment: str,
    trusted: Sequence[Result],
    handed_in: Collection[str],
    only: Sequence[str] | None,
) -> list[Standing]:
    """What the `trusted` results come to, with the gradebook's marks and deadlines."""
    with course.registered(assignment) as (gradebook, registered):
        results = {r.student: r for r in trusted if _has_its_points(r, registered)}
        ledger = Ledger(course, gradebook.db, registered, list(results.values()))
        max_score, due = registered.max_score, registered.duedate
    roster = {row["id"]: row for row in ledger.students.rows.values()}
    everyone = []
    for student in sorted({*roster, *handed_in} if only is None else only):
        row = roster.get(student, {})
        name = " ".join(filter(None, (row.get("first_name"), row.get("last_name"))))
        who = student, name or student, row.get("email") or ""
        everyone.append(Standing(*who, max_score, student in handed_in, results.get(student)))
        if student in results:
            _add_marks(everyone[-1], ledger.entries[student], due, grace(course))
    return everyone


def _has_its_points(result: Result, registered: Any) -> bool:
    """False if a release has changed what the cells are worth since `result` was graded."""
    return math.isclose(result.max_score, registered.max_score) and all(
        graded.max_score == cell.max_score
        for notebook in registered.notebooks
        for cell in notebook.grade_cells
        if (graded := result.notebooks.get(notebook.name, {}).get(cell.name))
    )


def _add_marks(standing: Standing, entry: Entry, due: datetime | None, allowed: timedelta) -> None:
    handed_in = entry.submission["timestamp"]
    standing.submitted_at = handed_in and handed_in.replace(tzinfo=UTC)
    standing.doubt = doubt_about(entry)
    standing.penalty = sum(copy["late_submission_penalty"] or 0 for copy in entry.copies)
    late = seconds_late(entry.submission, due)
    standing.seconds_late = late if standing.penalty or late > allowed.total_seconds() else 0
    for key, grade in entry.grades.items():
        standing.marks[key] = None if grade["needs_manual_grade"] else mark_of(grade)
    for key, comment in entry.comments.items():
        if comment["manual_comment"]:
            kept = standing.earlier_comments if key in entry.earlier_comments else standing.comments
            kept[key] = comment["manual_comment"]
