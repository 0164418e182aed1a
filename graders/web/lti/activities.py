"""What launches have told of each activity: its column of grades, and what its settings lack."""

import logging

from msgspec import Struct
from sqlalchemy import select

from graders.course.folder import Course
from graders.store.connection import put
from graders.store.documents import Document
from graders.store.ledger import reading, writing
from graders.store.schema import LTI_ACTIVITY
from graders.web.lti.claims import RESULT_SCOPE, SCORE_SCOPE, Claims
from graders.web.lti.platforms import Platform

_log = logging.getLogger("arbres")
_REMEDIES = {
    "assignment": "It names no assignment, so it gets no grade. Give it a custom parameter such "
    "as `tp=tp1`.",
    "service": "The tool may not send grades. In Moodle's tool settings, set “IMS LTI Assignment "
    "and Grade Services” to “Use this service for grade sync only”. In Canvas's developer key, "
    "turn on “Can create and update submission results”.",
    "column": "It has no column in the gradebook. In Moodle, tick “Allow … to add grades in the "
    "gradebook” in the activity's settings; if there is no such box, set the tool's “Accept "
    "grades from the tool” to “Always”. Its grade's type must be “Point”. In Canvas, make it an "
    "assignment, not a module's link.",
    "results": "The tool may not read grades back, so none can be acknowledged. In Canvas's "
    "developer key, turn on “Can view submission data”.",
    "identity": "It does not share both the name and the email, so students may not be found on "
    "the roster. In Moodle's tool settings, under Privacy, set both to “Always”. In Canvas's "
    "developer key, set the privacy level to Public.",
}


class Faulty(Struct, frozen=True):
    """An activity whose latest launch showed that a step of its set-up was missed."""

    title: str
    assignment: str
    lacks: tuple[str, ...]

    @property
    def remedies(self) -> list[str]:
        return [_REMEDIES[lack] for lack in self.lacks]


_FAULTY = Document("lms-activities", dict[str, Faulty])


def note_activity(course: Course, platform: Platform, claims: Claims) -> None:
    """Anyone's launch of an activity tells its column, for all the students of that course."""
    key = f"{platform.issuer} {claims.context.id} {claims.activity.id}"
    with writing(course) as db:
        if claims.column:
            place = {"issuer": platform.issuer, "client_id": platform.client_id}
            place |= {"context": claims.context.id, "assignment": claims.assignment}
            put(db, LTI_ACTIVITY, {"url": claims.column}, place)
        faulty = _FAULTY.read(course, "")
        before = faulty.pop(key, None)
        if lacks := _lacks(claims):
            title = " ".join((claims.activity.title or claims.activity.id).split())
            faulty[key] = now = Faulty(title, claims.assignment, lacks)
            if now != before:
                _log.warning("The LMS's activity %r: %s", title, " ".join(now.remedies))
        _FAULTY.write(course, "", faulty)


def _lacks(claims: Claims) -> tuple[str, ...]:
    may_send, person = SCORE_SCOPE in claims.grades.scope, claims.person
    is_identified = person.email or person.lms_id or person.student_id or claims.is_test_user
    found = {
        "assignment": not claims.assignment,
        "service": not may_send,
        "column": may_send and not claims.grades.lineitem,
        "results": may_send and RESULT_SCOPE not in claims.grades.scope,
        "identity": not (person.name and is_identified),
    }
    return tuple(lack for lack in found if found[lack])


def faulty_activities(course: Course, tp: str | None = None) -> list[Faulty]:
    """With `tp`, those that name that assignment or none."""
    found = _FAULTY.read(course, "").values()
    return [each for each in found if tp is None or each.assignment in (tp, "")]


def forget_faulty_activities(course: Course, tp: str) -> None:
    """A deleted activity is never launched again. The others are noted at their next launch."""
    with writing(course):
        kept = _FAULTY.read(course, "").items()
        _FAULTY.write(course, "", {k: each for k, each in kept if each.assignment not in (tp, "")})


def assignments_with_columns(course: Course) -> list[str]:
    with reading(course) as db:
        return list(db.scalars(select(LTI_ACTIVITY.c.assignment).distinct()))
