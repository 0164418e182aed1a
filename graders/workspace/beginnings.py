"""Slow beginnings of students' drafts, kept as stopped processes so as not to be run again.

A beginning is found by a digest of its student, its files and its cells, so it serves only them.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from graders.files import Files
from graders.sandbox.host.session import CellRun, Session
from graders.sandbox.host.snapshot import Snapshot

MOST_MB, MOST_KEPT, MINUTES = 1024, 50, 10
"""For each worker."""
_PER_STUDENT = 3


@dataclass
class Beginning:
    assignment: str
    student: str
    snapshot: Snapshot | None
    """None where only the `left` files of a whole notebook are kept."""
    size: int
    seconds: float
    """What running it again would cost."""
    cells: list[str] = field(default_factory=list)
    errors: dict[int, CellRun] = field(default_factory=dict)
    """The runs that failed, by the rank of their cell."""
    left: Files | None = None
    used: float = field(default_factory=time.monotonic)


class Beginnings:
    """Those of one assignment. `kept` holds all the worker's, as they share its bounds."""

    def __init__(self, assignment: str, kept: dict[str, Beginning]) -> None:
        self._assignment, self._kept = assignment, kept

    def find(self, digest: str) -> Beginning | None:
        if found := self._kept.get(digest):
            found.used = time.monotonic()
        return found

    def park(
        self,
        digest: str,
        student: str,
        session: Session,
        errors: dict[int, CellRun],
        seconds: float,
    ) -> Beginning | None:
        """None if the session goes on as it was: it is too large, or cannot be forked."""
        fork, held = session.fork_after(len(session.cells)), 0
        with suppress(psutil.Error):
            held = max(0, psutil.Process(fork.pid).memory_info().rss - fork.given_memory)
        if held > MOST_MB * 2**19 or not (snapshot := session.park(MOST_MB * 2**18)):
            return None
        size = held + new_bytes(snapshot.files, session.files)
        kept = Beginning(
            self._assignment, student, snapshot, size, seconds, list(session.cells), dict(errors)
        )
        self.keep(digest, kept)
        return kept

    def keep(self, digest: str, beginning: Beginning) -> None:
        self._drop(digest)
        by_age = sorted(self._kept, key=lambda key: self._kept[key].used)
        own = [key for key in by_age if key in self._of(beginning.student)]
        for key in own[: 1 - _PER_STUDENT]:
            self._drop(key)
        for key in by_age:
            size = beginning.size + sum(kept.size for kept in self._kept.values())
            if size > MOST_MB * 2**20 or len(self._kept) >= MOST_KEPT:
                self._drop(key)
        self._kept[digest] = beginning

    def _of(self, student: str | None) -> dict[str, Beginning]:
        """With None, everyone's."""
        own = (pair for pair in self._kept.items() if pair[1].assignment == self._assignment)
        return {key: kept for key, kept in own if student in (None, kept.student)}

    def seconds_saved(self, student: str) -> float:
        return max((kept.seconds for kept in self._of(student).values()), default=0)

    def forget(self, student: str | None = None) -> None:
        for key in self._of(student):
            self._drop(key)

    def forget_idle(self) -> None:
        limit = time.monotonic() - 60 * MINUTES
        for key in [key for key, kept in self._kept.items() if kept.used < limit]:
            self._drop(key)

    def _drop(self, digest: str) -> None:
        if (dropped := self._kept.pop(digest, None)) and dropped.snapshot:
            dropped.snapshot.process.kill()


def new_bytes(files: Files, given: Files) -> int:
    return sum(len(content) for name, content in files.items() if content is not given.get(name))
