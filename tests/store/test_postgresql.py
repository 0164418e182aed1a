"""A course whose gradebook is on a real PostgreSQL server, which these tests start."""

import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
from nbformat.v4 import new_code_cell
from nbgrader.api import Base, Gradebook
from sqlalchemy import MetaData, create_engine, select, text

from graders.course.folder import Course
from graders.formgrader.api import CourseAPI
from graders.store import backups, schema
from graders.store.connection import Unavailable
from graders.store.ledger import reading, writing
from tests.postgresql import PASSWORD, Server
from tests.promises import test_format2 as stored
from tests.promises.conftest import unpack_format2  # noqa: F401
from tests.records import small_course
from tests.records.small_course import ANSWERS, DUE, TP, copy_with, from_moodle
from tests.support import arbres, configure, need_sandbox, refusal, run, submit
from tests.web.service import Service, enrol, exported, until
from tests.web.test_marking import press
from tests.web.test_rubrics import edit_item, give, screen

pytestmark = pytest.mark.long

MARKED = {"ana": 9.5, "bob": "awaiting_mark"}


@pytest.fixture(scope="module")
def server():
    with Server() as started:
        yield started


@dataclass
class Hosted:
    """A course, and the database that holds its gradebook."""

    root: Path
    server: Server
    database: str
    tokens: dict | None = None

    def __post_init__(self):
        self.url = self.server.url(self.database)
        configure(self.root, f"c.CourseDirectory.db_url = {self.url!r}")

    def sql(self, statement):
        return self.server.sql(self.database, statement)

    def grades(self):
        return exported(self.root, TP)

    def serve(self):
        arbres(self.root, "open", TP)
        return Service(self.root, self.tokens, "--jobs", "1")

    def restore_latest(self):
        return arbres(self.root, "restore", backups.latest(self.root).number)


def mark(url, student, points):
    """As Formgrader does."""
    with Gradebook(url) as gradebook:
        grade = gradebook.find_grade("why", "n", TP, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        gradebook.db.commit()


def unreleased(root):
    small_course.make(root)
    (root / "gradebook.db").unlink()
    for folder in ("release", ".arbres", ".arbres-backups"):
        shutil.rmtree(root / folder, ignore_errors=True)
    return root


def answer(root, student, code="right"):
    return copy_with(root, ANSWERS[code], f"Says {student}.")


@pytest.fixture(scope="module")
def graded(server, tmp_path_factory):
    """Ana and Bob have 8 automatic points. Her written answer has 1.5 out of 2; his awaits."""
    root = unreleased(tmp_path_factory.mktemp("postgresql") / "course")
    course = Hosted(root, server, server.new_database())
    arbres(root, "release", TP)
    for student in ("ana", "bob"):
        submit(root, student, answer(root, student), TP, "n.ipynb")
    arbres(root, "grade", TP, "--jobs", "1")
    course.tokens = enrol(root, ["ana", "bob"])
    mark(course.url, "ana", 1.5)
    assert course.grades() == MARKED
    return course


@pytest.fixture
def hosted(graded, server, tmp_path):
    """A copy of `graded`, for the test to change."""
    root = shutil.copytree(graded.root, tmp_path / "course")
    return Hosted(root, server, server.new_database(f"TEMPLATE {graded.database}"), graded.tokens)


# The same grades


def whole_cycle(root, url):
    arbres(root, "release", TP)
    arbres(root, "due", TP, DUE)
    enrol(root, ["ana", "bob", "eve"])
    with Gradebook(url) as gradebook:
        for student in small_course.STUDENTS:
            gradebook.update_or_create_student(student, email=f"{student}@example.org")
    for handed_in in [("ana", "positive", 14), ("bob", "right", 17), ("ana", "right", 16)]:
        arbres(root, *from_moodle(root, *handed_in, why="Because."))
    arbres(root, "extend", TP, "ana", "2027-01-16 12:00")
    arbres(root, "grade", TP, "--jobs", "2")
    mark(url, "ana", 1.25)
    mark(url, "bob", 2)
    arbres(root, "feedback", TP)
    return exported(root, TP), (root.parent / "grades.csv").read_text()


def test_the_whole_cycle_exports_what_it_does_on_sqlite(server, tmp_path):
    course = Hosted(unreleased(tmp_path / "server/course"), server, server.new_database())
    local = unreleased(tmp_path / "local/course")
    grades, sheet = whole_cycle(course.root, course.url)
    assert grades == {"ana": 9.25, "bob": 5, "eve": "absent"}
    assert (grades, sheet) == whole_cycle(local, f"sqlite:///{local}/gradebook.db")
    assert not (course.root / "gradebook.db").exists()


def test_nbgrader_grades_and_exports(hosted):
    submit(hosted.root, "eve", copy_with(hosted.root, ANSWERS["positive"]), TP, "n.ipynb")
    run(hosted.root, "nbgrader", "autograde", TP)
    run(hosted.root, "nbgrader", "export")
    scores = {row["student_id"]: row["score"] for row in stored.rows(hosted.root / "grades.csv")}
    assert scores == {"ana": "9.5", "bob": "", "eve": "6.0"}


def test_formgrader_lists_the_scores(hosted):
    course = Course.open(hosted.root)
    api = CourseAPI(course.directory, config=course.config)
    assert [each["num_submissions"] for each in api.get_assignments()] == [2]
    for rows in (api.get_submissions(TP), api.get_notebook_submissions(TP, "n")):
        assert [row["score"] for row in rows if row["student"] == "ana"] == [9.5]
    assert [row["score"] for row in api.get_students() if row["id"] == "ana"] == [9.5]


def test_a_new_release_changes_the_grades(hosted):
    small_course.write_checks(hosted.root, probe=-5)
    submit(hosted.root, "eve", copy_with(hosted.root, ANSWERS["positive"]), TP, "n.ipynb")
    arbres(hosted.root, "release", TP)
    arbres(hosted.root, "grade", TP, "--jobs", "1")
    assert hosted.grades() == MARKED | {"eve": 2}


def test_a_mark_follows_its_rubric_item(hosted):
    with hosted.serve() as service:
        edit_item(ada := service.visitor("ada"), -1, "-0.5", comment="Vague.")
        give(ada, "bob", "1")
        edit_item(ada, 0, "-1.25")
        assert hosted.grades() == {"ana": 9.5, "bob": 8.75}


def test_a_comment_may_hold_a_nul(hosted):
    with hosted.serve() as service:
        ada = service.visitor("ada")
        press(ada, screen(ada, "bob"), "next", mark="1", note="Très\0bien")
        assert hosted.grades()["bob"] == 9
    assert ("Très\ufffdbien",) in hosted.sql("SELECT manual_comment FROM comment")


def test_a_file_may_have_any_name(hosted):
    (hosted.root / "submitted/bob" / TP / os.fsdecode(b"caf\xe9.txt")).write_text("Latin-1")
    arbres(hosted.root, "grade", TP)
    assert hosted.grades() == MARKED


# Several writers


def test_two_writers_at_once_lose_no_update(hosted):
    def add_rows(_):
        for _ in range(15):
            with writing(Course.open(hosted.root)) as db:
                (before,) = db.scalars(text("SELECT count(*) FROM arbres_excuse"))
                db.execute(schema.EXCUSE.insert().values(assignment="other", student=f"s{before}"))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add_rows, range(2)))
    assert hosted.sql("SELECT count(*) FROM arbres_excuse") == [(30,)]


@pytest.mark.parametrize("change", ["grade SET manual_score = 0", "assignment SET duedate = now()"])
def test_nbgrader_cannot_write_during_a_transaction(hosted, change):
    with writing(Course.open(hosted.root)), pytest.raises(psycopg.errors.LockNotAvailable):
        hosted.sql(f"SET lock_timeout = 50; UPDATE {change}")


def test_of_two_markers_of_one_answer_the_second_is_told(hosted):
    with hosted.serve() as service:
        ada = service.visitor("ada")
        shown = screen(ada, "bob")
        mark(hosted.url, "bob", 2)
        press(ada, shown, "next", 409, mark="0.5")
        assert hosted.grades()["bob"] == 10


def test_a_transaction_whose_error_was_passed_over_does_not_seem_saved(hosted):
    course = Course.open(hosted.root)
    with pytest.raises(Unavailable), writing(course) as db:
        db.execute(schema.EXCUSE.insert().values(assignment=TP, student="bob"))
        with suppress(Unavailable), reading(course):
            db.execute(text("SELECT 1 / 0"))


def test_a_server_that_stops_in_a_transaction_is_an_error_that_changes_nothing(hosted, server):
    with pytest.raises(Unavailable), writing(Course.open(hosted.root)) as db:
        db.execute(schema.EXCUSE.insert().values(assignment=TP, student="bob"))
        with server.stopped():
            db.execute(select(schema.EXCUSE))
    assert hosted.grades() == MARKED


# A server that cannot be used


def stopped(course):
    return course.server.stopped()


@contextmanager
def frozen(course):
    os.kill(pid := course.server.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@contextmanager
def locked(course):
    with psycopg.connect(course.url) as db:
        db.execute("LOCK TABLE arbres_submission IN ACCESS EXCLUSIVE MODE")
        yield


@pytest.mark.slow
@pytest.mark.parametrize("outage", [stopped, frozen, locked])
def test_an_upload_during_an_outage_has_its_receipt_and_is_graded_afterwards(hosted, outage):
    with hosted.serve() as service:
        bob = service.visitor("bob")
        with outage(hosted):
            sent = bob.hand_in(copy_with(hosted.root, ANSWERS["positive"]), TP)
            id = sent.raise_for_status().json()["id"]
            assert bob.page().select(f'a[href*="{id}"]')
        assert bob.result(id, TP)["status"] != "waiting"
        until(lambda: hosted.grades()["bob"] == 6)


def test_a_command_says_that_the_server_is_stopped(hosted):
    with stopped(hosted):
        said = refusal(hosted.root, "export", TP, "-o", hosted.root.parent / "grades.csv")
    assert "The gradebook cannot be used" in said and str(hosted.server.port) in said


def test_a_database_that_is_not_in_utf8_is_refused(server, tmp_path):
    database = server.new_database("TEMPLATE template0 ENCODING SQL_ASCII")
    course = Hosted(unreleased(tmp_path / "course"), server, database)
    assert "must be made in UTF8" in refusal(course.root, "release", TP)


# Backups and losses


def test_a_backup_is_an_sqlite_file(hosted):
    copy = backups.latest(hosted.root).folder(hosted.root) / "gradebook.db"
    with closing(sqlite3.connect(copy)) as db:
        assert db.execute("SELECT sum(manual_score) FROM grade").fetchone() == (1.5,)


def test_a_restore_undoes_a_mark_and_keeps_a_later_submission(hosted):
    number = backups.latest(hosted.root).number
    mark(hosted.url, "ana", 0)
    submit(hosted.root, "eve", copy_with(hosted.root, ANSWERS["positive"]), TP, "n.ipynb")
    arbres(hosted.root, "grade", TP)
    assert "Undone: marks (1)" in arbres(hosted.root, "restore", number)
    assert hosted.grades() == MARKED | {"eve": 6}


def test_a_restore_does_not_wait_for_a_reader(hosted):
    with Gradebook(hosted.url) as gradebook:
        assert gradebook.find_grade("why", "n", TP, "ana").score == 1.5
        hosted.restore_latest()
    assert hosted.grades() == MARKED


LOSSES = {
    "emptied": "DROP SCHEMA public CASCADE; CREATE SCHEMA public",
    "truncated": "TRUNCATE assignment, student CASCADE",
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_is_noticed_and_a_backup_mends_it(hosted, loss):
    hosted.sql(LOSSES[loss])
    assert "has been emptied or replaced" in refusal(hosted.root, "grade", TP)
    hosted.restore_latest()
    assert hosted.grades() == MARKED


def test_a_dropped_database_is_noticed(hosted, server):
    server.sql("postgres", f"DROP DATABASE {hosted.database}")
    assert f'"{hosted.database}" does not exist' in refusal(hosted.root, "grade", TP)


def test_a_loss_can_be_accepted(hosted):
    hosted.sql(LOSSES["emptied"])
    arbres(hosted.root, "restore", "--accept-loss")
    arbres(hosted.root, "release", TP)
    arbres(hosted.root, "grade", TP)
    assert hosted.grades() == {"ana": "awaiting_mark", "bob": "awaiting_mark"}


def test_a_restore_moves_a_course_back_to_sqlite(hosted):
    configure(hosted.root, f"c.CourseDirectory.db_url = 'sqlite:///{hosted.root}/gradebook.db'")
    hosted.restore_latest()
    assert hosted.grades() == MARKED


# A whole term, as 073f7c2 stored it


@pytest.fixture
def term(unpack_format2):  # noqa: F811
    return unpack_format2("last")


def assert_same_essays(root):
    assert stored.export(stored.grade(root, "essai"), "essai.csv") == stored.stored_rows(
        "essai.csv"
    )


def test_a_restore_moves_a_course_to_an_empty_database(server, term):
    assert_same_essays(term)
    course = Hosted(term, server, server.new_database())
    (term / "gradebook.db").unlink()
    assert "arbres restore" in refusal(term, "status")
    course.restore_latest()
    assert_same_essays(term)
    with writing(Course.open(term)) as db:  # its number must be one that no stored item has
        db.execute(schema.RUBRIC.insert().values(question="new", points=1, comment=""))


@pytest.fixture
def hosted_term(server, term):
    """The same tables and rows, on a server. No backup had a copy of such a gradebook."""
    course = Hosted(term, server, server.new_database())
    old, new = (create_engine(url) for url in (f"sqlite:///{term}/gradebook.db", course.url))
    (found := MetaData()).reflect(old)
    known = {**Base.metadata.tables, **schema.TABLES.tables}
    del known[schema.LTI_ACCOUNT.name], known[schema.LTI_SENT.name]  # they have gained columns
    with old.connect() as source, new.begin() as target:
        for table in (known.get(each.name, each) for each in found.sorted_tables):
            for column in () if table.name in known else table.columns:
                column.type = column.type.as_generic()
            table.create(target, checkfirst=True)
            for row in source.execute(select(table)).mappings():
                target.execute(table.insert(), dict(row))
    for engine in (old, new):
        engine.dispose()
    for copy in list(term.rglob("gradebook.db")):
        copy.unlink()
    return course


def test_a_course_that_073f7c2_kept_on_a_server_keeps_its_grades(hosted_term):
    assert_same_essays(hosted_term.root)


def test_the_backup_before_its_upgrade_brings_back_its_log(hosted_term):
    log = hosted_term.sql("SELECT who, change FROM arbres_log ORDER BY id")
    arbres(root := hosted_term.root, "status")
    (before,) = (each for each in backups.backups(root) if each.occasion == "before upgrading")
    arbres(root, "restore", before.number)
    changes = "SELECT who, change FROM arbres_event WHERE kind = 'change' ORDER BY number"
    assert log and hosted_term.sql(changes) == log


# The password


WRONG_URLS = {
    "password": (lambda url: url.replace(PASSWORD, f"x{PASSWORD}"), "authentication failed"),
    "scheme": (lambda url: url.replace("postgresql", "postgres"), "must start with"),
    "driver": (lambda url: url.replace("postgresql", "postgresql+none"), "must start with"),
    "at": (lambda url: url.replace(PASSWORD, f"x@{PASSWORD}"), "%40"),
    "no host": (lambda url: url.partition("@")[0], "not a database's URL"),
    "no scheme": (lambda url: url.partition("//")[2], "not a database's URL"),
}


@pytest.mark.parametrize("fault", WRONG_URLS)
def test_a_wrong_url_is_explained_without_its_password(hosted, fault):
    change, cause = WRONG_URLS[fault]
    configure(hosted.root, f"c.CourseDirectory.db_url = {change(hosted.url)!r}")
    said = refusal(hosted.root, "status")
    assert cause in said and PASSWORD not in said


def test_a_mistyped_line_of_the_settings_is_not_shown(hosted):
    configure(hosted.root, f"c.CourseDirectory.db_url = '{hosted.url}")
    assert PASSWORD not in refusal(hosted.root, "status")


def test_no_page_log_or_file_has_the_password(hosted):
    with hosted.serve() as service:
        boss = service.visitor("instructor")
        with stopped(hosted):
            said = boss.get(f"/course/{TP}").text
            said += run(hosted.root, "nbgrader", "autograde", TP, ok=False).stderr
    assert "cannot be used" in said and PASSWORD not in said + service.log.read_text()
    files = (path for path in hosted.root.rglob("*") if path.is_file())
    assert [f.name for f in files if PASSWORD.encode() in f.read_bytes()] == ["nbgrader_config.py"]


def test_students_code_reaches_neither_the_server_nor_its_password(hosted, server, monkeypatch):
    need_sandbox()
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    local = str(server.folder / f".s.PGSQL.{server.port}")
    tries = [
        f"socket.socket().connect(('127.0.0.1', {server.port}))",
        f"socket.socket(socket.AF_UNIX).connect({local!r})",
        f"open({str(hosted.root / 'nbgrader_config.py')!r}).close()",
    ]
    notebook = answer(hosted.root, "eve")
    notebook.cells += [
        new_code_cell(f"import socket\n{code}\nprint('REACHED'.lower())") for code in tries
    ]
    notebook.cells += [new_code_cell("import os\nprint(os.environ)")]
    submit(hosted.root, "eve", notebook, TP, "n.ipynb")

    def graded_notebook(*options):
        arbres(hosted.root, "grade", TP, "--jobs", "1", *options)
        return (hosted.root / "autograded/eve" / TP / "n.ipynb").read_text()

    shown = graded_notebook()
    assert "environ({" in shown and PASSWORD not in shown and "reached" not in shown
    assert graded_notebook("--no-sandbox").count("reached") == len(tries)
