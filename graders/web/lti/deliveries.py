"""What each column of an LMS's gradebook should hold, beside what was last sent there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import select

from graders.course.folder import Course
from graders.records.standing import Standing
from graders.records.windows import window_of
from graders.store.connection import put
from graders.store.ledger import reading, writing
from graders.store.schema import LTI_ACCOUNT, LTI_ACTIVITY, LTI_SENT
from graders.store.windows import note_reader
from graders.web.lti.claims import Claims
from graders.web.lti.platforms import Platform

NEVER = datetime.min.replace(tzinfo=UTC)
_LONGEST_WAIT = 3600


def backoff(failures: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(failures, 20), _LONGEST_WAIT))


@dataclass(frozen=True)
class Delivery:
    platform: Platform
    url: str
    """Of the column."""
    sub: str
    student: str
    assignment: str
    score: float | None
    """None to clear it."""
    maximum: float
    submitted_at: datetime | None
    sent: Any
    """The row of the last try, if there was one."""

    @property
    def is_new(self) -> bool:
        if not self.sent:
            return self.score is not None  # a cell that we never wrote is not ours to clear
        is_rescaled = self.score is not None and self.sent.maximum != self.maximum
        return bool(self.sent.score != self.score or is_rescaled)

    @property
    def is_waiting(self) -> bool:
        return self.is_new or self.tries > 0

    @property
    def tries(self) -> int:
        """Of this score, unanswered or refused."""
        return int(self.sent.tries) if self.sent and not self.is_new else 0

    @property
    def due(self) -> datetime:
        """Never within a second of the last try: Moodle compares times to the second."""
        last: datetime = self.sent.time if self.sent else NEVER
        return last + backoff(self.tries)


def note_activity(course: Course, platform: Platform, claims: Claims) -> None:
    """Anyone's launch of an activity tells its column, for all the students of that course."""
    if claims.column:
        place = {"issuer": platform.issuer, "client_id": platform.client_id}
        place |= {"context": claims.context.id, "assignment": claims.assignment}
        with writing(course) as db:
            put(db, LTI_ACTIVITY, {"url": claims.column}, place)


def assignments_with_columns(course: Course) -> list[str]:
    with reading(course) as db:
        return list(db.scalars(select(LTI_ACTIVITY.c.assignment).distinct()))


def final_grades(course: Course, tp: str, everyone: Sequence[Standing]) -> dict[str, Standing]:
    """Those that their students may read: none while an extension lets them hand in again."""
    if not everyone or not (window := window_of(course, tp)).settings.published:
        return {}
    final = (standing for standing in everyone if standing.score is not None)
    return {s.student: s for s in final if window.shows_feedback(s.student)}


def deliveries(
    course: Course, platforms: Sequence[Platform], tp: str, final: dict[str, Standing]
) -> list[Delivery]:
    """One for each of the assignment's columns and each student who has come from its course."""
    trusted = {(p.issuer, p.client_id, context): p for p in platforms for context in p.contexts}
    found = []
    with reading(course) as db:
        for column in db.execute(select(LTI_ACTIVITY).filter_by(assignment=tp)).all():
            if not (platform := trusted.get((column.issuer, column.client_id, column.context))):
                continue
            sent = {row.sub: row for row in db.execute(select(LTI_SENT).filter_by(url=column.url))}
            for account in db.execute(select(LTI_ACCOUNT).filter_by(issuer=column.issuer)):
                last, where = sent.get(account.sub), (platform, column.url, account.sub)
                if account.context != column.context and not last:
                    continue
                if standing := final.get(account.student):
                    grade = standing.score, standing.max_score or 1, standing.submitted_at
                else:
                    grade = None, last.maximum if last else 1, None
                found.append(Delivery(*where, account.student, tp, *grade, last))
    return found


def note_try(course: Course, delivery: Delivery) -> None:
    """Before it is sent: from then on the LMS may hold it, even if no answer comes."""
    window = window_of(course, delivery.assignment, [delivery.student])
    if delivery.score is not None and delivery.student not in window.readers:
        note_reader(course, delivery.assignment, delivery.student, window.settings)
    grade = {"score": delivery.score, "maximum": delivery.maximum}
    _note(course, delivery, grade | {"tries": delivery.tries + 1})


def note_answer(course: Course, delivery: Delivery, error: str, status: int | None) -> None:
    _note(course, delivery, {"error": error, "status": status} | ({} if error else {"tries": 0}))


def _note(course: Course, delivery: Delivery, values: dict[str, Any]) -> None:
    with writing(course) as db:
        sent = values | {"time": datetime.now(UTC)}
        put(db, LTI_SENT, {"url": delivery.url, "sub": delivery.sub}, sent)
