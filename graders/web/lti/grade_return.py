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
from graders.web.dispatcher import Dispatcher
from graders.web.lti.activities import assignments_with_columns
from graders.web.lti.calls import Gradebook
from graders.web.lti.deliveries import (
    NEVER,
    Delivery,
    backoff,
    deliveries,
    final_grades,
    note_failure,
    note_held,
    note_try,
    to_be_graded,
)
from graders.web.lti.failures import Failed
from graders.web.lti.platforms import Platform, platforms_of
from graders.web.lti.registration import signing_registration
from graders.web.lti.regrading import Regrading

_REVIEW = timedelta(minutes=5)
"""Files that were changed by hand leave no trace in the gradebook."""
_LONGEST_PAUSE = timedelta(minutes=5)
_ROUND_SECONDS = 10
"""After which the grades that still wait are read again."""
_log = logging.getLogger("arbres")


class GradeReturn:
    def __init__(self, course: Callable[[], Course], dispatcher: Dispatcher) -> None:
        platforms_of(course())  # faulty settings stop the service from starting
        self._course, self.problem = course, ""
        self.standings: dict[str, list[Standing]] = {}
        """As last read, for each assignment that is published."""
        self.stalled: set[str] = set()
        """The assignments whose outdated grades are cleared, since nothing is regrading them."""
        self.stopped: dict[Platform, str] = {}
        """Why each platform that keeps refusing the tool itself is no longer asked."""
        self._regrading = Regrading(dispatcher)
        self._seen: object = None
        self._review, self._reading_took = NEVER, 0.0
        self._waiting: list[Delivery] = []
        self._gradebooks: dict[Platform, Gradebook] = {}
        self._outages: Counter[Platform] = Counter()
        self._paused: dict[Platform, datetime] = {}

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def resume(self) -> None:
        self.stopped, self._paused, self._outages, self._seen = {}, {}, Counter(), None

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
        self.stalled = self._regrading.stalled()
        state = course, last_change(course), journal.size(course), self.stalled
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
        final, held = {}, set()
        if tp and (window := window_of(course, tp)).settings.published:
            self._review = min(self._review, window.next_change() or self._review)
            self.standings[tp] = standings(course, tp)
            final = final_grades(course, tp, self.standings[tp])
            held = to_be_graded(course, tp, self.standings[tp])
        self._regrading.note(tp, bool(held))
        return [
            each
            for each in deliveries(course, platforms, tp, final)
            if each.is_waiting or each.is_unchecked
            if each.student not in held or tp in self.stalled
        ]

    def _send(self, course: Course) -> None:
        end = time.monotonic() + _ROUND_SECONDS
        for delivery in sorted(self._waiting, key=lambda each: (each.is_unchecked, each.tries)):
            if delivery.platform in self.stopped:
                continue
            due = max(delivery.due, self._paused.get(delivery.platform, NEVER))
            if due <= datetime.now(UTC) and time.monotonic() < end:
                self._seen = None
                self._try(course, delivery)

    def _try(self, course: Course, delivery: Delivery) -> None:
        if (platform := delivery.platform) not in self._gradebooks:
            self._gradebooks[platform] = Gradebook(signing_registration(course, platform))
        gradebook = self._gradebooks[platform]
        try:
            if delivery.is_unchecked:
                gradebook.check(delivery)
            else:
                note_try(course, delivery)
                gradebook.send(delivery)
        except Failed as failure:
            note_failure(course, delivery, failure)
            if failure.kind != "grade":  # the other grades would fare no better
                self._pause(platform, failure)
                return
        else:
            note_held(course, delivery)
        del self._outages[platform]

    def _pause(self, platform: Platform, failure: Failed) -> None:
        del self._gradebooks[platform]
        self._outages[platform] += 1
        pause = min(backoff(self._outages[platform]), _LONGEST_PAUSE)
        self._paused[platform] = datetime.now(UTC) + pause
        if failure.kind == "tool" and self._outages[platform] >= failure.most_tries:
            self.stopped[platform] = str(failure)
            _log.error("Grades are no longer sent to the LMS: %s", failure)
