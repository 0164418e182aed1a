"""Each limit holds, and follows the course's settings."""

import shutil

import msgspec
import psutil
import pytest

from graders.course.folder import Course
from graders.files import fill
from graders.limits import Limits
from graders.notebook.notices import NeedsReview
from graders.sandbox.host.process import Fork
from graders.store.folders import Folders
from tests.sandbox.notebooks import (
    CHANNEL,
    change_policy,
    lost,
    outputs,
    said,
    starting_with,
    with_cells,
)
from tests.support import ROOT, Grading, configure, model, need_sandbox, solved, submit

SET = {
    "cell_seconds": 0.2,
    "exercise_seconds": 0.3,
    "notebook_seconds": 20,
    "memory_mb": 50,
    "output_kb": 4,
    "file_mb": 1,
    "disk_mb": 3,
    "files": 5,
    "processes": 3,
    "dead_cells": 2,
    "stand_in_calls": 3,
    "submission_mb": 1,
    "submission_files": 4,
}
BURN = "import time\nend = time.process_time() + 0.6\nwhile time.process_time() < end: pass"
FORKS = """
import os, time
made = 0
for _ in range(40):
    try:
        if os.fork() == 0:
            time.sleep(60)
            os._exit(0)
        made += 1
    except OSError:
        pass
made"""
FILES = """
made = 0
for i in range(100):
    try:
        open(f"f{i}", "w").close()
        made += 1
    except OSError:
        pass
made"""


@pytest.fixture(scope="module")
def tight(released, tmp_path_factory):
    course = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("tight") / "course")
    configure(course, *(f"c.Limits.{name} = {value}" for name, value in SET.items()))
    with Grading(course) as grading:
        yield grading


def test_every_limit_is_a_setting(tight):
    assert msgspec.structs.asdict(tight.plan.policy.limits) == SET


def test_the_manual_gives_each_default():
    manual = (ROOT / "docs" / "sandbox.md").read_text()
    for name, default in msgspec.structs.asdict(Limits()).items():
        assert f"| `{name}` | {default} |" in manual


def test_cell_time(tight, grade):
    assert said(tight, BURN) == ["TimeoutError"]
    assert said(grade, BURN) == [""]


def test_exercise_time(tight, grade):
    slow_once = "if not globals().get('fait'):\n    globals()['fait'] = 1\n    exec(LENT, {})"
    notebook = with_cells(
        f"LENT = {BURN!r}", etape_adaboost=starting_with("etape_adaboost", slow_once)
    )
    assert lost(tight(notebook)) == {"etape_adaboost": 0}
    assert lost(grade(notebook)) == {}


def test_dripping_bytes_does_not_buy_time(strict):
    drip = CHANNEL + (
        "import time\nchannel.send(bytes([0, 1, 0, 0]))\n"
        "for _ in range(1000):\n    time.sleep(0.005)\n    channel.send(b' ')\n"
        "import os; os._exit(0)"
    )
    assert said(strict, drip) == ["TimeoutError"]


def test_memory(tight, grade):
    cells = "len(bytes(200 * 2**20))", "len(bytes(4 * 2**30))"
    assert said(tight, *cells) == ["MemoryError", "MemoryError"]
    assert said(grade, *cells) == [str(200 * 2**20), "MemoryError"]


def test_huge_results_do_not_pile_up_in_the_judge(grade):
    result = grade(solved(etape_adaboost="def etape_adaboost(*_):\n    return 'x' * 10**6"))
    assert lost(result) == {"etape_adaboost": 0}
    assert any("interrompue" in note for note in result.exercises["etape_adaboost"].notes)


def test_output(tight, grade):
    line, lines = "print('x' * 10**5)", "for _ in range(1000): print('x' * 10**6)"
    (cut,), (whole, flood) = said(tight, line), said(grade, line, lines)
    assert cut == "x" * 4096 + "\n[… sortie tronquée]"
    assert whole == "x" * 10**5
    assert len(flood) < 2**20 + 100


def test_a_notebook_keeps_a_bounded_output(tight):
    shown = outputs(tight, *(f"print('x' * 4000, {i})" for i in range(40)))
    assert sum(map(bool, shown)) == 16


def test_file_size(tight, grade):
    write = "import pathlib; pathlib.Path('gros').write_bytes(bytes({} * 2**20))"
    assert said(tight, write.format(2)) == ["OSError"]
    assert said(tight, write.format(1)) == [str(2**20)]
    assert said(grade, write.format(2), write.format(17)) == [str(2 * 2**20), "OSError"]


def test_file_count(tight, grade):
    need_sandbox()
    assert said(tight, FILES) + said(grade, FILES) == ["5", "64"]
    again = "open('f0', 'w').close(); import os; os.remove('f1'); open('new', 'w').close()"
    assert said(tight, FILES, again, "os.mkdir('more')") == ["5", "", "OSError"]


def test_process_count_and_nothing_left_running(tight, grade):
    need_sandbox()
    assert said(tight, FORKS) + said(grade, FORKS) == ["2", "15"]
    for grading in (tight, grade):
        left = psutil.Process(grading.sandbox.blank().process.pid).children(recursive=True)
        kept = [opened.snapshot.process.pid for opened in grading.sandbox.openings.values()]
        assert [p for p in left if p.status() != psutil.STATUS_ZOMBIE and p.pid not in kept] == []


def test_too_many_dead_cells_need_review(tight):
    cells = [f"import os; os._exit({i})" for i in range(3)]
    assert tight(with_cells(*cells[:2])).score == 20
    result = tight(with_cells(*cells))
    assert (result.score, result.cause.kind) == (None, "too-many-dead-cells")


def test_stand_in_calls(tight, grade):
    notebook = solved(gini="def gini(etiquettes):\n    return 0.123")
    assert set(lost(tight(notebook))) == {"gini", "meilleure_coupure"}
    assert set(lost(grade(notebook))) == {"gini"}


def test_disk_space(tight):
    fill = "for n in range({}): open(f'f{{n}}', 'wb').write(bytes(10**6))"
    assert said(tight, fill.format(3)) + said(tight, fill.format(4)) == ["", "SystemExit"]


WORKERS = """
import os, time
for _ in range({count}):
    if os.fork() == 0:
        {work}
        os._exit(0)
for _ in range({count}):
    os.wait()"""


def test_worker_processes_count_in_time_and_in_memory(released):
    burn = "sum(iter(lambda: time.process_time() < 0.7, False))"
    hold = "held = b'x' * 60 * 2**20; time.sleep(0.5)"
    with Grading(released("tp1")) as grading:
        change_policy(grading, {"cell_seconds": 1, "memory_mb": 100})
        cells = [WORKERS.format(count=n, work=work) for work in (burn, hold) for n in (1, 4)]
        assert said(grading, *cells) == ["", "TimeoutError", "", "MemoryError"]


def test_a_sleeping_cell_is_stopped_where_the_system_calls_it_running(released, monkeypatch):
    status = psutil.Process.status
    awake = {psutil.STATUS_SLEEPING: psutil.STATUS_RUNNING}
    monkeypatch.setattr(psutil.Process, "status", lambda p: awake.get(s := status(p), s))
    with Grading(released("tp1")) as grading:
        change_policy(grading, {"cell_seconds": 0.4}, confined=False)
        assert said(grading, "import time; time.sleep(8)") == ["TimeoutError"]


def test_a_notebook_has_a_total_time(released):
    with Grading(released("tp1")) as grading:
        change_policy(grading, {"notebook_seconds": 2})
        assert grading(with_cells(BURN)).score == 20
        result = grading(with_cells(*[BURN] * 5))
    assert result.score is None and "c.Limits.notebook_seconds" in result.cause.english


def test_a_cell_is_not_run_again_after_each_crash(grade, monkeypatch):
    sent, send = [], Fork.send
    monkeypatch.setattr(Fork, "send", lambda f, r, *d: sent.append(r) or send(f, r, *d))
    slow = f"{BURN}\nopen('made', 'w').write('a'); import random; random.seed(1)"
    crashes = [f"import os; open('made', 'a').write('b'); os._exit({n})" for n in range(6)]
    *_, after = said(grade, slow, *crashes, "open('made').read(), round(random.random(), 3)")
    assert after == "('a', 0.134)"
    assert sum(request[1:2] == (slow,) for request in sent) == 2


def test_a_cell_past_the_size_limit_has_a_status(grade):
    def padded(size):
        return solved(gini=f"{model()['gini']}\n#".ljust(size, "x"))

    assert grade(padded(200_000)).score == 20
    assert "200,000 characters" in grade(padded(200_001)).cause.english


def test_a_submission_is_bounded_exactly(course):
    configure(course, "c.Limits.submission_files = 3", "c.Limits.submission_mb = 1")
    folder = submit(course, "ana", b"").parent
    (course / "source/tp1/data.csv").write_text("given")
    fill(folder, {"a/b/c": b"", "d": bytes(2**20), "timestamp.txt": b"", "data.csv": b"given"})
    submissions = Folders(Course.open(course), "tp1")
    assert sorted(submissions.digests(folder)) == ["a/b/c", "d", "timestamp.txt", "tp1.ipynb"]
    for name, content in (("a/b/c", b"x"), ("e", b"")):
        fill(folder, {"a/b/c": b"", name: content})
        with pytest.raises(NeedsReview):
            submissions.digests(folder)
