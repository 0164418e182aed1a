"""Opening cells run once for a class, and each copy still gets what a fresh kernel would give."""

import base64
import io
import json
from textwrap import dedent

import pytest
from matplotlib.image import imread
from nbformat.v4 import new_code_cell

from graders.sandbox.host.process import Fork
from tests.ordinary import TP, answer, check, copy_of, make
from tests.support import Grading, need_sandbox

OPENING = """
import os, random
random.seed(3)
table = [open("given.txt").read(), os.path.exists("mine.txt")]
lines = open("lines.txt", buffering=1)
os.mkdir("unpacked"); open("unpacked/a", "w").write("made")
print("ready")
"""
STATE = """
print(table, random.random(), lines.readline(), sorted(os.listdir()), os.listdir("unpacked"))
print([open(name).read() for name in ("given.txt", "unpacked/a")], os.stat("given.txt").st_mode)
"""
MESSES = [
    "table.append(1); random.random(); lines.read()",
    "open('given.txt', 'w').write('other'); os.remove('unpacked/a'); open('new', 'w')",
    "t = os.stat('given.txt'); open('given.txt', 'w').write('GIVEN')\n"
    "os.utime('given.txt', ns=(t.st_atime_ns, t.st_mtime_ns))",
    "import mmap; f = open('given.txt', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0]; m[0] = 88",
    "os.chmod('given.txt', 0o400); os.rename('unpacked', 'x'); os.symlink('/', 'unpacked')",
    "import shutil; here = os.getcwd(); os.chdir('..'); shutil.rmtree(here)",
]


@pytest.fixture
def runs(monkeypatch):
    """The cells that are sent to be run."""
    need_sandbox()
    sent, send = [], Fork.send

    def spied(fork, request, *descriptors):
        sent.extend(request[1:2] if request[0] == "run" else ())
        send(fork, request, *descriptors)

    monkeypatch.setattr(Fork, "send", spied)
    return sent


def shown(grading, notebook, **files):
    graded = grading.files({"n.ipynb": notebook, **files})
    assert graded.result.score == 1, graded.result
    cells = json.loads(graded.files["n.ipynb"])["cells"]
    return "".join(o.get("text") or o["evalue"] for cell in cells for o in cell["outputs"])


def test_each_copy_starts_alike_whatever_the_one_before_did(tmp_path, runs):
    files = {"given.txt": b"given", "lines.txt": b"1\n2\n"}
    root = make(tmp_path, [OPENING, answer(STATE), check("True;")], files=files)
    with Grading(root, TP) as grading:
        first = shown(grading, copy_of(root))
        for mess in MESSES:
            assert shown(grading, copy_of(root, answer=f"{mess};")) == "ready\n"
            assert shown(grading, copy_of(root)) == first
        named = copy_of(root)
        named.cells.insert(0, new_code_cell('NAME = "Ana"'))
        assert shown(grading, named) == first
        assert runs.count(OPENING.strip()) == 1

        edited = copy_of(root)
        edited.cells[0].source += "\n# mine"
        assert shown(grading, edited) == first
        assert "['given', True]" in shown(grading, copy_of(root), **{"mine.txt": b""})
        ahead = copy_of(root)
        ahead.cells.insert(0, new_code_cell("open('given.txt', 'w').write('mine');"))
        assert "['mine', False]" in shown(grading, ahead)
    assert first.startswith("ready\n['given', False] 0.2379")


@pytest.mark.parametrize(
    ("opening", "test"),
    [
        (
            "import threading, time\nt = threading.Timer(60, print); t.start()",
            "assert t.is_alive()",
        ),
        ("import subprocess\np = subprocess.Popen(['sleep', '60'])", "assert p.poll() is None"),
        ("log = open('log', 'w')", "log.write('a'); log.close(); assert open('log').read() == 'a'"),
        ("import mmap\nm = mmap.mmap(-1, 1)", "m[0] += 1; assert m[0] == 1"),
        ("import multiprocessing\nlock = multiprocessing.Lock()", "assert lock.acquire(False)"),
        ("import time\nstart = time.time()", "assert time.time() - start < 600"),
    ],
    ids=["thread", "child", "open-file", "shared-memory", "semaphore", "clock"],
)
def test_an_opening_that_a_fork_could_not_repeat_is_run_for_each_copy(
    tmp_path, runs, opening, test
):
    root = make(tmp_path, [opening, answer("x = 1"), check(test)])
    with Grading(root, TP) as grading:
        shown(grading, copy_of(root))
        before = runs.count(opening)
        shown(grading, copy_of(root))
    assert runs.count(opening) == before + 1


def test_no_answer_or_hidden_test_is_within_a_copys_reach(tmp_path, runs):
    search = """
    import gc
    marks = ("model" + "-mark", "hidden" + "-mark")
    texts = [t for o in gc.get_objects() for t in gc.get_referents(o) if isinstance(t, str)]
    texts += [*In, open("n.ipynb").read()]
    print(sorted({mark for mark in marks for text in texts if mark in text and text != mark}))
    """
    hidden = "### BEGIN HIDDEN TESTS\n'hidden-mark';\n### END HIDDEN TESTS"
    root = make(tmp_path, ["import gc", answer("x = 'model-mark.'"), check(hidden)])
    probe = "import gc; gc.unfreeze()\n" + dedent(search)
    with Grading(root, TP) as grading:
        grading.files(grading.plan.model)
        assert shown(grading, copy_of(root, answer=probe)) == "[]\n"
        assert "model-mark" in shown(grading, copy_of(root, answer=f"x = 'model-mark.'\n{probe}"))


def test_a_figure_that_ends_a_cell_is_encoded_once(tmp_path):
    draw = """
    import matplotlib.pyplot as plt
    figure, saved = plt.figure(), []
    figure.subplots()
    real = figure.canvas.print_figure
    figure.canvas.print_figure = lambda *a, **k: saved.append(1) or real(*a, **k)
    figure
    """
    root = make(tmp_path, [answer(draw), check("assert saved == [1]")])
    with Grading(root, TP) as grading:
        graded = grading.files({"n.ipynb": copy_of(root)})
    assert graded.result.score == 1
    assert graded.files["n.ipynb"].count(b"image/png") == 2


def test_a_picture_has_the_size_that_a_kernel_gives_it(tmp_path):
    draw = """
    import matplotlib.pyplot as plt
    plt.plot([0, 1], label="a long label"); plt.legend(loc=(1.1, 0)); plt.title("a\\nb")
    plt.savefig("usual.png", bbox_inches="tight")
    print(plt.imread("usual.png").shape)
    """
    root = make(tmp_path, [answer(draw), check("True;")])
    with Grading(root, TP) as grading:
        graded = grading.files({"n.ipynb": copy_of(root)})
    usual, picture = json.loads(graded.files["n.ipynb"])["cells"][0]["outputs"]
    ours = imread(io.BytesIO(base64.b64decode(picture["data"]["image/png"])))
    assert f"{ours.shape}\n" == usual["text"]
