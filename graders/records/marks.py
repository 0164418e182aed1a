"""Reading one cell's marks across the class, and writing one without overwriting another's."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from nbgrader import api
from sqlalchemy import Connection, text

from graders.course.gradebook_summary import COMMENTS, GRADES
from graders.errors import ArbresError
from graders.records.change_log import log, mark_change

GRADE, COMMENT = api.Grade.__table__, api.Comment.__table__
CELLS = """SELECT k.name, c.name, p.max_score FROM base_cell c
    JOIN (SELECT id, max_score FROM grade_cells UNION ALL SELECT id, max_score FROM task_cells) p
        ON p.id = c.id
    JOIN notebook k ON k.id = c.notebook_id JOIN assignment a ON a.id = k.assignment_id
    WHERE a.name = :assignment"""
"""The notebook, the name and the points of each cell that has points."""
_OF_CELL = """JOIN notebook k ON k.id = n.notebook_id JOIN base_cell c ON c.id = t.cell_id
    WHERE a.name = :assignment AND k.name = :notebook AND c.name = :name"""
_GRADES = f"""SELECT s.student_id, t.id, t.manual_score, t.auto_score, t.needs_manual_grade,
    h.grade_id IS NOT NULL AND t.needs_manual_grade, h.points {GRADES}
    LEFT JOIN arbres_held_mark h ON h.grade_id = t.id AND h.score = t.manual_score {_OF_CELL}"""
_COMMENTS = f"SELECT s.student_id, t.id, t.manual_comment {COMMENTS} {_OF_CELL}"

_State = tuple[float | None, bool, str]
"""A manual score, whether a mark is awaited, and a comment."""


class Conflict(ArbresError):
    """What was to be changed is no longer as it was shown."""


@dataclass(frozen=True)
class Cell:
    """A cell that has points."""

    assignment: str
    notebook: str
    name: str
    points: float
    is_code: bool = False

    @property
    def key(self) -> str:
        return f"{self.assignment}/{self.notebook}/{self.name}"


@dataclass(frozen=True)
class Mark:
    student: str
    id: str
    """Of nbgrader's grade. It does not tell whose it is."""
    manual: float | None
    automatic: float | None
    is_awaited: bool
    """Whether there is no score, or only one that a person must confirm or replace."""
    comment_id: str | None
    comment: str
    points: float
    is_held: bool
    """Whether it awaits that because the question's points have changed."""
    out_of: float | None
    """The points under which a held mark was given, if they are known."""

    @property
    def is_for_earlier_answer(self) -> bool:
        is_possible = self.manual is not None and not mark_fault(self.manual, None, self.points)
        return self.is_awaited and is_possible and not self.is_held

    @property
    def doubt(self) -> str:
        """Why a mark that was given does not count, or nothing."""
        if not self.is_awaited or self.manual is None:
            return ""
        if self.is_for_earlier_answer:
            return f"Handed in again. The earlier answer had {self.manual:g}"
        then = "" if self.out_of is None else f" out of {self.out_of:g}"
        return f"It had {self.manual:g}{then}, and the question is now worth {self.points:g}"


def marks_of(db: Connection, cell: Cell, student: str | None = None) -> list[Mark]:
    only = "" if student is None else " AND s.student_id = :student"
    values = vars(cell) | {"student": student}
    said = {s: (id, c or "") for s, id, c in db.execute(text(_COMMENTS + only), values)}
    marks = []
    for s, id, manual, auto, awaited, held, out_of in db.execute(text(_GRADES + only), values):
        is_awaited = bool(awaited or mark_fault(manual, None, cell.points))
        comment_id, comment = said.get(s, (None, ""))
        points = cell.points, bool(held), out_of if held else None
        marks.append(Mark(s, id, manual, auto, is_awaited, comment_id, comment, *points))
    return marks


def mark_fault(mark: float | None, extra_credit: float | None, points: float) -> str:
    """What is wrong with a cell's manual mark, or nothing."""
    if mark is not None and not 0 <= mark <= points:
        return f"the mark {mark:g} is not between 0 and {points:g}"
    if extra_credit is not None and not 0 <= extra_credit < math.inf:
        return f"the extra credit {extra_credit:g} is not a number from 0 up"
    return ""


def typed_number(typed: object) -> float | None:
    """With a dot or a comma. None if nothing was typed."""
    written = "" if typed is None else str(typed).strip()
    try:
        return float(written.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if written else None
    except ValueError as error:
        raise ArbresError(f"Not saved: {written!r} is not a number.") from error


def write_mark(
    db: Connection, cell: Cell, mark: Mark, score: float | None, comment: str, who: str
) -> Callable[[Connection], None]:
    """Replace `mark`, provided that it still stands. Returns what undoes that."""
    if fault := mark_fault(score, None, cell.points):
        raise ArbresError(f"Not saved: {fault}.")
    return _write(db, cell, mark, (score, score is None and mark.automatic is None, comment), who)


def write_comment(
    db: Connection, cell: Cell, mark: Mark, comment: str, who: str
) -> Callable[[Connection], None]:
    """As `write_mark`, but the score is neither changed nor confirmed."""
    return _write(db, cell, mark, (mark.manual, mark.is_awaited, comment), who)


def _write(
    db: Connection, cell: Cell, mark: Mark, after: _State, who: str
) -> Callable[[Connection], None]:
    before = mark.manual, mark.is_awaited, mark.comment

    def swap(db: Connection, old: _State, new: _State, author: str) -> None:
        stands = (GRADE.c.id == mark.id) & GRADE.c.manual_score.is_not_distinct_from(old[0])
        values = {"manual_score": new[0], "needs_manual_grade": new[1]}
        written = [db.execute(GRADE.update().where(stands).values(values))]
        if mark.comment_id and new[2] != old[2]:
            said = COMMENT.c.manual_comment
            stands = (COMMENT.c.id == mark.comment_id) & ((said == old[2]) | said.is_(None))
            written += [db.execute(COMMENT.update().where(stands).values({said: new[2] or None}))]
        if not all(each.rowcount for each in written):
            raise Conflict("Not saved: someone has just changed this mark.")
        if new != old:
            change = mark_change(cell.name, old[0], new[0]) + ", comment" * (new[2] != old[2])
            log(db, author, cell.assignment, mark.student, change)

    swap(db, before, after, who)
    # This is read after the write, when no release can come in between any more.
    if (cell.notebook, cell.name, cell.points) not in db.execute(text(CELLS), vars(cell)).all():
        raise Conflict(f"Not saved: a release has just changed the points of {cell.name}.")
    return lambda db: swap(db, after, before, "arbres, as the answer changed meanwhile")
