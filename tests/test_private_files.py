"""Files of links and of grades stay with the instructor, and replace nothing else."""

import json
import stat
import subprocess

import pytest

from tests.records import small_course
from tests.records.small_course import TP
from tests.support import arbres, refusal, run

pytestmark = pytest.mark.long


@pytest.fixture
def root(tmp_path):
    git(root := small_course.make(tmp_path / "course"), "init")
    return root


def git(root, *args):
    return subprocess.run(["git", *args], cwd=root, capture_output=True, check=True).stdout


@pytest.mark.parametrize("command", [["links"], ["export", TP]])
@pytest.mark.parametrize("name", ["links.csv", "mail/#liens [2027] *.csv"])
def test_git_and_other_users_do_not_see_the_file(root, command, name):
    (root / ".gitignore").write_text("!*.csv")
    arbres(root, *command, "-o", name)
    assert b".csv" not in git(root, "status", "--short", "--untracked-files=all")
    assert stat.S_IMODE((root / name).stat().st_mode) == 0o600


def test_a_file_of_links_that_anyone_could_read_is_closed(root):
    arbres(root, "links", "-o", "links.csv")
    (root / "links.csv").chmod(0o644)
    arbres(root, "links", "-o", "links.csv")
    assert stat.S_IMODE((root / "links.csv").stat().st_mode) == 0o600


def test_links_are_not_written_to_a_file_that_git_tracks(root):
    arbres(root, "links", "-o", "links.csv")
    git(root, "add", "--force", "links.csv")
    assert "git rm --cached" in refusal(root, "links", "-o", "links.csv")


@pytest.mark.parametrize("command", [["links"], ["export", TP]])
def test_nothing_is_written_where_students_would_receive_it(root, command):
    assert "Students would receive" in refusal(root, *command, "-o", f"source/{TP}/a.csv")


def test_links_keep_the_address_last_given(root):
    arbres(root, "links", "-o", "a.csv", "--url", "https://tp.example.org")
    arbres(root, "links", "-o", "b.csv")
    assert (root / "a.csv").read_bytes() == (root / "b.csv").read_bytes()


def test_links_keep_the_address_of_a_file_that_format_2_wrote(root):
    arbres(root, "links", "-o", "a.csv", "--url", "https://tp.example.org")
    before, kept = (root / "a.csv").read_bytes(), root / ".arbres/links"
    kept.write_text(json.dumps({"links": json.loads(kept.read_text())["links"]}))
    arbres(root, "links", "-o", "a.csv")
    assert (root / "a.csv").read_bytes() == before


def test_an_export_replaces_only_an_export(root):
    (root / "roster.csv").write_text("id,email\nana,ana@example.org\n")
    assert "is not an export" in refusal(root, "export", TP, "-o", "roster.csv")
    for _ in range(2):
        arbres(root, "export", TP, "-o", "grades.csv")


def test_nbgraders_export_writes_no_number_for_work_that_awaits_a_mark(root):
    for student, why in (("ana", "Because."), ("bob", "")):
        arbres(root, *small_course.from_moodle(root, student, "right", 10, why))
    arbres(root, "grade", TP)
    run(root, "nbgrader", "export")
    scores = [line.split(",")[-2] for line in (root / "grades.csv").read_text().splitlines()]
    assert scores == ["score", "", "8.0"]
