"""What a student is told of their deadline: only what is enforced, and what lateness costs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.kit.messages import Message, message
from graders.records.slip_days import Account, accounts
from graders.records.windows import Window, window_of
from graders.store.deadlines import DAY, Deadlines
from graders.store.facts import Submission
from graders.web.released import Released


def slip_account(course: Course, student: str) -> Account | None:
    """As far as the student may know. None without slip days, or while it cannot be told."""

    def may_look(assignment: str) -> bool:
        return window_of(course, assignment, [student]).shows_feedback(student)

    with suppress(ArbresError):
        return accounts(course, [student], may_look).get(student)
    return None


@dataclass(frozen=True)
class Deadline:
    released: Released
    window: Window
    student: str
    attempts: list[Submission]

    @property
    def moment(self) -> datetime | None:
        """None if there is none, or if the window has closed before it."""
        deadline = self.window.deadlines[self.student]
        is_void = deadline and deadline > self.window.now and not self._is_open
        return None if is_void else deadline

    @property
    def _is_open(self) -> bool:
        return self.window.awaits(self.student)

    def is_late(self, time: datetime | None) -> bool:
        return self.window.deadlines.is_late(self.student, time)

    @property
    def has_passed(self) -> bool:
        return self.is_late(self.window.now)

    def rules(self) -> Iterator[Message]:
        """For whoever can still hand in."""
        deadlines = self.window.deadlines
        end, closing = deadlines.end(self.student), deadlines.closing(self.student)
        if end and self._is_open and not self.window.settings.is_exam:
            yield from self._late_rules(end, closing)
            if closing and closing > end and self.window.settings.takes_late:
                zone = self.released.course.zone
                yield message("site.taken-until", when=closing.astimezone(zone))

    def _late_rules(self, end: datetime, closing: datetime | None) -> Iterator[Message]:
        course = self.released.course
        if self.has_passed:
            yield message("site.would-not-count" if self._ignores_late else "site.would-be-late")
            yield from () if self._ignores_late else self._cost(self.window.now)
            return
        if closing == end:
            yield message("site.none-late")
            return
        if minutes := self.window.deadlines.grace / timedelta(minutes=1):
            yield message("site.grace", minutes=minutes)
        if not self.window.settings.takes_late:
            yield message("site.none-late")
            return
        if self._counts_on_time:
            yield message("site.on-time-counts")
        if days := self._deadlines.slip_days.get(self.student):
            yield message("site.slip-days-cover", count=days)
            end += days * DAY
        daily = float(course.config.LatePenalty.get("percent_per_day", 0))
        if daily and self._percent(end + timedelta(seconds=1)) == round(daily):
            yield message("site.daily-cost", percent=daily)
        else:
            yield from self._cost(end + timedelta(seconds=1))

    def remarks_on(self, attempt: Submission, counts: bool | None) -> Iterator[Message]:
        """`counts` is None while that is not told."""
        if attempt.time and self.is_late(attempt.time):
            if self._ignores_late and not counts:
                yield message("site.late-and-ignored")
            else:
                yield message("site.is-late")
                yield from self._cost(attempt.time)

    @property
    def _counts_on_time(self) -> bool:
        return bool(self.released.course.config.Arbres.get("attempts") == "last-on-time")

    @property
    def _ignores_late(self) -> bool:
        return self._counts_on_time and not all(self.is_late(h.time) for h in self.attempts)

    def _penalty(self, time: datetime) -> float:
        return self._deadlines.penalty(self.student, time, self.released.max_score) or 0

    def _percent(self, time: datetime) -> int:
        return round(100 * self._penalty(time) / (self.released.max_score or 1))

    @cached_property
    def _account(self) -> Account | None:
        return slip_account(self.released.course, self.student)

    @cached_property
    def _deadlines(self) -> Deadlines:
        """With the slip days that are left for this assignment."""
        left = self._account.available(self.released.name) if self._account else 0
        return replace(self.window.deadlines, slip_days={self.student: left})

    def _cost(self, time: datetime) -> Iterator[Message]:
        if (
            self._account
            and time <= self.window.now
            and (days := self._deadlines.days_spent(self.student, time))
        ):
            yield message("site.slip-days-spent", count=days)
            if days > self._account.spare(self.released.name):
                yield message("site.slip-days-moved")
        if penalty := self._penalty(time):
            most, percent = float(self.released.max_score), self._percent(time)
            yield message("site.late-cost", penalty=penalty, most=most, percent=percent)
