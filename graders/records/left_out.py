"""The grades that wait because a student's exam answers are spread over files and a draft."""

from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.facts import Event


class LeftOut(Struct, frozen=True):
    """The data of a "left-out" event, which the bell gives to every member of a group."""

    id: str
    """That of their submission at the bell."""
    questions: list[str]
    bell: datetime


def bells_with_left_out(history: History) -> list[LeftOut]:
    """What each of their bells found, settled or not, the oldest first."""
    return [msgspec.convert(e.data, LeftOut) for e in history.facts.events if e.kind == "left-out"]


def unsettled(history: History) -> list[Event]:
    """A bell's finding holds until the staff choose a submission after it, or another comes."""
    return [
        each
        for each in history.facts.events
        if each.kind == "left-out" and history.current and each.data["id"] == history.current.id
        if not history.is_confirmed_since(each.time)
    ]


def left_out(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held."""
    return {
        student: (
            "their last submission lacks what they wrote in their draft or in an earlier file "
            f"({', '.join(found.data['questions'])}). Their page has them all: hand in there a "
            "notebook with all their answers, or choose a submission with "
            f"`arbres submissions {assignment} {student}` or the button Count this one"
        )
        for student, history in histories_having(db, assignment, only, "left-out").items()
        for found in unsettled(history)
    }
