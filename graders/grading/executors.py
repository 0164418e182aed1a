"""One job per student, on several cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from graders.errors import ArbresError

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def in_parallel(
    work: Callable[[T], R], items: Sequence[T], jobs: int | None = None
) -> Iterator[Iterable[R]]:
    """The results as they come. Workers are forks, so they inherit all that was prepared."""
    count = min(jobs or _cores(), len(items))
    if count <= 1 or "fork" not in multiprocessing.get_all_start_methods():
        yield map(work, items)
        return
    gc.freeze()
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(count, context, _start, (lambda index: work(items[index]),))
    try:
        futures = [pool.submit(_do, index) for index in range(len(items))]
        yield (future.result() for future in as_completed(futures))
    except BrokenProcessPool as error:
        raise ArbresError("A worker process was killed. Run this again to finish.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_job: list[Callable[[int], Any]] = []


def _start(job: Callable[[int], Any]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    _job.append(job)


def _do(index: int) -> Any:
    return _job[0](index)
