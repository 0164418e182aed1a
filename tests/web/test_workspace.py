"""Drafts and their runs, as a program or the page asks for them."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from benchmarks.baseline import cell
from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from graders.store.backups import latest
from tests import blocks
from tests.records import small_course
from tests.support import arbres, as_bytes, model, solved
from tests.web.service import Service, enrol, exported, form, until

pytestmark = pytest.mark.long
DOT = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGA"
    "hKmMIQAAAABJRU5ErkJggg=="
)


class Student:
    def __init__(self, service, who, tp="tp1"):
        self.client, self.api = service.visitor(who), f"/api/{tp}"

    def draft(self):
        return self.client.get(f"{self.api}/draft").raise_for_status().json()

    def put(self, cells, version=None):
        version = self.draft()["version"] if version is None else version
        body = json.dumps({"version": version, "cells": cells})
        return self.client.put(f"{self.api}/draft", content=body)

    def type(self, cells):
        return self.put(cells).raise_for_status().json()["version"]

    def run(self, key, **more):
        sent = self.client.post(f"{self.api}/run", json={"cell": key, **more})
        return sent.raise_for_status().json()

    def said(self, key):
        outputs = self.run(key)["outputs"]
        return "".join(o.get("text") or o.get("ename") or o["data"]["text/plain"] for o in outputs)

    def hand_in(self):
        return self.client.post(f"{self.api}/draft/attempts")


@pytest.fixture(scope="module")
def service(serving):
    with serving("tp1", jobs=2) as started:
        yield started


def below(key, order=1, kind="code"):
    return f"added:{kind}:{order}:{key}+0"


def test_a_run_is_true_to_the_text_and_has_no_hidden_state(service):
    ana = Student(service, "ana")
    assert "À compléter" in ana.draft()["cells"]["gini"]
    assert ana.run("test_gini")["states"] == {"test_gini": "to-do"}
    ana.type(
        {"gini": model("tp1")["gini"], below("gini"): "seen = 1", below("sce"): "seen += 1; seen"}
    )
    assert ana.said("test_gini").startswith("✔")
    assert [ana.said(below("sce")) for _ in range(2)] == ["2", "2"]
    ana.type({below("gini"): None})
    assert ana.said(below("sce")) == "NameError"

    ana.type({below("sce"): "def gini(etiquettes):\n    return 1 / 0"})
    ran = ana.run("test_gini")
    assert ran["states"] == {"test_gini": "failed"} and ran["lines"] == [[below("sce"), 2]]
    ana.type({below("sce"): None, "gini": "def gini(e):\n    return ("})
    ran = ana.run("test_gini")
    assert "SyntaxError" in ran["html"]["gini"] and ran["lines"] == [["gini", 2]]

    ana.type({"gini": model("tp1")["gini"].replace("1 - p0**2 - p1**2", "p0**2 + p1**2")})
    hint = ana.said("test_gini").partition("Piste")[2].splitlines()[0].lstrip("\xa0: ")
    lab = lambda: service.visitor("instructor").page("/course/tp1/lab").text  # noqa: E731
    assert hint and until(lambda: hint[:25].replace("`", "") in lab()) and "Ana Testana" in lab()

    ana.type({below("gini"): "display({'text/html': '<img src=x onerror=a()><b>b</b>'}, raw=True)"})
    assert "onerror" not in str(ana.run(below("gini")))


def test_a_slow_beginning_is_run_once_for_its_author_alone(service):
    slow = "import os, time\nt = time.process_time()\nwhile time.process_time() - t < 0.4: pass\n"
    cells = {below("gini"): f"{slow}drawn = os.urandom(8).hex()", below("sce"): "drawn"}
    bob, eve = Student(service, "bob"), Student(service, "eve")
    bob.type(cells), eve.type(cells)
    first = bob.said(below("sce"))
    bob.type({"meilleure_coupure": "pass", below("sce"): "drawn  # again"})
    assert bob.said(below("sce")) == first != eve.said(below("sce"))
    bob.type({"gini": "pass"})
    assert bob.said(below("sce")) != first


def test_endless_loops_give_way_and_can_be_stopped(service):
    loopers, ended = [Student(service, who) for who in ("bob", "eve")], []
    threads = [
        threading.Thread(target=lambda own=own: ended.append(own.run("gini"))) for own in loopers
    ]
    for looper, thread in zip(loopers, threads, strict=True):
        looper.type({"gini": "while True: pass"})
        thread.start()
    time.sleep(1)
    ana = Student(service, "ana")
    ana.type({below("gini"): "6 * 7"})
    assert ana.said(below("gini")) == "42" and not ended
    for looper, thread in zip(loopers, threads, strict=True):
        looper.client.delete("/api/tp1/run")
        thread.join()
    assert ["arrêtée" in each["problem"] for each in ended] == [True, True]


def test_the_service_stops_without_a_traceback_while_a_cell_runs(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens = enrol(course)
    arbres(course, "open", small_course.TP)
    with ThreadPoolExecutor() as threads, Service(course, tokens, "--jobs", "1") as service:
        ana = Student(service, "ana", small_course.TP)
        ana.type({"twice": "import time\ntime.sleep(60)"})
        running = threads.submit(ana.run, "twice")
        time.sleep(1)
    assert running.exception() and "Traceback" not in service.log.read_text()


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ({"test_gini": "pass"}, 400),
        ({"file:../x.py": ""}, 400),
        ({"gini": 3}, 400),
        ({"gini": "\ud800"}, 400),
        ({"gini": "x" * 100_001}, 413),
    ],
)
def test_a_bad_save_is_refused_clearly(service, cells, status):
    refused = (tom := Student(service, "tom")).put({"sce": "kept = 0"} | cells)
    assert refused.status_code == status and refused.json()["error"]
    assert tom.draft()["version"] == 0


def test_a_draft_outlasts_all_and_is_handed_in_as_a_file_is(service):
    ida, staff = Student(service, "ida"), service.visitor("instructor")
    assert ida.hand_in().status_code == 422
    arbres(service.folder, "due", "tp1", "2020-01-01 12:00")
    backup, version = latest(service.folder).number, ida.type(model("tp1"))
    assert (stale := ida.put({"gini": ""}, version - 1)).status_code == 409
    assert stale.json()["cells"] == model("tp1")
    service.kill()
    arbres(service.folder, "restore", backup)
    service.start()
    ida, staff = Student(service, "ida"), service.visitor("instructor")
    assert ida.draft() == {"version": version, "cells": model("tp1")}
    assert "pas rendues" in ida.client.page().text
    assert "Ida Testida" in staff.page("/course/tp1/drafts").text
    assert "not handed in" in staff.page("/course/tp1").select_one("#unsent").text

    id = ida.hand_in().json()["id"]
    assert ida.hand_in().json()["id"] == id and ida.client.result(id)["score"] == 20
    assert "pas rendues" not in ida.client.page().text
    assert "Ida Testida" not in staff.page("/course/tp1/drafts").text
    downloaded = ida.client.get("/tp/tp1/work/file").content
    assert downloaded == ida.client.get(f"/tp/tp1/attempts/{id}/file").content
    nbformat.validate(nbformat.reads(downloaded.decode(), 4))


def test_a_notebook_is_read_with_its_added_cells_and_pictures(service):
    notebook, tom = solved(), Student(service, "tom")
    at = next(n for n, each in enumerate(notebook.cells) if each.id == "gini")
    notebook.cells[at + 1 : at + 1] = [new_code_cell("a = 1"), new_markdown_cell(f"![]({DOT})")]
    read = lambda sent: tom.client.post("/api/tp1/draft/reading", content=sent)  # noqa: E731
    cells = read(as_bytes(notebook)).json()["cells"]
    assert model("tp1").items() < cells.items() and {"a = 1", DOT} < {*cells.values()}
    tom.client.hand_in(notebook).raise_for_status()
    tom.type({"gini": "pass"})
    assert tom.client.page("/tp/tp1/work").select("#behind") and read(b"").json()["cells"] == cells
    tom.type(cells)
    assert read(tom.client.get("/tp/tp1/work/file").content).json()["cells"] == cells
    assert [read(sent).status_code for sent in (b"{", b'{"cells": []}')] == [422, 422]


def test_an_ordinary_assignment_with_a_module_keeps_its_answers_through_a_release(tmp_path):
    module = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION\n"
    hidden = "### BEGIN HIDDEN TESTS\nassert y == 14  # unseen\n### END HIDDEN TESTS"
    cells = [
        "from lib import double",
        blocks.answer("### BEGIN SOLUTION\ny = double(7)\n### END SOLUTION", "y"),
        cell("t", f"assert y > 10\n{hidden}", 2),
    ]
    root = blocks.made(tmp_path / "course", cells, {"lib.py": module})
    tokens = enrol(root)
    with Service(root, tokens, "--jobs", "1") as service:
        ana = Student(service, "ana", blocks.TP)
        assert ana.client.get(f"/api/{blocks.TP}/draft").status_code == 404
        arbres(root, "open", blocks.TP)
        ana.type({"y": "y = double(7)", below("t"): "y"})
        assert ana.run("t")["states"] == {"t": "failed"}
        ana.type({"file:lib.py": "def double(x):\n    return x + x\n"})
        assert ana.run("t")["states"] == {"t": "passed"}
        page = ana.client.get(f"/tp/{blocks.TP}/work").text
        assert "assert" in page and "unseen" not in page and "2 * x" not in page

        blocks.made(root, [new_markdown_cell("A new line."), *cells], {"lib.py": module})
        until(lambda: "A new line." in ana.client.get(f"/tp/{blocks.TP}/work").text)
        assert ana.said(below("t")) == "14"
        ana.hand_in().raise_for_status()
        until(lambda: exported(root, blocks.TP)["ana"] == 2)


@pytest.mark.long
def test_a_draft_that_the_instructor_hands_in_is_as_late_as_its_last_change(tmp_path):
    course, tp = small_course.make(tmp_path / "course"), small_course.TP
    tokens = enrol(course)
    arbres(course, "open", tp)
    arbres(course, "due", tp, f"{datetime.now(UTC) - timedelta(hours=3):%Y-%m-%d %H:%M}")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, boss = service.visitor("ana"), service.visitor("instructor")
        cells = {"twice": small_course.ANSWERS["right"]}
        ana.put(f"/api/{tp}/draft", json={"version": 0, "cells": cells}).raise_for_status()
        refused = ana.post(f"/api/{tp}/draft/reading?name=notes.txt", content=b"no notebook")
        assert "notes.txt" in refused.json()["error"]
        button = form(boss.page(f"/course/{tp}/drafts"), "/drafts/ana")
        for _ in range(2):
            assert "Nobody" in boss.submit(button).text
        until(lambda: standings(Course.open(course), tp, ["ana"])[0].result)
    assert exported(course, tp)["ana"] == 8 * 0.75
    assert len(history_of(Course.open(course), tp, "ana").rows) == 1


@pytest.mark.long
def test_work_in_cells_that_a_release_renames_or_changes_still_counts(tmp_path):
    course, tp = small_course.make(tmp_path / "course"), small_course.TP
    tokens, source = enrol(course), course / "source" / tp / "n.ipynb"
    arbres(course, "open", tp)
    with Service(course, tokens, "--jobs", "1") as service:
        ana = service.visitor("ana")

        def settings():
            return json.loads(ana.page(f"/tp/{tp}/work").select_one("#settings").text)

        before = settings()
        (free,) = (key for key in before["originals"] if key.startswith("cell:"))
        cells = {
            free: "k = 2",
            "why": "Mine.",
            "twice": "two = k\ndef twice(x):\n    return two * x",
        }
        ana.put(f"/api/{tp}/draft", json={"version": 0, "cells": cells}).raise_for_status()
        edited = source.read_text().replace("import verifier", "import verifier  # new")
        source.write_text(edited.replace('"grade_id": "why"', '"grade_id": "reason"'))
        arbres(course, "release", tp)
        until(lambda: "reason" in settings()["originals"])
        stale = ana.post(f"/api/{tp}/draft/attempts?release={before['release']}")
        assert stale.status_code == 412
        id = ana.post(f"/api/{tp}/draft/attempts").json()["id"]
        assert ana.result(id, tp)["score"] == 8
        assert "Mine." in ana.get(f"/tp/{tp}/attempts/{id}/file").text
        draft = ana.get(f"/api/{tp}/draft").json()
        (moved,) = (key for key, text in draft["cells"].items() if text == "k = 2")
        ana.put(f"/api/{tp}/draft", json={"version": draft["version"], "cells": {moved: None}})
        assert "k = 2" not in ana.get(f"/api/{tp}/draft").json()["cells"].values()
