"""Who changed which grade, and when."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from graders.records.own_tables import LOG, now


def log(db: Connection, who: str, assignment: str, student: str, change: str) -> None:
    """`student` is empty for a change that concerns the whole class."""
    row = {"who": who, "assignment": assignment, "student": student, "change": change}
    db.execute(LOG.insert().values(time=now(), **row))


def mark_change(cell: str, before: float | None, after: float | None) -> str:
    shown = ("none" if mark is None else f"{mark:g}" for mark in (before, after))
    return "{}: {} → {}".format(cell, *shown)


def changes(db: Connection, assignment: str, student: str | None = None) -> Sequence[Any]:
    """The latest first."""
    theirs = select(LOG).where(LOG.c.assignment == assignment).order_by(LOG.c.id.desc())
    return db.execute(theirs if student is None else theirs.where(LOG.c.student == student)).all()
