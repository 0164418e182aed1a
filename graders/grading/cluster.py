"""Grading on a Dask cluster, whose workers have this package but not the course."""

import hashlib
import logging
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

import cloudpickle

from graders.engine import installation_digest
from graders.errors import ArbresError
from graders.grading.examiner import Examiner
from graders.grading.executors import Executor, Job
from graders.notebook.declarations import PACKAGE_PREFIX
from graders.notebook.pickling import with_its_code
from graders.sandbox.host.support import UnavailableError

_PATIENCE_SECONDS = 60
_CONNECTION_SECONDS = 5
_KEPT_A_THREAD = 6  # sandboxes: those of the practice and final runs of three assignments
_EXTRA = "--scheduler needs Dask's `distributed`: install arbres with its extra, `.[cluster]`."


class ClusterDown(ArbresError):
    """The scheduler or its workers are gone, and may come back."""


def _client(address: str) -> Any:
    try:
        import distributed
    except ImportError as error:
        raise ArbresError(_EXTRA) from error
    for name in ("distributed", "distributed.client"):  # we say what has failed
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        return distributed.Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, RuntimeError) as error:
        raise ClusterDown(f"No Dask scheduler answers at {address}: {error!s:.200}.") from error
    except (ValueError, TypeError) as error:
        raise ArbresError(f"--scheduler {address} cannot be used: {error!s:.200}") from error


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    with warnings.catch_warnings(action="ignore"):  # of versions, which are checked below, and size
        client = _client(address)
        from distributed import CancelledError, KilledWorker
        from distributed.comm.core import CommClosedError

        with closing(client):
            try:
                yield client
            except ArbresError:
                raise
            except Exception as error:
                failures = KilledWorker, CancelledError, TimeoutError, CommClosedError
                if client.status != "running":  # Dask then raises errors of many kinds
                    raise ClusterDown(f"The Dask scheduler at {address} was lost.") from error
                if isinstance(error, failures):
                    raise ClusterDown(f"The cluster failed ({error!r:.200}).") from error
                raise


def _threads(client: Any) -> dict[str, int]:
    """By worker."""
    if not (threads := client.nthreads()):
        raise ClusterDown("The cluster has no worker: start some with `dask worker ADDRESS`.")
    return dict(threads)


def threads_of(address: str) -> int:
    """How many submissions the cluster can run at once, today."""
    with _connected(address) as client:
        return sum(_threads(client).values())


@contextmanager
def on_cluster(examiner: Examiner, address: str, team: str = "") -> Iterator[Executor]:
    """Every worker has graded the model by the time that this yields.

    Processes that name the same `team` share the workers' sandboxes, each for its own plan only.
    """
    plan = examiner.plan
    kind = "practice" if plan.is_practice else "final"
    run = f"{team or uuid.uuid4().hex}/{plan.assignment}/{kind}/{plan.digest}"
    with _connected(address) as client:
        try:
            yield _executor(client, examiner, run)
        finally:
            with suppress(Exception):  # it may be gone
                if client.status == "running":
                    client.run(_end, run, on_error="ignore")


def _executor(client: Any, examiner: Examiner, run: str) -> Executor:
    for worker in (threads := _threads(client)):
        try:
            (theirs,) = client.run(_engine, workers=[worker]).values()
        except Exception:
            if worker not in client.nthreads():  # it has just died
                continue
            theirs = "no arbres that can grade on a cluster"  # it cannot even import this module
        _require_engine(worker, theirs, _engine())
    # As a task's result, it reaches each worker once, and is made again if they all die.
    pickled = _pickled(examiner)
    shared = client.submit(bytes, pickled, key=f"plan-{hashlib.sha256(pickled).hexdigest()}")
    last_seen = time.monotonic()

    def submit(job: Job, **where: Any) -> Any:
        arguments = run, _engine(), shared, pickle.dumps(job)
        priority = int(examiner.plan.is_practice)  # a student is waiting for it
        return client.submit(_do, *arguments, pure=False, priority=priority, **where)

    def check() -> None:
        nonlocal last_seen
        if client.status == "running" and client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > _PATIENCE_SECONDS:
            raise ClusterDown("The cluster has lost all its workers.")

    each_worker = Executor(
        lambda job: submit(("model",), workers=job, allow_other_workers=True), len(threads), check
    )
    list(each_worker.each((worker,) for worker in threads))
    return Executor(submit, sum(threads.values()), check)


def _pickled(examiner: Examiner) -> bytes:
    for name, module in list(sys.modules.items()):
        if name.startswith(PACKAGE_PREFIX):  # workers cannot import the course's own declarations
            cloudpickle.register_pickle_by_value(module)
    try:
        return with_its_code(replace(examiner, plan=replace(examiner.plan, found={})))
    except Exception as error:
        raise ArbresError(f"The declarations cannot be sent to a cluster: {error!r}") from error


def _engine() -> str:
    major, minor, *_ = sys.version_info
    return f"arbres {installation_digest()} on Python {major}.{minor}"


def _require_engine(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise ArbresError(
            f"The worker {worker} has {theirs}, not {ours}: install the same version."
        )


_idle: list[tuple[str, Examiner]] = []
"""On a worker, the examiners that no thread is using, each with its run. The latest is last."""
_turn = threading.Lock()


@contextmanager
def _examiner(run: str, shared: bytes, most: int) -> Iterator[Examiner]:
    """An examiner serves one run, and one thread at a time. One that has failed is not kept."""
    with _turn:
        own = [place for place, (its_run, _) in enumerate(_idle) if its_run == run]
        examiner: Examiner = _idle.pop(own[-1])[1] if own else pickle.loads(shared)
    try:
        yield examiner
    except BaseException:
        examiner.close()
        raise
    with _turn:
        _idle.append((run, examiner))
        while len(_idle) > most:  # the client of the oldest may have died
            _idle.pop(0)[1].close()


def _do(run: str, engine: str, shared: bytes, job: bytes) -> Any:
    from distributed import get_worker

    worker = get_worker()
    _require_engine(worker.address, _engine(), engine)  # it may have joined late
    method, *arguments = pickle.loads(job)
    try:
        with _examiner(run, shared, _KEPT_A_THREAD * worker.state.nthreads) as examiner:
            return getattr(examiner, method)(*arguments)
    except UnavailableError as error:
        cause = str(error).partition(" To run")[0]
        raise ArbresError(f"The worker {worker.address} is refused. {cause}") from None
    except ArbresError as error:
        raise ArbresError(f"On the worker {worker.address}: {error}") from None


def _end(run: str) -> None:
    with _turn:
        for place in reversed(range(len(_idle))):
            if _idle[place][0] == run:
                _idle.pop(place)[1].close()
