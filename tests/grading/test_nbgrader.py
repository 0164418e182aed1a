"""Plain nbgrader commands, with our nbgrader_config.py."""

import csv
import json
import shutil

from nbgrader.api import Gradebook

from tests.support import arbres, as_bytes, results, run, solved, submit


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
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(sheet)}
    assert scores[collected] == scores["bom"] == 20
    assert 0 < scores["forger"] < 20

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
