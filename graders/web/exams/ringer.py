"""The service's watch over exams: it has each bell rung when its time comes."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from graders.course.folder import Course
from graders.records.windows import Window, window_of
from graders.store import journal
from graders.store.ledger import reading
from graders.store.sittings import SETTLING
from graders.store.windows import served
from graders.web.dispatcher import Dispatcher
from graders.web.exams.gate import Windows
from graders.web.exams.outages import Pulse
from graders.web.workers import Worker
from graders.workspace.bell import Bells, bells_to_ring

_TICK, _RETRY_SECONDS, _LONGEST_TRUST = 0.25, 5, 5
_AT_ONCE = 25  # drafts, so that grading starts while the others are handed in
_log = logging.getLogger("arbres")


class Ringer:
    def __init__(
        self, folder: Path, course: Callable[[], Course], dispatcher: Dispatcher, windows: Windows
    ) -> None:
        self._course, self._dispatcher = course, dispatcher
        self._worker, self._served = Worker(Bells(folder), 0), course()
        self._windows: dict[str, Window] = {}
        """Those of the exams that have a bell left to ring."""
        self._seen, self._looked, self._pulse = -1, 0.0, Pulse()
        self._gate, self._saves = windows, dict[object, datetime]()
        self.problem = ""
        """Why drafts wait to be handed in."""

    def start(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def saving(self) -> Iterator[datetime]:
        """Around a save that has just come. No later bell is rung meanwhile, so the time that it
        waits in a busy service does not make it late."""
        self._saves[key := object()] = now = datetime.now(UTC)
        try:
            yield now
        finally:
            del self._saves[key]

    def _watch(self) -> None:
        while True:
            started = time.thread_time()
            try:
                has_rung, self.problem = self._tick(), ""
            except Exception as error:  # whatever it is, the watch must go on
                if self.problem != str(error):
                    _log.error("Exams wait: %s", error)
                self.problem, has_rung = str(error), False
                self._worker.stop()
                time.sleep(_RETRY_SECONDS if self._windows else 1)
            time.sleep(0 if has_rung else max(_TICK, 10 * (time.thread_time() - started)))

    def _follow_ledger(self, course: Course) -> None:
        size, age = journal.size(course), time.monotonic() - self._looked
        if (size != self._seen and age > 1) or (self._windows and age > _LONGEST_TRUST):
            self._windows = _with_bells_left(course)
            self._seen, self._looked = size, time.monotonic()
            for name, window in self._windows.items():
                self._gate.prepare(name, window.deadlines.sittings)

    def _tick(self) -> bool:
        """Returns whether some bell was rung."""
        course, now = self._course(), datetime.now(UTC)
        self._follow_ledger(course)
        self._pulse.beat(course, self._windows)
        if course is not self._served or not self._windows:
            self._worker.stop()
            self._served = course
        settled = min([now, *(came + SETTLING for came in [*self._saves.values()])])
        for name, window in self._windows.items():
            if due := sorted(bells_to_ring(replace(window, now=settled))):
                for some in (due[at : at + _AT_ONCE] for at in range(0, len(due), _AT_ONCE)):
                    for student in self._worker.do("ring", name, some):
                        self._dispatcher.record(name, student)
                    self._pulse.beat(course, self._windows)
                self._seen, self._looked = -1, 0
                return True
        return False


def _with_bells_left(course: Course) -> dict[str, Window]:
    with reading(course):
        exams = (name for name, settings in served(course).items() if settings.is_exam)
        windows = {name: window_of(course, name) for name in exams}
    return {
        n: w
        for n, w in windows.items()
        if not all(s.is_rung for s in w.deadlines.sittings.values())
    }
