"""Whose run goes to which worker, so that nobody's slow code keeps the others waiting.

A student has one run at a time, and runs are taken in the order in which they came. One that
proves slow gives way if others wait, and starts again among the few that may be slow together.
"""

import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from graders.errors import ArbresError
from graders.grading.on_demand import Settings
from graders.web.workers import Worker, shared_flag
from graders.workspace.runs import STOPPED, Answer, Request, Runs

SLOW_SECONDS = 2
_NICENESS = 5
_TICK, _TIDY_SECONDS, _RETRY_SECONDS = 0.1, 60, 5
_log = logging.getLogger("arbres")


@dataclass(eq=False)
class _Job:
    request: Request
    answer: Future[Answer] = field(default_factory=Future)
    queued: float = field(default_factory=time.monotonic)
    started: float = 0.0
    was_slow: bool = False
    is_wanted: bool = True

    @property
    def is_slow(self) -> bool:
        return self.was_slow or time.monotonic() - self.started > SLOW_SECONDS


@dataclass(eq=False)
class _Lane:
    """A worker, and what it is doing."""

    rank: int
    stop: Any = field(default_factory=shared_flag)
    warm: set[str] = field(default_factory=set)
    job: _Job | None = None
    is_outdated: bool = False


class RunQueue:
    """Its workers start when students come, and no more of them than there are students."""

    def __init__(self, settings: Settings, workers: int) -> None:
        self._settings, self._changed = settings, threading.Condition()
        self._lanes = [_Lane(rank) for rank in range(max(2, workers))]
        self._room_for_slow = len(self._lanes) // 2
        self._waiting: dict[str, _Job] = {}
        """By student, in their order."""
        self._visitors: dict[str, set[str]] = {}
        self._homes: dict[str, tuple[_Lane, float]] = {}
        """The worker that keeps a student's slow beginning, and the seconds that this saves."""
        self._problems: dict[str, tuple[ArbresError, float]] = {}

    def start(self) -> None:
        for lane in self._lanes:
            threading.Thread(target=self._serve, args=[lane], daemon=True).start()
        threading.Thread(target=self._keep_fair, daemon=True).start()

    def start_over(self) -> None:
        """The course has changed: each worker is replaced once its run has ended."""
        with self._changed:
            for lane in self._lanes:
                lane.is_outdated = True
            self._visitors = {}
            for job in self._waiting.values():
                self.expect(job.request.assignment, job.request.student)
            self._homes.clear()
            self._problems.clear()
            self._changed.notify_all()

    def expect(self, assignment: str, student: str) -> None:
        with self._changed:
            if student not in (visitors := self._visitors.setdefault(assignment, set())):
                visitors.add(student)
                self._changed.notify_all()

    def expect_all(self, assignment: str) -> None:
        for lane in self._lanes:
            self.expect(assignment, f"/lane {lane.rank}")

    def add(self, request: Request) -> Future[Answer]:
        """It takes the place of the student's earlier run."""
        with self._changed:
            self.expect(request.assignment, request.student)
            self.stop(request.student)
            self._waiting[request.student] = job = _Job(request)
            job.answer.set_running_or_notify_cancel()  # so that only `stop` ends it
            self._changed.notify_all()
        return job.answer

    def stop(self, student: str) -> None:
        with self._changed:
            if job := self._waiting.pop(student, None):
                job.answer.set_result(STOPPED)
            for lane in self._lanes:
                if lane.job and lane.job.request.student == student:
                    lane.job.is_wanted, lane.stop.value = False, 1

    def ahead(self, student: str) -> int | None:
        """How many runs wait before theirs; None unless it waits."""
        with self._changed:
            return list(self._waiting).index(student) if student in self._waiting else None

    def _slow_lanes(self) -> list[_Lane]:
        return [lane for lane in self._lanes if lane.job and lane.job.is_slow]

    def _take(self, lane: _Lane) -> _Job | None:
        running = {own.job.request.student for own in self._lanes if own.job}
        is_quiet = len(running) + 1 < len(self._lanes) and len(self._waiting) == 1
        has_room = is_quiet or len(self._slow_lanes()) < self._room_for_slow
        for student, job in self._waiting.items():
            home, saved = self._homes.get(student, (lane, 0))
            if (
                student not in running
                and job.request.assignment in lane.warm
                and (has_room or not job.was_slow)
                and (home is lane or time.monotonic() - job.queued > saved)
            ):
                lane.job, lane.stop.value, job.started = job, 0, time.monotonic()
                return self._waiting.pop(student)
        return None

    def _cold(self, lane: _Lane) -> str | None:
        """An assignment for which this worker is needed, and not ready."""
        now = time.monotonic()
        for name, visitors in self._visitors.items():
            is_paused = name in self._problems and now < self._problems[name][1]
            is_asked = any(job.request.assignment == name for job in self._waiting.values())
            is_needed = lane.rank < len(visitors) or (is_asked and self._is_held_up(name, lane))
            is_worth_trying = is_asked or name not in self._problems
            if name not in lane.warm and is_needed and is_worth_trying and not is_paused:
                return name
        return None

    def _is_held_up(self, assignment: str, lane: _Lane) -> bool:
        """Whether the workers before this one are all busy with other assignments."""
        before = self._lanes[: lane.rank]
        return all(own.job and own.job.request.assignment != assignment for own in before)

    def _serve(self, lane: _Lane) -> None:
        worker, tidied = Worker(Runs(self._settings, lane.stop), _NICENESS), time.monotonic()
        while True:
            with self._changed:
                is_outdated, lane.is_outdated = lane.is_outdated, False
                lane.warm = set() if is_outdated else lane.warm
                job = self._take(lane)
                cold = None if job else self._cold(lane)
                is_untidy = lane.warm and time.monotonic() - tidied > _TIDY_SECONDS
                if not (is_outdated or job or cold or is_untidy):
                    self._changed.wait(_TICK if self._waiting else _TIDY_SECONDS)
                    continue
            if is_outdated:
                worker.stop()
            if job:
                self._run(lane, worker, job)
            elif cold:
                self._warm(lane, worker, cold)
            if is_untidy:
                tidied = time.monotonic()
                with suppress(ArbresError):  # the next run meets it too
                    worker.do("forget_idle")

    def _warm(self, lane: _Lane, worker: Worker, assignment: str) -> None:
        try:
            worker.do("warm", assignment)
        except (ArbresError, OSError) as error:
            with self._changed:
                if str(error) != str(self._problems.get(assignment, [""])[0]):
                    _log.error("%s cannot be run in the workspace: %s", assignment, error)
                problem = ArbresError(str(error))
                self._problems[assignment] = problem, time.monotonic() + _RETRY_SECONDS
                for student, job in list(self._waiting.items()):
                    if job.request.assignment == assignment:
                        self._waiting.pop(student).answer.set_exception(problem)
        else:
            with self._changed:
                lane.warm.add(assignment)
                self._problems.pop(assignment, None)

    def _run(self, lane: _Lane, worker: Worker, job: _Job) -> None:
        student = job.request.student
        try:
            answer: Answer = worker.do("run", job.request)
        except (ArbresError, OSError) as error:
            with self._changed:
                lane.job, lane.is_outdated = None, True
            job.answer.set_exception(error)
            return
        with self._changed:
            lane.job = None
            self._homes[student] = lane, answer.seconds_saved
            if answer.problem == STOPPED.problem and job.is_wanted:  # it gave way
                job.was_slow, job.queued = True, time.monotonic()
                self._waiting[student] = job
            else:
                job.answer.set_result(answer)
            self._changed.notify_all()

    def _keep_fair(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                slow = self._slow_lanes()
                is_full = all(lane.job for lane in self._lanes)
                is_needed = is_full and not all(job.was_slow for job in self._waiting.values())
                if is_needed and len(slow) > self._room_for_slow:
                    max(slow, key=lambda lane: lane.job.started if lane.job else 0).stop.value = 1
            time.sleep(_TICK)
