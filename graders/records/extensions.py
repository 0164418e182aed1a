"""An extension ends at a moment. nbgrader keeps only its length, which moves with the due date.

So a table of ours, in the gradebook, keeps the moment beside the length that stood for it. While
that length is unchanged, the moment holds, whoever has changed the due date.
"""

from datetime import datetime, timedelta
from typing import Any

from nbgrader.api import SubmittedAssignment
from sqlalchemy import Column, DateTime, Interval, MetaData, String, Table, inspect, select

_SUBMISSION = SubmittedAssignment.__table__
_GRANTED = Table(
    "arbres_extension",
    MetaData(),
    Column("submission_id", String(32), primary_key=True),
    Column("length", Interval()),
    Column("until", DateTime(), nullable=False),
)


def extended_until(db: Any, assignment: Any) -> dict[str, datetime]:
    """By submission id, in naive UTC. A moment that the due date has overtaken is among them."""
    granted, moments = _granted(db), {}
    theirs = select(_SUBMISSION.c.id, _SUBMISSION.c.extension)
    for key, length in db.execute(theirs.where(_SUBMISSION.c.assignment_id == assignment.id)):
        if key in granted and granted[key].length == length:
            moments[key] = granted[key].until
        elif length and assignment.duedate:
            moments[key] = assignment.duedate + length
    return moments


def length_of(
    until: datetime | None, due: datetime | None, was: timedelta | None = None
) -> timedelta | None:
    """A length that `was` negative is that of an own due date, earlier than the common one."""
    early = was is not None and was < timedelta(0)
    return until - due if until and due and (until > due or early) else None


def settle_extensions(db: Any, assignment: Any) -> None:
    """Keep each moment, and give nbgrader its length from today's due date. The caller commits."""
    granted = _granted(db)
    for key, until in extended_until(db, assignment).items():
        was = granted[key].length if key in granted else None
        if granted.get(key) != (key, length_of(until, assignment.duedate, was), until):
            grant(db, key, until, assignment.duedate)


def grant(db: Any, submission_id: str, until: datetime | None, due: datetime | None) -> None:
    """Give an extension, or with None withdraw it. The caller commits."""
    was = db.scalar(select(_SUBMISSION.c.extension).where(_SUBMISSION.c.id == submission_id))
    length = length_of(until, due, was)
    _GRANTED.create(db.connection(), checkfirst=True)
    db.execute(_GRANTED.delete().where(_GRANTED.c.submission_id == submission_id))
    if until:
        db.execute(_GRANTED.insert().values((submission_id, length, until)))
    theirs = _SUBMISSION.update().where(_SUBMISSION.c.id == submission_id)
    db.execute(theirs.values(extension=length))


def _granted(db: Any) -> dict[str, Any]:
    if not inspect(db.connection()).has_table(_GRANTED.name):
        return {}
    return {row.submission_id: row for row in db.execute(select(_GRANTED))}
