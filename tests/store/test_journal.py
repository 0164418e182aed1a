"""The journal, through which facts enter the database, and the disk that it lies on."""

import errno
import fcntl
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from graders.course import mounts
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.receive import receive
from graders.records.history import history_of
from graders.store import journal
from graders.store.archive import Lost
from graders.store.backups import latest
from graders.store.inbox import Inbox
from graders.store.links import read_links
from graders.store.windows import change_window, window_settings
from tests.support import arbres, solved, submit
from tests.web.service import exported

NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


def sent(root, number):
    time = NOON + timedelta(minutes=number)
    return receive(Course.open(root), "tp1", "ana", {"tp1.ipynb": b"%d" % number}, time)


def ids(root):
    return [each.id for each in history_of(Course.open(root), "tp1", "ana").submissions]


def test_a_line_that_a_kill_cut_short_is_dropped(course):
    first = sent(course, 1)
    with (course / ".arbres/journal").open("ab") as file:
        file.write(b'{"type": "submission", "key": "cut sh')
    assert ids(course) == [first]
    second = sent(course, 2)
    assert ids(course) == [first, second]


def test_a_damaged_line_is_named_and_never_skipped(course):
    sent(course, 1)
    with (course / ".arbres/journal").open("ab") as file:
        file.write(b"\0\0\0\n")
    with pytest.raises(ArbresError, match=r"journal is damaged.*delete that line"):
        ids(course)


def test_an_earlier_copy_of_the_journal_neither_loses_nor_repeats_a_fact(course):
    receipts = [sent(course, 1)]
    earlier = journal.path(Course.open(course)).read_bytes()
    receipts.append(sent(course, 2))
    assert ids(course) == receipts
    journal.path(Course.open(course)).write_bytes(earlier)
    receipts += [sent(course, 3), sent(course, 4)]
    assert ids(course) == receipts


def test_a_damaged_file_of_the_archive_is_never_graded_as_the_students(course):
    sent(course, 1), sent(course, 2)
    first, _ = history_of(opened := Course.open(course), "tp1", "ana").submissions
    (inbox := Inbox(opened, "tp1")).path(first, "tp1.ipynb").write_bytes(b"3")
    with pytest.raises(Lost):
        inbox.files(first)


@pytest.fixture
def restored(course):
    """Restores the backup of this moment."""
    change_window(Course.open(course), "tp1", is_open=True, published=True)
    arbres(course, "links", "-o", course.parent / "links.csv", "--assistant", "ada")
    number = latest(course).number
    return lambda: arbres(course, "restore", number)


def test_a_restore_loses_no_later_submission(course, restored):
    receipts = [sent(course, number) for number in range(3)]
    (course / "gradebook.db").unlink()
    restored()
    assert ids(course) == receipts


def test_a_restore_publishes_nothing_again(course, restored):
    change_window(Course.open(course), "tp1", published=False)
    (course / "gradebook.db").write_text("not a database" * 99)
    restored()
    assert not window_settings(Course.open(course), "tp1").published


def test_a_restore_revives_no_revoked_link(course, restored):
    arbres(course, "links", "-o", course.parent / "links.csv", "--revoke", "ada")
    restored()
    assert "ada" not in {link.id for link in read_links(Course.open(course)).links}


def test_neither_the_gradebook_nor_a_backup_holds_a_token(course, restored):
    tokens = [link.token.encode() for link in read_links(Course.open(course)).links]
    for path in (course / "gradebook.db", *course.glob(".arbres-backups/*/gradebook.db")):
        assert tokens and not any(token in path.read_bytes() for token in tokens)


@pytest.mark.parametrize("option", ["nolock", "local_lock=all"])
def test_a_mount_that_keeps_its_locks_to_itself_is_refused(course, monkeypatch, option):
    listed = f"/dev/a / ext4 rw 0 0\nserver:/b {course.parent} nfs rw,vers=3,{option} 0 0\n"
    (table := course.parent / "mounts").write_text(listed)
    monkeypatch.setattr(mounts, "MOUNTS", table)
    with pytest.raises(ArbresError, match=f"Locks do not work.*{option}"):
        sent(course, 1)


def no_locks(*_):
    raise OSError(errno.ENOLCK, "No locks available")


@pytest.mark.parametrize("flock", [no_locks, lambda *_: None], ids=["refused", "ignored"])
def test_a_disk_whose_locks_fail_is_refused(course, monkeypatch, flock):
    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.raises(ArbresError, match="Locks do not work"):
        sent(course, 1)


@pytest.mark.long
def test_another_course_in_the_same_process_keeps_nbgraders_own_extensions(course, tmp_path):
    script = f"""
import nbgrader.apps
from pathlib import Path
from graders.course.folder import Course
from nbgrader.api import Gradebook
Course.open(Path({str(course)!r}))
with Gradebook("sqlite:///other.db") as book:
    book.add_assignment("ps", duedate="2027-01-01 12:00:00 UTC")
    book.add_student("ana")
    book.add_submission("ps", "ana")
    book.grant_extension("ps", "ana", days=2)
    book.update_or_create_assignment("ps", duedate="2027-02-01 12:00:00 UTC")
    assert book.find_submission("ps", "ana").extension.days == 2
"""
    shutil.copy(course / "gradebook.db", tmp_path / "other.db")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.long
def test_a_copy_of_the_gradebook_that_lacks_only_results_is_no_loss(course):
    earlier = (course / "gradebook.db").read_bytes()
    submit(course, "ana", solved())
    arbres(course, "grade", "tp1")
    written = journal.size(Course.open(course))
    (course / "gradebook.db").write_bytes(earlier)
    assert exported(course) == {"ana": "not_graded"}
    arbres(course, "grade", "tp1")
    assert exported(course) == {"ana": 20} and journal.size(Course.open(course)) == written


def test_a_journal_that_is_lost_is_written_again_for_the_next_restore(course, restored):
    receipts = [sent(course, 1), sent(course, 2)]
    change_window(Course.open(course), "tp1", published=False)
    (course / ".arbres/journal").unlink()
    receipts.append(sent(course, 3))
    (course / "gradebook.db").unlink()
    restored()
    assert ids(course) == receipts and not window_settings(Course.open(course), "tp1").published


def test_a_restore_straight_after_the_loss_of_the_journal_loses_nothing(course, restored):
    receipts = [sent(course, 1), sent(course, 2)]
    change_window(Course.open(course), "tp1", published=False)
    (course / ".arbres/journal").unlink()
    restored()
    assert ids(course) == receipts and not window_settings(Course.open(course), "tp1").published
