"""Whose submission is graded next, so that nobody's slow code keeps the others waiting."""

from collections import Counter
from collections.abc import Container
from itertools import chain
from typing import NamedTuple

SLOW_SECONDS = 3


class Job(NamedTuple):
    assignment: str
    student: str
    id: str


class Turns:
    """A student has one job running at most, and whoever has used the least time goes first.

    Those whose last job was slow share half of the workers.
    """

    def __init__(self, workers: int) -> None:
        self._room_for_slow = max(1, workers // 2)
        self._queued: dict[str, dict[Job, None]] = {}
        self._running: dict[str, Job] = {}
        self._spent: Counter[str] = Counter()
        self._slow: set[str] = set()

    def __contains__(self, job: Job) -> bool:
        return job in self._queued.get(job.student, ()) or job == self._running.get(job.student)

    def __len__(self) -> int:
        return sum(map(len, self._queued.values())) + len(self._running)

    @property
    def running(self) -> int:
        return len(self._running)

    def has_jobs(self, assignment: str) -> bool:
        jobs = chain(self._running.values(), *self._queued.values())
        return any(job.assignment == assignment for job in jobs)

    def add(self, job: Job) -> None:
        if job not in self:
            self._queued.setdefault(job.student, {})[job] = None

    def take(self, paused: Container[str] = ()) -> Job | None:
        """Of one student's, the latest. Nothing of the `paused` assignments."""
        has_room = len(self._slow & self._running.keys()) < self._room_for_slow
        ready = (
            job
            for student, jobs in self._queued.items()
            if student not in self._running and (has_room or student not in self._slow)
            for job in reversed(jobs)
            if job.assignment not in paused
        )
        if job := min(ready, key=lambda job: self._spent[job.student], default=None):
            self._running[job.student] = job
            del self._queued[job.student][job]
            if not self._queued[job.student]:
                del self._queued[job.student]
        return job

    def end(self, job: Job, seconds: float) -> None:
        del self._running[job.student]
        self._spent[job.student] += round(seconds * 1000)
        (self._slow.add if seconds > SLOW_SECONDS else self._slow.discard)(job.student)
