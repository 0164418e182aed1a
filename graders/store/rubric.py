"""A question's reusable items, and the marks and comments that are made of them.

nbgrader's score and comment stay the record. Beside them lies the choice that gave them, which
holds for as long as nobody changes the score in another way. A choice keeps the direction in which
it was counted, so that changing the question's direction moves no mark.
"""

import math
from collections.abc import Iterable
from functools import cached_property

import msgspec
from msgspec import Struct, structs
from sqlalchemy import Connection, Executable, bindparam, select

from graders.errors import ArbresError
from graders.store.connection import put
from graders.store.events import log
from graders.store.folders import short_digest
from graders.store.marks import Cell, Conflict, Mark, marks_of, write_comment, write_mark
from graders.store.registered import GRADE, Registered
from graders.store.schema import DIRECTION, MARKING, RUBRIC

MOST_ITEMS = 30
LONGEST_COMMENT = 10_000
_MARKING = select(MARKING).filter_by(grade_id=bindparam("id"))
_IN_DIRECTION = (
    select(MARKING.c.grade_id)
    .join(GRADE, GRADE.c.id == MARKING.c.grade_id)
    .where(GRADE.c.cell_id == bindparam("cell"), MARKING.c.choice["typed"].as_float().is_(None))
    .where(MARKING.c.choice["deducts"].as_boolean() == bindparam("deducts"))
)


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
    deducts: bool = False
    """Whether the items count from the maximum, and not from 0."""
    reworded: list[int] = []
    """The items whose comments were edited in Formgrader, and now lie in the note."""

    @property
    def is_derived(self) -> bool:
        return self.typed is None and bool(self.items)


class Rubric:
    def __init__(self, db: Connection, assignment: Registered, cell: Cell) -> None:
        self._db, self._assignment, self._cell = db, assignment, cell

    @cached_property
    def items(self) -> dict[int, Item]:
        ours = select(RUBRIC).where(RUBRIC.c.question == self._cell.key).order_by(RUBRIC.c.id)
        return {row.id: Item(row.id, row.points, row.comment) for row in self._db.execute(ours)}

    @property
    def deducts(self) -> bool | None:
        """Whether new marks count from the maximum. Unless it was said, the first item tells."""
        said = select(DIRECTION.c.deducts).where(DIRECTION.c.question == self._cell.key)
        if (deducts := self._db.scalar(said)) is not None:
            return bool(deducts)
        return next((item.points < 0 for item in self.items.values() if item.points), None)

    def counted_otherwise(self, marks: Iterable[Mark]) -> int:
        """How many of these marks are made of items that count in the other direction."""
        cell = self._assignment.graded.get((self._cell.notebook, self._cell.name))
        others = set(self._db.scalars(_IN_DIRECTION, {"cell": cell, "deducts": not self.deducts}))
        return sum(self.choice_behind(mark).is_derived for mark in marks if mark.id in others)

    def choice_behind(self, mark: Mark) -> Choice:
        """Of a mark that does not count, only a comment on the present answer is left."""
        if mark.why_invalid:
            return Choice(note="" if mark.is_for_earlier_answer else mark.comment)
        choice = self._stored(mark.id, mark.manual)
        if not choice or self.score(choice) != mark.manual:
            return Choice([], mark.manual, mark.comment)
        if self._comment(choice) == mark.comment.removesuffix("\n"):
            return choice
        quoted = self._comment(structs.replace(choice, note=""))
        if mark.comment.startswith(f"{quoted}\n"):
            return structs.replace(choice, note=mark.comment.removeprefix(quoted).strip())
        return structs.replace(choice, note=mark.comment, reworded=choice.items)

    def is_stale(self, grade_id: str, score: float | None) -> bool:
        """Whether this manual score was made of items that no longer give it."""
        choice = self._stored(grade_id, score)
        return bool(choice and self.score(choice) != score)

    def _stored(self, grade_id: str, score: float | None) -> Choice | None:
        row = self._db.execute(_MARKING, {"id": grade_id}).first()
        return msgspec.convert(row.choice, Choice) if row and row.score == score else None

    def _choices(self) -> list[tuple[Mark, Choice]]:
        marks = marks_of(self._db, self._assignment, self._cell)
        return [(mark, self.choice_behind(mark)) for mark in marks]

    def _chosen(self, choice: Choice) -> list[Item]:
        return [item for item in self.items.values() if item.id in choice.items]

    def _comment(self, choice: Choice) -> str:
        quoted = (item.comment for item in self._chosen(choice) if item.id not in choice.reworded)
        return "\n\n".join(filter(None, [*quoted, choice.note]))

    def score(self, choice: Choice) -> float | None:
        """It stays between 0 and the question's points."""
        points = [item.points for item in self._chosen(choice)]
        if choice.typed is not None or not points:
            return choice.typed
        start = self._cell.points if choice.deducts else 0
        return min(max(round(start + sum(points), 6), 0), self._cell.points)

    def toggled(self, choice: Choice, item: int) -> Choice:
        """With an item given or taken back, and counted in the question's direction."""
        items = sorted({*choice.items} ^ {item})
        return structs.replace(choice, items=items, typed=None, deducts=self._keep_direction())

    def apply(self, mark: Mark, choice: Choice, who: str) -> None:
        """As `write_mark`. A held mark stays held until a choice gives another score."""
        require_short(choice.note)
        score, chosen, comment = self.score(choice), self._chosen(choice), self._comment(choice)
        if comment and mark.is_for_earlier_answer and comment == mark.comment:
            comment += "\n"  # only an edited comment is taken to be about the new answer
        drops_override = mark.is_for_earlier_answer and mark.automatic is not None
        if score is None and mark.why_invalid and not drops_override:
            write_comment(self._db, self._cell, mark, comment, who)
            return
        write_mark(self._db, self._cell, mark, score, comment, who)
        kept = msgspec.to_builtins(structs.replace(choice, items=[item.id for item in chosen]))
        self._db.execute(MARKING.delete().where(MARKING.c.grade_id == mark.id))
        self._db.execute(MARKING.insert().values((mark.id, kept, score, comment)))

    def add(self, points: float | None, comment: str, who: str) -> None:
        if len(self.items) >= MOST_ITEMS:
            raise ArbresError(f"Not saved: a question has at most {MOST_ITEMS} items.")
        values = self._checked(points, comment)
        self._keep_direction()
        self._db.execute(RUBRIC.insert().values(question=self._cell.key, **values))
        self._changed(who, f"added the item {points:+g}, {comment!r}")

    def change(self, before: Item, points: float | None, comment: str, who: str) -> None:
        """Every mark that has it follows."""
        values = self._checked(points, comment)
        update = RUBRIC.update().where(RUBRIC.c.id == before.id).values(values)
        self._edit(before, update, who, f"{points:+g}, {comment!r}")

    def remove(self, before: Item, who: str) -> None:
        """An answer that had no other goes back in the queue."""
        self._edit(before, RUBRIC.delete().where(RUBRIC.c.id == before.id), who, "nothing")

    def direct(self, deducts: bool, who: str) -> None:
        """Set the direction of the marks to come. Those that were given keep their own."""
        put(self._db, DIRECTION, {"question": self._cell.key}, {"deducts": deducts})
        self._changed(who, "deducts from the maximum" if deducts else "adds from 0")

    def as_shown(self, id: int, shown: str) -> Item:
        if id not in self.items or self.items[id].state != shown:
            raise Conflict("Not saved: someone has just changed this item.")
        return self.items[id]

    def _keep_direction(self) -> bool:
        """Once it is known, it is written down, so that no later item or mark can turn it."""
        if (deducts := self.deducts) is not None:
            put(self._db, DIRECTION, {"question": self._cell.key}, {"deducts": deducts})
        return bool(deducts)

    def _edit(self, before: Item, edit: Executable, who: str, after: str) -> None:
        self._keep_direction()
        choices = self._choices()
        self._db.execute(edit)
        self._changed(who, f"the item {before.points:+g}, {before.comment!r} → {after}")
        for mark, choice in choices:
            if before.id in choice.items:
                self.apply(mark, choice, f"{who}, by the rubric")

    def _changed(self, who: str, change: str) -> None:
        vars(self).pop("items", None)
        log(self._db, who, self._cell.assignment, "", f"{self._cell.name}: {change}")

    def _checked(self, points: float | None, comment: str) -> dict[str, object]:
        most = self._cell.points
        if points is None or math.isnan(points) or abs(points) > most:
            raise ArbresError(f"Not saved: an item is worth from {-most:g} to {most:g}.")
        require_short(comment)
        return {"points": points, "comment": comment}


def require_short(comment: str) -> None:
    if len(comment) > LONGEST_COMMENT:
        raise ArbresError(f"Not saved: a comment has at most {LONGEST_COMMENT:,} characters.")
