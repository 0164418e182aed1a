"""The log of who changed what, and the choices of which submission counts."""

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.store import journal
from graders.store.facts import Event, event, selection
from graders.store.ledger import add
from graders.store.schema import EVENT

COMMAND = "command"
"""The author of a change that was made on the command line."""


def log(db: Connection, who: str, assignment: str, student: str, change: str) -> None:
    """`student` is empty for a change that concerns the whole class."""
    journal.insert(db, [event("change", assignment, student, who, change)])


def log_lastingly(course: Course, who: str, change: str) -> None:
    """Log a change to the whole course. No restore undoes such a change, nor its line."""
    add(course, [event("change", "", "", who, change)])


def mark_change(cell: str, before: float | None, after: float | None) -> str:
    shown = ("none" if mark is None else f"{mark:g}" for mark in (before, after))
    return "{}: {} → {}".format(cell, *shown)


def changes(
    db: Connection, assignment: str, student: str | None = None, most: int | None = None
) -> list[Event]:
    """The latest first."""
    logged = selection(Event).where(EVENT.c.assignment == assignment, EVENT.c.change != "")
    logged = logged if student is None else logged.where(EVENT.c.student == student)
    return [Event(*row) for row in db.execute(logged.order_by(EVENT.c.number.desc()).limit(most))]


def choose(
    db: Connection,
    assignment: str,
    student: str,
    id: str | None,
    among: list[str],
    who: str,
    is_inherited: bool = False,
) -> None:
    """With None, the course's rule decides again. A submission that is not `among` the ids that
    there were to choose from competes with the chosen one. A newcomer inherits their group's."""
    said = f"chose the submission {id}" if id else "left it to the rule which submission counts"
    data = {"id": id, "among": among, "is_inherited": is_inherited}
    journal.insert(db, [event("choice", assignment, student, who, said, **data)])
