"""What becomes of marks when a release changes their question's points.

A mark made of rubric items is derived again. A typed mark keeps its number, and is held until a
person confirms it or the points come back. nbgrader can change points without us, so the points
that each question's marks rest on are recorded, and compared whenever results are stored.
"""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, inspect, select, text

from graders.records.change_log import log
from graders.records.marks import CELLS, GRADE, Cell, Mark, marks_of
from graders.records.own_tables import HELD_MARK, MARKING, POINTS, TABLES, put
from graders.records.rubric import Rubric

RELEASE = "a release"
"""The author of these changes, in the log."""


def follow_points(db: Connection, assignment: str) -> list[str]:
    """Bring the marks into line with the registered points, and say what that changed."""
    TABLES.create_all(db)
    _forget_confirmed(db)
    recorded, said = _recorded(db), []
    for notebook, name, points in db.execute(text(CELLS), {"assignment": assignment}).all():
        cell = Cell(assignment, notebook, name, points)
        if (before := recorded.get(cell.key)) == points:
            continue
        put(db, POINTS, {"question": cell.key}, {"points": points})
        if before is None:
            _hold_stale_marks(db, cell)
        elif outcome := _follow(db, cell, before):
            said.append(f"{name}: from {before:g} to {points:g} points. {outcome}")
            log(db, RELEASE, assignment, "", said[-1])
    return said


def _follow(db: Connection, cell: Cell, before: float) -> str:
    as_before = replace(cell, points=before)
    earlier, rubric = Rubric(db, as_before), Rubric(db, cell)
    followed = held = freed = 0
    for mark in (mark for mark in marks_of(db, as_before) if mark.manual is not None):
        if (choice := earlier.choice_behind(mark)).is_derived:
            rubric.apply(mark, choice, f"{RELEASE}, by the rubric")
            followed += 1
        elif mark.out_of == cell.points:
            db.execute(HELD_MARK.delete().where(HELD_MARK.c.grade_id == mark.id))
            freed += 1
        else:
            _hold(db, mark, mark.out_of if mark.is_held else before)
            held += 1
    counts = {
        "Rubric marks that follow": followed,
        "Typed marks to confirm": held,
        "Typed marks that are back under their own points": freed,
    }
    return " ".join(f"{what}: {count}." for what, count in counts.items() if count)


def _hold_stale_marks(db: Connection, cell: Cell) -> None:
    """Before points were recorded, a release could leave a mark that its items no longer give."""
    rubric = Rubric(db, cell)
    for mark in marks_of(db, cell) if rubric.items else ():
        if not mark.is_awaited and rubric.is_stale(mark.id, mark.manual):
            _hold(db, mark, None)


def _hold(db: Connection, mark: Mark, out_of: float | None) -> None:
    put(db, HELD_MARK, {"grade_id": mark.id}, {"score": mark.manual, "points": out_of})
    db.execute(GRADE.update().where(GRADE.c.id == mark.id).values(needs_manual_grade=True))


def _forget_confirmed(db: Connection) -> None:
    """Formgrader confirms a mark by clearing `needs_manual_grade`, and a new mark does as well."""
    same = (GRADE.c.id == HELD_MARK.c.grade_id) & (GRADE.c.manual_score == HELD_MARK.c.score)
    confirmed = ~select(GRADE).where(same & GRADE.c.needs_manual_grade).exists()
    if db.execute(select(HELD_MARK).where(confirmed)).first():  # most calls write nothing
        db.execute(HELD_MARK.delete().where(confirmed))


def _recorded(db: Connection) -> dict[str, float]:
    return {row.question: row.points for row in db.execute(select(POINTS))}


class HeldMarks:
    """Tells the marks that were given under other points or items than today's. It writes nothing.

    A mark does not follow its items while it waits, so it is compared with them before it counts.
    """

    def __init__(self, db: Connection) -> None:
        exists = inspect(db).has_table
        self._db, self._has_rubrics = db, exists(MARKING.name)
        self._recorded = _recorded(db) if exists(POINTS.name) else {}
        rows = db.execute(select(HELD_MARK)) if exists(HELD_MARK.name) else ()
        self._held = {row.grade_id: row.score for row in rows}

    def holds(self, cell: Cell, grade: dict[str, Any]) -> bool:
        if grade["manual_score"] is None:
            return False
        if self._recorded.get(cell.key, cell.points) != cell.points:
            return True  # it has yet to follow
        id, score = grade["id"], grade["manual_score"]
        return bool(grade["needs_manual_grade"]) and (
            self._held.get(id) == score
            or (self._has_rubrics and Rubric(self._db, cell).is_stale(id, score))
        )
