"""Keeping a profile function on a call, with its threads and forks, and knowing if it was off."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from functools import cache
from sys import getprofile, setprofile  # a notebook may replace these in `sys`
from types import FrameType
from typing import Any

WORKERS = "workers"
"""Handing work to threads or to processes that run the notebook's own functions."""
_PROGRAM, _PROFILE, _THREAD = "another program", "sys.setprofile", "_thread.start_new_thread"
_BY_PACKAGE = {
    **dict.fromkeys(("threading", "concurrent", "multiprocessing", "queue", "asyncio"), WORKERS),
    **dict.fromkeys(("joblib", "multiprocess", "loky", "dask"), WORKERS),
    "subprocess": _PROGRAM,
}
_BY_NAME = {
    **dict.fromkeys(("put", "put_nowait", "fork"), WORKERS),
    **dict.fromkeys(("system", "posix_spawn", "posix_spawnp", "execv", "execve"), _PROGRAM),
    "start_new_thread": _THREAD,
    "getprofile": _PROFILE,
}
_BY_FUNCTION = {("os", "popen"): _PROGRAM, ("threading", "setprofile"): _PROFILE}
_ROOM = 256  # bytes, for what a fork has found

_on_duty: list[Lookout] = []
_threading: Any = sys.modules.get("threading")  # a browser's Python may do without it
_thread: Callable[[], int] = _threading.get_ident if _threading else int


def _profile_new_threads(function: Any) -> Any:
    """Returns the profile function that they had."""
    if not _threading:
        return None
    before = _threading.getprofile()
    _threading.setprofile(function)
    return before


def escape_in(frame: FrameType) -> str | None:
    """How the library function that starts in `frame` may run code out of sight."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return _BY_FUNCTION.get((package, frame.f_code.co_name)) or _BY_PACKAGE.get(package)


def escape_by(built_in: Any) -> str | None:
    """The same, for a function written in C."""
    if (way := _BY_NAME.get(built_in.__name__)) is None:
        return None
    module = built_in.__module__ or type(built_in.__self__).__module__
    return way if module in ("_queue", "_thread", "posix", "nt", "sys") else None


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (OSError, AttributeError):
        return False
    return True


def other_threads() -> list[FrameType]:
    """The frames that they are running."""
    tops = (top for thread, top in sys._current_frames().items() if _thread() not in (0, thread))
    return [frame for top in tops for frame, _ in traceback.walk_stack(top)]


class Lookout:
    def __init__(self, see: Callable[[FrameType, str, Any], None]) -> None:
        self._see = see
        self.found = ""
        """What was reported during the last call, by any of its threads or forks."""
        self.lost_sight = ""
        """Why some of the calls so far may have run unseen."""
        self._shared: Any = None
        self._caller = (0, 0)
        _listen()

    def run(self, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        self.found, self._caller = "", (os.getpid(), _thread())
        before = getprofile(), _profile_new_threads(self._see)
        setprofile(self._see)
        _on_duty.append(self)
        try:
            result = call(*args)
            # Python drops a profile function that raises, as it does when the stack is full.
            if getprofile() is not self._see:
                self.lose_sight(_PROFILE)
            return result
        finally:
            _on_duty.remove(self)
            setprofile(before[0])
            _profile_new_threads(before[1])
            if self._shared:
                self.found = self.found or self._shared[:].rstrip(b"\0").decode()

    def report(self, found: str) -> bool:
        """Returns whether to raise here: a pool waits for ever for a worker that dies of it."""
        self.found = found
        if self._shared:
            self._shared[:] = found.encode()[:_ROOM].ljust(_ROOM, b"\0")
        return self._caller == (os.getpid(), _thread())

    def lose_sight(self, why: str) -> None:
        self.lost_sight = self.lost_sight or why

    def hear(self, event: str) -> None:
        if event == "os.fork" and not self._shared:
            import mmap  # a browser's Python has no fork, and may not have this

            self._shared = mmap.mmap(-1, _ROOM)
        # A new thread sets its first profile, and a report ends with an exception that drops it.
        elif event == "sys.setprofile" and getprofile() is self._see and not self.found:
            self.lose_sight(_PROFILE)


@cache
def _listen() -> None:
    def hook(event: str, args: Any) -> None:
        if _on_duty and event in ("os.fork", "sys.setprofile"):
            _on_duty[-1].hear(event)

    sys.addaudithook(hook)
