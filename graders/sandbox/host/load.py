"""Whether the rest of the machine has kept a fork waiting for a processor."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from graders.sandbox.host.process import Fork

_SHARE = 0.1  # of a cell's time, that it may spend waiting
_WAKING = 0.003  # seconds that any cell may wait
_COUNTED = 0.05  # seconds, below which the machine's own counters tell nothing


@dataclass(frozen=True)
class Load:
    """Running totals, in seconds."""

    clock: float
    waited: float | None
    """By the fork's first thread, if the system tells."""
    busy: float
    idle: float
    ours: float
    """What the host has worked."""

    @classmethod
    def now(cls, pid: int) -> Self:
        try:
            waited = int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
        except (OSError, IndexError):
            waited = None
        cores = psutil.cpu_times()
        busy = cores.user + cores.nice + cores.system + getattr(cores, "steal", 0)
        return cls(time.monotonic(), waited, busy, cores.idle, time.thread_time())

    def has_slowed(self, fork: Fork) -> bool:
        """Since this reading, which was taken as the fork's last request began."""
        now = self.now(fork.pid)
        elapsed = now.clock - self.clock
        if fork.is_alone and now.waited is not None and self.waited is not None:
            return now.waited - self.waited > _SHARE * elapsed + _WAKING
        # Its own threads and processes may keep each other waiting, so the others' work is taken.
        others = now.busy - self.busy - fork.meter.cpu - (now.ours - self.ours)
        return others > 2 * _SHARE * elapsed + _COUNTED and now.idle - self.idle < elapsed / 2
