"""The scores of Formgrader's tables, from `standings`. Only a final grade is shown as a number.

Each function gives fields of a row of nbgrader's API. `shown` is ours: by the class of a cell of
the table, what `lists.js` writes in it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import Standing, standings
from graders.store.registered import CellKey, registered

Row = dict[str, Any]

_PARTS = ("code", "written", "task")
LABELS = {
    "absent": "absent",
    "not_graded": "needs autograding",
    "needs_review": "needs review",
    "awaiting_mark": "needs manual grading",
}


@dataclass
class Scores:
    """The standings of one assignment, with its cells."""

    everyone: dict[str, Standing] = field(default_factory=dict)
    cells: dict[CellKey, tuple[str, float]] = field(default_factory=dict)
    """The part in which each cell counts, and its points."""
    failure: str = ""
    """Why nobody's standing is known."""

    @classmethod
    def of(cls, course: Course, assignment: str, only: list[str] | None = None) -> "Scores":
        try:
            everyone = standings(course, assignment, only)
            released = registered(course, assignment)
            cells = {key: (released.kinds[key], points) for key, points in released.points.items()}
        except (ArbresError, OSError) as error:
            handed_in = course.students("submitted", assignment)
            unknown = {s: Standing(s, s, "", 0, True, outdated_by=str(error)) for s in handed_in}
            return cls(unknown, failure=str(error))
        return cls({standing.student: standing for standing in everyone}, cells)

    def standing(self, student: str) -> Standing:
        return self.everyone.get(student) or Standing(student, student, "", self._most(None, ""))

    def of_student(self, student: str, notebook: str | None = None) -> Row:
        standing = self.standing(student)
        label = LABELS.get(standing.status, standing.status)
        row: Row = {
            "standing": standing.status,
            "why": standing.why,
            "late_submission_penalty": standing.penalty,
            "needs_manual_grade": standing.status in ("awaiting_mark", "needs_review"),
            "shown": {},
        }
        for part in ("", *_PARTS):
            points = self._points(standing, notebook, part)
            _put(row, part, points, self._most(notebook, part), "–" if part else label)
        row["shown"]["score"]["note"] = standing.why or self._penalty_note(standing, notebook)
        return row

    def averages(self, notebook: str | None = None) -> Row:
        """Of the final grades."""
        final = [s for s in self.everyone.values() if s.score is not None]
        pending = sum(s.handed_in for s in self.everyone.values()) - len(final)
        row: Row = {"shown": {}}
        for part in ("", *_PARTS):
            known = [self._points(standing, notebook, part) or 0 for standing in final]
            mean = fmean(known) if known else None
            _put(row, part, mean, self._most(notebook, part), "–", "average_")
        if pending:
            row["shown"]["score"]["note"] = self.failure or f"without {pending} not final"
        if notebook:
            row["shown"] = {f"avg-{name}": cell for name, cell in row["shown"].items()}
        return row

    def _keys(self, notebook: str | None, part: str) -> list[CellKey]:
        wanted = ((key, own) for key, (own, _) in self.cells.items() if notebook in (None, key[0]))
        return [key for key, own in wanted if part in ("", own)]

    def _most(self, notebook: str | None, part: str) -> float:
        return sum(self.cells[key][1] for key in self._keys(notebook, part))

    def _is_whole(self, notebook: str | None) -> bool:
        return len(self._keys(notebook, "")) == len(self.cells)

    def _points(self, standing: Standing, notebook: str | None, part: str) -> float | None:
        """The grade itself, or some of its marks, from which no penalty is taken."""
        if not part and (standing.score is None or self._is_whole(notebook)):
            return standing.score
        marks = [standing.marks.get(key) for key in self._keys(notebook, part)]
        if standing.status not in ("graded", "awaiting_mark") or None in marks:
            return None
        return sum(mark or 0 for mark in marks)

    def _penalty_note(self, standing: Standing, notebook: str | None) -> str:
        if not standing.penalty or standing.score is None:
            return ""
        when = "after" if self._is_whole(notebook) else "before the assignment's"
        return f"{when} late penalty of {_number(standing.penalty)}"


def overall(student: str, assignments: Mapping[str, Scores]) -> Row:
    """The sum of the student's grades, once all that was handed in is final."""
    theirs = {name: scores.standing(student) for name, scores in assignments.items()}
    final = [standing for standing in theirs.values() if standing.score is not None]
    pending = any(s.handed_in and s.score is None for s in theirs.values())
    points = sum(s.score or 0 for s in final) if final and not pending else None
    row: Row = {"shown": {}}
    _put(row, "", points, sum(s.max_score for s in final), "not final" if pending else "–")
    others = ((name, s.status) for name, s in theirs.items() if s.score is None)
    row["shown"]["score"]["note"] = "; ".join(f"{n}: {LABELS.get(s, s)}" for n, s in others)
    return row


def _put(
    row: Row, part: str, points: float | None, most: float, instead: str, prefix: str = ""
) -> None:
    name = f"{part}_score".lstrip("_")
    row[prefix + name], row[f"max_{name}"] = points, most
    row["shown"][name.replace("_", "-")] = {
        "text": instead if points is None else f"{_number(points)} / {_number(most)}",
        "order": -1 if points is None else points / (most or 1),
    }


def _number(points: float) -> str:
    return f"{round(points, 2):g}"
