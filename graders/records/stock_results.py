"""The results of an assignment that is not in Python, which nbgrader has graded by itself.

nbgrader keeps no fingerprint, so its graded notebooks are compared with the submission and with
today's tests.
"""

from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from sqlalchemy import Connection, select

from graders.course.folder import Course
from graders.notebook.notices import NeedsReview
from graders.notebook.submitted_cells import Cell, read_cells
from graders.store.folders import short_digest, time_in
from graders.store.gradebook import GradeRows
from graders.store.registered import SOURCE_CELL, Registered
from graders.store.results import CellResult, Result


@dataclass(frozen=True)
class Outdated:
    why: str


class StockResults:
    def __init__(
        self, course: Course, db: Connection, assignment: Registered, students: list[str]
    ) -> None:
        self._course, self._assignment = course, assignment
        self._rows = GradeRows(db, assignment, students)
        fixed = select(SOURCE_CELL.c.name, SOURCE_CELL.c.source).filter_by(
            locked=True, cell_type="code"
        )
        self._tests = {
            notebook: {row.name: row.source for row in db.execute(fixed.filter_by(notebook_id=id))}
            for notebook, id in assignment.notebooks.items()
        }

    def of(self, student: str) -> Result | Outdated:
        """For a student who has handed in."""
        name, entry = self._assignment.name, self._rows.entry(student)
        sent, graded = (self._course.folder(s, name, student) for s in ("submitted", "autograded"))
        remedy = f"run `nbgrader autograde {name} --force`"
        try:
            if change := self._change(sent, graded):
                return Outdated(f"it is not in Python, and {change}: {remedy}")
        except NeedsReview as review:
            return Outdated(review.cause.english)
        notebooks: dict[str, dict[str, CellResult]] = {own: {} for own in entry.notebooks}
        for key, grade in entry.grades.items():
            notebooks[key[0]][key[1]] = CellResult(
                grade["auto_score"], self._assignment.points[key]
            )
        time = entry.row["timestamp"] and entry.row["timestamp"].replace(tzinfo=UTC)
        return Result(
            assignment=name,
            student=student,
            status="graded",
            score=sum(grade["auto_score"] or 0 for grade in entry.grades.values()),
            max_score=self._assignment.max_score,
            notebooks=notebooks,
            submitted_at=time,
            submission_digest=short_digest(time),
            checks_digest=short_digest(self._tests),
        )

    def _change(self, sent: Path, graded: Path) -> str:
        if not graded.is_dir():
            return "nbgrader has not graded it"
        if time_in(sent, self._course.zone) != time_in(graded, self._course.zone):
            return "another submission has come"
        for notebook, tests in self._tests.items():
            theirs, run = (_cells(folder / f"{notebook}.ipynb") for folder in (sent, graded))
            if _work(theirs) != _work(run):
                return "another submission has come"
            if any(tests.get(cell.grade_id, cell.source) != cell.source for cell in run):
                return "the checks have changed"
        return ""


def _cells(path: Path) -> list[Cell]:
    return read_cells(path.name, path.read_bytes(), "")[0] if path.is_file() else []


def _work(cells: list[Cell]) -> list[str]:
    """nbgrader leaves these texts as the student wrote them."""
    return [cell.source for cell in cells if cell.nbgrader.get("solution") or not cell.grade_id]
