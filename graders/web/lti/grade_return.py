"""The thread that keeps the LMS's gradebook in step with ours. Nothing waits for it."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import Standing, standings
from graders.records.windows import window_of
from graders.store import journal
from graders.store.connection import last_change
from graders.store.windows import served
from graders.web.lti.calls import Failed, Gradebook
from graders.web.lti.deliveries import (
    NEVER,
    Delivery,
    assignments_with_columns,
    backoff,
    deliveries,
    final_grades,
    note_answer,
    note_try,
)
from graders.web.lti.platforms import Platform, platforms_of
from graders.web.lti.registration import signing_registration

_REVIEW = timedelta(minutes=5)
"""Files that were changed by hand leave no trace in the gradebook."""
_LONGEST_PAUSE = timedelta(minutes=5)
_ROUND_SECONDS = 10
"""After which the grades that still wait are read again."""
_log = logging.getLogger("arbres")


class GradeReturn:
    def __init__(self, course: Callable[[], Course]) -> None:
        platforms_of(course())  # faulty settings stop the service from starting
        self._course, self.problem = course, ""
        self.standings: dict[str, list[Standing]] = {}
        """As last read, for each assignment that is published."""
        self._seen: object = None
        self._review, self._reading_took = NEVER, 0.0
        self._waiting: list[Delivery] = []
        self._gradebooks: dict[Platform, Gradebook] = {}
        self._outages: Counter[Platform] = Counter()
        self._paused: dict[Platform, datetime] = {}

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while True:
            self._reading_took = 0
            try:
                if platforms := platforms_of(course := self._course()):
                    self._read_if_changed(course, platforms)
                    self._send(course)
            except Exception as error:  # whatever it is, the grades must still go once it is over
                self._seen = None
                self._report(str(error) or repr(error))
                time.sleep(5)
            time.sleep(max(1, 10 * self._reading_took))  # a tenth of a core at most

    def _report(self, problem: str) -> None:
        if problem and problem != self.problem:
            _log.error("Grades are not sent to the LMS: %s", problem)
        self.problem = problem

    def _read_if_changed(self, course: Course, platforms: list[Platform]) -> None:
        state = course, last_change(course), journal.size(course)
        if state == self._seen and datetime.now(UTC) < self._review:
            return
        started, problem = time.thread_time(), ""
        self._seen, self._review, self._waiting = state, datetime.now(UTC) + _REVIEW, []
        for tp in dict.fromkeys([*assignments_with_columns(course), *served(course)]):
            try:
                self._waiting += self._waiting_in(course, platforms, tp)
            except ArbresError as error:
                problem = f"{tp}: {error}"
        self._report(problem)
        self._reading_took = time.thread_time() - started

    def _waiting_in(self, course: Course, platforms: list[Platform], tp: str) -> list[Delivery]:
        final = {}
        if tp and (window := window_of(course, tp)).settings.published:
            ends = filter(None, map(window.deadlines.end, ["", *window.deadlines.extended]))
            self._review = min([self._review, *(end for end in ends if end > window.now)])
            self.standings[tp] = standings(course, tp)
            final = final_grades(course, tp, self.standings[tp])
        return [each for each in deliveries(course, platforms, tp, final) if each.is_waiting]

    def _send(self, course: Course) -> None:
        end = time.monotonic() + _ROUND_SECONDS
        for delivery in sorted(self._waiting, key=lambda delivery: delivery.tries):
            due = max(delivery.due, self._paused.get(delivery.platform, NEVER))
            if due <= datetime.now(UTC) and time.monotonic() < end:
                self._seen = None
                self._try(course, delivery)

    def _try(self, course: Course, delivery: Delivery) -> None:
        if (platform := delivery.platform) not in self._gradebooks:
            self._gradebooks[platform] = Gradebook(signing_registration(course, platform))
        note_try(course, delivery)
        try:
            self._gradebooks[platform].send(delivery)
        except Failed as error:
            note_answer(course, delivery, str(error), error.status)
            if error.status is None:  # the other grades would fare no better
                del self._gradebooks[platform]
                self._outages[platform] += 1
                pause = min(backoff(self._outages[platform]), _LONGEST_PAUSE)
                self._paused[platform] = datetime.now(UTC) + pause
        else:
            note_answer(course, delivery, "", None)
            del self._outages[platform]
