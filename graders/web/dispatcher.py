"""Keeping the workers busy: several grade, and one clerk records what counts.

Nothing here needs to outlast a kill. The clerk finds on disk whatever is still to do.
"""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from graders.course.folder import Busy
from graders.errors import ArbresError
from graders.grading.on_demand import KEPT_WARM, Done
from graders.web.turns import Job, Turns
from graders.web.workers import Worker

RETRY_SECONDS = 10
_log = logging.getLogger("arbres")


@dataclass
class _Round:
    """All that holds for one state of the course."""

    to_warm: Sequence[str] = ()
    checks: dict[str, str] = field(default_factory=dict)
    problems: dict[tuple[str, bool], str] = field(default_factory=dict)
    """By assignment, and by whether it is the clerk who meets it."""
    paused: dict[str, float] = field(default_factory=dict)


class Dispatcher:
    def __init__(self, folder: Path, confined: bool, graders: int) -> None:
        self._changed = threading.Condition()
        self._round, self._turns = _Round(), Turns(graders)
        self._to_record: dict[str, set[str] | None] = {}
        """By assignment: some students, or None for all."""
        self._unrecorded: set[Job] = set()
        self._recorded = threading.Event()
        # Below the pages in priority, which must stay quick while a class is graded.
        self._work = [(self._keep_records, Worker(folder, confined, 1))]
        self._work += [(self._grade, Worker(folder, confined, 5)) for _ in range(graders)]

    def start(self) -> None:
        for work, worker in self._work:
            threading.Thread(target=work, args=[worker], daemon=True).start()

    def start_over(self) -> None:
        """The course has changed: each worker is replaced once its job has ended."""
        with self._changed:
            self._round = _Round()

    def serve(self, assignments: Sequence[str], opened: Sequence[str]) -> None:
        with self._changed:
            self._round.to_warm = opened[-KEPT_WARM:]
            self._to_record |= dict.fromkeys(assignments)
            self._changed.notify_all()

    def grade(self, job: Job) -> None:
        with self._changed:
            self._turns.add(job)
            self._changed.notify_all()

    def record(self, assignment: str, student: str | None = None) -> None:
        with self._changed:
            if student is None:
                self._to_record[assignment] = None
            elif (students := self._to_record.setdefault(assignment, set())) is not None:
                students.add(student)
            self._changed.notify_all()

    def is_under_way(self, job: Job) -> bool:
        with self._changed:
            return job in self._turns or job in self._unrecorded

    def checks(self, assignment: str) -> str | None:
        """The digest of today's plan, once a worker has made it."""
        return self._round.checks.get(assignment)

    def problem(self, assignment: str) -> str:
        """Why it is not being graded, which is the course's fault or the machine's."""
        problems = self._round.problems
        return problems.get((assignment, False)) or problems.get((assignment, True), "")

    def has_recorded(self) -> bool:
        """Since this was last asked."""
        recorded = self._recorded.is_set()
        self._recorded.clear()
        return recorded

    def _paused(self) -> set[str]:
        return {name for name, until in self._round.paused.items() if until > time.monotonic()}

    def _grade(self, worker: Worker) -> None:
        current, warm = self._round, set[str]()
        while True:
            with self._changed:
                is_stale, paused = current is not self._round, self._paused()
                job = None if is_stale else self._turns.take(paused)
                cold = [name for name in current.to_warm if name not in warm | paused]
                if not (is_stale or job or cold):
                    self._changed.wait(1)
                    continue
            if is_stale:
                worker.stop()
                current, warm = self._round, set()
            elif job:
                self._grade_one(worker, current, job, warm)
            elif self._try(worker, current, "warm", cold[0]):
                warm.add(cold[0])

    def _grade_one(self, worker: Worker, current: _Round, job: Job, warm: set[str]) -> None:
        if job.assignment not in warm and self._try(worker, current, "warm", job.assignment):
            warm.add(job.assignment)  # apart, so that the student does not pay for it
        started = time.monotonic()
        done = job.assignment in warm and self._try(worker, current, "grade", *job)
        with self._changed:
            self._turns.end(job, time.monotonic() - started)
            if done and current is self._round:
                self._unrecorded.add(job)
                self.record(job.assignment, job.student)
            else:
                self.grade(job)

    def _keep_records(self, worker: Worker) -> None:
        current = self._round
        while True:
            with self._changed:
                if not (ready := [name for name in self._to_record if name not in self._paused()]):
                    self._changed.wait(1)
                    continue
                students = self._to_record.pop(assignment := ready[0])
                settled = {job for job in self._unrecorded if job.assignment == assignment}
            if current is not self._round:
                worker.stop()
                current = self._round
            started = time.monotonic()
            done = self._try(worker, current, "record", assignment, students)
            with self._changed:
                self._unrecorded -= settled  # a result is shown even if the gradebook must wait
                for student, id in done.wanted if done else ():
                    self.grade(Job(assignment, student, id))
                for again in () if done else students or [None]:
                    self.record(assignment, again)
            self._recorded.set()
            time.sleep(min(time.monotonic() - started, 1))  # the turn of commands, at the lock

    def _try(
        self, worker: Worker, current: _Round, method: str, assignment: str, *arguments: object
    ) -> Done | None:
        try:
            done = worker.do(method, assignment, *arguments)
        except Busy:
            return None
        except (ArbresError, OSError) as error:
            if (problem := str(error)) != self.problem(assignment):
                _log.error("%s waits: %s", assignment, problem)
            with self._changed:
                current.problems[assignment, method == "record"] = problem
                current.paused[assignment] = time.monotonic() + RETRY_SECONDS
            worker.stop()
            return None
        current.checks[assignment] = done.checks
        current.problems.pop((assignment, method == "record"), None)
        return done
