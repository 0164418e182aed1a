"""What each column of an LMS's gradebook should hold, beside what was last sent there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, case, select

from graders.course.folder import Course
from graders.records.standing import Standing
from graders.records.windows import window_of
from graders.store.connection import put
from graders.store.ledger import reading, writing
from graders.store.schema import LTI_ACCOUNT, LTI_ACTIVITY, LTI_SENT
from graders.store.windows import note_reader
from graders.web.lti.claims import Claims
from graders.web.lti.failures import Failed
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
    student: str | None
    """None if the account was unbound."""
    assignment: str
    score: float | None
    """None to clear it."""
    maximum: float
    sent: Any
    """The row of the last try, if there was one."""

    @property
    def who(self) -> str:
        return self.student or f"the unbound account {self.sub}"

    @property
    def is_new(self) -> bool:
        if not self.sent:
            return self.score is not None  # a cell that we never wrote is not ours to clear
        is_rescaled = self.score is not None and self.sent.maximum != self.maximum
        return bool(self.sent.score != self.score or is_rescaled)

    @property
    def is_waiting(self) -> bool:
        if self.is_unchecked:
            return bool(self.sent.outcome)
        return self.is_new or (self.tries > 0 and not self.is_refused)

    @property
    def is_refused(self) -> bool:
        """Whether this score is no longer tried."""
        return self.tries > 0 and self.sent.outcome == "refused"

    @property
    def is_unchecked(self) -> bool:
        """Whether the LMS has accepted this score, and it is to be read back.

        With no outcome at all, it was sent by a release that read nothing back.
        """
        return bool(self.sent and not (self.is_new or self.tries) and self.sent.outcome != "held")

    @property
    def tries(self) -> int:
        """Of this score, unanswered or refused."""
        return int(self.sent.tries) if self.sent and not self.is_new else 0

    @property
    def due(self) -> datetime:
        """Never within a second of the last try: Moodle compares times to the second."""
        last: datetime = self.sent.time if self.sent else NEVER
        return last + backoff(self.tries)


def _shown(course: Course, tp: str, some: Sequence[Standing]) -> dict[str, Standing]:
    """Those whose students may read them: none while an extension lets them hand in again."""
    if not some or not (window := window_of(course, tp)).settings.published:
        return {}
    return {each.student: each for each in some if window.shows_feedback(each.student)}


def final_grades(course: Course, tp: str, everyone: Sequence[Standing]) -> dict[str, Standing]:
    return _shown(course, tp, [each for each in everyone if each.score is not None])


def to_be_graded(course: Course, tp: str, everyone: Sequence[Standing]) -> set[str]:
    """The students whose grade may be final again once the service has run their work."""
    return set(_shown(course, tp, [each for each in everyone if each.status == "not_graded"]))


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
                if not (last or (account.student and account.context == column.context)):
                    continue
                if standing := final.get(account.student):
                    grade = standing.score, standing.max_score or 1
                else:
                    grade = None, last.maximum if last else 1
                found.append(Delivery(*where, account.student, tp, *grade, last))
    return found


def note_try(course: Course, delivery: Delivery) -> None:
    """Before it is sent: from then on the LMS may hold it, even if no answer comes."""
    if delivery.student and delivery.score is not None:
        window = window_of(course, delivery.assignment, [delivery.student])
        if delivery.student not in window.readers:
            note_reader(course, delivery.assignment, delivery.student, window.settings)
    grade = {"score": delivery.score, "maximum": delivery.maximum}
    _note(course, delivery, grade | {"tries": delivery.tries + 1, "outcome": None})


def note_held(course: Course, delivery: Delivery) -> None:
    _note(course, delivery, {"error": "", "status": None, "tries": 0, "outcome": "held"})


def note_failure(course: Course, delivery: Delivery, failure: Failed) -> None:
    """A grade that was changed in the LMS since it was accepted is not sent over it unasked."""
    values: dict[str, Any] = {"error": str(failure), "status": failure.status}
    tries = delivery.tries + 1
    if failure.kind == "grade" and (delivery.is_unchecked or tries >= failure.most_tries):
        values |= {"tries": tries, "outcome": "refused"}
    _note(course, delivery, values)


def forget_answers(course: Course, tp: str) -> None:
    """The assignment's refused grades are sent again, and its acknowledged ones read back."""
    columns = select(LTI_ACTIVITY.c.url).filter_by(assignment=tp)
    _forget(course, LTI_SENT.c.url.in_(columns))


def forget_refusals(course: Course, claims: Claims) -> None:
    """Someone who has just launched an activity may have been enrolled again."""
    theirs = (LTI_SENT.c.sub == claims.sub) & (LTI_SENT.c.url == claims.column)
    _forget(course, theirs & (LTI_SENT.c.outcome == "refused") & LTI_SENT.c.status.is_not(None))


def _forget(course: Course, which: ColumnElement[bool]) -> None:
    tries = case((LTI_SENT.c.tries > 0, 1), else_=0)
    with writing(course) as db:
        db.execute(LTI_SENT.update().where(which).values(outcome="doubted", error="", tries=tries))


def _note(course: Course, delivery: Delivery, values: dict[str, Any]) -> None:
    with writing(course) as db:
        sent = values | {"time": datetime.now(UTC)}
        put(db, LTI_SENT, {"url": delivery.url, "sub": delivery.sub}, sent)
