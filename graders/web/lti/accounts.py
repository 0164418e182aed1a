"""Who an LMS's account is here. The first launch decides, and later ones keep to it."""

import itertools
import threading
from dataclasses import replace

from sqlalchemy import select

from graders.course.folder import Course
from graders.intake.roster import Roster
from graders.lms.names import Person, is_safe_id, slug
from graders.store.connection import put
from graders.store.folders import short_digest
from graders.store.ledger import reading, writing
from graders.store.links import Link, drop_links, link_for
from graders.store.registered import students_of
from graders.store.schema import LTI_ACCOUNT
from graders.web.lti.claims import Claims
from graders.web.lti.handshake import refused

_BINDING = threading.Lock()


def admit(course: Course, claims: Claims) -> Link:
    """The link that signs them in, in the role that the LMS gives them today."""
    key, role = {"issuer": claims.iss, "sub": claims.sub}, claims.role
    with _BINDING:
        with reading(course) as db:
            known = db.execute(select(LTI_ACCOUNT).filter_by(**key)).first()
        student, staff = (known.student, known.staff) if known else (None, None)
        if staff:
            drop_links(course, staff, but=role)
        if not role:
            why = f"{str(claims.person) or claims.sub} has only the roles {claims.roles}"
            raise refused(403, "site.lms-no-role", why)
        if role == "student":
            id = student = student if student in students_of(course) else _place(course, claims)
            values = {"student": student, "context": claims.context.id}
        else:
            id = staff or f"{slug(claims.person.name) or 'staff'}-{short_digest(key)[:8]}"
            values = {"staff": id}
        with writing(course) as db:
            put(db, LTI_ACCOUNT, key, values)
        return link_for(course, id, role)


def _place(course: Course, claims: Claims) -> str:
    """A name never signs anyone in: namesakes exist, and an LMS may let people change theirs."""
    person, roster = claims.person, Roster(course, course.assignments()[0])
    with reading(course) as db:
        others = (LTI_ACCOUNT.c.issuer == claims.iss) & (LTI_ACCOUNT.c.sub != claims.sub)
        taken = set(db.scalars(select(LTI_ACCOUNT.c.student).where(others)))
    found = {id for id, known in roster.students.items() if True in _agreements(person, known)}
    if len(found) == 1 and not found & taken:
        return found.pop()
    if found:
        why = f"{person} is {' or '.join(sorted(found))}: several, or another account's"
        raise refused(409, "site.lms-unmatched", why)
    namesakes = (roster.called(person.name) if person.name else set(roster.students)) - taken
    if unsure := sorted(id for id in namesakes if not _agreements(person, roster.students[id])):
        why = (
            f"{str(person) or claims.sub} may be {' or '.join(unsure[:5])}: the roster and the "
            "launch must both give an email, an lms_id or a student_id"
        )
        raise refused(409, "site.lms-unmatched", why)
    return _enrol(course, person)


def _agreements(person: Person, known: Person) -> list[bool]:
    """For each identifier that both have, whether it is the same."""
    pairs = [(person.lms_id, known.lms_id), (person.email, known.email)]
    same = [ours.casefold() == theirs.casefold() for ours, theirs in pairs if ours and theirs]
    # An id may have been made from a name, so another id does not show another person.
    is_theirs = person.student_id.casefold() == known.student_id.casefold()
    return [*same, True] if is_theirs else same


def _enrol(course: Course, person: Person) -> str:
    stem = slug(person.name) or slug(person.email.partition("@")[0]) or "student"
    stem = person.student_id if is_safe_id(person.student_id) else stem
    with course.locked():
        roster = Roster(course, course.assignments()[0])
        used = {id.casefold() for id in students_of(course)}
        ids = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        id = next(id for id in ids if id.casefold() not in used)
        roster.identify({id: replace(person, student_id=id)})
        roster.save_students()
    return id
