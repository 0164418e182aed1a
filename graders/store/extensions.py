"""An extension ends at a moment. nbgrader keeps only its length, which moves with the due date.

So a table of ours keeps the moment beside the length that stood for it. While that length is
unchanged, the moment holds, whoever has changed the due date.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from graders.store.connection import Students, by_students, put
from graders.store.registered import ENTRY, Registered
from graders.store.schema import EXTENSION

_EXTENDED = by_students(
    select(ENTRY.c.student_id, ENTRY.c.id, ENTRY.c.extension, EXTENSION.c.length, EXTENSION.c.until)
    .outerjoin(EXTENSION, EXTENSION.c.submission_id == ENTRY.c.id)
    .where(ENTRY.c.extension.is_not(None) | EXTENSION.c.until.is_not(None)),
    ENTRY.c.assignment_id,
    ENTRY.c.student_id,
)


@dataclass(frozen=True)
class Extension:
    entry: str
    until: datetime
    length: timedelta | None
    """From today's due date. It is None while that date has overtaken it, and negative for a
    student whose own due date is earlier."""
    is_settled: bool
    """Whether both tables say so already."""


def extensions(
    db: Connection, assignment: Registered, only: Students = None
) -> dict[str, Extension]:
    found, due = {}, assignment.due
    for student, entry, stored, noted, until in _EXTENDED(db, assignment.id, only):
        if not (is_noted := bool(until) and noted == stored):
            until = due + stored if due and stored else None
        if until:
            length = length_of(until, due, stored)
            found[student] = Extension(entry, until, length, is_noted and length == stored)
    return found


def length_of(
    until: datetime | None, due: datetime | None, was: timedelta | None = None
) -> timedelta | None:
    early = was is not None and was < timedelta(0)
    return until - due if until and due and (until > due or early) else None


def settle_extensions(db: Connection, assignment: Registered) -> None:
    """Note each moment, and give nbgrader its length from today's due date."""
    for extension in extensions(db, assignment).values():
        if not extension.is_settled:
            write_extension(db, extension.entry, extension.until, extension.length)


def write_extension(
    db: Connection, entry: str, until: datetime | None, length: timedelta | None
) -> None:
    """With None, the extension is withdrawn."""
    db.execute(ENTRY.update().filter_by(id=entry).values(extension=length))
    if until:
        put(db, EXTENSION, {"submission_id": entry}, {"length": length, "until": until})
    else:
        db.execute(EXTENSION.delete().filter_by(submission_id=entry))
