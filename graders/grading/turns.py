"""Sharing the machine with every other grading that runs on it, or having it alone for a while.

The locks are files in the temporary folder, so they hold across commands, workers and users.
"""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# A command that was suspended may hold a lock for ever. A busy machine is still seen without one.
_PATIENCE_SECONDS = 300


@contextmanager
def turn(alone: bool, is_urgent: bool = False) -> Iterator[None]:
    """Whoever waits to be `alone` shuts the gate behind them, which only the urgent may pass.

    The urgent never wait: how long another is alone depends on hidden tests, and would show.
    """
    with ExitStack() as held:
        with ExitStack() as passing:
            if not is_urgent:
                passing.enter_context(_locked("gate", fcntl.LOCK_EX))
            how = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
            held.enter_context(_locked("cores", how, waits=not is_urgent))
        yield


@contextmanager
def _locked(name: str, how: int, waits: bool = True) -> Iterator[None]:
    with ExitStack() as opened:
        with suppress(OSError):  # the file is another user's and closed to us, or has no locks
            descriptor = _open(Path(tempfile.gettempdir(), f"arbres.{name}.lock"))
            opened.callback(os.close, descriptor)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not _take(descriptor, how) and waits and time.monotonic() < deadline:
                time.sleep(0.005)
        yield


def _open(path: Path) -> int:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(path, flags)
    os.fchmod(descriptor, 0o644)
    return descriptor


def _take(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
