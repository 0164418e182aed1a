"""`arbres grade --scheduler`, on real Dask processes that this file starts on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client, Security

from tests.support import BIN, ROOT, arbres, need_sandbox, refusal, results, run, solved, submit

WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def started(command, folder, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def address_in(file):
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    return json.loads(file.read_text())["address"]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and a function that adds a worker, away from any course."""
    need_sandbox()
    (folder := tmp_path / "cluster").mkdir()
    file = folder / "scheduler.json"
    with ExitStack() as stack:
        command = [BIN / "dask", "scheduler", "--port", "0", "--scheduler-file", file, *LOOPBACK]
        stack.enter_context(started(command, folder))
        address = address_in(file)
        client = stack.enter_context(Client(address, set_as_default=False))

        def add_worker(*prefix, **environment):
            before = set(client.nthreads())
            command = [*prefix, BIN / "dask", "worker", address, "--no-nanny", "--nthreads", "1"]
            worker = stack.enter_context(started([*command, *LOOPBACK], folder, **environment))
            wait_until(lambda: set(client.nthreads()) - before)
            return worker

        yield address, add_worker


@pytest.mark.long
def test_a_cluster_gives_the_local_grades_even_if_a_worker_is_killed(course, cluster, tmp_path):
    address, add_worker = cluster
    (course / "exercises").mkdir()  # workers cannot import this
    shutil.copy(ROOT / "graders/exercises/tp1.py", course / "exercises")
    students = [f"s{n}" for n in range(12)]
    for n, student in enumerate(students):
        submit(course, student, solved(sce=f"def sce(v):\n    return {n}") if n % 3 else solved())
    local = shutil.copytree(course, tmp_path / "local")
    arbres(local, "grade", "tp1")
    assert "no worker" in refusal(course, "grade", "tp1", "--scheduler", address)
    doomed, _ = add_worker(), add_worker()
    command = [BIN / "arbres", "grade", "tp1", "--scheduler", address]
    with subprocess.Popen(command, cwd=course, stdout=subprocess.DEVNULL) as grading:
        wait_until(lambda: any(course.glob("autograded/*/tp1/results.json")) or grading.poll())
        doomed.kill()
    assert grading.returncode == 0
    assert [results(course, s) for s in students] == [results(local, s) for s in students]


@pytest.mark.slow
def test_a_worker_of_another_version_or_without_confinement_is_refused(course, cluster, tmp_path):
    address, add_worker = cluster
    submit(course, "ana", solved())
    unconfined = add_worker(sys.executable, "-c", WITHOUT_LANDLOCK)
    said = refusal(course, "grade", "tp1", "--scheduler", address)
    assert "is refused. The sandbox cannot start" in said and "--no-sandbox" not in said
    unconfined.kill()
    (older := tmp_path / "older/arbres-0.0.1.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Metadata-Version: 2.1\nName: arbres\nVersion: 0.0.1\n")
    add_worker(PYTHONPATH=str(older.parent))
    assert "has arbres 0.0.1+" in refusal(course, "grade", "tp1", "--scheduler", address)
    assert not (course / "autograded").exists()


@pytest.mark.slow
def test_tls_works_as_the_manual_says(course, tmp_path):
    need_sandbox()
    submit(course, "ana", solved())
    pem, key, file = (str(tmp_path / name) for name in ("own.pem", "own.key", "scheduler.json"))
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run(["openssl", *request, "-out", pem, "-keyout", key], check=True)
    tls = ["--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", key, *LOOPBACK]
    given = {"CA_FILE": pem, "CLIENT__CERT": pem, "CLIENT__KEY": key}
    environment = os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{k}": v for k, v in given.items()}
    scheduler = [BIN / "dask", "scheduler", "--port", "0", "--scheduler-file", file, *tls]
    with started(scheduler, tmp_path):
        address = address_in(Path(file))
        assert address.startswith("tls://")
        worker = [BIN / "dask", "worker", address, "--no-nanny", "--nthreads", "1", *tls]
        with (
            started(worker, tmp_path),
            Client(
                address, security=Security(tls_ca_file=pem, tls_client_cert=pem, tls_client_key=key)
            ) as client,
        ):
            client.wait_for_workers(1, timeout=120)
            assert address in refusal(course, "grade", "tp1", "--scheduler", address)
            run(course, "arbres", "grade", "tp1", "--scheduler", address, env=environment)
    assert results(course, "ana")["score"] == 20
