"""A process that grades. It is not a fork of the service, whose threads a fork would not have."""

import multiprocessing
import os
import signal
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from graders.course.folder import Busy
from graders.errors import ArbresError
from graders.grading.native_threads import one_thread
from graders.grading.on_demand import Bench, Done

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["graders.web.light_imports", __name__])


def _work(service: Connection, bench: Bench, niceness: int) -> None:
    def leave_with_service() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        try:
            bench.close()
        finally:
            os._exit(0)

    os.nice(niceness)
    signal.signal(signal.SIGINT, lambda *_: None)  # the service's, which this follows
    threading.Thread(target=leave_with_service, daemon=True).start()
    one_thread()
    with suppress(EOFError, ConnectionError):
        while True:
            service.send(_outcome(bench, *service.recv()))
    bench.close()


def _outcome(bench: Bench, method: str, *arguments: object) -> object:
    try:
        return getattr(bench, method)(*arguments)
    except Busy as error:
        return error
    except (ArbresError, OSError) as error:
        return ArbresError(str(error))
    except Exception as error:
        traceback.print_exc()
        return ArbresError(f"Grading failed with {error!r}.")


class Worker:
    """It starts at its first job, and again after `stop`."""

    def __init__(self, folder: Path, confined: bool, niceness: int) -> None:
        self._settings = Bench(folder, confined), niceness
        self._running: tuple[BaseProcess, Connection] | None = None

    def do(self, method: str, *arguments: object) -> Done:
        """Call a method of its Bench."""
        if self._running and not self._running[0].is_alive():
            self.stop()
        _, connection = self._running = self._running or self._started()
        try:
            connection.send((method, *arguments))
            outcome: Done | Exception = connection.recv()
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
