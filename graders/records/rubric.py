"""A question's reusable items, and the marks and comments that are made of them.

nbgrader's score and comment stay the record. Beside them lies the choice that gave them, which
holds only for as long as nobody changes them in another way.
"""

import math
from collections.abc import Callable
from functools import cached_property

import msgspec
from msgspec import Struct, structs
from sqlalchemy import Connection, select

from graders.errors import ArbresError
from graders.records.change_log import log
from graders.records.marks import Cell, Conflict, Mark, marks_of, write_mark
from graders.records.own_tables import MARKING, RUBRIC
from graders.records.submitted_files import short_digest

MOST_ITEMS = 30
LONGEST_COMMENT = 10_000


class Item(Struct, frozen=True):
    id: int
    points: float
    comment: str

    @property
    def state(self) -> str:
        return short_digest(self)


class Choice(Struct, frozen=True):
    items: list[int] = []
    typed: float | None = None
    """A mark that replaces the items' points."""
    note: str = ""


class Rubric:
    def __init__(self, db: Connection, cell: Cell) -> None:
        self._db, self._cell = db, cell

    @cached_property
    def items(self) -> dict[int, Item]:
        ours = select(RUBRIC).where(RUBRIC.c.question == self._cell.key).order_by(RUBRIC.c.id)
        return {row.id: Item(row.id, row.points, row.comment) for row in self._db.execute(ours)}

    def choice_behind(self, mark: Mark) -> Choice:
        """For a mark that was given to an earlier answer, none."""
        if mark.is_awaited and mark.manual is not None:
            return Choice()
        row = self._db.execute(select(MARKING).where(MARKING.c.grade_id == mark.id)).first()
        if row and (row.score, row.comment) == (mark.manual, mark.comment):
            return msgspec.convert(row.choice, Choice)
        return Choice([], mark.manual, mark.comment)

    def _chosen(self, choice: Choice) -> list[Item]:
        return [item for item in self.items.values() if item.id in choice.items]

    def score(self, choice: Choice) -> float | None:
        """Points add up from 0; deductions alone come off the maximum."""
        points = [item.points for item in self._chosen(choice)]
        if choice.typed is not None or not points:
            return choice.typed
        start = self._cell.points if max(points) <= 0 and min(points) < 0 else 0
        return min(max(round(start + sum(points), 6), 0), self._cell.points)

    def apply(self, mark: Mark, choice: Choice, who: str) -> Callable[[Connection], None]:
        """As `write_mark`."""
        _require_short(choice.note)
        score, chosen = self.score(choice), self._chosen(choice)
        comment = "\n\n".join(filter(None, [*(item.comment for item in chosen), choice.note]))
        if comment and mark.is_awaited and mark.manual is not None and comment == mark.comment:
            comment += "\n"  # only an edited comment is taken to be about the new answer
        undo = write_mark(self._db, self._cell, mark, score, comment, who)
        kept = msgspec.to_builtins(structs.replace(choice, items=[item.id for item in chosen]))
        self._db.execute(MARKING.delete().where(MARKING.c.grade_id == mark.id))
        self._db.execute(MARKING.insert().values((mark.id, kept, score, comment)))
        return undo

    def add(self, points: float | None, comment: str, who: str) -> None:
        if len(self.items) >= MOST_ITEMS:
            raise ArbresError(f"Not saved: a question has at most {MOST_ITEMS} items.")
        values = self._checked(points, comment)
        self._db.execute(RUBRIC.insert().values(question=self._cell.key, **values))
        self._changed(who, f"added the item {points:+g}, {comment!r}")

    def change(self, before: Item, points: float | None, comment: str, who: str) -> None:
        """Every copy that has it follows."""
        values = self._checked(points, comment)
        self._db.execute(RUBRIC.update().where(RUBRIC.c.id == before.id).values(values))
        self._follow(before, who, f"{points:+g}, {comment!r}")

    def remove(self, before: Item, who: str) -> None:
        """A copy that had no other goes back in the queue."""
        self._db.execute(RUBRIC.delete().where(RUBRIC.c.id == before.id))
        self._follow(before, who, "nothing")

    def as_shown(self, id: int, shown: str) -> Item:
        if id not in self.items or self.items[id].state != shown:
            raise Conflict("Not saved: someone has just changed this item.")
        return self.items[id]

    def _follow(self, before: Item, who: str, after: str) -> None:
        self._changed(who, f"the item {before.points:+g}, {before.comment!r} → {after}")
        for mark in marks_of(self._db, self._cell):
            if before.id in (choice := self.choice_behind(mark)).items:
                self.apply(mark, choice, f"{who}, by the rubric")

    def _changed(self, who: str, change: str) -> None:
        vars(self).pop("items", None)
        log(self._db, who, self._cell.assignment, "", f"{self._cell.name}: {change}")

    def _checked(self, points: float | None, comment: str) -> dict[str, object]:
        most = self._cell.points
        if points is None or math.isnan(points) or abs(points) > most:
            raise ArbresError(f"Not saved: an item is worth from {-most:g} to {most:g}.")
        _require_short(comment)
        return {"points": points, "comment": comment}


def _require_short(comment: str) -> None:
    if len(comment) > LONGEST_COMMENT:
        raise ArbresError(f"Not saved: a comment has at most {LONGEST_COMMENT:,} characters.")
