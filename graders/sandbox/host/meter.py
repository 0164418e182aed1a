"""What a fork and all that it started have used, against one allowance."""

import contextlib
import time
from collections.abc import Callable

import psutil

TICK = 0.02
_IDLE_FACTOR = 2  # time spent asleep, as a multiple of the CPU limit
_WALL_FACTOR = 60  # the backstop, for a machine that is swamped or a command that was suspended
_STILL = 0.02  # of a core, over a second: asleep, whatever the system says (macOS says running)
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Meter:
    """Charges CPU time and sleep, but not the wait for a busy processor or for the judge."""

    def __init__(self, seconds: float, processes: Callable[[], list[psutil.Process]]) -> None:
        self.seconds = seconds
        self.cpu = self._idle = 0.0
        self._processes = processes
        self._total: float | None = None  # read late, so that quick requests cost no look-up
        self._started = self._ticked = time.monotonic()
        self._window = (self._started, 0.0, 0.0)

    @property
    def used(self) -> float:
        return max(self.cpu, self._idle / _IDLE_FACTOR)

    @property
    def is_stalled(self) -> bool:
        """Whether it has been kept from using its allowance for far longer than that lasts."""
        return self.used <= self.seconds and self.elapsed > _WALL_FACTOR * max(self.seconds, 1)

    @property
    def elapsed(self) -> float:
        return self._ticked - self._started

    def tick(self, asleep_counts: bool) -> list[psutil.Process] | None:
        """The processes, if it was time for a reading."""
        now = time.monotonic()
        if now - self._ticked < TICK:
            return None
        total, busy = 0.0, False
        for process in (processes := self._processes()):
            with contextlib.suppress(psutil.Error), process.oneshot():
                total += sum(process.cpu_times()[:4])
                busy = busy or _is_busy(process)
        self.cpu += 0 if self._total is None else max(total - self._total, 0)
        if asleep_counts and not busy:
            self._idle += min(now - self._ticked, 2 * TICK)
        since, cpu, idle = self._window
        if not asleep_counts or now - since >= 1:
            if asleep_counts and self.cpu - cpu < _STILL * (now - since):
                self._idle = max(self._idle, idle + 1)
            self._window = (now, self.cpu, self._idle)
        self._total, self._ticked = total, now
        return processes


def _is_busy(process: psutil.Process) -> bool:
    """Linux gives a process the status of its first thread, which may be waiting for the others."""
    if process.status() in _BUSY:
        return True
    for thread in process.threads() if psutil.LINUX and process.num_threads() > 1 else ():
        with contextlib.suppress(psutil.Error):
            if psutil.Process(thread.id).status() in _BUSY:
                return True
    return False


def hold_more_than(processes: list[psutil.Process], most_bytes: int) -> bool:
    """Pages that several of them share count once."""

    def total(measure: Callable[[psutil.Process], int]) -> int:
        found = 0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                found += measure(process)
        return found

    if total(lambda process: process.memory_info().rss) <= most_bytes:
        return False
    return total(lambda process: getattr(process.memory_full_info(), "pss", 0)) > most_bytes
