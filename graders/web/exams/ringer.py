"""The service's watch over exams: it has the bells rung, and notices its own outages."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from graders.course.folder import Course
from graders.course.layout import STATE
from graders.records.windows import Window, window_of
from graders.store import journal
from graders.store.facts import event
from graders.store.ledger import add, reading
from graders.store.sittings import SETTLING
from graders.store.windows import served
from graders.web.dispatcher import Dispatcher
from graders.web.exams.gate import Windows
from graders.web.workers import Worker
from graders.workspace.bell import Bells, bells_to_ring

_TICK, _RETRY_SECONDS, _LONGEST_TRUST = 0.25, 5, 5
_SILENCE = timedelta(seconds=10)
"""A running service that could not use its gradebook for this long has had an outage."""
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
        self._seen, self._looked, self._has_beaten = -1, 0.0, False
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

    def _tick(self) -> bool:
        course, now = self._course(), datetime.now(UTC)
        size, age = journal.size(course), time.monotonic() - self._looked
        if (size != self._seen and age > 1) or (self._windows and age > _LONGEST_TRUST):
            self._windows = _with_bells_left(course)
            self._seen, self._looked = size, time.monotonic()
            for name, window in self._windows.items():  # after a restart, or a change for all
                cold = [s for s in window.deadlines.sittings if not self._gate.latest(name, s)]
                if len(cold) > _AT_ONCE:
                    self._gate.read(name, cold)
        self._beat(course, now)
        if course is not self._served or not self._windows:
            self._worker.stop()
            self._served = course
        settled = min([now, *(came + SETTLING for came in [*self._saves.values()])])
        for name, window in self._windows.items():
            if due := sorted(bells_to_ring(replace(window, now=settled))):
                for some in (due[at : at + _AT_ONCE] for at in range(0, len(due), _AT_ONCE)):
                    for student in self._worker.do("ring", name, some):
                        self._dispatcher.record(name, student)
                    self._beat(course, datetime.now(UTC))
                self._seen, self._looked = -1, 0
                return True
        return False

    def _beat(self, course: Course, now: datetime) -> None:
        """While an exam is sat, a file's date says when the service was last known to work."""
        pulse = course.root / STATE / "locks" / "alive"
        if not self._windows:
            pulse.unlink(missing_ok=True)
        else:
            last = datetime.fromtimestamp(pulse.stat().st_mtime, UTC) if pulse.exists() else None
            is_back = not self._has_beaten or (last and now - last > _SILENCE)
            for name, window in self._windows.items() if is_back else ():
                sittings = window.deadlines.sittings.values()
                if last and any(
                    each.start <= last + _SILENCE and last < each.bell for each in sittings
                ):
                    add(
                        course,
                        [event("outage", name, "", "service", _outage(course, last), since=last)],
                    )
            pulse.touch()
        self._has_beaten = True


def _outage(course: Course, since: datetime) -> str:
    return f"back after an outage that began at {since.astimezone(course.zone):%H:%M:%S}"


def _with_bells_left(course: Course) -> dict[str, Window]:
    with reading(course):
        exams = (name for name, settings in served(course).items() if settings.is_exam)
        windows = {name: window_of(course, name) for name in exams}
    return {
        n: w
        for n, w in windows.items()
        if not all(s.is_rung for s in w.deadlines.sittings.values())
    }
