"""Running jobs on several cores."""

import gc
import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from graders.errors import ArbresError
from graders.grading.native_threads import one_thread

T = TypeVar("T")
R = TypeVar("R")

Job = tuple[Any, ...]


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Job], Any]
    """Returns a future."""
    size: int
    check: Callable[[], None] = lambda: None
    """Raises if no result can come any more."""

    def each(self, jobs: Iterable[Job]) -> Iterator[Any]:
        """The results as they come. Jobs are taken only a little ahead of need."""
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pending: dict[int, Any] = {}

        def next_result() -> Any:
            while True:
                try:
                    return pending.pop(id(ended.get(timeout=5))).result()
                except queue.Empty:
                    self.check()

        for job in jobs:
            future = self.submit(job)
            pending[id(future)] = future
            future.add_done_callback(ended.put)
            while len(pending) > 2 * self.size or not ended.empty():
                yield next_result()
        while pending:
            yield next_result()


@contextmanager
def on_cores(
    work: Callable[..., Any], count: int, jobs: int | None, close: Callable[[], None] = lambda: None
) -> Iterator[Executor]:
    """For `count` calls of `work`. Workers are forks, so they inherit all that was prepared."""
    size = min(jobs or cores(), count)
    if size <= 1 or "fork" not in multiprocessing.get_all_start_methods():

        def at_once(job: Job) -> Future[Any]:
            future: Future[Any] = Future()
            future.set_result(work(*job))
            return future

        try:
            yield Executor(at_once, 1)
        finally:
            close()
        return
    gc.freeze()
    pool = ProcessPoolExecutor(size, multiprocessing.get_context("fork"), _start, (work, close))
    try:
        yield Executor(lambda job: pool.submit(_do, job), size)
    except BrokenProcessPool as error:
        raise ArbresError("A worker process was killed. Run this again to finish.") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterable[R]]:
    with on_cores(lambda index: work(items[index]), len(items), None) as executor:
        yield executor.each((index,) for index in range(len(items)))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_work: list[Callable[..., Any]] = []


def _start(work: Callable[..., Any], close: Callable[[], None]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    Finalize(None, close, exitpriority=0)
    one_thread()
    _work.append(work)


def _do(job: Job) -> Any:
    return _work[0](*job)
