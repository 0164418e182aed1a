"""Plain nbgrader commands, with our nbgrader_config.py."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from nbgrader.api import Gradebook

from tests.support import arbres, as_bytes, blank, configure, model, results, run, solved, submit


@pytest.mark.long
def test_plain_nbgrader_releases_and_grades_as_arbres_does(course, tmp_path, monkeypatch):
    desk = tmp_path / "desk"
    desk.mkdir()
    shutil.copy(course / "nbgrader_config.py", desk)
    (desk / "exchange").symlink_to(course / "exchange")
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))

    def nbgrader(*args, folder=course):
        return run(folder, "nbgrader", *args).stdout

    def release():
        folder = course / "release"
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    ours = release()
    shutil.rmtree(course / "release")
    nbgrader("generate_assignment", "tp1")
    assert release() == ours

    nbgrader("release_assignment", "tp1")
    nbgrader("fetch_assignment", "tp1", folder=desk)
    assert "VALIDATION FAILED" in nbgrader("validate", "tp1/tp1.ipynb", folder=desk)
    (desk / "tp1/tp1.ipynb").write_bytes(as_bytes(solved()))
    assert "Success!" in nbgrader("validate", "tp1/tp1.ipynb", folder=desk)
    nbgrader("submit", "tp1", folder=desk)
    nbgrader("collect", "tp1")
    (collected,) = (path.name for path in (course / "submitted").iterdir())

    submit(course, "bom", b"\xef\xbb\xbf" + as_bytes(solved()))
    submit(course, "cut", as_bytes(solved())[:500])
    forger = submit(course, "forger", solved(gini="def gini(etiquettes):\n    return 7"))
    forger.with_name("results.json").write_text(json.dumps({"score": 20}))
    nbgrader("autograde", "tp1")
    nbgrader("export")

    with (course / "grades.csv").open() as sheet:
        scores = {row["student_id"]: row["score"] for row in csv.DictReader(sheet)}
    assert scores[collected] == scores["bom"] == "20.0" and scores["cut"] == ""
    assert 0 < float(scores["forger"]) < 20

    def cells():
        return {
            student: {
                name: cell["score"]
                for name, cell in results(course, student)["notebooks"].get("tp1", {}).items()
            }
            for student in scores
        }

    theirs = cells()
    assert results(course, "cut")["cause"]
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        cut = gradebook.find_submission_notebook("tp1", "tp1", "cut")
        assert {grade.auto_score for grade in cut.grades} == {None}
    arbres(course, "grade", "tp1", "--force")
    assert cells() == theirs


@pytest.mark.long
def test_nbgraders_commands_agree_with_arbres_in_a_course_of_format_1(course):
    def nbgrader(*args, ok=True):
        return run(course, "nbgrader", *args, ok=ok).stderr

    def exported():
        said = nbgrader("export")
        with (course / "grades.csv").open() as sheet:
            rows = [row for row in csv.DictReader(sheet) if row["score"]]
        return {row["student_id"]: float(row["score"]) for row in rows}, said

    configure(course, "c.LatePenalty.percent_per_day = 10")
    for student in ("ana", "eve[1]"):
        path = submit(course, student, solved(), name="renommé.ipynb")
        path.with_name("timestamp.txt").write_text("2027-01-17 10:00:00 UTC")
    nbgrader("autograde", "tp1")
    with closing(sqlite3.connect(course / "gradebook.db")) as db, db:  # as format 1 left them
        db.execute("UPDATE assignment SET duedate = '2027-01-15 12:00:00.000000'")
        three_days = "'1970-01-04 00:00:00.000000'"
        db.execute(f"UPDATE submitted_assignment SET extension={three_days} WHERE student_id='ana'")
    nbgrader("generate_feedback", "tp1")

    nbgrader("db", "assignment", "add", "tp1", "--duedate=2027-01-13 12:00:00 UTC")
    assert exported()[0] == {"ana": 20, "eve[1]": 12}
    assert "eve[1]: the page is out of date" in nbgrader("release_feedback", "tp1", ok=False)
    nbgrader("generate_feedback", "tp1", "--student", "eve[1]", "--force")
    with (course / "feedback/ana/tp1/tp1.html").open("a") as page:
        page.write("<p>What a hook has added.</p>")
    nbgrader("release_feedback", "tp1")
    assert len(list((course / "exchange").rglob("feedback/*.html"))) == 2

    submit(course, "ana", blank(), name="renommé.ipynb")
    assert "No grade is written for tp1: ana." in exported()[1]
    (course / "source/tp1/notes.py").write_text(model()["meilleure_coupure"])
    assert "model answer" in nbgrader("generate_assignment", "tp1", "--force", ok=False)
    assert (course / "release/tp1/tp1.ipynb").is_file()
