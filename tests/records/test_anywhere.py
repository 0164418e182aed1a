"""Commands that run no student code need no sandbox, and reading writes nothing."""

import csv
import subprocess
import sys

import pytest

from graders.course.folder import Course
from graders.records.standing import standings
from tests.support import arbres, as_bytes, configure, solved, submit

# As on Windows, where there is no fork either.
ELSEWHERE = """
import multiprocessing, shlex, sys
missing = "graders.sandbox fcntl resource pyseccomp py_landlock".split()
sys.modules.update(dict.fromkeys(missing))
multiprocessing.get_all_start_methods = lambda: ["spawn"]
from graders.cli import main
for line in sys.argv[1:]:
    sys.argv = ["arbres", *shlex.split(line)]
    try:
        main()
    except SystemExit as end:
        assert not end.code, end.code
"""


@pytest.mark.long
def test_records_are_kept_where_there_is_no_sandbox(course, tmp_path):
    for student in ("ana", "bob"):
        path = submit(course, student, solved())
        path.with_name("timestamp.txt").write_text("2027-01-16 12:00:00 UTC")
    configure(course, "c.LatePenalty.percent_per_day = 10")
    arbres(course, "grade", "tp1")
    (tmp_path / "eve.ipynb").write_bytes(as_bytes(solved()))
    commands = [
        f"collect tp1 {tmp_path / 'eve.ipynb'}",
        "due tp1 '2027-01-15 23:59'",
        "extend tp1 ana '2027-01-20 12:00'",
        "export tp1 -o notes.csv",
        "feedback tp1",
        "report tp1",
        "excuse tp1 eve",
        "status",
        "restore",
    ]
    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE, *commands], cwd=course, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    rows = csv.DictReader((course / "notes.csv").read_text("utf-8-sig").splitlines())
    scores = {row["student"]: row["score"] for row in rows}
    assert scores == {"ana": "20", "bob": "18", "eve": ""}
    assert (course / "feedback/bob/tp1/tp1.html").exists() and (
        course / "reports/tp1.html"
    ).exists()


@pytest.mark.long
def test_asking_where_students_stand_writes_nothing(course):
    def stored():
        files = (path for path in course.rglob("*") if path.is_file() and path.suffix != ".lock")
        return {path: path.read_bytes() for path in files if "reports" not in path.parts}

    submit(course, "ana", solved()).with_name("timestamp.txt").write_text("2027-01-16 12:00:00 UTC")
    arbres(course, "grade", "tp1")
    arbres(course, "export", "tp1", "-o", course.parent / "notes.csv")  # the first one is noted
    submit(course, "bob", solved())
    before = stored()
    assert [s.score for s in standings(Course.open(course), "tp1")] == [20, None]
    arbres(course, "export", "tp1", "-o", course.parent / "notes.csv")
    arbres(course, "report", "tp1")
    arbres(course, "due", "tp1")
    arbres(course, "status")
    assert stored() == before
