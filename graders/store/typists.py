"""Who has written in a group's draft. Their first save leaves an event of the kind "typed"."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select

from graders.store import journal
from graders.store.facts import event
from graders.store.groups import Membership
from graders.store.schema import EVENT

_TYPED = select(EVENT.c.student, EVENT.c.data).where(
    EVENT.c.assignment == bindparam("of"),
    EVENT.c.student.in_(bindparam("by", expanding=True)),
    EVENT.c.kind == "typed",
)


def note_typist(db: Connection, assignment: str, student: str, draft: str) -> None:
    if draft != student and not _noted(db, assignment, [student], draft):
        journal.insert(db, [event("typed", assignment, student, draft=draft)])


def typists_of(db: Connection, assignment: str, student: str, own: Membership | None) -> set[str]:
    """Of the student's draft, if it is not blank, and of those from which it started."""
    if not own:
        return {student}
    return {*own.typists, *_noted(db, assignment, own.group.members, own.group.draft)}


def _noted(db: Connection, assignment: str, students: Iterable[str], draft: str) -> set[str]:
    rows = db.execute(_TYPED, {"of": assignment, "by": [*students]})
    return {student for student, data in rows if data["draft"] == draft}
