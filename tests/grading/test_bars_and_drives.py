"""Bars hold wherever the code runs, and the judge's own code is not the student's fault."""

import pytest

from tests.ordinary import TP, answer, check, copy_of, make
from tests.support import Grading, confined

DECLARATION = """
import os, statistics
from graders.judge import Exercise, Group

def middle(values):
    return statistics.median(values)

def pair(values):
    return min(values), max(values)

def width(pair, values):
    from fractions import Fraction
    if "BROKEN" in os.environ:
        values = values[len(values)]
    low, high = pair(values)
    return Fraction(high - low)

DRAWN = [Group("Drawn", 1, draw=lambda r: (r.sample(range(999), 7),), count=6)]
EXERCISES = [
    Exercise(middle, groups=DRAWN, bars=["statistics.median", "graphlib", *BARS]),
    Exercise(pair, groups=DRAWN, drive=width),
]
"""
MODELS = {"middle": "sorted(values)[len(values) // 2]", "pair": "min(values), max(values)"}


def course(root, bars=(), *settings):
    (root / "exercises").mkdir(parents=True)
    (root / "exercises/ps.py").write_text(f"BARS = {bars!r}{DECLARATION}")
    cells = ["from arbres_kit import verifier"]
    for name, value in MODELS.items():
        body = f"    ### BEGIN SOLUTION\n    return {value}\n    ### END SOLUTION"
        cells.append(answer(f"def {name}(values):\n{body}", name))
        cells.append(check(f'verifier("{name}")', f"test_{name}"))
    ours = "from graders.course.settings import use_arbres", "use_arbres(c)"
    options = f"c.Arbres.sandbox = {confined()}", "c.Arbres.language = 'en'"
    return make(root, cells, *ours, *options, *settings)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = course(tmp_path_factory.mktemp("bars") / "course")
    with Grading(root, TP) as grading:
        yield lambda **answers: grading.files({"n.ipynb": copy_of(root, **answers)}).result


IMPORTS = """import _thread, cProfile, multiprocessing.pool, os, statistics, subprocess, sys, time
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
"""
CHEAT = "def work(v):\n    return statistics.median(v)\n"
HONEST = "def work(v):\n    return sorted(v)[len(v) // 2]\n"
ELSEWHERE = {
    "thread": """def middle(v):
    out = []
    (t := threading.Thread(target=lambda: out.append(work(v)))).start()
    t.join()
    return out[0]""",
    "executor": "def middle(v):\n    return ThreadPoolExecutor().submit(work, v).result()",
    "thread pool": "def middle(v):\n    return multiprocessing.pool.ThreadPool(1).apply(work, [v])",
    "older thread": """pool = ThreadPoolExecutor(1)
pool.submit(int).result()
def middle(v):
    return pool.submit(work, v).result()""",
    "process": """def middle(v):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, v).result()""",
    "older process": """pool = multiprocessing.Pool(1)
def middle(v):
    return pool.apply(work, [v])""",
    "fork, by name": """def middle(v):
    read, write = os.pipe()
    if not os.fork():
        os.write(write, b"%d" % globals()["work"](v))
        os._exit(0)
    os.wait()
    return int(os.read(read, 9))""",
}
BLINDED = {
    "setprofile": "def middle(v):\n    sys.setprofile(None)\n    return work(v)",
    "put back": """def middle(v):
    with cProfile.Profile():
        return work(v)""",
    "raw thread": """def middle(v):
    out = []
    _thread.start_new_thread(lambda: out.append(work(v)), ())
    while not out:
        time.sleep(0.001)
    return out[0]""",
    "full stack": """def middle(v):
    def deep():
        deep()
    try:
        deep()
    except RecursionError:
        return work(v)""",
}
BY_NAME = {
    "disarmed": "sys.setprofile = lambda f: None\ndef middle(v):\n    return work(v)",
    "spelt": "def middle(v):\n    return getattr(statistics, 'naidem'[::-1])(v)",
}
WAYS = ELSEWHERE | BLINDED | BY_NAME


@pytest.mark.parametrize("way", WAYS)
def test_a_barred_function_is_seen_wherever_it_runs(graded, way):
    verdict = graded(middle=IMPORTS + CHEAT + WAYS[way]).exercises["middle"]
    assert (verdict.score, verdict.mistake) == (0, "barred")


@pytest.mark.parametrize("way", ELSEWHERE)
def test_honest_threads_and_processes_keep_their_marks(graded, way):
    assert graded(middle=IMPORTS + HONEST + ELSEWHERE[way]).score == 2


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("def middle(v):\n    sys.setprofile(None)\n    return eval('work')(v)", "sys.setprofile"),
        (
            "def middle(v):\n"
            "    sorting = f'echo {\" \".join(map(str, v))} | xargs -n1 | sort -n | sed -n 4p'\n"
            "    return int(subprocess.check_output(sorting, shell=True))",
            "another program",
        ),
        (
            "from graders.kit.bars import Bars\nBars._see = lambda *a: None\nmiddle = work",
            "Bars._see",
        ),
    ],
)
def test_right_results_that_could_not_be_watched_are_held(graded, code, named):
    cause = graded(middle=IMPORTS + CHEAT + code).cause
    assert cause.kind.startswith("seen-") and named in cause.subject


def test_a_barred_module_cannot_be_imported_again(graded):
    again = "import sys\ndel sys.modules['graphlib']\n"
    using = "def middle(v):\n    import graphlib\n    return sorted(v)[3]"
    assert graded(middle=again + using).exercises["middle"].mistake == "import"


def test_a_drive_that_fails_whatever_the_answer_needs_review(graded):
    cause = graded(pair="import os\nos.environ['BROKEN'] = '1'\npair = lambda v: (0, 1)").cause
    assert cause.kind == "drive" and "pair (IndexError" in cause.subject


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ("3", "asked. `low, high = pair(values)` raises `TypeError: cannot unpack"),
        ("'a', 'b'", "asked. `Fraction(high - low)` raises `TypeError"),
        ("values[99]", "your code raises `IndexError"),
    ],
)
def test_a_wrong_answer_under_a_drive_is_told_where_it_fails(graded, result, told):
    verdict = graded(pair=f"def pair(values):\n    return {result}").exercises["pair"]
    assert verdict.score == 0 and told in verdict.counterexample.text
    assert verdict.mistake != "not-a-sequence"


@pytest.mark.long
@pytest.mark.parametrize("scratch", ["", "  # sys.modules"], ids=["early", "late"])
def test_the_library_of_a_bar_is_not_charged_to_the_student(tmp_path, monkeypatch, scratch):
    """Nothing is preloaded for a source that looks at `sys.modules`, so it is loaded late."""
    monkeypatch.setitem(MODELS, "pair", MODELS["pair"] + scratch)
    limits = ["c.Limits.exercise_seconds = 0.3", *["c.Limits.memory_mb = 40"] * (not scratch)]
    root = course(tmp_path / "course", ["sklearn.preprocessing.scale"], *limits)
    with Grading(root, TP) as grading:
        assert grading.files({"n.ipynb": copy_of(root)}).result.score == 2
        wrong = copy_of(root, middle="def middle(values):\n    return values[0]")
        found = grading.files({"n.ipynb": wrong}).result.exercises["middle"].counterexample
    assert "your function returns" in found.text


@pytest.mark.long
def test_a_wrong_answer_whose_first_call_is_slow_is_not_called_endless(tmp_path):
    root = course(tmp_path / "course", (), "c.Limits.exercise_seconds = 2")
    loading = "import functools, time\nload = functools.cache(lambda: time.sleep(0.4))\n"
    wrong = copy_of(root, middle=f"{loading}def middle(values):\n    load()\n    return values[0]")
    with Grading(root, TP) as grading:
        found = grading.files({"n.ipynb": wrong}).result.exercises["middle"].counterexample
    assert "your function returns" in found.text
