"""One question's answers, in piles of identical ones, and the marking of a pile.

This reads the answers that are recorded, and no standing, so that it stays quick in a large class.
An answer that is about to be replaced can thus be marked, and that mark will not count.
"""

import time
from collections.abc import Callable

from msgspec import Struct
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.store.changed_points import follow_points
from graders.store.folders import short_digest
from graders.store.groups import groups_of
from graders.store.ledger import reading, writing
from graders.store.marked_versions import is_one_of_a_kind
from graders.store.marks import Cell, Conflict, Mark, marks_of, require_points
from graders.store.registered import Registered, registered
from graders.store.rubric import Choice, Rubric
from graders.store.shared_marks import adjusted_among, share

CLAIM_SECONDS = 120


class Pile(Struct, frozen=True):
    marks: list[Mark]
    """They all have the same score and comment."""
    senders: set[object]
    """The groups, and the students who work alone, whose answer it is."""
    is_adjusted: bool
    """Whether it is one member's mark, which is not their group's."""

    @property
    def first(self) -> Mark:
        return self.marks[0]

    @property
    def is_blank(self) -> bool:
        return not self.first.likeness

    @property
    def state(self) -> str:
        """Changes with anything that whoever marks it should have seen."""
        return short_digest(self.marks)


def caught_up(course: Course, assignment: str) -> Registered:
    """For whoever shows or changes marks, as nbgrader by itself may have changed the points."""
    with reading(course) as db:
        follow_points(db, released := registered(course, assignment))
    return released


def piles_of(db: Connection, course: Course, cell: Cell) -> list[Pile]:
    """In an order that marking does not change, and that tells nothing of the names."""
    piles: dict[object, Pile] = {}
    present = course.in_sight("submitted", cell.assignment)
    marks = sorted(marks_of(db, caught_up(course, cell.assignment), cell), key=lambda m: m.id)
    groups = groups_of(db, cell.assignment)
    adjusted = adjusted_among(db, [mark.id for mark in marks if mark.student in groups])
    for mark in marks:
        if mark.likeness is not None and mark.student in present:
            is_adjusted = mark.id in adjusted
            sender = mark.student if is_adjusted else groups.get(mark.student, mark.student)
            # The same code may give other results.
            is_own = (
                is_adjusted or is_one_of_a_kind(mark.likeness) or (cell.is_code and mark.likeness)
            )
            answer = (sender, mark.version) if is_own else mark.likeness
            alike = answer, mark.manual, mark.comment, mark.is_awaited, mark.why_invalid
            pile = piles.setdefault(alike, Pile([], set(), is_adjusted))
            pile.marks.append(mark)
            pile.senders.add(sender)
    return list(piles.values())


def mark_pile(
    course: Course,
    cell: Cell,
    id: str,
    state: str,
    change: Callable[[Rubric, Choice], Choice],
    who: str,
) -> None:
    """Only if the pile is still in that `state`. `change` makes its new choice from its own."""
    with writing(course) as db:
        require_points(released := registered(course, cell.assignment), cell)
        found = (p for p in piles_of(db, course, cell) if any(mark.id == id for mark in p.marks))
        if not (pile := next(found, None)) or pile.state != state:
            raise Conflict("Not saved: this answer or its mark has just changed.")
        rubric = Rubric(db, released, cell)
        choice = change(rubric, rubric.choice_behind(pile.first))
        for mark in pile.marks:
            rubric.apply(mark, choice, who)
        share(db, released, {m.student for m in pile.marks}, who, [(cell.notebook, cell.name)])


class Claims:
    """Which answer each marker has on screen, so that the others are sent to different ones."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, float]] = {}

    def hold(self, marker: str, pile: Pile) -> None:
        self._held[marker] = pile.first.id, time.monotonic() + CLAIM_SECONDS

    def others_on(self, pile: Pile, marker: str) -> list[str]:
        return [
            other
            for other, (id, until) in list(self._held.items())
            if other != marker and id == pile.first.id and until > time.monotonic()
        ]
