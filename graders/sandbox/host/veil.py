"""Which paths a practice run must not even know of. Landlock guards contents, not names."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graders.sandbox.host.groups import is_in

_MOST_LINKS = 40
_DELETED = " (deleted)"


class Veiled(Exception):
    """A path leads behind the veil. `path` owes nothing to what lies there."""

    def __init__(self, path: str) -> None:
        self.path = path


class Veil:
    """The nearest folder that is veiled or opened decides for a path. Other processes are veiled.

    The folders and links on the way to an opened path can be passed through.
    """

    def __init__(self, veiled: Iterable[str], opened: Iterable[Path], ways: Iterable[str]) -> None:
        """`ways` are opened paths as they are written, with their links."""
        self._is_veiled = dict.fromkeys(map(str, opened), False)
        self._passages = {step for way in {*ways, *self._is_veiled} for step in _steps(Path(way))}
        self._is_veiled |= dict.fromkeys(map(os.path.realpath, veiled), True)

    def covers(self, real: str, group: int) -> bool:
        """Whether the size and the dates of `real`, a path without links, must not be told."""
        real = real.removesuffix(_DELETED)
        if real.startswith("/proc/") and (pid := real.split("/")[2]).isdecimal():
            return len(pid) > 9 or not is_in(group, int(pid))
        while real and real not in self._is_veiled:
            real = real.rpartition("/")[0]
        return self._is_veiled.get(real, False)

    def is_passage(self, real: str) -> bool:
        return real in self._passages

    def resolve(self, path: str, follows: bool, pid: int, group: int) -> str:
        """Where an absolute path leads for process `pid`, without a look behind the veil.

        The last name may be missing. It is left as a link unless the call `follows` links, and
        also if it is one of /proc, which may stand for a pipe or a deleted file.
        """
        real, names, links = "", path.split("/")[::-1], 0
        while names:
            if (name := names.pop()) in ("", ".", ".."):
                real = real.rpartition("/")[0] if name == ".." else real
                continue
            step = f"{real}/{name}"
            if step in ("/proc/self", "/proc/thread-self") and (names or follows):
                step = f"/proc/{pid}"
            if step not in self._passages and self.covers(step, group):
                raise Veiled("/".join([step, *names[::-1]]))
            try:
                mode = os.lstat(step).st_mode
            except FileNotFoundError:
                if any(names):
                    raise
                return step
            if stat.S_ISLNK(mode) and (names or (follows and not step.startswith("/proc/"))):
                target = os.readlink(step)  # noqa: PTH115
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, "")
                if step.startswith("/proc/") and (target[0] != "/" or target.endswith(_DELETED)):
                    raise OSError(errno.ENOENT, "")
                real = "" if target.startswith("/") else real
                names += target.split("/")[::-1]
            elif names and not stat.S_ISDIR(mode):
                raise OSError(errno.ENOTDIR, "")
            else:
                real = step
        return real or "/"


def _steps(path: Path, links: int = 0) -> set[str]:
    """The real name of each folder and link through which `path` leads."""
    found = set()
    for part in (path, *path.parents):
        found.add(str(step := Path(os.path.realpath(part.parent), part.name)))
        if links < _MOST_LINKS:
            with suppress(OSError):  # it is no link
                found |= _steps(step.parent / step.readlink(), links + 1)
    return found
