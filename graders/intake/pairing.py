"""The groups that students form themselves: one invites, and the other accepts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.members import members_now
from graders.intake.regroup import regroup
from graders.kit.messages import Message, message
from graders.records.windows import window_of
from graders.store.connection import put
from graders.store.documents import Document
from graders.store.events import log
from graders.store.facts import new_key
from graders.store.groups import STUDENTS, groups_of, members_of
from graders.store.ledger import reading, writing
from graders.store.registered import STUDENT
from graders.store.schema import INVITATION

LARGEST = 20
MOST_CHANGES, MOST_INVITATIONS = 10, 20
_SIZE = Document("group-size", dict[str, int])


class Barred(Exception):
    """A student may not make this change."""

    def __init__(self, said: Message) -> None:
        self.message = said


def group_size(course: Course, assignment: str) -> int:
    """Up to which students form their own groups. With 1, they do not."""
    return _SIZE.read(course, assignment).get("most", 1)


def set_group_size(course: Course, assignment: str, most: int, who: str) -> None:
    """The groups that are already formed stay as they are."""
    if not 1 <= most <= LARGEST:
        raise ArbresError(f"The size of a group is a whole number from 1 to {LARGEST}.")
    with writing(course) as db:
        if most != group_size(course, assignment):
            _SIZE.write(course, assignment, {"most": most})
            said = f"let students form groups of up to {most}"
            log(db, who, assignment, "", said if most > 1 else "left the groups to the staff")


def why_fixed(course: Course, db: Connection, assignment: str, student: str) -> Message | None:
    """Why only the staff can change this student's group, if that is so."""
    members = members_now(db, assignment, ids := members_of(db, assignment, student))
    window, (own,) = window_of(course, assignment, ids), (m for m in members if m.id == student)
    if group_size(course, assignment) < 2 or (own.group.name and own.group.origin != STUDENTS):
        return message("team.by-staff")
    kinds = {event.kind for member in members for event in member.history.facts.events}
    if kinds & {"deal", "start"}:
        return message("team.paper-seen")
    is_over = (not window.awaits(s) or window.deadlines.is_late(s, window.now) for s in ids)
    if not window.settings.takes_late or any(is_over) or "read" in kinds:
        return message("team.too-late")
    made = [e for e in own.history.facts.events if e.kind == "group" and e.who == student]
    return message("team.too-many-changes") if len(made) >= MOST_CHANGES else None


def _require_free(course: Course, db: Connection, assignment: str, student: str) -> None:
    if why := why_fixed(course, db, assignment, student):
        raise Barred(why)


def invitations(db: Connection, assignment: str, student: str) -> Sequence[Any]:
    """Those that they have sent or received."""
    theirs = (INVITATION.c.host == student) | (INVITATION.c.guest == student)
    found = select(INVITATION).filter_by(assignment=assignment).where(theirs)
    return db.execute(found.order_by(INVITATION.c.host, INVITATION.c.typed)).all()


def invite(course: Course, assignment: str, host: str, typed: str) -> None:
    """`typed` is the id or the email of the guest."""
    with writing(course) as db:
        _require_free(course, db, assignment, host)
        members = members_of(db, assignment, host)
        if len(members) >= (most := group_size(course, assignment)):
            raise Barred(message("team.full", most=most))
        named = (func.lower(STUDENT.c[name]) == func.lower(typed) for name in ("id", "email"))
        found = next(
            filter(None, ([*db.scalars(select(STUDENT.c.id).where(n))] for n in named)), []
        )
        if not typed or len(found) != 1 or found[0] in members:
            raise Barred(message("team.nobody"))
        if sum(each.host == host for each in invitations(db, assignment, host)) >= MOST_INVITATIONS:
            raise Barred(message("team.too-many-invitations"))
        key = {"assignment": assignment, "host": host, "guest": found[0]}
        put(db, INVITATION, key, {"typed": typed})


def drop_invitation(course: Course, assignment: str, **which: str) -> None:
    """`which` are its `host`, and its `guest` or the text that was `typed` for them."""
    with writing(course) as db:
        db.execute(INVITATION.delete().filter_by(assignment=assignment, **which))


def accept(course: Course, assignment: str, guest: str, host: str, shown: Sequence[str]) -> None:
    """`shown` are the members whom the guest has agreed to work with."""
    with reading(course) as db:
        group = groups_of(db, assignment, [host]).get(host)
    members = {*(group.members if group else [host]), guest}

    def allow(db: Connection) -> None:
        is_invited = any(
            (each.host, each.guest) == (host, guest) for each in invitations(db, assignment, guest)
        )
        is_as_shown = {*members_of(db, assignment, host), guest} == members == {*shown, guest}
        if not (is_invited and is_as_shown):
            raise Barred(message("team.lapsed"))
        _require_free(course, db, assignment, guest)
        if len(members_of(db, assignment, guest)) > 1:
            raise Barred(message("team.leave-first"))
        if len(members) > (most := group_size(course, assignment)):
            raise Barred(message("team.full", most=most))
        if why_fixed(course, db, assignment, host):
            raise Barred(message("team.host-is-fixed"))
        # Or one piece of work could go round the class, a partner at a time.
        if any(not m.handed_in_with <= members for m in members_now(db, assignment, [*members])):
            raise Barred(message("team.handed-in-with-others"))

    name = group.name if group else f"{host}-{new_key()[:4]}"
    try:
        regroup(course, assignment, members, name, guest, STUDENTS, host, allow)
    except Barred:
        with reading(course) as db:
            if guest not in members_of(db, assignment, host):  # or else it is a double click
                raise


def leave(course: Course, assignment: str, student: str) -> None:
    def allow(db: Connection) -> None:
        _require_free(course, db, assignment, student)

    regroup(course, assignment, [student], "", student, allow=allow)
