"""All that waits for a person in an assignment: answers to mark, and cases to settle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from graders.records.marks import Cell, marks_of
from graders.records.own_tables import transaction
from graders.records.second_looks import second_looks
from graders.records.standing import Standing
from graders.web.edition import Part, Released
from graders.web.piles import catch_up, piles_of


@dataclass(frozen=True)
class Question:
    part: Part
    cell: Cell

    @property
    def address(self) -> tuple[str, ...]:
        return "marking", self.cell.assignment, self.cell.notebook, self.cell.name


@dataclass(frozen=True)
class Progress:
    question: Question
    submissions: int
    awaited: set[str]
    """The students whose answer awaits a mark."""


@dataclass(frozen=True)
class Task:
    """Something that the instructor settles on a student's page."""

    student: str
    name: str
    reason: str


@dataclass(frozen=True)
class Queue:
    questions: Sequence[Progress] = ()
    tasks: Sequence[Task] = ()


def questions_of(released: Released) -> list[Question]:
    return [Question(part, part.marked_cell) for part in released.parts if part.marked_cell]


def queue_of(released: Released, everyone: Sequence[Standing]) -> Queue:
    """Whoever is graded and has no final grade is in it, under a question or by name."""
    catch_up(released.course, released.name)
    names = {standing.student: standing.name for standing in everyone}
    with transaction(released.course) as db:
        questions = [_progress(db, released, question) for question in questions_of(released)]
        tasks = [
            Task(standing.student, standing.name, reason)
            for standing in everyone
            for reason in _reasons(db, released, questions, standing)
        ]
        for look in (look for look in second_looks(db, released.name) if look.reply is None):
            name = names.get(look.student, look.student)
            tasks.append(Task(look.student, name, f"asks for a second look at {look.cell}"))
    return Queue(questions, tasks)


def _progress(db: Connection, released: Released, question: Question) -> Progress:
    marks = [mark for pile in piles_of(db, released.course, question.cell) for mark in pile.marks]
    return Progress(question, len(marks), {mark.student for mark in marks if mark.is_awaited})


def _reasons(
    db: Connection, released: Released, questions: Sequence[Progress], standing: Standing
) -> Iterator[str]:
    """Why this student's grade waits, beside the answers that are marked by question."""
    if standing.why and standing.status != "not_graded":
        yield standing.why
    elif standing.status == "awaiting_mark":
        listed = {each.question.cell for each in questions if standing.student in each.awaited}
        for cell in (cell for part in released.parts for cell in part.cells if cell not in listed):
            if standing.marks.get((cell.notebook, cell.name), 0) is None:
                doubts = "".join(mark.doubt for mark in marks_of(db, cell, standing.student))
                yield f"{cell.name} awaits a mark. {doubts}".strip()
