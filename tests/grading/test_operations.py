"""Kills, locks, full disks and regrades."""

import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import nbformat
import psutil
import pytest
from nbgrader.api import Gradebook

import graders.exercises.tp1
from graders.course.folder import Course
from graders.notebook.master import grade_id
from tests.support import BIN, arbres, refusal, results, run, solved, submit

UNGUARDED = "def gini(y):\n    p = sum(y) / len(y)\n    return 2 * p * (1 - p)"


def gradebook(course):
    return Gradebook(f"sqlite:///{course}/gradebook.db")


def stored(course):
    """Each student's total in the gradebook; None while a cell has no score."""
    with gradebook(course) as book:
        found = book.assignment_submissions("tp1")
        return {s.student_id: None if s.needs_manual_grade else s.score for s in found}


def edit_master(course, change):
    path = course / "source/tp1/tp1.ipynb"
    notebook = nbformat.read(path, 4)
    change(notebook)
    nbformat.write(notebook, path)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.long
def test_a_run_killed_again_and_again_ends_with_the_same_grades(course):
    expected = {f"s{n:02}": 19 if n % 4 == 0 else 20 for n in range(24)}
    for student, score in expected.items():
        submit(course, student, solved(gini=UNGUARDED) if score == 19 else solved())
    cut_short = []
    for done, blow in ((1, signal.SIGKILL), (9, signal.SIGINT), (17, signal.SIGKILL)):
        command = [BIN / "arbres", "grade", "tp1", "--jobs", "2"]
        with subprocess.Popen(command, cwd=course, preexec_fn=heed_interrupts) as process:
            wait_until(lambda n=done: len(list(course.glob("autograded/*/tp1/results.json"))) >= n)
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(blow)
        wait_until(lambda c=children: not any(map(alive, c)))
        cut_short.append(process.returncode != 0)
    assert any(cut_short)  # on a busy machine, a run may end before its blow lands
    arbres(course, "grade", "tp1")
    assert stored(course) == expected == {s: results(course, s)["score"] for s in expected}
    assert {path.name for path in course.glob("autograded/*/tp1/*")} == {
        "results.json",
        "tp1.ipynb",
    }


def heed_interrupts():
    """Run as a background job, the tests would pass an ignored SIGINT on."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.long
def test_a_second_run_a_locked_gradebook_and_a_full_disk_lose_nothing(course):
    long = solved()
    long.cells.append(nbformat.v4.new_markdown_cell("Une longue remarque. " * 40_000))
    submit(course, "ana", long)
    arbres(course, "grade", "tp1")
    submit(course, "bob", solved(gini=UNGUARDED))
    with Course.open(course).locked():
        assert "Another arbres command" in refusal(course, "grade", "tp1")

    with closing(sqlite3.connect(course / "gradebook.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "database is locked" in refusal(course, "grade", "tp1")
    assert stored(course) == {"ana": 20}

    def fill_the_disk():  # any write past this size fails, as it would with no space left
        resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, resource.RLIM_INFINITY))

    before = results(course, "ana")
    failed = run(
        course,
        "arbres",
        "grade",
        "tp1",
        "--force",
        "--student",
        "ana",
        ok=False,
        preexec_fn=fill_the_disk,
    )
    assert failed.stderr.startswith("Error: File too large") and failed.stderr.count("\n") == 1
    assert results(course, "ana") == before
    assert "1 done, 1 unchanged" in arbres(course, "grade", "tp1")
    assert stored(course) == {"ana": 20, "bob": 19}


@pytest.mark.long
def test_a_regrade_redoes_what_changed_and_keeps_manual_marks(course):
    odd = "=Zoé [a+b], O'Neil"
    for student in ("ana", "bob", odd):
        submit(course, student, solved(gini=UNGUARDED))
    arbres(course, "grade", "tp1")
    with gradebook(course) as book:
        book.find_grade("test_sce", "tp1", "tp1", odd).manual_score = 3.5
        book.find_comment("sce", "tp1", "tp1", odd).manual_comment = "Bien."
        book.db.commit()

    submit(course, "ana", solved())
    submit(course, "bob", b"{")
    edit_master(course, lambda n: n.cells[0].update(source="# Un autre titre"))
    said = run(course, "arbres", "grade", "tp1", cold=True).stdout  # under another hash seed
    assert "2 done, 1 unchanged" in said
    assert "Moved: ana, 19/20 -> 20/20" in said and "Moved: bob, 19/20 -> not graded" in said
    assert stored(course) == {"ana": 20, "bob": None, odd: 18.5}

    # The instructor stops asking for the empty list, in the course's own copy of the checks.
    checks = Path(graders.exercises.tp1.__file__).read_text()
    (course / "exercises").mkdir()
    (course / "exercises/tp1.py").write_text(checks.replace("one([], [0], [1],", "one([0], [1],"))
    arbres(course, "release", "tp1")
    said = arbres(course, "grade", "tp1")
    assert (
        "3 done" in said and f"Moved: {odd}, 18.5/20 -> 19.5/20" in said and "1 grade moved" in said
    )
    assert stored(course)[odd] == 19.5
    with gradebook(course) as book:
        assert book.find_comment("sce", "tp1", "tp1", odd).comment == "Bien."

    edit_master(
        course,
        lambda n: n.update(cells=[c for c in n.cells if grade_id(c) != "test_etape_adaboost"]),
    )
    arbres(course, "release", "tp1")
    assert stored(course)[odd] == 15.5
