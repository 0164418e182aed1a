"""Reading one cell's marks across the class, and writing one."""

import math
from dataclasses import dataclass

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select

from graders.errors import ArbresError
from graders.store.events import log, mark_change
from graders.store.registered import COMMENT, ENTRY, ENTRY_NOTEBOOK, GRADE, Registered
from graders.store.schema import HELD_MARK, MARKED_VERSION

_HELD = (HELD_MARK.c.grade_id == GRADE.c.id) & (HELD_MARK.c.score == GRADE.c.manual_score)
_BESIDE = (COMMENT.c.notebook_id == GRADE.c.notebook_id) & (
    COMMENT.c.cell_id == bindparam("answer")
)
_MARKS = (
    select(
        *(ENTRY.c.student_id, GRADE.c.id, GRADE.c.manual_score, GRADE.c.auto_score),
        *(GRADE.c.needs_manual_grade, COMMENT.c.id, COMMENT.c.manual_comment),
        *(HELD_MARK.c.grade_id, HELD_MARK.c.points),
        *(MARKED_VERSION.c.version, MARKED_VERSION.c.likeness),
    )
    .select_from(GRADE.join(ENTRY_NOTEBOOK).join(ENTRY))
    .outerjoin(COMMENT, _BESIDE)
    .outerjoin(HELD_MARK, _HELD)
    .outerjoin(MARKED_VERSION, MARKED_VERSION.c.id == GRADE.c.id)
    .where(GRADE.c.cell_id == bindparam("cell"))
)
_OF_STUDENT = _MARKS.where(
    ENTRY.c.student_id == bindparam("student"), ENTRY.c.assignment_id == bindparam("assignment")
)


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


class Mark(Struct, frozen=True):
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
    version: str | None
    """Of the answer that is recorded. With `likeness`, it is explained in `marked_versions`."""
    likeness: str | None

    @property
    def is_for_earlier_answer(self) -> bool:
        is_possible = self.manual is not None and not mark_fault(self.manual, None, self.points)
        return self.is_awaited and is_possible and not self.is_held

    @property
    def why_invalid(self) -> str:
        """Why a mark that was given does not count, or nothing."""
        if not self.is_awaited or self.manual is None:
            return ""
        if self.is_for_earlier_answer:
            return f"Handed in again. The earlier answer had {self.manual:g}"
        then = "" if self.out_of is None else f" out of {self.out_of:g}"
        return f"It had {self.manual:g}{then}, and the question is now worth {self.points:g}"


def marks_of(
    db: Connection, assignment: Registered, cell: Cell, student: str | None = None
) -> list[Mark]:
    key, marks = (cell.notebook, cell.name), []
    ids = {"cell": assignment.graded.get(key), "answer": assignment.commented.get(key)}
    ids |= {"student": student, "assignment": assignment.id}
    for row in db.execute(_MARKS if student is None else _OF_STUDENT, ids).all():
        who, id, manual, automatic, awaited, comment_id, comment, held, out_of, *answer = row
        is_awaited, is_held = (
            awaited or bool(mark_fault(manual, None, cell.points)),
            awaited and held,
        )
        given = manual, automatic, is_awaited, comment_id, comment or ""
        points = cell.points, bool(is_held), out_of if is_held else None
        marks.append(Mark(who, id, *given, *points, *answer))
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


def require_points(assignment: Registered, cell: Cell) -> None:
    if assignment.points.get((cell.notebook, cell.name)) != cell.points:
        raise Conflict("Not saved: a release has just changed the points of this question.")


def write_mark(
    db: Connection, cell: Cell, mark: Mark, score: float | None, comment: str, who: str
) -> None:
    """Replace `mark`, which was read in the same transaction."""
    if fault := mark_fault(score, None, cell.points):
        raise ArbresError(f"Not saved: {fault}.")
    is_awaited = score is None and mark.automatic is None
    values = {"manual_score": score, "needs_manual_grade": is_awaited}
    db.execute(GRADE.update().filter_by(id=mark.id), values)
    if comment != mark.comment:
        write_comment(db, cell, mark, comment, who, mark_change(cell.name, mark.manual, score))
    elif (score, is_awaited) != (mark.manual, mark.is_awaited):
        log(db, who, cell.assignment, mark.student, mark_change(cell.name, mark.manual, score))


def write_comment(
    db: Connection, cell: Cell, mark: Mark, comment: str, who: str, change: str = ""
) -> None:
    """The score is neither changed nor confirmed. `change` is what the log says of the score."""
    if comment != mark.comment:
        db.execute(
            COMMENT.update().filter_by(id=mark.comment_id), {"manual_comment": comment or None}
        )
        change = change or mark_change(cell.name, mark.manual, mark.manual)
        log(db, who, cell.assignment, mark.student, f"{change}, comment")
