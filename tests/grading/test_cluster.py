"""`arbres grade --scheduler`, on real Dask processes that this file starts on loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, Security

from graders.course.folder import Course
from graders.grading.assignment_plan import load_plan
from graders.grading.cluster import _end, _examiner, _pickled
from graders.grading.examiner import Examiner
from tests.dask_cluster import LOOPBACK, Cluster, address_in, started
from tests.support import BIN, ROOT, arbres, need_sandbox, refusal, results, run, solved, submit
from tests.web.service import until

WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and a function that adds a worker."""
    with Cluster(tmp_path / "cluster") as cluster:
        yield cluster.address, cluster.add_worker


@pytest.mark.long
def test_a_worker_keeps_only_the_sandboxes_that_it_used_last(course):
    shared, homes = _pickled(Examiner(load_plan(Course.open(course), "tp1", True))), []
    for name in "abac":
        with _examiner(name, shared, most=2) as examiner:
            homes.append(examiner.sandbox.home)
    assert [home.exists() for home in homes] == [True, False, True, True]
    for name in "ac":
        _end(name)
    assert homes[0] == homes[2] and not any(home.exists() for home in homes)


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
    journal = course / ".arbres/journal"
    with subprocess.Popen(command, cwd=course, stdout=subprocess.DEVNULL) as grading:
        until(lambda: '"result"' in journal.read_text() if journal.exists() else grading.poll())
        doomed.kill()
    assert grading.returncode == 0
    assert [results(course, s) for s in students] == [results(local, s) for s in students]


@pytest.mark.long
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


@pytest.mark.long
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
