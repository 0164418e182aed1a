"""The accounts that have come from an LMS, and who each of them is here."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, select

from graders.course.folder import Busy, Course
from graders.errors import ArbresError
from graders.lms.names import slug
from graders.store.folders import short_digest
from graders.store.ledger import reading, writing
from graders.store.links import (
    STAFF,
    Appointment,
    Role,
    changing_links,
    drop_links,
    give_role,
    read_links,
)
from graders.store.registered import ENTRY, STUDENT
from graders.store.schema import EVENT, LTI_ACCOUNT, LTI_ACTIVITY, LTI_SENT, SUBMISSION

Account = Row[Any]


def bound_accounts(course: Course) -> list[Account]:
    is_bound = LTI_ACCOUNT.c.student.is_not(None) | LTI_ACCOUNT.c.staff.is_not(None)
    with reading(course) as db:
        return list(db.execute(select(LTI_ACCOUNT).where(is_bound)))


def is_lms_staff(course: Course, id: str) -> bool:
    with reading(course) as db:
        return bool(db.scalar(select(exists().where(LTI_ACCOUNT.c.staff == id))))


def staff_id(name: str, key: dict[str, str]) -> str:
    return f"{slug(name) or 'staff'}-{short_digest(key)[:8]}"


def appoint(course: Course, id: str, role: Role) -> None:
    """Give a role among the staff to the account that is bound to this student or staff."""
    accounts = bound_accounts(course)
    found = [a for a in accounts if a.staff == id] or [a for a in accounts if a.student == id]
    if len(found) != 1:
        raise ArbresError(f"{id!r} must be bound to one LMS account, and has {len(found)}.")
    account = found[0]
    key = {"issuer": account.issuer, "sub": account.sub}
    staff = account.staff or staff_id(id, key)
    with writing(course) as db:
        db.execute(LTI_ACCOUNT.update().filter_by(**key).values(staff=staff))
    give_role(course, staff, Appointment(role, account.role == "student"))
    take_staff_off_roster(course)


def unbind(course: Course, ids: Collection[str]) -> None:
    """The accounts of these students or staff are nobody's again, and their sign-ins end.

    An account's row stays, so that the grades which were sent to it are cleared. A student who is
    on the roster only through its launch, and has no work, leaves the roster.
    """
    accounts = bound_accounts(course)
    if unknown := sorted({*ids} - {id for a in accounts for id in (a.student, a.staff)}):
        raise ArbresError(f"No LMS account is bound to {unknown[0]!r}: nothing was unbound.")
    students, staff = {*ids} & {a.student for a in accounts}, {*ids} & {a.staff for a in accounts}
    with course.locked():
        with changing_links(course) as stored:
            ended = (
                (a.issuer, a.sub, id) for a in accounts for id in {a.student, a.staff} & {*ids}
            )
            stored.unbound = sorted({*stored.unbound, *ended})
        drop_links(course, students, ["student"])
        drop_links(course, staff, STAFF)
        with writing(course) as db:
            leaving = _removable(db, LTI_ACCOUNT.c.student.in_(students))
            db.execute(STUDENT.delete().where(STUDENT.c.id.in_(leaving)))
            change = LTI_ACCOUNT.update()
            db.execute(change.where(LTI_ACCOUNT.c.student.in_(students)).values(student=None))
            db.execute(change.where(LTI_ACCOUNT.c.staff.in_(staff)).values(staff=None))


def note_binding(course: Course, issuer: str, sub: str, id: str) -> None:
    """A launch has bound this account, perhaps to the id from which it was once unbound."""
    with changing_links(course) as stored:
        stored.unbound = [ended for ended in stored.unbound if ended != (issuer, sub, id)]


def follow_restore(course: Course, db: Connection) -> None:
    """No unbound account comes back, and every grade that the LMS may hold is sent or cleared."""
    for issuer, sub, id in read_links(course).unbound:
        for column in ("student", "staff"):
            which = {"issuer": issuer, "sub": sub, column: id}
            db.execute(LTI_ACCOUNT.update().filter_by(**which).values({column: None}))
    db.execute(LTI_SENT.update().values(tries=1))
    # A student is noted as a reader before a grade is sent, and that note outlasts any restore.
    account, activity = LTI_ACCOUNT.c, LTI_ACTIVITY.c
    unrecorded = select(activity.url, account.sub).where(
        account.issuer == activity.issuer,
        account.context == activity.context,
        exists().where(
            EVENT.c.kind == "read",
            EVENT.c.assignment == activity.assignment,
            EVENT.c.student == account.student,
        ),
        ~exists().where(LTI_SENT.c.url == activity.url, LTI_SENT.c.sub == account.sub),
    )
    for url, sub in db.execute(unrecorded).all():
        unknown = {"maximum": 1, "time": datetime.now(UTC), "tries": 1}
        db.execute(LTI_SENT.insert().values(url=url, sub=sub, **unknown))


def take_staff_off_roster(course: Course) -> None:
    """Those whom a launch added as students, and who have turned out to be staff."""
    with reading(course) as db:
        mistaken = _removable(db, LTI_ACCOUNT.c.staff.is_not(None))
    if mistaken:
        with suppress(Busy):  # the next launch will do it
            unbind(course, mistaken)


def confirm_students(course: Course, ids: Collection[str]) -> None:
    """A sheet lists them, so they stay on the roster whatever becomes of their accounts."""
    with writing(course) as db:
        newcomers = db.scalars(select(LTI_ACCOUNT.c.student).where(LTI_ACCOUNT.c.is_newcomer))
        listed = LTI_ACCOUNT.c.student.in_({*newcomers} & {*ids})
        db.execute(LTI_ACCOUNT.update().where(listed).values(is_newcomer=False))


def _removable(db: Connection, which: ColumnElement[bool]) -> set[str]:
    """The newcomers who have no work. None if nobody would be left, which would pass for a loss."""
    student = LTI_ACCOUNT.c.student
    idle = select(student).where(
        which,
        student.is_not(None),
        LTI_ACCOUNT.c.is_newcomer,
        ~exists().where(SUBMISSION.c.student == student),
        ~exists().where(ENTRY.c.student_id == student),
    )
    ids = set(db.scalars(idle))
    return ids if ids and db.scalar(select(exists().where(STUDENT.c.id.not_in(ids)))) else set()
