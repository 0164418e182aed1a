"""The calls of a veiled sandbox that look a path up.

The warden itself carries out those that tell of a file, on a descriptor whose place it has
checked, so no second thread can change the path in between. The kernel carries out the others
after a check, and Landlock refuses them if the path has changed.
"""

import ctypes
import errno
import os
import platform
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graders.sandbox.host.caller import PATHS, Call
from graders.sandbox.host.veil import Veil, Veiled

_NO_FOLLOW, _FOLLOW, _EMPTY_PATH = 0x100, 0x400, 0x1000
_STAT_BYTES = 144 if platform.machine() in ("x86_64", "ppc64le", "s390x") else 128
_STATX_BYTES, _STATFS_BYTES = 256, 88 if platform.machine() == "s390x" else 120
_LIBC = ctypes.CDLL(None, use_errno=True)


class _Arguments(NamedTuple):
    """Where a call has these among its arguments."""

    folder: int | None
    path: int
    flags: int | None = None


LOOKS = {
    **dict.fromkeys(("stat", "lstat", "statfs", "access", "readlink"), _Arguments(None, 0)),
    **dict.fromkeys(("faccessat", "readlinkat"), _Arguments(0, 1)),
    **dict.fromkeys(("newfstatat", "faccessat2"), _Arguments(0, 1, 3)),
    "statx": _Arguments(0, 1, 2),
}
"""Calls that tell of a file."""
ENTERING = ("chdir", "execve")
_SOURCES = {
    **dict.fromkeys(("link", "rename"), (None, 0)),
    **dict.fromkeys(("linkat", "renameat", "renameat2"), (0, 1)),
}


@dataclass(frozen=True)
class Lookups:
    veil: Veil
    numbers: dict[str, int]
    """Of the system calls, by name."""
    workspace: Path
    stand_in: Path
    """A folder that is described in the place of a veiled one that can be passed through."""

    def checked(self, call: Call, group: int) -> str:
        """The real path on which a call acts. Raises Veiled if any of its paths is."""
        if call.name in _SOURCES:
            follows = call.name == "linkat" and bool(call.arguments[4] & _FOLLOW)
            self._resolved(call, *_SOURCES[call.name], follows, group)
        folder, named = (None, 0) if call.name == "chdir" else PATHS[call.name]
        if named is None or (call.name == "utimensat" and not call.arguments[named]):
            return call.path()
        return self._resolved(call, folder, named, _follows(call), group)

    def tell(self, call: Call, group: int) -> int:
        """Carry out one of the `LOOKS`. What is veiled does not exist."""
        folder, named, index = LOOKS[call.name]
        flags = 0 if index is None else call.arguments[index]
        follows = not (flags & _NO_FOLLOW or call.name.startswith(("lstat", "readlink")))
        try:
            if flags & _EMPTY_PATH and not call.text(named):
                real, follows = call.start(folder), True
                if not os.path.lexists(real):
                    raise OSError(errno.EBADF, "")
            else:
                real = self._resolved(call, folder, named, follows, group)
            with self._pinned(real, follows, group) as descriptor:
                return self._describe(call, descriptor, real, after=named + 1)
        except Veiled:
            raise OSError(errno.ENOENT, "") from None

    def open_path(self, call: Call, real: str) -> int:
        """An `O_PATH` descriptor escapes Landlock, so the caller gets one for reading instead."""
        descriptor = os.open(real, os.O_PATH | call.arguments[2] & (os.O_NOFOLLOW | os.O_DIRECTORY))
        try:
            pinned, mode = Path(f"/proc/self/fd/{descriptor}"), os.fstat(descriptor).st_mode
            if not pinned.readlink().is_relative_to(self.workspace):
                raise OSError(errno.EACCES, "")
            if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
                raise OSError(errno.ENOTSUP, "")
            return call.give(os.open(pinned, os.O_RDONLY))
        finally:
            os.close(descriptor)

    def _resolved(
        self, call: Call, folder: int | None, named: int, follows: bool, group: int
    ) -> str:
        if not (path := call.text(named)):  # or it cannot be read
            raise OSError(errno.ENOENT, "")
        path = path if path.startswith("/") else f"{call.start(folder)}/{path}"
        return self.veil.resolve(path, follows, call.pid, group)

    @contextmanager
    def _pinned(self, real: str, follows: bool, group: int) -> Iterator[int]:
        descriptor = os.open(real, os.O_PATH | (0 if follows else os.O_NOFOLLOW))
        try:
            place = os.readlink(f"/proc/self/fd/{descriptor}")  # noqa: PTH115
            if self.veil.covers(place, group):
                if not self.veil.is_passage(place):
                    raise Veiled(place)
                if not stat.S_ISLNK(os.fstat(descriptor).st_mode):
                    descriptor, veiled = os.open(self.stand_in, os.O_PATH), descriptor
                    os.close(veiled)
            yield descriptor
        finally:
            os.close(descriptor)

    def _describe(self, call: Call, descriptor: int, real: str, after: int) -> int:
        """`after` is the place of the argument that follows the path."""
        if "access" in call.name:
            _succeed(_LIBC.access(b"/proc/self/fd/%d" % descriptor, call.integer(after)))
            return 0
        if call.name.startswith("readlink"):
            if not stat.S_ISLNK(os.fstat(descriptor).st_mode) or call.integer(after + 1) <= 0:
                raise OSError(errno.EINVAL, "")
            target = str(call.pid) if real == "/proc/self" else os.readlink("", dir_fd=descriptor)
            return call.write(after, os.fsencode(target)[: call.integer(after + 1)])
        found = ctypes.create_string_buffer(_STATX_BYTES)
        if call.name == "statfs":
            _succeed(_LIBC.fstatfs(descriptor, found))
            call.write(after, found.raw[:_STATFS_BYTES])
        elif call.name == "statx":
            wanted = call.integer(3)
            _succeed(
                _LIBC.syscall(self.numbers["statx"], descriptor, b"", _EMPTY_PATH, wanted, found)
            )
            call.write(4, found.raw)
        else:
            _succeed(_LIBC.syscall(self.numbers["newfstatat"], descriptor, b"", found, _EMPTY_PATH))
            call.write(after, found.raw[:_STAT_BYTES])
        return 0


def _follows(call: Call) -> bool:
    """Whether a call that is none of the `LOOKS` follows a link at the end of its path."""
    if call.name == "openat":
        flags, new = call.arguments[2], os.O_CREAT | os.O_EXCL
        return not flags & os.O_NOFOLLOW and (flags & new != new or bool(flags & os.O_PATH))
    if call.name == "utimensat":
        return not call.arguments[3] & _NO_FOLLOW
    return call.name in (*ENTERING, "chmod", "fchmodat", "truncate")


def _succeed(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
