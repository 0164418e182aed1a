"""The service under kills, a full disk, endless loops and a broken course."""

import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from random import Random

import httpx
import pytest

from tests.support import as_bytes, configure, model, refusal, solved
from tests.web.service import STUDENTS, exported, until


def endless(n):
    return solved(**{name: f"def {name}(*a):\n    while True: pass  # {n}" for name in model()})


def numbered(n):
    return solved(gini=f"{model()['gini']}\n# {n}")


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))


@pytest.mark.parametrize(
    "kills", [pytest.param(2, marks=pytest.mark.long), pytest.param(15, marks=pytest.mark.slow)]
)
def test_a_kill_at_any_moment_loses_no_accepted_submission(serving, kills):
    random, numbers, accepted = Random(kills), count(), []

    def hand_in(student):
        with suppress(httpx.TransportError):
            visitor = service.visitor(student)
            for _ in range(20):
                sent = visitor.hand_in(notebook := numbered(next(numbers)))
                accepted.append((student, sent.raise_for_status().json()["id"], notebook))

    with serving("tp1", "--attempts", "1000", jobs=2) as service:
        for _ in range(kills):
            enough = len(accepted) + random.randint(3, 12)
            with ThreadPoolExecutor(3) as pool:
                sending = [pool.submit(hand_in, student) for student in STUDENTS[:3]]
                until(lambda enough=enough: len(accepted) >= enough)
                service.kill()
            [each.result() for each in sending]
            service.start()
        for student, id, notebook in accepted:
            kept = service.visitor(student).get(f"/tp/tp1/attempts/{id}/file")
            assert kept.content == as_bytes(notebook)
        students = {student for student, _, _ in accepted}
        until(lambda: {exported(service.folder)[student] for student in students} == {20})
        student, id, _ = accepted[0]
        assert service.visitor(student).result(id)["score"] == 20


@pytest.mark.slow
def test_neither_loops_nor_a_full_disk_nor_a_broken_course_lose_a_submission(serving):
    with serving("tp1", jobs=2, preexec_fn=small_files) as service:
        ana, eve, boss = map(service.visitor, ("ana", "eve", "instructor"))
        assert "already being served" in refusal(service.folder, "serve", "--port", "0")
        assert ana.attempt(solved())[0] == 20
        refused = ana.hand_in(solved(gini="# " + "x" * 2**21))
        assert refused.status_code == 507 and "disque du serveur est plein" in refused.text
        assert exported(service.folder)["ana"] == 20

        configure(service.folder, "c.Execute.kernel_name = 'unheard-of'")
        until(lambda: "unheard-of" in boss.page("/course/tp1").text)
        id = ana.hand_in(numbered(1)).json()["id"]
        assert "correction est retardée" in ana.page(f"/tp/tp1/attempts/{id}").text
        assert exported(service.folder)["ana"] == "not_graded"
        configure(
            service.folder, "c.Execute.kernel_name = 'python3'", "c.Limits.exercise_seconds = 20"
        )
        assert ana.result(id)["score"] == 20

        configure(service.folder, "c.Arbres.attempts = 'Last'")
        until(lambda: "c.Arbres.attempts" in boss.page("/course/tp1").text)
        id = ana.hand_in(numbered(3)).json()["id"]
        assert id in ana.page(f"/tp/tp1/attempts/{id}").text and ana.page().select("[type=file]")
        configure(service.folder, "c.Arbres.attempts = 'last'")
        until(lambda: "c.Arbres.attempts" not in boss.page("/course/tp1").text)

        loops = [eve.hand_in(endless(n)).json()["id"] for n in range(4)]
        assert ana.result(ana.hand_in(numbered(2)).json()["id"])["score"] == 20
        assert {eve.get(f"/api/tp1/attempts/{id}").json()["status"] for id in loops} == {"waiting"}
