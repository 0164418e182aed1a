"""The service beside its ledger: outages, restores, backups, hooks and a mended notebook."""

import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from nbformat.v4 import new_code_cell

from graders.course.folder import Course
from graders.records.standing import standings
from graders.store.backups import latest
from graders.store.windows import window_settings
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP, copy_with
from tests.support import arbres, as_bytes, configure, refusal
from tests.web.service import Service, exported, form, links, until

pytestmark = pytest.mark.long
WHY = f"/marking/{TP}/n/why"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    root = small_course.make(tmp_path_factory.mktemp("opened") / "course")
    tokens = links(root)
    arbres(root, "due", TP, "2099-01-01 12:00")
    arbres(root, "open", TP)
    return root, tokens


@pytest.fixture
def root(opened, tmp_path):
    return shutil.copytree(opened[0], tmp_path / "course")


@pytest.fixture
def serve(opened, root):
    return lambda: Service(root, opened[1], "--jobs", "1")


@pytest.fixture
def service(serve):
    with serve() as running:
        yield running


def sent(visitor, answer, why=""):
    notebook = copy_with(visitor.folder, ANSWERS[answer], why)
    return visitor.hand_in(notebook, TP).raise_for_status().json()["id"]


def graded(root, student, points):
    """Wait until these are the student's points, marked or not."""
    until(lambda: standings(Course.open(root), TP, [student])[0].points_so_far == points)


@contextmanager
def locked(root, how="EXCLUSIVE"):
    with closing(sqlite3.connect(root / "gradebook.db", timeout=60)) as db:
        db.execute(f"BEGIN {how}")
        yield


@contextmanager
def damaged(root):
    (root / "gradebook.db").write_text("not a database" * 999)
    yield
    arbres(root, "restore", latest(root).number)


@contextmanager
def missing(root):
    (root / "gradebook.db").unlink()
    yield
    assert not (root / "gradebook.db").exists()
    arbres(root, "restore", latest(root).number)


OUTAGES = {
    "locked": locked,
    "being written": lambda root: locked(root, "IMMEDIATE"),
    "damaged": damaged,
    "missing": missing,
}


@pytest.mark.slow
@pytest.mark.parametrize("outage", OUTAGES)
def test_a_receipt_and_the_students_page_do_not_wait_for_the_gradebook(root, service, outage):
    ana = service.visitor("ana")
    first = sent(ana, "positive")
    graded(root, "ana", 6)
    with OUTAGES[outage](root):
        second = sent(ana, "right")
        assert sent(ana, "right") == second
        home = ana.page()
        assert first in str(home) and second in str(home) and "2099" in home.text
        assert "Grading is delayed" in home.text
        assert home.select("[type=file]") and second in ana.page(f"/tp/{TP}/attempts/{second}").text
        assert ana.get(f"/api/{TP}/attempts/{second}").json()["status"] == "waiting"
    graded(root, "ana", 8)


def test_a_closed_window_stays_closed_without_the_gradebook(root, service):
    arbres(root, "close", TP)
    with locked(root):
        refused = service.visitor("ana").hand_in(copy_with(root, ANSWERS["right"]), TP)
    assert refused.status_code == 403


def test_the_service_starts_without_its_gradebook_while_an_assignment_is_open(root, serve):
    with damaged(root), serve() as service:
        id = sent(service.visitor("ana"), "right")
        assert "is damaged" in service.log.read_text()
    assert id in arbres(root, "submissions", TP, "ana")


def test_the_service_does_not_start_without_its_gradebook_if_nothing_is_open(root):
    arbres(root, "close", TP)
    with damaged(root):
        assert "is damaged" in refusal(root, "serve", "--port", "0", "--no-sandbox")


def test_of_two_uploads_the_later_counts_though_the_earlier_is_slow_to_read(root, service):
    slow = copy_with(root, ANSWERS["positive"])
    slow.cells += [new_code_cell(f"x{n} = [{'1, ' * 100}]") for n in range(400)]
    with ThreadPoolExecutor() as pool:
        earlier = pool.submit(service.visitor("ana").hand_in, slow, TP)
        time.sleep(0.3)
        sent(service.visitor("ana"), "right")
        earlier.result().raise_for_status()
    rows = arbres(root, "submissions", TP, "ana").splitlines()
    assert rows[1].startswith(earlier.result().json()["id"])
    graded(root, "ana", 8)


@pytest.mark.parametrize("reloads", [False, True])
def test_a_mended_notebook_does_not_replace_a_newer_submission_unseen(root, service, reloads):
    ana, boss = map(service.visitor, ("ana", "instructor"))
    sent(ana, "positive")
    page = boss.page(place := f"/course/{TP}/students/ana")
    boss.get(f"{place}/file").raise_for_status()
    sent(ana, "right")
    mended = {"notebook": ("n.ipynb", as_bytes(copy_with(root, ANSWERS["positive"] + "  # ok")))}
    page = boss.submit(form(boss.page(place) if reloads else page, "/notebook"), 409, mended)
    assert "a newer submission" in page.select_one("[role=alert]").text
    graded(root, "ana", 8)
    boss.submit(form(page, "/notebook"), files=mended)
    graded(root, "ana", 6)


def mark_fully(boss):
    page = boss.page(WHY)
    boss.submit(page.select_one("[name=state]").find_parent("form"), action="full")


def test_a_mark_that_is_saved_just_after_a_backup_is_in_one_after_a_clean_stop(root, serve):
    with serve() as service:
        sent(service.visitor("ana"), "right", "Because.")
        graded(root, "ana", 8)
        exported(root, TP)  # which takes a backup
        mark_fully(service.visitor("instructor"))
    with missing(root):
        pass
    assert exported(root, TP)["ana"] == 10


def test_after_a_restore_later_submissions_are_in_the_marking_queue(root, service):
    number = latest(root).number
    for student in ("ana", "bob"):
        sent(service.visitor(student), "right", f"As {student} says.")
        graded(root, student, 8)
    arbres(root, "restore", number)
    boss = service.visitor("instructor")
    until(lambda: "2 of 2 to mark" in boss.page("/marking").text)
    mark_fully(boss)
    assert sorted(map(str, exported(root, TP).values())) == ["10.0", "awaiting_mark"]


def test_a_change_of_readable_data_is_followed_without_a_restart(root, serve):
    (root / "data").mkdir()
    (root / "data/labels.txt").write_text("one")
    configure(root, "c.Arbres.readable = ['data']")
    with serve() as service:
        sent(service.visitor("ana"), "right")
        graded(root, "ana", 8)
        (root / "data/labels.txt").write_text("other")
        sent(service.visitor("bob"), "positive")
        until(lambda: exported(root, TP) == {"ana": 8, "bob": 6})


HOOK = """
def mend(assignment, student, notebooks):
    from pathlib import Path
    for path in map(Path, notebooks):
        path.write_text(path.read_text().replace("abs(x)", "x"))
    with open("hooked.txt", "a") as log:
        print(student, file=log)
c.Autograde.pre_convert_hook = mend
"""


def test_the_hook_before_grading_is_called_once_and_the_receipt_stays_true(root, serve):
    configure(root, HOOK)
    with serve() as service:
        id = sent(ana := service.visitor("ana"), "positive")
        graded(root, "ana", 8)
        assert "This is the submission that counts" in ana.page(f"/tp/{TP}/attempts/{id}").text
        assert b"abs(x)" in ana.get(f"/tp/{TP}/attempts/{id}/file").content
    assert (root / "hooked.txt").read_text() == "ana\n"


def test_a_deadline_that_a_command_changes_is_followed(root, serve):
    configure(root, "c.Arbres.attempts = 'last-on-time'")
    arbres(root, "due", TP, small_course.DUE)
    for answer, day in (("positive", 14), ("right", 17)):
        arbres(root, *small_course.from_moodle(root, "ana", answer, day))
    with serve():
        graded(root, "ana", 6)
        arbres(root, "extend", TP, "ana", "2027-01-18 12:00")
        graded(root, "ana", 8)


def test_an_old_tab_saves_only_the_settings_that_were_changed_in_it(root, service):
    settings = form((boss := service.visitor("instructor")).page(f"/course/{TP}"), "/settings")
    arbres(root, "open", TP, "--show", "nothing")
    boss.submit(settings, per_day="7")
    window = window_settings(Course.open(root), TP)
    assert (window.shown, window.per_day) == ("nothing", 7)


def test_an_old_tab_does_not_choose_over_a_submission_that_it_does_not_show(root, service):
    ana, boss = service.visitor("ana"), service.visitor("instructor")
    first, _ = sent(ana, "positive"), sent(ana, "small")
    old = form(boss.page(f"/course/{TP}/students/ana"), "/counted")
    sent(ana, "right")
    assert "a newer submission has come" in boss.submit(old, 409, id=first).text
    graded(root, "ana", 8)


def test_an_old_tab_does_not_shorten_a_newer_extension(root, service):
    boss = service.visitor("instructor")
    old = form(boss.page(f"/course/{TP}/students/ana"), "/extension")
    arbres(root, "extend", TP, "ana", "2099-03-01 12:00")
    page = boss.submit(old, 409, until="2099-01-02T12:00")
    assert "has become 2099-03-01 12:00" in page.text


def test_an_old_tab_does_not_replace_a_newer_due_date(root, service):
    old = form((boss := service.visitor("instructor")).page(f"/course/{TP}"), "/settings")
    arbres(root, "due", TP, "2099-06-01 12:00")
    assert "has become 2099-06-01 12:00" in boss.submit(old, 409, due="2026-12-30T12:00").text


def test_an_old_tab_does_not_reopen_what_was_published_since(root, service):
    old = form((boss := service.visitor("instructor")).page(f"/course/{TP}"), "/state")
    boss.submit(old, action="publish")
    assert "published since you looked" in boss.submit(old, 409, action="open").text
    assert window_settings(Course.open(root), TP).published
    asked = form(boss.page(f"/course/{TP}/publish"), "/state")
    arbres(root, "open", TP)
    assert "has changed since you looked" in boss.submit(asked, 409).text
    assert not window_settings(Course.open(root), TP).published


def test_an_old_tab_does_not_erase_a_newer_choice(root, service):
    ana, boss = service.visitor("ana"), service.visitor("instructor")
    first, second = sent(ana, "positive"), sent(ana, "right")
    arbres(root, "submissions", TP, "ana", "--count", second)
    old = boss.page(f"/course/{TP}/students/ana").select('form[action$="/counted"]')[-1]
    arbres(root, "submissions", TP, "ana", "--count", first)
    assert "another choice" in boss.submit(old, 409).text
