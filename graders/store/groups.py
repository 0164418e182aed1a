"""Who works with whom on an assignment.

A student's membership is their latest event of the kind "group". It comes through the journal, as
their submissions do, so a receipt needs no database and no restore puts anyone back in a group that
they have left. `MEMBER` shows the latest of each.
"""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, bindparam, select

from graders.store.connection import Students, by_students, put
from graders.store.facts import Event
from graders.store.schema import MEMBER

STAFF, STUDENTS = "staff", "students"


class Group(Struct, frozen=True):
    """Some students, from one change to the next. One who has left a group is alone in another."""

    key: str
    members: tuple[str, ...]
    name: str = ""
    """Nothing for a student who works alone."""
    origin: str = STAFF
    """`STAFF`, `STUDENTS`, or the sender under which an LMS hands in its work."""

    @property
    def is_from_lms(self) -> bool:
        return self.origin not in (STAFF, STUDENTS)

    @property
    def draft(self) -> str:
        """The name under which its draft is kept. No student's id has a slash."""
        return f"/group {self.key}"


class Membership(Struct, frozen=True):
    group: Group
    seed: str | None = None
    """The owner of the draft from which the group's starts."""
    drafts: list[str] = []
    """The owners of the student's earlier drafts, which nobody changes any more."""
    aside: list[str] = []
    """The keys of the student's submissions that are not the group's."""
    spent: dict[str, datetime] = {}
    """The recent attempts of all the members, by id."""
    typed_with: list[str] = []
    """The former partners whose work may be in the student's draft."""
    typists: list[str] = []
    """Those who are known to have written in the draft from which the group's starts."""
    handed_in_with: list[str] = []
    """The former partners whose work may be in the student's submissions."""
    strangers: list[str] = []
    """The partners whom a move by the staff gave them, which may have been a mistake."""
    hosts: list[str] = []
    """Those of the strangers on meeting whom they did not keep a draft of their own."""
    lenders: list[str] = []
    """Those whose writing such a move has left in the student's draft, and who are gone."""
    is_merger: bool = False
    """Whether this change brought together members who had each begun apart, or took from one
    the variant of the exam that they had started."""

    @classmethod
    def after(cls, events: Iterable[Event]) -> "Membership | None":
        changes = [each.data for each in events if each.kind == "group"]
        return msgspec.convert(changes[-1], cls) if changes else None


def members_in(events: Iterable[Event]) -> tuple[str, ...]:
    """The members of the group in which a student's events leave them; nobody if they are alone."""
    own = Membership.after(events)
    return own.group.members if own and own.group.name else ()


_ROWS = by_students(
    select(MEMBER.c.student, MEMBER.c.membership), MEMBER.c.assignment, MEMBER.c.student
)
_OWNER = select(MEMBER.c.draft).filter_by(assignment=bindparam("of"), student=bindparam("by"))


def memberships(db: Connection, assignment: str, only: Students = None) -> dict[str, Membership]:
    """Those of at least these students, if they have ever been in a group."""
    return {s: msgspec.convert(own, Membership) for s, own in _ROWS(db, assignment, only).all()}


def groups_of(db: Connection, assignment: str, only: Students = None) -> dict[str, Group]:
    """By student, for at least these students and their partners. Who is alone is left out."""
    groups = (own.group for own in memberships(db, assignment, only).values())
    return {member: group for group in groups if group.name for member in group.members}


def members_of(db: Connection, assignment: str, student: str) -> tuple[str, ...]:
    """The student and their partners, by id."""
    group = groups_of(db, assignment, [student]).get(student)
    return group.members if group else (student,)


def with_partners(db: Connection, assignment: str, students: Iterable[str]) -> list[str]:
    groups = groups_of(db, assignment, asked) if (asked := [*students]) else {}
    return sorted({m for s in asked for m in (groups[s].members if s in groups else [s])})


def draft_owner(db: Connection, assignment: str, student: str) -> str:
    """The name under which their draft is kept. It is the same for all the members of a group."""
    return db.scalar(_OWNER, {"of": assignment, "by": student}) or student


def enter(db: Connection, change: Event) -> Membership | None:
    """Show an event of the kind "group" or "undo" in `MEMBER`."""
    key = {"assignment": change.assignment, "student": change.student}
    if not (data := change.data["membership"] if change.kind == "undo" else change.data):
        db.execute(MEMBER.delete().filter_by(**key))
        return None
    own = msgspec.convert(data, Membership)
    put(db, MEMBER, key, {"draft": own.group.draft, "membership": msgspec.to_builtins(own)})
    return own
