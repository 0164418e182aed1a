"""A process that reads or grades work. It is not a fork of the service, which has threads."""

import multiprocessing
import os
import signal
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Protocol

from graders.course.folder import Busy
from graders.errors import ArbresError
from graders.grading.native_threads import one_thread

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "graders.web.light_imports",
        "graders.grading.on_demand",
        "graders.workspace.loading",
        __name__,
    ]
)


def shared_flag() -> Any:
    """Its `value` is the same in the service and in a worker whose work holds it."""
    return _CONTEXT.RawValue("b", 0)


class Work(Protocol):
    """The object whose methods a worker calls."""

    def close(self) -> None: ...


def _work(service: Connection, work: Work, niceness: int) -> None:
    closing = threading.Lock()  # both threads learn at once that the service has ended

    def leave_with_service() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        try:
            with closing:
                work.close()
        finally:
            os._exit(0)

    os.nice(niceness)
    signal.signal(signal.SIGINT, lambda *_: None)  # the service's, which this follows
    threading.Thread(target=leave_with_service, daemon=True).start()
    one_thread()
    with suppress(EOFError, ConnectionError):
        while True:
            service.send(_outcome(work, *service.recv()))
    with closing:
        work.close()


def _outcome(work: Work, method: str, *arguments: object) -> object:
    try:
        return getattr(work, method)(*arguments)
    except Busy as error:
        return error
    except (ArbresError, OSError) as error:
        return ArbresError(str(error))
    except Exception as error:
        traceback.print_exc()
        return ArbresError(f"Grading failed with {error!r}.")


class Worker:
    """It starts at its first job, and again after `stop`."""

    def __init__(self, work: Work, niceness: int) -> None:
        self._settings = work, niceness
        self._running: tuple[BaseProcess, Connection] | None = None

    def do(self, method: str, *arguments: object) -> Any:
        """Call a method of its work."""
        if self._running and not self._running[0].is_alive():
            self.stop()
        _, connection = self._running = self._running or self._started()
        try:
            connection.send((method, *arguments))
            outcome = connection.recv()
        except (EOFError, ConnectionError) as error:
            raise ArbresError("A worker process was killed.") from error
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _started(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = _CONTEXT.Pipe()
        with theirs:
            process = _CONTEXT.Process(target=_work, args=(theirs, *self._settings), daemon=True)
            process.start()
        return process, ours

    def stop(self) -> None:
        if self._running:
            self._running[1].close()
            self._running[0].join()
        self._running = None
