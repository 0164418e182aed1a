"""A stopped process with its files, from which any number of identical forks can start."""

import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from graders.files import Files
from graders.sandbox.host.process import Death, Fork, Grounds, Reopened

_SECONDS = 30


@dataclass(frozen=True)
class Snapshot:
    process: Fork
    grounds: Grounds
    files: Files
    reopened: Reopened

    def fork(self, files: Files, folder: str = "") -> Fork:
        """`files` are added to the snapshot's own."""
        self.grounds.workspace.hold({**self.files, **files})
        self.process.signal(signal.SIGCONT)
        try:
            return self.process.branch(self.reopened, _SECONDS, folder)
        finally:
            self.process.signal(signal.SIGSTOP)


def take(process: Fork, grounds: Grounds, most_bytes: int) -> Snapshot | None:
    """None if its forks could differ from it, or affect each other. It then goes on as it was."""
    if sys.platform != "linux":
        return None
    try:
        if not process.is_single():
            return None
        process.send(("settle",))
        own = process.reply(_SECONDS)
        process.signal(signal.SIGSTOP)
        reopened = _open_files(process.pid, own) if isinstance(own, list) else None
        alone = process.is_single() and not any(grounds.ipc.iterdir())
        if alone and reopened is not None and not _shares_memory(process.pid, grounds):
            files = grounds.workspace.capture(most_bytes)
            if files is not None:
                return Snapshot(process, grounds, files, reopened)
    except (Death, OSError, psutil.Error):
        pass  # if it is dead, its next request says so
    process.signal(signal.SIGCONT)
    return None


def _open_files(pid: int, own: list[int]) -> Reopened | None:
    """None if it holds anything but files that it reads."""
    files = [file for file in psutil.Process(pid).open_files() if file.fd not in own]
    others = {int(entry.name) for entry in Path(f"/proc/{pid}/fd").iterdir()}
    others -= {file.fd for file in files if not file.flags & os.O_ACCMODE}
    if any(descriptor not in own for descriptor in others):
        return None
    return [(file.fd, file.path, file.position) for file in files]


def _shares_memory(pid: int, grounds: Grounds) -> bool:
    """A fork could change a mapped file of the workspace, or memory that is mapped as shared."""
    for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
        shared = line.split()[1].endswith(b"s") and b" (deleted)" in line
        if shared or bytes(grounds.workspace.root) in line:
            return True
    return False
