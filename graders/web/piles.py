"""One question's copies, in piles of identical answers, and the marking of a pile.

This reads one cell of each result and no standing, so that it stays quick in a large class. An
answer that has been replaced meanwhile can thus be marked, and that mark will not count.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.changed_points import follow_points
from graders.records.marked_versions import version_of
from graders.records.marks import Cell, Conflict, Mark, marks_of
from graders.records.own_tables import transaction
from graders.records.results import RESULTS, read_result
from graders.records.rubric import Choice, Rubric
from graders.records.submitted_files import short_digest

CLAIM_SECONDS = 120
WRITING = threading.Lock()
"""Held while a mark or a rubric is read in order to be changed."""


@dataclass(frozen=True)
class _Answer:
    version: str
    likeness: str
    """The same for answers that can be marked together; empty for a blank one."""


@dataclass(frozen=True)
class Pile:
    marks: list[Mark]
    """They all have the same score and comment."""
    versions: list[str]
    is_blank: bool

    @property
    def first(self) -> Mark:
        return self.marks[0]

    @property
    def state(self) -> str:
        """Changes with anything that whoever marks it should have seen."""
        return short_digest(self.marks, self.versions)


@lru_cache(maxsize=50_000)
def _read(folder: Path, cell: Cell, *state: int) -> _Answer | None:
    result = read_result(folder)
    if not result or not (own := result.notebooks.get(cell.notebook, {}).get(cell.name)):
        return None
    version, text = version_of(result, cell.notebook, cell.name), own.answer
    if own.score == 0 and not own.extras:  # the grader found nothing, there or anywhere else
        return _Answer(version, "")
    # The same code may give other results. The work may lie elsewhere in the notebook, or in a
    # file that the text only names.
    is_whole = text and not (cell.is_code or own.untouched or "![" in text or "<img" in text)
    lines = [line.rstrip() for line in (text or "").strip().splitlines()]
    return _Answer(version, short_digest(lines, own.extras) if is_whole else result.student)


def _answer(course: Course, cell: Cell, student: str) -> _Answer | None:
    folder = course.folder("autograded", cell.assignment, student)
    try:
        state = (folder / RESULTS).stat()
    except FileNotFoundError:
        return None
    return _read(folder, cell, state.st_ino, state.st_mtime_ns, state.st_size)


def piles_of(db: Connection, course: Course, cell: Cell) -> list[Pile]:
    """In an order that marking does not change, and that tells nothing of the names."""
    piles: dict[object, Pile] = {}
    for mark in sorted(marks_of(db, cell), key=lambda mark: mark.id):
        if answer := _answer(course, cell, mark.student):
            alike = answer.likeness, mark.manual, mark.comment, mark.is_awaited, mark.doubt
            pile = piles.setdefault(alike, Pile([], [], not answer.likeness))
            pile.marks.append(mark)
            pile.versions.append(answer.version)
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
    with WRITING:
        with transaction(course) as db:
            pile = next((p for p in piles_of(db, course, cell) if p.state == state), None)
            if not pile or id not in (mark.id for mark in pile.marks):
                raise Conflict("Not saved: this answer or its mark has just changed.")
            rubric = Rubric(db, cell)
            choice = change(rubric, rubric.choice_behind(pile.first))
            undoings = [rubric.apply(mark, choice, who) for mark in pile.marks]
        # From here on, a new result finds the mark and sets it aside. One may have come just now.
        answers = (_answer(course, cell, mark.student) for mark in pile.marks)
        if [answer and answer.version for answer in answers] != pile.versions:
            with transaction(course) as db:
                for undo in undoings:
                    undo(db)
            raise Conflict("Not saved: this answer has just been handed in again.")


def catch_up(course: Course, assignment: str) -> None:
    """Before marks are shown or changed, as nbgrader by itself may have changed the points."""
    with WRITING, transaction(course, only_reads=True) as db:
        follow_points(db, assignment)


class Claims:
    """Which copy each marker has on screen, so that the others are sent to different ones."""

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
