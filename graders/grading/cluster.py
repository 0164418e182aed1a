"""Grading on a Dask cluster, whose workers have this package but not the course."""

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

from graders.engine import installation_digest
from graders.errors import ArbresError
from graders.grading.examiner import Examiner
from graders.grading.executors import Executor, Job
from graders.notebook.declarations import PACKAGE_PREFIX
from graders.sandbox.host.sandbox import UnavailableError

_PATIENCE_SECONDS = 60
_EXTRA = "--scheduler needs Dask's `distributed`: install arbres with its extra, `.[cluster]`."


def _client(address: str) -> Any:
    try:
        import distributed
    except ImportError as error:
        raise ArbresError(_EXTRA) from error
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise ArbresError(f"No Dask scheduler answers at {address}: {error!s:.200}") from error


def threads_of(address: str) -> int:
    """How many submissions the cluster can run at once, today."""
    with warnings.catch_warnings(action="ignore"), closing(_client(address)) as client:
        return max(1, int(sum(client.nthreads().values())))


@contextmanager
def on_cluster(examiner: Examiner, address: str) -> Iterator[Executor]:
    """Every worker has graded the model by the time that this yields."""
    with warnings.catch_warnings(action="ignore"):  # of versions, which are checked below, and size
        client = _client(address)
        import distributed

        run = uuid.uuid4().hex
        try:
            yield _executor(client, examiner, run)
        except (distributed.KilledWorker, distributed.CancelledError, TimeoutError) as error:
            raise ArbresError(
                f"The cluster failed ({error!r:.200}). Run this again to finish."
            ) from error
        finally:
            with suppress(Exception):  # it may be gone
                client.run(_end, run, on_error="ignore")
            client.close()


def _executor(client: Any, examiner: Examiner, run: str) -> Executor:
    if not (threads := client.nthreads()):
        raise ArbresError("The cluster has no worker: start some with `dask worker ADDRESS`.")
    for worker in threads:
        try:
            (theirs,) = client.run(_engine, workers=[worker]).values()
        except Exception:  # it cannot even import this module
            theirs = "no arbres that can grade on a cluster"
        _require_engine(worker, theirs, _engine())
    # As a task's result, it reaches each worker once, and is made again if they all die.
    shared = client.submit(bytes, _pickled(examiner), key=f"plan-{run}")
    last_seen = time.monotonic()

    def submit(job: Job, **where: Any) -> Any:
        return client.submit(_do, run, _engine(), shared, pickle.dumps(job), pure=False, **where)

    def check() -> None:
        nonlocal last_seen
        if client.status == "running" and client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > _PATIENCE_SECONDS:
            raise ArbresError("The cluster has lost all its workers. Run this again to finish.")

    each_worker = Executor(
        lambda job: submit(("model",), workers=job, allow_other_workers=True), len(threads), check
    )
    list(each_worker.each((worker,) for worker in threads))
    return Executor(submit, sum(threads.values()), check)


def _pickled(examiner: Examiner) -> bytes:
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(PACKAGE_PREFIX):  # workers cannot import the course's own declarations
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(replace(examiner, plan=replace(examiner.plan, found={}))))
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


_examiners: dict[tuple[str, int], Examiner] = {}
"""On a worker, by run and by thread."""
_turn = threading.Lock()


def _do(run: str, engine: str, shared: bytes, job: bytes) -> Any:
    from distributed import get_worker

    _require_engine(worker := get_worker().address, _engine(), engine)  # it may have joined late
    with _turn:
        if (key := (run, threading.get_ident())) not in _examiners:
            for older in [k for k in _examiners if k[1] == key[1]]:  # its client may have died
                _examiners.pop(older).close()
            twin = next((e for k, e in _examiners.items() if k[0] == run), None)
            _examiners[key] = replace(twin) if twin else pickle.loads(shared)
        examiner = _examiners[key]
    method, *arguments = pickle.loads(job)
    try:
        return getattr(examiner, method)(*arguments)
    except UnavailableError as error:
        cause = str(error).partition(" To run")[0]
        raise ArbresError(f"The worker {worker} is refused. {cause}") from None
    except ArbresError as error:
        raise ArbresError(f"On the worker {worker}: {error}") from None


def _end(run: str) -> None:
    with _turn:
        for key in [key for key in _examiners if key[0] == run]:
            _examiners.pop(key).close()
