"""Lost and damaged records stop a command, which names a way on that works."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import standings
from graders.store import backing_up, restoring
from graders.store.backing_up import back_up, back_up_soon
from graders.store.backups import backups, latest, shelve
from graders.store.connection import last_change
from graders.store.excuses import excused
from graders.store.losses import losses
from graders.store.secret import known_secret, secret_of
from tests.promises.conftest import unpack  # noqa: F401
from tests.records.term_course import exported, mark
from tests.support import arbres, refusal, run
from tests.web.service import until

STORED = {"eleve-tardif": 16, "eleve-prolonge": 20}


@pytest.fixture
def old(unpack):  # noqa: F811
    """A graded course that has no backup, and has yet to be migrated."""
    return unpack()


@pytest.fixture
def kept(old):
    scores(old)  # which migrates it, between backups 1 and 2
    return old


def scores(root):
    return {s.student: s.score for s in standings(Course.open(root), "tp1")}


def stopped(root):
    with pytest.raises(ArbresError) as stop:
        scores(root)
    return str(stop.value)


def follow(root, message):
    """Run the first command that a refusal names."""
    return arbres(root, *re.search(r"`arbres (restore [^`]*)`", message)[1].split())


def sql(root, script):
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        db.executescript(script)


def remade(root):
    """As `nbgrader generate_assignment` leaves a new gradebook."""
    emptied = "grade", "comment", "submitted_notebook", "submitted_assignment", "student"
    sql(root, "".join(f"DELETE FROM {table};" for table in emptied))
    sql(root, "UPDATE assignment SET id = name, duedate = NULL")


GRADEBOOK_FAULTS = {
    "missing": lambda root: (root / "gradebook.db").unlink(),
    "emptied": lambda root: (root / "gradebook.db").write_bytes(b""),
    "damaged": lambda root: (root / "gradebook.db").write_bytes(b"not a database" * 99),
    "replaced": remade,
    "has lost": lambda root: sql(root, "DELETE FROM grade; DELETE FROM submitted_assignment"),
}


@pytest.mark.parametrize("fault", GRADEBOOK_FAULTS)
def test_a_lost_gradebook_is_noticed_with_or_without_a_backup_and_comes_back(kept, fault):
    before, course = scores(kept), Course.open(kept)
    assert STORED.items() <= before.items()
    GRADEBOOK_FAULTS[fault](kept)
    assert re.search(f"gradebook.*{fault}.*`arbres restore 2`.*Formgrader", stopped(kept))
    with pytest.raises(ArbresError):
        back_up(course, "test")
    (kept / ".arbres-backups").rename(kept / "aside")
    assert re.search(f"gradebook.*{fault}.*no backup.*--accept-loss", stopped(kept))
    (kept / "aside").rename(kept / ".arbres-backups")
    restoring.restore(course, latest(kept), [])
    assert scores(kept) == before


@pytest.mark.long
def test_no_command_makes_a_new_gradebook_until_the_loss_is_accepted(old):
    (old / "gradebook.db").unlink()
    for command in (["release", "stats"], ["collect", "tp1", "../moodle"], ["status"]):
        assert "is missing" in (message := refusal(old, *command))
    assert not (old / "gradebook.db").exists()
    assert "late penalties" in follow(old, message)
    arbres(old, "release", "stats")
    arbres(old, "grade", "stats")
    assert exported(old, "stats")[1]["eleve-juste"]["score"] == "4"
    assert "arbres release tp1" in stopped(old)
    arbres(old, "check", "stats")  # on a gradebook of its own, which has lost nothing


@pytest.mark.parametrize("fault", GRADEBOOK_FAULTS)
def test_a_course_whose_gradebook_is_lost_is_not_migrated(old, fault):
    GRADEBOOK_FAULTS[fault](old)
    assert re.search(f"gradebook.*{fault}.*no backup", stopped(old))
    assert (old / ".arbres/marked").is_dir() and not (old / ".arbres/journal").exists()


def test_nbgrader_backs_up_too_and_does_not_pass_over_a_loss(kept):
    mark(old := kept, "eleve-juste", "tp1", "test_gini", 0, "tp1")  # just after a backup
    run(old, "nbgrader", "generate_assignment", "stats", "--force")
    assert latest(old).occasion == "in Formgrader or nbgrader"
    (old / "gradebook.db").unlink()
    done = run(old, "nbgrader", "generate_assignment", "stats", "--force", ok=False)
    assert "`arbres restore 3`" in done.stderr and not (old / "gradebook.db").exists()


def test_an_earlier_copy_of_the_gradebook_is_noticed_and_a_restore_can_be_undone(kept):
    copy, first = (kept / "gradebook.db").read_bytes(), scores(kept)
    mark(kept, "eleve-juste", "tp1", "test_gini", 0, "tp1")
    exported(kept, "tp1")
    marked = scores(kept)
    assert marked != first
    (kept / "gradebook.db").write_bytes(copy)
    follow(kept, message := stopped(kept))
    assert "earlier copy" in message and scores(kept) == marked
    mark(kept, "eleve-juste", "tp1", "test_gini", 0.5, "tp1")  # in no backup yet
    marked = scores(kept)
    said = arbres(kept, "restore", 2)
    assert scores(kept) == first and "Undone: marks (1)" in said
    follow(kept, said)
    assert scores(kept) == marked


@pytest.mark.parametrize("content", [None, b"", b"\0\0\0\0", "half"])
def test_a_lost_secret_is_not_drawn_again(kept, content):
    path, course = kept / ".arbres/secret", Course.open(kept)
    secret = path.read_bytes()
    path.unlink()
    if content is not None:
        path.write_bytes(secret[:32] if content == "half" else content)
    with pytest.raises(ArbresError, match=r"secret.*`arbres restore 2 \.arbres/secret`"):
        secret_of(course)
    restoring.restore(course, latest(kept), [".arbres/secret"])
    assert path.read_bytes() == secret


def test_the_backups_outlive_the_private_folder_and_later_marks_stay(kept):
    arbres(kept, "excuse", "tp2", "eleve-tardif")
    mark(kept, "eleve-juste", "tp1", "test_gini", 0, "tp1")
    before = scores(kept)
    shutil.rmtree(kept / ".arbres")
    follow(kept, refusal(kept, "grade", "tp1"))
    assert scores(kept) == before
    assert excused(Course.open(kept), "tp2") == {"eleve-tardif"}
    shelf = kept / ".arbres-backups"
    assert not any(path.stat().st_mode & 0o077 for path in (shelf, *shelf.glob("*/**/secret")))
    assert (shelf / ".gitignore").read_text() == "*\n"


def test_without_a_backup_a_new_secret_is_drawn_only_on_request(old):
    shutil.rmtree(old / ".arbres")
    assert "secret" in (message := refusal(old, "release", "tp1"))
    assert not (old / ".arbres/secret").exists()
    assert "Drew a new secret" in follow(old, message)
    assert STORED.items() <= scores(old).items()
    assert "Nothing is lost" in refusal(old, "restore", "--accept-loss")


def test_a_course_that_has_graded_nothing_may_draw_another_secret(course):
    shutil.rmtree(course / ".arbres")
    assert known_secret(Course.open(course)) is None and not (course / ".arbres").exists()
    assert len(secret_of(Course.open(course))) == 64


def test_a_backup_is_taken_only_of_a_change(kept):
    back_up(Course.open(kept), "test")
    assert [backup.number for backup in backups(kept)] == [2, 1]


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO arbres_rubric_item VALUES (1, 'tp1/tp1/q', 1, 'Clear.')",
        "INSERT INTO arbres_second_look VALUES (1, '2027-01-01', 'tp1', 'a', 'n', 'q', '?', NULL)",
    ],
    ids=["rubric items", "second looks"],
)
def test_rubrics_and_second_looks_are_backed_up_and_their_loss_is_told(kept, change, request):
    sql(kept, change)
    back_up(Course.open(kept), "test")
    assert latest(kept).number == 3
    assert f"Undone: {request.node.callspec.id} (1)" in arbres(kept, "restore", 2)


def test_a_change_just_after_a_backup_is_in_the_next_with_no_other_change(kept, monkeypatch):
    monkeypatch.setattr(backing_up, "PAUSE_SECONDS", 2)
    mark(kept, "eleve-juste", "tp1", "test_gini", 0, "tp1")
    back_up_soon(Course.open(kept), "test")
    assert until(lambda: latest(kept).occasion == "test")


def test_backups_rotate_but_keep_the_last_of_each_day(kept, monkeypatch):
    class Tomorrow(datetime):
        now = staticmethod(lambda _: datetime.now(UTC) + timedelta(days=1))

    monkeypatch.setattr(backing_up, "datetime", Tomorrow)
    for day in range(1, 10):
        sql(kept, f"UPDATE assignment SET duedate = '2027-02-0{day} 12:00:00.000000'")
        back_up(Course.open(kept), "test")
    assert [backup.number for backup in backups(kept)] == [11, 10, 9, 8, 7, 2, 1]


def test_a_damaged_backup_is_not_restored(kept):
    before = scores(kept)
    (latest(kept).folder(kept) / "gradebook.db").write_text("not a database" * 99)
    with pytest.raises(ArbresError, match="choose another"):
        restoring.restore(Course.open(kept), latest(kept), [])
    assert scores(kept) == before


def test_looking_for_losses_and_backing_up_leave_this_processs_locks_in_place(kept):
    writing = (
        "import sqlite3; sqlite3.connect('gradebook.db', timeout=0).execute('BEGIN IMMEDIATE')"
    )
    mark(kept, "eleve-juste", "tp1", "test_gini", 0, "tp1")
    with closing(sqlite3.connect(kept / "gradebook.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        scores(kept), last_change(course := Course.open(kept)), list(losses(course))
        shelve(course, replace(latest(kept), number=9), {})
        other = subprocess.run([sys.executable, "-c", writing], cwd=kept, capture_output=True)
    assert b"database is locked" in other.stderr


# Root reads everything, so it gives up that right once the program is loaded.
AS_A_USER = """
import os, sys
from pathlib import Path
from graders.course.folder import Course
course = Course.open(Path.cwd())
if os.geteuid() == 0:
    os.setuid(65534)
for name in sys.argv[1:]:
    os.chmod(name, 0)
    try:
        print(course.students("submitted", "tp1"))
    except Exception as error:
        print(error)
    os.chmod(name, 0o755)
"""


def test_a_submission_out_of_reach_is_not_an_absence(old):
    shut = ["submitted", "submitted/eleve-faux", "submitted/eleve-faux/tp1"]
    with tempfile.TemporaryDirectory() as root:  # another user cannot enter pytest's folders
        for name in ("source", shut[-1]):
            Path(root, name).mkdir(parents=True)
        for name in (".", *shut) if os.geteuid() == 0 else ():
            os.chown(Path(root, name), 65534, -1)
        command = [sys.executable, "-c", AS_A_USER, *shut]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert not done.stderr
    for name, line in zip(shut, done.stdout.splitlines(), strict=True):
        assert f"{name} cannot be read (Permission denied)" in line
    (old / "submitted/zoe").symlink_to("unmounted")
    assert "zoe is a link that leads nowhere" in stopped(old)
