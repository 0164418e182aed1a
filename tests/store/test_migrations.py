"""A stored course is migrated by itself, once, after a backup, whatever interrupts that."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import filelock
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from graders.records.windows import window_of
from graders.store.backups import backups
from graders.store.excuses import excused
from graders.store.inbox import Inbox
from graders.store.ledger import reading
from graders.store.schema import MARKING, REVISION, TABLES
from tests import ordinary
from tests.promises.conftest import unpack, unpack_format2  # noqa: F401
from tests.records.term_course import exported, mark
from tests.support import BIN, arbres, refusal, results, run

# Runs `arbres status`, and dies at the given call of a function that changes the disk.
DYING = """
import itertools, os, sys
from graders.cli import main
from graders.store import journal
calls, last = itertools.count(1), int(sys.argv[1])
def dying(call):
    return lambda *a, **k: os._exit(9) if next(calls) == last else call(*a, **k)
os.rename, os.replace, os.unlink = map(dying, (os.rename, os.replace, os.unlink))
journal.insert = dying(journal.insert)
sys.argv[1:] = ["status"]
main()
"""


@pytest.fixture
def first(unpack):  # noqa: F811
    return unpack()


@pytest.fixture
def second(unpack_format2):  # noqa: F811
    return unpack_format2("last-on-time")


def held(root):
    """What the ledger holds of the course of format 2."""
    course = Course.open(root)
    with reading(course) as db:
        tables = ("document", "marked_version", "excuse", "event", "result", "marking")
        counts = [db.exec_driver_sql(f"SELECT count(*) FROM arbres_{t}").scalar() for t in tables]
    submissions = {
        (name, student): [
            (each.id, each.time, Inbox(course, name).files(each))
            for each in history_of(course, name, student).submissions
        ]
        for name in course.assignments()
        for student in course.students("submitted", name)
    }
    return counts, submissions


def test_the_last_migration_gives_the_tables_that_the_code_declares(second):
    scripts = ScriptDirectory(str(files("graders.store") / "migrations"))
    assert scripts.get_current_head() == REVISION
    ours = {"include_name": lambda name, kind, _: kind != "table" or name.startswith("arbres_")}
    with reading(Course.open(second)) as db:
        assert compare_metadata(MigrationContext.configure(db, opts=ours), TABLES) == []


def test_it_runs_once_after_a_backup_of_the_course_as_it_was(second):
    marked = (second / ".arbres/marked/essai.json").read_bytes()
    for _ in range(2):
        arbres(second, "status")
    after, before, *_ = backups(second)
    assert (before.occasion, after.occasion) == ("before upgrading", "upgraded")
    assert before.read(second, ".arbres/marked/essai.json") == marked
    assert {path.name for path in (second / ".arbres").iterdir()} == {
        *(".gitignore", "archive", "journal", "links", "locks", "lti-key.pem", "model", "secret"),
        *("course.lock", "desks.lock", "serve.lock"),
    }


@pytest.mark.parametrize(
    "stride", [pytest.param(45, marks=pytest.mark.long), pytest.param(4, marks=pytest.mark.slow)]
)
def test_it_survives_a_kill_at_any_step(second, tmp_path, stride):
    whole = held(shutil.copytree(second, tmp_path / "whole"))
    for step in range(1, 10_000, stride):
        root = shutil.copytree(second, tmp_path / str(step))
        done = subprocess.run(
            [sys.executable, "-c", DYING, str(step)], cwd=root, capture_output=True
        )
        assert done.returncode in (0, 9), done.stderr
        assert held(root) == whole
        if not done.returncode:
            break
    assert step > 100


@pytest.mark.long
def test_commands_that_start_together_migrate_once(second, tmp_path):
    whole = held(shutil.copytree(second, tmp_path / "whole"))
    started = [
        subprocess.Popen([BIN / "arbres", "status"], cwd=second, stdout=subprocess.DEVNULL)
        for _ in range(3)
    ]
    assert [process.wait() for process in started] == [0, 0, 0]
    assert held(second) == whole


@pytest.mark.parametrize("command", [["status"], ["restore", "1"], ["serve", "--port", "0"]])
def test_a_course_from_a_newer_arbres_is_refused(course, command):
    arbres(course, "open", "tp1")
    with closing(sqlite3.connect(course / "gradebook.db")) as db, db:
        db.execute("UPDATE arbres_version SET version_num = '99'")
    before = (course / "gradebook.db").read_bytes()
    assert "newer arbres" in refusal(course, *command)
    assert (course / "gradebook.db").read_bytes() == before


def test_a_gradebook_that_we_make_is_at_nbgraders_own_version(course):
    done = run(course, "nbgrader", "db", "upgrade")
    assert "Running upgrade" not in done.stderr + done.stdout


@pytest.mark.parametrize("content", [None, b"{", b"[]", b"\xff"])
def test_a_mark_that_awaits_confirmation_still_does_if_its_record_is_damaged(first, content):
    with closing(sqlite3.connect(first / "gradebook.db")) as db, db:
        db.execute("UPDATE grade SET needs_manual_grade = 1 WHERE manual_score = 2.5")
    (path := first / ".arbres/marked/tp1.json").unlink()
    if content:
        path.write_bytes(content)
    found = {s.student: s.status for s in standings(Course.open(first), "tp1")}
    assert (found["eleve-faux"], found["eleve-tardif"]) == ("awaiting_mark", "graded")


def test_excuses_that_are_missing_come_from_the_last_backup(second):
    (second / ".arbres/excuses.json").unlink()
    assert excused(Course.open(second), "tp1") == {"eve"}


def test_a_damaged_record_that_no_backup_has_stops_it_and_names_the_way_on(first):
    (path := first / ".arbres/participants/tp1.json").write_text("{")
    for _ in range(2):
        assert f"{path} is damaged" in refusal(first, "status")
    assert len(list(backups(first))) == 1
    path.unlink()
    assert "4 graded" in arbres(first, "status", "tp1")


def test_whoever_could_read_the_published_feedback_is_taken_to_have_read_it(second):
    ends = {
        "": datetime.now(UTC) - timedelta(hours=1),
        "bob": datetime.now(UTC) + timedelta(hours=1),
    }
    stored = {"is_open": True, "published": True, "is_listed": True, "ends": ends}
    (second / ".arbres/desks/essai.desk").write_text(json.dumps(stored, default=datetime.isoformat))
    readers = window_of(Course.open(second), "essai").readers
    assert "ana" in readers and "bob" not in readers


@pytest.mark.long
@pytest.mark.parametrize("grading", [("arbres", "grade"), ("nbgrader", "autograde")])
def test_a_submission_that_counted_and_was_already_lost_is_not_passed_over(second, grading):
    shutil.rmtree(second / ".arbres/hand-ins/essai/ana")
    run(second, *grading, "essai")
    assert exported(second, "essai")[1]["ana"]["status"] == "needs_review"


def test_a_result_that_has_no_fingerprint_stands_until_its_checks_change(first):
    assert "An earlier arbres stored" in exported(first, "stats")[0]
    with (first / "exercises/stats.py").open("a") as declaration:
        declaration.write("# mended\n")
    assert exported(first, "stats")[1]["eleve-juste"]["status"] == "not_graded"


def test_an_extension_keeps_its_moment_when_nbgrader_moves_the_due_date_first(first):
    twin = shutil.copytree(first, first.with_name("twin"))
    before = window_of(Course.open(twin), "tp1").deadlines
    run(first, "nbgrader", "db", "assignment", "add", "tp1", "--duedate", "2020-01-01 00:00:00 UTC")
    assert (
        window_of(Course.open(first), "tp1").deadlines.dates.extended == before.dates.extended != {}
    )


@pytest.mark.parametrize(("points", "deducts"), [(-1, True), (1, False)])
def test_a_rubric_mark_keeps_the_direction_that_its_items_gave_it(second, points, deducts):
    with closing(sqlite3.connect(second / "gradebook.db")) as db, db:
        db.execute("UPDATE arbres_rubric_item SET points = ?", [points])
    with reading(Course.open(second)) as db:
        choices = [row.choice for row in db.execute(MARKING.select())]
    assert {choice["deducts"] for choice in choices if choice["items"]} == {deducts}


def test_a_submission_that_was_ruled_out_after_it_was_graded_does_not_come_back(second):
    shown = results(second, "ana", "essai")["submission_digest"][:16]
    (kept,) = second.glob(f".arbres/hand-ins/essai/ana/*-{shown}")
    kept.rename(kept.with_name(f"void-abcdef-{kept.name}"))
    history = history_of(Course.open(second), "essai", "ana")
    assert len(history.submissions) == 2 and shown not in [e.id for e in history.submissions]


def test_a_migration_that_fails_leaves_nothing_that_the_next_would_trust(first):
    (first / ".arbres/participants/tp1.json").write_text("{")
    refusal(first, "status")
    assert not (first / ".arbres/journal").exists()


@pytest.mark.long
def test_two_restores_of_earlier_backups_can_both_be_undone(second):
    stored = next(backups(second)).number
    arbres(second, "excuse", "tp1", "bob")
    undoing = re.search(r"To undo this: `arbres restore (\d+)", arbres(second, "restore", stored))
    arbres(second, "restore", next(b.number for b in backups(second) if not b.is_noted))
    arbres(second, "restore", undoing[1])
    assert excused(Course.open(second), "tp1") == {"bob", "eve"}


@pytest.mark.long
def test_a_mark_given_under_stock_nbgrader_waits_if_the_work_has_come_again(tmp_path):
    root = ordinary.make(
        tmp_path / "course", [ordinary.answer("x = 1"), ordinary.check("assert x")]
    )
    for day, grading in ((1, ("nbgrader", "autograde")), (2, ("arbres", "grade"))):
        ordinary.hand_in(root, "ana", answer=f"x = {day}")
        (root / "submitted/ana/ps/timestamp.txt").write_text(f"2027-01-0{day} 12:00:00 UTC")
        run(root, *grading, "ps")
        if day == 1:
            mark(root, "ana", "ps", "test", 0.5, "n")
    assert exported(root, "ps")[1]["ana"]["status"] == "awaiting_mark"


def test_it_waits_until_an_earlier_service_has_stopped(second):
    with filelock.FileLock(second / ".arbres/serve.lock"):
        assert "Stop its service" in refusal(second, "status")
    arbres(second, "status")


def test_an_earlier_release_cannot_take_its_lock_on_a_migrated_course(second):
    arbres(second, "status")
    with pytest.raises(IsADirectoryError):
        filelock.FileLock(second / ".arbres/course.lock").acquire(timeout=0)
