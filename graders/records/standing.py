"""Where each student stands: results.json, with the gradebook's manual marks and penalties."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import select

from graders.course.folder import Course
from graders.records import deadlines
from graders.records.gradebook import (
    COMMENT,
    COPY,
    GRADE,
    STUDENT,
    SUBMISSION,
    mark_of,
    seconds_late,
    store,
)
from graders.records.results import Result, is_current, read_result

Status = Literal["absent", "not_graded", "needs_review", "awaiting_mark", "graded"]
CellKey = tuple[str, str]
"""A notebook's name and a grade id."""


@dataclass
class Standing:
    student: str
    name: str
    """The full name if the gradebook has one, else the id."""
    email: str
    max_score: float
    handed_in: bool = False
    result: Result | None = None
    """None unless what is in `submitted/` now has been graded, out of today's points."""
    marks: dict[CellKey, float | None] = field(default_factory=dict)
    """None while a cell has no score, or a manual one that a resubmission has outdated."""
    comments: dict[CellKey, str] = field(default_factory=dict)
    """The instructor's manual comments."""
    submitted_at: datetime | None = None
    seconds_late: float = 0
    penalty: float = 0

    @property
    def status(self) -> Status:
        if self.result is None:
            return "not_graded" if self.handed_in else "absent"
        if None not in self.marks.values():
            return "graded"  # even a copy under review, once every cell is marked by hand
        return "needs_review" if self.result.cause else "awaiting_mark"

    @property
    def points_so_far(self) -> float:
        """The marks known, less the late penalty."""
        return round(sum(mark or 0 for mark in self.marks.values()) - self.penalty, 6)

    @property
    def score(self) -> float | None:
        """The final grade; None in every state but "graded"."""
        return self.points_so_far if self.status == "graded" else None

    @property
    def share(self) -> float | None:
        """The final grade as a share of the maximum."""
        return None if self.score is None else self.score / (self.max_score or 1)


def standings(course: Course, assignment: str, only: Sequence[str] | None = None) -> list[Standing]:
    """Everyone on the roster or in `submitted/`, by id. Late penalties are brought up to date."""
    course.sources(assignment)
    handed_in = {
        student
        for student in (course.students("submitted", assignment) if only is None else only)
        if course.folder("submitted", assignment, student).is_dir()
    }
    found = (read_result(course.folder("autograded", assignment, s)) for s in sorted(handed_in))
    results = {
        r.student: r for r in found if r and r.student in handed_in and is_current(course, r)
    }
    store(course, assignment, list(results.values()))
    with course.gradebook() as gradebook:
        registered = deadlines.registered(gradebook, assignment)
        results = {s: r for s, r in results.items() if _has_its_points(r, registered)}
        roster = {row.id: row for row in gradebook.db.execute(select(STUDENT))}
        everyone = {}
        for student in sorted({*roster, *handed_in} if only is None else only):
            row = roster.get(student)
            name = " ".join(filter(None, (row.first_name, row.last_name))) if row else ""
            email = (row and row.email) or ""
            everyone[student] = Standing(
                student,
                name or student,
                email,
                registered.max_score,
                student in handed_in,
                results.get(student),
            )
        _add_marks(gradebook.db, registered, {s: everyone[s] for s in results})
    return list(everyone.values())


def _has_its_points(result: Result, registered: Any) -> bool:
    """False if a release has changed what the cells are worth since `result` was graded."""
    return math.isclose(result.max_score, registered.max_score) and all(
        graded.max_score == cell.max_score
        for notebook in registered.notebooks
        for cell in notebook.grade_cells
        if (graded := result.notebooks.get(notebook.name, {}).get(cell.name))
    )


def _add_marks(db: Any, registered: Any, graded: dict[str, Standing]) -> None:
    keys = {
        cell.id: (notebook.name, cell.name)
        for notebook in registered.notebooks
        for cell in (*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells)
    }

    def rows(tables: Any, *columns: Any) -> list[tuple[Standing, Any]]:
        query = select(SUBMISSION.c.student_id, *columns).select_from(tables)
        query = query.where(SUBMISSION.c.assignment_id == registered.id)
        if len(graded) == 1:
            query = query.where(SUBMISSION.c.student_id.in_(graded))
        found = db.execute(query).mappings()
        return [(graded[row["student_id"]], row) for row in found if row["student_id"] in graded]

    for standing, row in rows(SUBMISSION, SUBMISSION.c.timestamp, SUBMISSION.c.extension):
        standing.submitted_at = row["timestamp"] and row["timestamp"].replace(tzinfo=UTC)
        standing.seconds_late = seconds_late(row, registered.duedate)
    copies = SUBMISSION.join(COPY)
    for standing, row in rows(copies, COPY.c.late_submission_penalty):
        standing.penalty += row["late_submission_penalty"] or 0
    for standing, row in rows(copies.join(GRADE), GRADE):
        standing.marks[keys[row["cell_id"]]] = None if row["needs_manual_grade"] else mark_of(row)
    for standing, row in rows(copies.join(COMMENT), COMMENT):
        if row["manual_comment"]:
            standing.comments[keys[row["cell_id"]]] = row["manual_comment"]
