"""All that waits for a person in an assignment: answers to mark, and cases to settle."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from graders.records.overview import Overview, overview
from graders.records.standing import Standing, Status
from graders.store.groups import groups_of
from graders.store.ledger import reading
from graders.store.marks import Cell, marks_of
from graders.store.registered import Registered, roster
from graders.store.second_looks import second_looks
from graders.web.piles import caught_up
from graders.web.released import Released, ScoredSection

_LISTED = 20


@dataclass(frozen=True)
class Question:
    part: ScoredSection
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
    left: int
    """How many submissions those are. Here and in `submissions`, a group counts once."""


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
    more: int = 0
    """How many other students may have a task. They are listed as these are settled."""
    statuses: Mapping[str, Status] = field(default_factory=dict)
    """Those of the `Overview`."""


def questions_of(released: Released) -> list[Question]:
    return [Question(part, part.marked_cell) for part in released.parts if part.marked_cell]


def queue_of(released: Released, only: set[str] | None = None) -> Queue:
    """Whoever is graded and has no final grade is in it, under a question or by name."""
    with reading(released.course) as db:
        seen = overview(released.today, entry := caught_up(released.course, released.name))
        seen = seen if only is None else seen.among(only)
        groups, questions = groups_of(db, released.name), []

        def count(students: set[str]) -> int:
            return len({groups.get(student, student) for student in students})

        for question in questions_of(released):
            awaited = seen.awaited[question.cell.notebook, question.cell.name] & seen.readable
            questions.append(Progress(question, count(seen.readable), awaited, count(awaited)))
        flagged = _flagged(released, seen, questions)
        once: dict[object, Task] = {}
        for standing in released.standings(flagged[:_LISTED]) if flagged else ():
            whose = groups.get(standing.student, standing.student)
            for reason in _reasons(db, released, entry, questions, standing):
                once.setdefault((whose, reason), Task(standing.student, standing.name, reason))
        tasks = [*once.values()]
        asked = [look for look in second_looks(db, released.name) if look.reply is None]
        asked = [look for look in asked if only is None or look.student in only]
        names = roster(released.course) if asked else {}
    for look in asked:
        name, _ = names.get(look.student, (look.student, ""))
        title = released.cell_title(look.notebook, look.cell)
        tasks.append(Task(look.student, name, f"asks for a second look at {title}"))
    return Queue(questions, tasks, len(flagged[_LISTED:]), seen.statuses)


def _flagged(released: Released, seen: Overview, questions: Sequence[Progress]) -> list[str]:
    """The students for whom marking by question may not be enough."""
    by_question = {(each.question.cell.notebook, each.question.cell.name) for each in questions}
    otherwise = set().union(*(who for key, who in seen.awaited.items() if key not in by_question))
    return sorted(
        student
        for student, status in seen.statuses.items()
        if status == "needs_review"
        or (status == "awaiting_mark" and student in otherwise)
        or (
            status == "absent"
            and released.course.folder("autograded", released.name, student).exists()
        )
    )


def _reasons(
    db: Connection,
    released: Released,
    entry: Registered,
    questions: Sequence[Progress],
    standing: Standing,
) -> Iterator[str]:
    """Why this student's grade waits, beside the answers that are marked by question."""
    if standing.why and standing.status != "not_graded":
        yield standing.why
    elif standing.status == "awaiting_mark":
        listed = {each.question.cell for each in questions if standing.student in each.awaited}
        for cell in (cell for part in released.parts for cell in part.cells if cell not in listed):
            if standing.marks.get((cell.notebook, cell.name), 0) is None:
                why = "".join(m.why_invalid for m in marks_of(db, entry, cell, standing.student))
                title = released.cell_title(cell.notebook, cell.name)
                yield f"{title} awaits a mark. {why}".strip()
