"""What the machine does to a submission is not held against it."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager

import psutil
import pytest

from graders.course.folder import Course
from graders.grading import one_submission
from graders.grading.assignment_plan import load_practice_plan
from graders.grading.timed_tests import timed_since
from graders.grading.turns import turn
from graders.sandbox.host import groups
from graders.sandbox.host.meter import Meter
from graders.sandbox.host.process import Fork
from graders.sandbox.host.wire import Error
from tests.ordinary import TP, answer, check, copy_of, make
from tests.sandbox.notebooks import lost, starting_with, with_cells
from tests.support import Grading, confined, need_sandbox, solved

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells how a fork died")


@pytest.fixture(scope="module")
def own(released):
    with Grading(released("tp1")) as grading:
        yield grading


def kill_at(monkeypatch, kind, turns, number=signal.SIGKILL):
    """Kill the fork as it is sent those of its requests of a kind. Returns the pids."""
    send, sent, killed = Fork.send, [], []

    def killing(fork, request, *descriptors):
        if request[0] == kind:
            sent.append(request)
            if len(sent) in turns:
                os.killpg(fork.pid, number)
                killed.append(fork.pid)
        send(fork, request, *descriptors)

    monkeypatch.setattr(Fork, "send", killing)
    return killed


@pytest.mark.parametrize(
    ("kind", "nth", "number"),
    [
        ("run", 3, signal.SIGKILL),
        ("call", 1, signal.SIGTERM),
        pytest.param("call", 4, signal.SIGKILL, marks=pytest.mark.long),  # in shrinking
        pytest.param("replay", 1, signal.SIGKILL, marks=pytest.mark.long),
        pytest.param("branch", 1, signal.SIGKILL, marks=pytest.mark.long),
    ],
)
def test_a_kill_from_outside_changes_nothing(own, monkeypatch, kind, nth, number):
    notebook = solved(gini=starting_with("gini", "return 0.123"))
    unbroken = own(notebook)
    killed = kill_at(monkeypatch, kind, [nth], number)
    assert own(notebook) == unbroken and killed


@pytest.mark.long
def test_a_sandbox_that_was_killed_while_idle_starts_again(own):
    own(solved())
    for started, *_ in own.sandbox.zygotes.values():
        zygote = psutil.Process(started.pid)
        for process in [*zygote.children(recursive=True), zygote]:
            process.kill()
    assert own(solved()).score == 20


@pytest.mark.long
@pytest.mark.parametrize("kind", ["settle", "limit"])
def test_a_kill_while_the_sandbox_starts_changes_nothing(own, monkeypatch, kind):
    own.sandbox.restart()
    killed = kill_at(monkeypatch, kind, [1])
    assert own(solved()).score == 20 and killed


@pytest.mark.long
def test_a_kill_that_recurs_needs_review(own, monkeypatch):
    kill_at(monkeypatch, "call", range(99))
    assert own(solved()).cause.kind == "killed"


@pytest.mark.long
def test_a_pool_is_not_blamed_while_the_machine_kills_for_memory(own, monkeypatch):
    monkeypatch.setattr(groups, "oom_kills", itertools.count().__next__)
    assert own(with_cells("import os; os.system('true')")).cause.kind == "killed"


@pytest.mark.long
def test_a_command_that_was_suspended_does_not_cost_the_time_limit(own, monkeypatch):
    tick, ticks = Meter.tick, itertools.count()

    def resumed(meter, asleep_counts):
        if meter.seconds == own.plan.policy.limits.exercise_seconds and not next(ticks):
            meter._started -= 3600
            meter._ticked -= 1
        return tick(meter, asleep_counts)

    monkeypatch.setattr(Meter, "tick", resumed)
    assert own(solved()).score == 20


@pytest.mark.parametrize(
    "suicide",
    ["os.kill(os.getpid(), 9)", "os.killpg(0, 15)", "signal.raise_signal(9)", "os.abort()"],
)
def test_code_that_kills_itself_loses_its_exercise(grade, suicide):
    need_sandbox()
    fatal = starting_with("sce", f"import os, signal; {suicide}")
    assert lost(grade(solved(sce=fatal))) == {"sce": 0}


TIMED = "import time\nt = time.perf_counter()\nr = work()\nassert r == 1\n"
TIMED += "assert time.perf_counter() - t < 0.15"
WORK = """import time
def work():
    end = time.process_time() + 0.06
    while time.process_time() < end: pass
    return 1"""


@pytest.fixture
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    root = make(tmp_path_factory.mktemp("timed") / "course", [answer(WORK), check(TIMED)])
    with Grading(root, TP) as grading:
        grading.root = root
        yield grading


@contextmanager
def crowded(grading):
    """Yields a notebook that runs on a core which four other processes want, and their ending."""
    core = min(os.sched_getaffinity(0))
    pin = f"import os\nos.sched_setaffinity(0, [{core}])\n"
    command = [sys.executable, "-c", f"{pin}print(flush=True)\nwhile True: pass"]
    # In a session of its own, as a fork is, each gets as much of the core as the fork does.
    hogs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) for _ in range(4)
    ]

    def end():
        for hog in hogs:
            hog.kill()
            hog.wait()
            hog.stdout.close()

    try:
        for hog in hogs:
            hog.stdout.readline()
        yield {"n.ipynb": copy_of(grading.root, answer=pin + WORK)}, end
    finally:
        end()


def turns_taken(monkeypatch, before_alone=lambda: None):
    taken = []

    def noted(alone, is_urgent):
        taken.append(alone)
        if alone:
            before_alone()
        return turn(alone, is_urgent)

    monkeypatch.setattr(one_submission, "turn", noted)
    return taken


@pytest.mark.slow
def test_a_timed_test_that_failed_in_a_crowd_is_repeated_alone(timed, monkeypatch):
    with crowded(timed) as (files, end):
        taken = turns_taken(monkeypatch, end)
        assert timed.files(files).result.score == 1
    assert taken[:2] == [False, True]


@pytest.mark.slow
def test_a_slow_answer_loses_the_timed_test(timed):
    slow = copy_of(timed.root, answer="import time\ndef work():\n    time.sleep(0.5)\n    return 1")
    assert timed.files({"n.ipynb": slow}).result.score == 0


@pytest.mark.long
def test_a_timed_test_that_fails_while_the_crowd_stays_needs_review(timed, own_locks):
    with crowded(timed) as (files, _):
        cause = timed.files(files).result.cause
    assert (cause.kind, cause.subject) == ("busy", "test")


@pytest.mark.long
def test_a_practice_run_makes_nobody_wait_and_says_that_it_was_crowded(timed, monkeypatch):
    plan = load_practice_plan(Course.open(timed.root), TP, confined())
    monkeypatch.setattr(timed, "plan", plan)
    taken = turns_taken(monkeypatch)
    with crowded(timed) as (files, _):
        result = timed.files(files).result
    assert not any(taken) and "busy" in [notice.kind for notice in result.repairs]


@pytest.mark.long
def test_a_thread_that_waits_for_a_processor_is_not_taken_for_sleep(tmp_path):
    threaded = "import threading\nt = threading.Thread(target=lambda: [work() for _ in range(7)])"
    cells = [answer(WORK), check(f"{threaded}\nt.start()\nt.join()")]
    root = make(tmp_path / "course", cells, "c.Limits.cell_seconds = 0.6")
    with Grading(root, TP) as grading:
        grading.root = root
        with crowded(grading) as (files, _):
            assert grading.files(files).result.score == 1


@pytest.mark.parametrize("body", ["return 2", "raise NotImplementedError"])
def test_a_plain_wrong_answer_to_a_timed_test_is_run_once(timed, monkeypatch, body):
    taken = turns_taken(monkeypatch)
    wrong = copy_of(timed.root, answer=f"import time\ndef work():\n    {body}")
    assert (timed.files({"n.ipynb": wrong}).result.score, taken) == (0, [False])


START = "import time\nt = time.time()"


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        ([START, "f()", "assert time.time() - t < 1"], 0),
        (["x = 1", "from time import monotonic as m\nd = m()", "ok = d < 1", "assert ok"], 1),
        (["import timeit\ndef cost(f): return timeit.timeit(f)", "assert cost(f) < 1"], 1),
        ([START, "ts = []\nfor n in (1, 2): ts.append(time.time())", "assert ts[1] < 1"], 1),
        ([START, "n = 0\nwhile time.time() < t + 1: n += 1", "assert n > 9"], 0),
        (["r = %timeit -o f()", "assert r.best < 1"], 0),
        (["from datetime import datetime\nd = datetime.now()", "assert d.second"], 0),
        (["import signal\nsignal.alarm(1)\nf()"], 0),
        (["pool.submit(f).result(timeout=1)"], 0),
        (["import clock_checks as c", "c.is_fast(f)"], 1),
        (["from clock_checks import is_fast as quick", "assert quick(f)"], 1),
        (["import time, clock_checks", "time.sleep(1)\nassert f() == 1"], None),
        ([START, "x = f()\nprint(time.time() - t)", "assert x == 1"], None),
        ([START, "for _ in range(3):\n  t = time.time()\n  x = f()", "assert x == 1"], None),
        ([START, "t = 3", "assert t == 4"], None),
        (["%%time\nx = f()", "assert x == 1"], None),
    ],
)
def test_a_test_is_timed_only_if_it_uses_a_reading_of_the_clock(cells, first):
    module = b"import time\ndef is_fast(f):\n    t = time.time()\n    return time.time() - t < 1"
    found = timed_since(cells, {"clock_checks.py": module}, Error("AssertionError", "", []))
    assert found == first


def test_a_turn_alone_waits_for_the_others_and_lets_only_the_urgent_past(own_locks):
    order, is_waiting = [], threading.Event()

    def take(name, **how):
        is_waiting.set()
        with turn(**how):
            order.append(name)

    def started(name, **how):
        is_waiting.clear()
        (thread := threading.Thread(target=take, args=[name], kwargs=how)).start()
        is_waiting.wait()
        thread.join(0.2)
        return thread

    with turn(alone=False):
        threads = [started("alone", alone=True), started("later", alone=False)]
        started("urgent", alone=False, is_urgent=True).join()
        order.append("first")
    for thread in threads:
        thread.join()
    assert order == ["urgent", "first", "alone", "later"]
