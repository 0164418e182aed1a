"""Answers the system calls that a filter cannot decide alone: new tasks, new files and signals."""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from dataclasses import dataclass
from pathlib import Path

import psutil

from graders.sandbox.policy import Limits

_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTICE = struct.Struct("QIIiIQ6Q")
_NEW_NAMESPACES = 0x7E020000  # in a user namespace, a child would have capabilities again


@dataclass(frozen=True)
class Warden:
    """Decides on register values only, which the caller cannot change while it waits."""

    listener: int
    group: int
    syscalls: dict[int, str]
    limits: Limits
    scratch: Path
    given_files: int

    def answer(self) -> None:
        """Let one waiting call go on, or make it fail."""
        notice = bytearray(_NOTICE.size)
        with contextlib.suppress(FileNotFoundError):  # the caller died or was interrupted
            fcntl.ioctl(self.listener, _RECEIVE, notice)
            identifier, _, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            error = self._objection(self.syscalls[number], arguments)
            reply = struct.pack("QqiI", identifier, 0, -error, 0 if error else _CONTINUE)
            fcntl.ioctl(self.listener, _SEND, reply)

    def _objection(self, call: str, arguments: list[int]) -> int:
        if call == "clone" and arguments[0] & _NEW_NAMESPACES:
            return errno.EPERM
        if call in ("clone", "fork", "vfork"):
            return errno.EAGAIN if self._tasks() >= self.limits.processes else 0
        if call in ("kill", "tgkill"):
            target = ctypes.c_int(arguments[0]).value
            return 0 if target in (0, -self.group) or self._inside(target) else errno.EPERM
        # Before Linux 6.2, Landlock lets a file opened for reading be truncated.
        flags = arguments[2] if call == "openat" else 0
        if flags & os.O_TRUNC and flags & os.O_ACCMODE not in (os.O_WRONLY, os.O_RDWR):
            return errno.EACCES
        return errno.EDQUOT if self._files_exhausted() else 0

    def _inside(self, pid: int) -> bool:
        try:
            return pid > 0 and os.getpgid(pid) == self.group
        except OSError:
            return False

    def _tasks(self) -> int:
        count = 0
        for pid in filter(self._inside, psutil.pids()):
            with contextlib.suppress(psutil.Error):
                count += psutil.Process(pid).num_threads()
        return count

    def _files_exhausted(self) -> bool:
        unreadable: list[OSError] = []
        found = os.walk(self.scratch, onerror=unreadable.append)
        count = sum(len(folders) + len(files) for _, folders, files in found)
        return bool(unreadable) or count >= self.given_files + self.limits.files
