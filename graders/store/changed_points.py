"""What becomes of marks when a release changes their question's points.

A mark made of rubric items is derived again. A typed mark keeps its number, and is held until a
person confirms it or the points come back. nbgrader can change points without us, so the points
that each question's marks rest on are recorded, and compared whenever results are stored.
"""

from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, select

from graders.store.connection import put, transaction
from graders.store.events import log
from graders.store.marks import Cell, Mark, marks_of
from graders.store.registered import GRADE, Registered
from graders.store.rubric import Rubric
from graders.store.schema import HELD_MARK, POINTS

RELEASE = "a release"
"""The author of these changes, in the log."""
# Formgrader confirms a mark by clearing `needs_manual_grade`, and a new mark does as well.
_IS_SAME = (GRADE.c.id == HELD_MARK.c.grade_id) & (GRADE.c.manual_score == HELD_MARK.c.score)
_IS_CONFIRMED = ~select(GRADE).where(_IS_SAME & GRADE.c.needs_manual_grade).exists()
_CONFIRMED, _POINTS = select(HELD_MARK).where(_IS_CONFIRMED), select(POINTS)


def follow_points(db: Connection, assignment: Registered) -> list[str]:
    """Bring the marks into line with the registered points, and say what that changed.

    A transaction is begun only if there is something to write.
    """
    said = []
    if db.execute(_CONFIRMED).first() or _changed(db, assignment):
        with transaction(db):
            db.execute(HELD_MARK.delete().where(_IS_CONFIRMED))
            for cell, before in _changed(db, assignment):
                put(db, POINTS, {"question": cell.key}, {"points": cell.points})
                if before is None:
                    _hold_stale_marks(db, assignment, cell)
                elif outcome := _follow(db, assignment, cell, before):
                    said.append(
                        f"{cell.name}: from {before:g} to {cell.points:g} points. {outcome}"
                    )
                    log(db, RELEASE, assignment.name, "", said[-1])
    return said


def _changed(db: Connection, assignment: Registered) -> list[tuple[Cell, float | None]]:
    """Each cell whose points are not those that its marks rest on, with those."""
    recorded = _recorded(db)
    cells = (Cell(assignment.name, *key, points) for key, points in assignment.points.items())
    return [(c, recorded.get(c.key)) for c in cells if recorded.get(c.key) != c.points]


def _follow(db: Connection, assignment: Registered, cell: Cell, before: float) -> str:
    as_before = replace(cell, points=before)
    earlier, rubric = Rubric(db, assignment, as_before), Rubric(db, assignment, cell)
    followed = held = freed = 0
    for mark in (mark for mark in marks_of(db, assignment, as_before) if mark.manual is not None):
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


def _hold_stale_marks(db: Connection, assignment: Registered, cell: Cell) -> None:
    """Before points were recorded, a release could leave a mark that its items no longer give."""
    rubric = Rubric(db, assignment, cell)
    for mark in marks_of(db, assignment, cell) if rubric.items else ():
        if not mark.is_awaited and rubric.is_stale(mark.id, mark.manual):
            _hold(db, mark, None)


def _hold(db: Connection, mark: Mark, out_of: float | None) -> None:
    put(db, HELD_MARK, {"grade_id": mark.id}, {"score": mark.manual, "points": out_of})
    db.execute(GRADE.update().where(GRADE.c.id == mark.id).values(needs_manual_grade=True))


def _recorded(db: Connection) -> dict[str, float]:
    return {row.question: row.points for row in db.execute(_POINTS)}


class HeldMarks:
    """Tells the marks that were given under other points or items than today's. It writes nothing.

    A mark does not follow its items while it waits, so it is compared with them before it counts.
    """

    def __init__(self, db: Connection, assignment: Registered) -> None:
        self._db, self._recorded = db, _recorded(db)
        self._rubric = cache(lambda cell: Rubric(db, assignment, cell))

    def holds(self, cell: Cell, grade: dict[str, Any]) -> bool:
        if (score := grade["manual_score"]) is None:
            return False
        if self._recorded.get(cell.key, cell.points) != cell.points:
            return True  # it has yet to follow
        if not grade["needs_manual_grade"]:
            return False
        held = select(HELD_MARK).filter_by(grade_id=grade["id"], score=score)
        return bool(
            self._db.execute(held).first() or self._rubric(cell).is_stale(grade["id"], score)
        )
