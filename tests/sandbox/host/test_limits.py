"""Each limit holds, and follows the course's settings."""

import shutil

import msgspec
import psutil
import pytest

from graders.sandbox.policy import Limits
from tests.sandbox.notebooks import CHANNEL, lost, outputs, said, starting_with, with_cells
from tests.support import ROOT, Grading, configure, need_sandbox, solved

SET = {
    "cell_seconds": 0.2,
    "exercise_seconds": 0.3,
    "memory_mb": 50,
    "output_kb": 4,
    "file_mb": 1,
    "files": 5,
    "processes": 3,
    "dead_cells": 2,
    "stand_in_calls": 3,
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
    assert said(grade, write.format(2), write.format(17)) == [str(2 * 2**20), "OSError"]


def test_file_count(tight, grade):
    need_sandbox()
    assert said(tight, FILES) + said(grade, FILES) == ["5", "64"]


def test_process_count_and_nothing_left_running(tight, grade):
    need_sandbox()
    assert said(tight, FORKS) + said(grade, FORKS) == ["2", "15"]
    for grading in (tight, grade):
        assert psutil.Process(grading.sandbox._template.pid).children(recursive=True) == []


def test_too_many_dead_cells_need_review(tight):
    cells = [f"import os; os._exit({i})" for i in range(3)]
    assert tight(with_cells(*cells[:2])).score == 20
    result = tight(with_cells(*cells))
    assert (result.score, result.cause.kind) == (None, "too-many-dead-cells")


def test_stand_in_calls(tight, grade):
    notebook = solved(gini="def gini(etiquettes):\n    return 0.123")
    assert set(lost(tight(notebook))) == {"gini", "meilleure_coupure"}
    assert set(lost(grade(notebook))) == {"gini"}
