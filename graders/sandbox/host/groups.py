"""Process groups. A fork leads one, which holds all that it starts."""

import contextlib
import fcntl
import os
import signal
import sys
import time
from pathlib import Path

import psutil

from graders.sandbox.scratch import GROUPS


def is_in(group: int, pid: int) -> bool:
    try:
        return pid > 0 and os.getpgid(pid) == group
    except OSError:
        return False


def members(group: int, alone: bool = False) -> list[psutil.Process]:
    """`alone` says that the leader has started nothing, which spares a search."""
    found = []
    for pid in [group] if alone else (pid for pid in psutil.pids() if is_in(group, pid)):
        with contextlib.suppress(psutil.Error):
            found.append(psutil.Process(pid))
    return found


def has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1)
    except psutil.Error:
        return True


def fatal_signal(pid: int) -> int | None:
    """The signal of which a process is dying, or 0; None if it has left no trace.

    A fork's parent is stopped, so the fork stays a zombie unless that parent has died too.
    """
    try:
        status = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[49])
    except (OSError, IndexError):
        return None if sys.platform == "linux" else 0
    return os.WTERMSIG(status)


def oom_kills() -> int:
    """How many processes the machine has killed for lack of memory since it started."""
    try:
        return int(Path("/proc/vmstat").read_bytes().partition(b"\noom_kill ")[2].split(b"\n")[0])
    except (OSError, ValueError):
        return 0


def send(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS, of a group of zombies
        os.killpg(group, number)


class Lifeline:
    """Has Linux signal a group when this process ends, however it ends and whatever the group does.

    It is a pipe of which only this process holds the ends. Each end is set to send the signal when
    the other one closes, so the order in which the kernel closes them does not matter.
    """

    def __init__(self, group: int, number: signal.Signals) -> None:
        self._ends = os.pipe() if sys.platform == "linux" else ()
        for end in self._ends:
            with contextlib.suppress(ProcessLookupError):  # the group has ended already
                fcntl.fcntl(end, fcntl.F_SETOWN, -group)
                fcntl.fcntl(end, fcntl.F_SETSIG, number)
                fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def close(self) -> None:
        for end in self._ends:
            os.close(end)


class Groups:
    """Those of a sandbox. They die with the host, even if they are stopped and the zygote is dead.

    They are also listed in a file, from which the zygote kills them on other systems than Linux.
    """

    def __init__(self, home: Path) -> None:
        self._alive: dict[int, Lifeline] = {}
        self._file = (home / GROUPS).open("wb", buffering=0)

    def add(self, group: int) -> None:
        if group not in self._alive:
            self._alive[group] = Lifeline(group, signal.SIGKILL)
            self._save()

    def kill(self, group: int, alone: bool = False) -> None:
        """Kill them all, and wait until none can write any more."""
        send(group, signal.SIGKILL)
        for process in members(group, alone):
            while not has_ended(process):
                time.sleep(0.0005)
        if lifeline := self._alive.pop(group, None):
            lifeline.close()
        self._save()

    def close(self) -> None:
        for group in list(self._alive):
            self.kill(group)
        self._file.close()

    def _save(self) -> None:
        listed = " ".join(map(str, self._alive))
        os.pwrite(self._file.fileno(), listed.ljust(1024).encode(), 0)
