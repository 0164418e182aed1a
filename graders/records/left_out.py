"""The grades that wait because a student's exam answers are partly in a file, partly in a draft."""

from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from graders.records.history import History, histories_having
from graders.store.connection import Students


class LeftOut(Struct, frozen=True):
    """The data of a "left-out" event, which the bell gives to every member of a group."""

    id: str
    """That of their submission at the bell."""
    is_draft: bool
    """Whether that submission is their draft, and not their file."""
    questions: list[str]
    bell: datetime


def left_out_of(history: History) -> LeftOut | None:
    """None once the staff have chosen a submission, or another has come."""
    found = (msgspec.convert(e.data, LeftOut) for e in history.facts.events if e.kind == "left-out")
    current = history.current.id if history.current else None
    return next((each for each in found if each.id == current != history.chosen), None)


def left_out(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held."""
    histories = histories_having(db, assignment, only, "left-out")
    return {
        student: _why(assignment, student, found)
        for student, history in histories.items()
        if (found := left_out_of(history))
    }


def _why(assignment: str, student: str, found: LeftOut) -> str:
    later, earlier = ("draft", "file") if found.is_draft else ("file", "draft")
    return (
        f"their {later} came last, and lacks the answers of their {earlier} to "
        f"{', '.join(found.questions)}. Their page has both: hand in a notebook with all their "
        f"answers, or choose a submission with `arbres submissions {assignment} {student}` or the "
        "button Count this one"
    )
