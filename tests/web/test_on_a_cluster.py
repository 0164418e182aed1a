"""`arbres serve --scheduler`, on real Dask processes that these tests start on loopback."""

import shutil

import psutil
import pytest

from tests.dask_cluster import Cluster
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP, copy_with
from tests.support import arbres, need_sandbox, refusal, results
from tests.web.service import STUDENTS, Service, enrol, exported, until

pytestmark = pytest.mark.long

SCORES = {"right": 8, "positive": 6}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    need_sandbox()
    root = small_course.make(tmp_path_factory.mktemp("opened") / "course")
    arbres(root, "release", TP)
    tokens = enrol(root)
    arbres(root, "open", TP)
    return root, tokens


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        yield cluster


@pytest.fixture
def serve(opened, cluster, tmp_path):
    root, tokens = opened
    course = shutil.copytree(root, tmp_path / "course")
    return lambda *options: Service(course, tokens, "--scheduler", cluster.address, *options)


def upload(service, student, code):
    sent = service.visitor(student).hand_in(copy_with(service.folder, code), TP)
    return sent.raise_for_status().json()["id"]


def wait_for_grade(service, student, id, points):
    assert service.visitor(student).result(id, TP)["score"] == points
    until(lambda: exported(service.folder, TP)[student] == points)


@pytest.mark.slow
def test_a_killed_worker_costs_no_result(serve, cluster, opened, tmp_path):
    doomed, _ = cluster.add_worker(), cluster.add_worker()
    slow = "import time\ntime.sleep(1)\n"
    answers = dict(zip(STUDENTS, [*SCORES] * 3, strict=False))
    with serve() as service:
        wait_for_grade(service, "ana", upload(service, "ana", ANSWERS["positive"]), 6)
        ids = {s: upload(service, s, slow + ANSWERS[answers[s]]) for s in STUDENTS}
        until(lambda: cluster.is_busy(doomed))
        doomed.kill()
        for student, id in ids.items():
            wait_for_grade(service, student, id, SCORES[answers[student]])
    local = shutil.copytree(service.folder, tmp_path / "local")
    arbres(local, "grade", TP, "--force", "--jobs", "1")
    assert [results(service.folder, s, TP) for s in ids] == [results(local, s, TP) for s in ids]


@pytest.mark.slow
def test_a_worker_keeps_one_sandbox_for_practice_and_another_for_final_runs(serve, cluster):
    worker = cluster.add_worker()
    with serve("--jobs", "3") as service:
        wait_for_grade(service, "ana", upload(service, "ana", ANSWERS["right"]), 8)
        sandboxes = cluster.sandboxes(worker)
        ids = {student: upload(service, student, ANSWERS["positive"]) for student in STUDENTS}
        for student, id in ids.items():
            wait_for_grade(service, student, id, 6)
        assert len(sandboxes) == 2 and cluster.sandboxes(worker) == sandboxes


@pytest.mark.slow
def test_a_changed_check_reaches_the_workers(serve, cluster):
    cluster.add_worker()
    with serve() as service:
        wait_for_grade(service, "ana", upload(service, "ana", ANSWERS["positive"]), 6)
        small_course.write_checks(service.folder, edge=1)
        until(lambda: exported(service.folder, TP)["ana"] == 8)


@pytest.mark.slow
def test_a_large_cluster_takes_a_bounded_number_of_processes_here(serve, cluster):
    cluster.add_worker(threads=200)
    with serve() as service:
        wait_for_grade(service, "ana", upload(service, "ana", ANSWERS["right"]), 8)
        assert len(psutil.Process(service.process.pid).children(recursive=True)) <= 40


def test_grading_starts_once_the_scheduler_is_up(serve, cluster):
    cluster.kill()
    with serve("--jobs", "1") as service:
        assert f"No Dask scheduler answers at {cluster.address}" in service.log.read_text()
        id = upload(service, "ana", ANSWERS["right"])
        cluster.start()
        cluster.add_worker()
        wait_for_grade(service, "ana", id, 8)


@pytest.mark.slow
def test_grading_resumes_when_a_lost_scheduler_is_back(serve, cluster):
    cluster.add_worker()
    with serve() as service:
        wait_for_grade(service, "ana", upload(service, "ana", ANSWERS["right"]), 8)
        cluster.kill()
        id, boss = upload(service, "bob", ANSWERS["positive"]), service.visitor("instructor")
        until(lambda: cluster.address in boss.page(f"/course/{TP}").text)
        cluster.start()
        cluster.add_worker()
        wait_for_grade(service, "bob", id, 6)
        until(lambda: "Grading waits" not in boss.page(f"/course/{TP}").text)


def test_an_address_that_is_no_schedulers_is_refused(opened):
    said = refusal(opened[0], "serve", "--port", "0", "--scheduler", "tcp://127.0.0.1:port")
    assert "--scheduler tcp://127.0.0.1:port cannot be used" in said
