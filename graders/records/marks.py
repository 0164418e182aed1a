"""Reading one cell's marks across the class, and writing one without overwriting another's."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, text

from graders.course.gradebook_summary import COMMENTS, GRADES
from graders.errors import ArbresError
from graders.records.change_log import log, mark_change
from graders.records.doubts import mark_fault
from graders.records.gradebook import COMMENT, GRADE

_OF_CELL = """JOIN notebook k ON k.id = n.notebook_id JOIN base_cell c ON c.id = t.cell_id
    WHERE a.name = :assignment AND k.name = :notebook AND c.name = :name"""
_GRADES = f"""SELECT s.student_id, t.id, t.manual_score, t.auto_score, t.needs_manual_grade
    {GRADES} {_OF_CELL}"""
_COMMENTS = f"SELECT s.student_id, t.id, t.manual_comment {COMMENTS} {_OF_CELL}"

_State = tuple[float | None, bool, str]
"""A manual score, whether a mark is awaited, and a comment."""


class Conflict(ArbresError):
    """What was to be changed is no longer as it was shown."""


@dataclass(frozen=True)
class Cell:
    """One that has points."""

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
    """Whether there is no score, or only one that was given to an earlier answer."""
    comment_id: str | None
    comment: str


def marks_of(db: Connection, cell: Cell, student: str | None = None) -> list[Mark]:
    only = "" if student is None else " AND s.student_id = :student"
    values = vars(cell) | {"student": student}
    said = {s: (id, c or "") for s, id, c in db.execute(text(_COMMENTS + only), values)}
    return [
        Mark(s, id, manual, automatic, bool(awaited), *said.get(s, (None, "")))
        for s, id, manual, automatic, awaited in db.execute(text(_GRADES + only), values)
    ]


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
    after = score, score is None and mark.automatic is None, comment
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
    return lambda db: swap(db, after, before, "arbres, as the answer changed meanwhile")
