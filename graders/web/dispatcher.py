"""Keeping the workers busy: practice runs at once, final runs on idle cores, and the recording.

Nothing here needs to outlast a kill. The recorder finds in the ledger whatever is still to do.
"""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from graders.course.folder import Busy
from graders.errors import ArbresError
from graders.grading.on_demand import KEPT_WARM, Done, FinalRuns, PracticeRuns, Recording, Settings
from graders.web.turns import Job, Turns
from graders.web.workers import Worker

RETRY_SECONDS = 10
_log = logging.getLogger("arbres")

Run = Literal["practice", "final"]
Kind = Run | Literal["record"]
# With their niceness: below the pages, which must stay quick while a class is graded.
_WORK = {"practice": (PracticeRuns, 5), "final": (FinalRuns, 10), "record": (Recording, 5)}


@dataclass
class _Round:
    """All that holds for one state of the course, by the kind of work and the assignment."""

    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    to_warm: Sequence[str] = ()
    checks: dict[tuple[Kind, str], str] = field(default_factory=dict)
    problems: dict[tuple[Kind, str], str] = field(default_factory=dict)
    warnings: dict[tuple[Kind, str], str] = field(default_factory=dict)
    paused: dict[tuple[Kind, str], float] = field(default_factory=dict)


class Dispatcher:
    """The two runs share no worker and no queue, so that a final run delays no early result."""

    def __init__(self, folder: Path, confined: bool, graders: int, scheduler: str | None) -> None:
        self._changed = threading.Condition()
        self._cores = max(1, graders - 1)
        self._round = _Round()
        self._turns: dict[Run, Turns] = {"practice": Turns(graders), "final": Turns(self._cores)}
        self._to_record: dict[str, set[str | None]] = {}
        """By assignment: students, and None for whoever else may need it."""
        self._recording = ""
        self._settings = Settings(folder, confined, scheduler)
        self._graders = {"practice": graders, "final": self._cores}

    def start(self) -> None:
        for run, count in self._graders.items():
            for _ in range(count):
                threading.Thread(target=self._grade, args=[run], daemon=True).start()
        threading.Thread(target=self._keep_records, daemon=True).start()

    def start_over(self) -> None:
        """The course has changed: each worker is replaced once its job has ended."""
        with self._changed:
            self._round = _Round()

    def serve(self, assignments: Sequence[str], opened: Sequence[str]) -> None:
        with self._changed:
            self._round.to_warm = opened[-KEPT_WARM:]
            for assignment in assignments:
                self.record(assignment)

    def grade(self, run: Run, job: Job) -> None:
        with self._changed:
            self._turns[run].add(job)
            self._changed.notify_all()

    def record(self, assignment: str, student: str | None = None) -> None:
        with self._changed:
            self._to_record.setdefault(assignment, set()).add(student)
            self._changed.notify_all()

    def checks(self, run: Run, assignment: str) -> str:
        """The digest of today's plan, once a worker has made it."""
        return self._round.checks.get((run, assignment), "")

    def is_stopped(self, run: Run, assignment: str) -> bool:
        return (run, assignment) in self._round.problems

    def is_grading(self, assignment: str) -> bool:
        """Whether its final runs or their recording are under way, and nothing stops them."""
        with self._changed:
            if any((kind, assignment) in self._round.problems for kind in ("final", "record")):
                return False
            is_recorded = assignment in (self._recording, *self._to_record)
            return is_recorded or self._turns["final"].has_jobs(assignment)

    def problem(self, assignment: str) -> str:
        """Why it is not being graded, which is the course's fault or the machine's."""
        kinds: list[Kind] = ["final", "record", "practice"]
        return next(filter(None, (self._round.problems.get((k, assignment)) for k in kinds)), "")

    def practice_warning(self, assignment: str) -> str:
        return self._round.warnings.get(("practice", assignment), "")

    def _paused(self, kind: Kind) -> set[str]:
        paused, now = self._round.paused.items(), time.monotonic()
        return {name for (own, name), until in paused if own == kind and until > now}

    def _has_idle_core(self) -> bool:
        practice, final = self._turns["practice"], self._turns["final"]
        return practice.running + final.running < self._cores

    def _new_worker(self, kind: Kind) -> tuple[_Round, Worker]:
        current, (work, niceness) = self._round, _WORK[kind]
        return current, Worker(work(replace(self._settings, team=current.name)), niceness)

    def _grade(self, run: Run) -> None:
        (current, worker), warm = self._new_worker(run), set[str]()
        while True:
            with self._changed:
                is_stale, paused = current is not self._round, self._paused(run)
                may_work = not is_stale and (run == "practice" or self._has_idle_core())
                job = self._turns[run].take(paused) if may_work else None
                cold = [name for name in current.to_warm if may_work and name not in warm | paused]
                if not (is_stale or job or cold):
                    self._changed.wait(1)
                    continue
            if is_stale:
                worker.stop()
                (current, worker), warm = self._new_worker(run), set()
            elif job:
                self._grade_one(run, worker, current, job, warm)
            elif self._try(run, worker, current, "warm", cold[0]):
                warm.add(cold[0])

    def _grade_one(
        self, run: Run, worker: Worker, current: _Round, job: Job, warm: set[str]
    ) -> None:
        if job.assignment not in warm and self._try(run, worker, current, "warm", job.assignment):
            warm.add(job.assignment)  # apart, so that the student does not pay for it
        started = time.monotonic()
        done = job.assignment in warm and self._try(run, worker, current, "grade", *job)
        with self._changed:
            self._turns[run].end(job, time.monotonic() - started)
            if not done or current is not self._round:
                self.grade(run, job)
            elif run == "final":
                self.record(job.assignment, job.student)
            self._changed.notify_all()

    def _keep_records(self) -> None:
        current, worker = self._new_worker("record")
        while True:
            with self._changed:
                paused = self._paused("record")
                if not (ready := [name for name in self._to_record if name not in paused]):
                    self._changed.wait(1)
                    continue
                students = self._to_record.pop(assignment := ready[0])
                self._recording = assignment
            if current is not self._round:
                worker.stop()
                current, worker = self._new_worker("record")
            started = time.monotonic()
            job = [student for student in students if student], None in students
            done = self._try("record", worker, current, "record", assignment, *job)
            with self._changed:
                self._recording = ""
                for student, id in done.wanted if done else ():
                    self.grade("final", Job(assignment, student, id))
                for again in () if done else students:
                    self.record(assignment, again)
            time.sleep(min(time.monotonic() - started, 1))  # the turn of commands, at the lock

    def _try(
        self,
        kind: Kind,
        worker: Worker,
        current: _Round,
        method: str,
        assignment: str,
        *job: object,
    ) -> Done | None:
        key = kind, assignment
        try:
            done: Done = worker.do(method, assignment, *job)
        except Busy:
            return None
        except (ArbresError, OSError) as error:
            with self._changed:
                if (problem := str(error)) not in current.problems.values():
                    _log.error("%s waits: %s", assignment, problem)
                current.problems[key] = problem
                current.paused[key] = time.monotonic() + RETRY_SECONDS
            worker.stop()
            return None
        with self._changed:
            if done.warning and done.warning != current.warnings.get(key):
                _log.error("%s has no practice result: %s", assignment, done.warning)
            current.checks[key], current.warnings[key] = done.checks, done.warning
            current.problems.pop(key, None)
        return done
