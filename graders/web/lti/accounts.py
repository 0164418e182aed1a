"""Who an LMS's account is here. The first launch decides, and later ones keep to it."""

import itertools
import threading
from dataclasses import replace

from sqlalchemy import select

from graders.course.folder import Course
from graders.intake.roster import Roster
from graders.lms.names import Person, is_safe_id, slug
from graders.store.connection import put
from graders.store.ledger import reading, writing
from graders.store.links import STAFF, Link, Role, drop_links, link_for, read_links
from graders.store.lms_accounts import Account, note_binding, staff_id, take_staff_off_roster
from graders.store.registered import students_of
from graders.store.schema import LTI_ACCOUNT
from graders.web.lti.claims import Claims
from graders.web.lti.handshake import refused

_BINDING = threading.Lock()


def admit(course: Course, claims: Claims) -> Link | None:
    """The link that signs them in, or None for a member of staff who previews the course."""
    if claims.is_test_user:
        return None
    key = {"issuer": claims.iss, "sub": claims.sub}
    with _BINDING:
        with reading(course) as db:
            known = db.execute(select(LTI_ACCOUNT).filter_by(**key)).first()
        student, staff = (known.student, known.staff) if known else (None, None)
        values: dict[str, object] = {"name": str(claims.person), "role": claims.role}
        if not (role := _role(course, claims, staff)):
            drop_links(course, [staff] if staff else [], STAFF)
            why = f"{str(claims.person) or claims.sub} has only the roles {claims.roles}"
            raise refused(403, "site.lms-no-role", why)
        if role != "student":
            id = values["staff"] = staff or staff_id(claims.person.name, key)
            drop_links(course, [id], STAFF - {role})
        elif staff and not _is_on_roster(course, claims, known):
            id = None
        else:
            if student not in students_of(course):
                student, values["is_newcomer"] = _place(course, claims)
            id = student
            values |= {"student": student, "context": claims.context.id}
        with writing(course) as db:
            put(db, LTI_ACCOUNT, key, values)
        if id:
            note_binding(course, claims.iss, claims.sub, id)
        take_staff_off_roster(course)
        return link_for(course, id, role) if id else None


def _role(course: Course, claims: Claims, staff: str | None) -> Role | None:
    """What the launch proves, unless an instructor has given another role to its account."""
    given = read_links(course).appointed.get(staff or "")
    if given and claims.role and (claims.role != "student" or given.even_as_learner):
        return given.role
    return claims.role


def _is_on_roster(course: Course, claims: Claims, known: Account | None) -> bool:
    """Whether someone who came as staff, and now comes as a learner, is really a student.

    Moodle's "Switch role to student" sends just what it would for a teacher who was made a student.
    """
    if known and known.student and known.is_newcomer:  # only a launch put them there
        return any(known.student in course.in_sight("submitted", tp) for tp in course.assignments())
    students = Roster(course, course.assignments()[0]).students
    is_bound = bool(known and known.student in students)
    return is_bound or any(True in _agreements(claims.person, each) for each in students.values())


def _place(course: Course, claims: Claims) -> tuple[str, bool]:
    """Their id on the roster, and whether they have just been added to it.

    A name never signs anyone in: namesakes exist, and an LMS may let people change theirs.
    """
    person, roster = claims.person, Roster(course, course.assignments()[0])
    with reading(course) as db:
        others = (LTI_ACCOUNT.c.issuer == claims.iss) & (LTI_ACCOUNT.c.sub != claims.sub)
        taken = set(db.scalars(select(LTI_ACCOUNT.c.student).where(others)))
    found = {id for id, known in roster.students.items() if True in _agreements(person, known)}
    if len(found) == 1 and not found & taken:
        return found.pop(), False
    if found:
        why = f"{person} is {' or '.join(sorted(found))}: several, or another account's"
        why += ", which `arbres links --unbind ID` frees"
        raise refused(409, "site.lms-unmatched", why)
    namesakes = (roster.called(person.name) if person.name else set(roster.students)) - taken
    unsure = sorted(id for id in namesakes if not _agreements(person, roster.students[id]))
    if not (person.email or person.lms_id or person.student_id) and (unsure or not person.name):
        why = f"{person.name or claims.sub} comes with no email: the tool must share it"
        raise refused(409, "site.lms-anonymous", why)
    if unsure:
        why = (
            f"{str(person) or claims.sub} may be {' or '.join(unsure[:5])}: the roster and the "
            "launch must both give an email, an lms_id or a student_id"
        )
        raise refused(409, "site.lms-unmatched", why)
    return _enrol(course, person), True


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
