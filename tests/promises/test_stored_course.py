"""What a user stored with 1a9ef26 opens whole. Only the command line is used."""

import csv
import shutil
import subprocess
import sys
import zipfile

import pytest
from bs4 import BeautifulSoup

from tests.promises.commands import in_turn
from tests.support import DATA, configure, confined, results

TPS = ["tp1", "tp2", "stats"]
EXPORTS = {
    "tp1.csv": "export tp1 -o tp1.csv --scale 1:6:0.25",
    "tp1-moodle.csv": "export tp1 -o tp1-moodle.csv --worksheet ../moodle/tp1-worksheet.csv",
    "tp2.csv": "export tp2 -o tp2.csv",
    "stats.csv": "export stats -o stats.csv",
}
COMMENT = "Presque : il ne fallait pas diviser."

# Runs a notebook's code as a student does. Drawing is slow, so only its calls are checked.
RUN_CELLS = """
import inspect, json, sys, types

names = {}
for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        try:
            exec("".join(cell["source"]), names)
        except AssertionError:
            print("STOPPED", cell["metadata"]["nbgrader"]["grade_id"])
        if inspect.ismodule(drawings := names.get("dessins")):
            functions = inspect.getmembers(drawings, inspect.isfunction)
            calls = {name: inspect.signature(function).bind for name, function in functions}
            names["dessins"] = types.SimpleNamespace(**calls)
"""


@pytest.fixture(scope="module")
def original(unpack):
    """No command is ever run on this one."""
    return unpack()


@pytest.fixture(scope="module")
def stored(unpack):
    """This one is never graded or released again."""
    course = unpack()
    shutil.rmtree(course / "feedback")
    in_turn(course, *EXPORTS.values(), *(f"{c} {tp}" for c in ("feedback", "report") for tp in TPS))
    return course


@pytest.fixture(scope="module")
def regraded(unpack):
    course = unpack()
    before = {path: path.stat().st_mtime_ns for path in course.glob("autograded/*/*/results.json")}
    shutil.rmtree(course / "feedback")
    grading = [f"grade {tp} --force --jobs 1" for tp in TPS]
    in_turn(course, *grading, *EXPORTS.values(), "feedback tp1")
    assert len(before) == 8
    assert all(path.stat().st_mtime_ns != written for path, written in before.items())
    return course


@pytest.fixture(scope="module")
def rereleased(unpack):
    course = unpack()
    for tp in TPS:
        (course / "release" / tp / "arbres_kit" / "checks.json").unlink()
    in_turn(course, "release", *EXPORTS.values())
    return course


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def frozen(name):
    return rows(DATA / "format1" / name)


def all_results(course, tp):
    students = sorted(path.parent.name for path in course.glob(f"autograded/*/{tp}"))
    return {student: results(course, student, tp) for student in students}


def squeezed(text):
    """Without what a page's layout may change: spaces, and the backticks around code."""
    return "".join(text.replace("`", "").split())


def page_text(path):
    return squeezed(BeautifulSoup(path.read_text("utf-8"), "html.parser").get_text())


def wrong_answers(course, tp):
    verdicts = results(course, "eleve-faux", tp)["exercises"]
    wrong = {name: verdict for name, verdict in verdicts.items() if verdict["counterexample"]}
    assert wrong
    return wrong


def shape(value, path=()):
    """The JSON type of everything in a value, by path."""
    found = {path: float if type(value) is int else type(value)}
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            found |= shape(item, (*path, key))
    return found


@pytest.mark.parametrize("name", EXPORTS)
def test_it_exports_the_same_rows_without_regrading(stored, name):
    assert rows(stored / name) == frozen(name)


@pytest.mark.parametrize("tp", TPS)
def test_feedback_shows_the_stored_hints_and_counterexamples(stored, original, tp):
    page = page_text(stored / f"feedback/eleve-faux/{tp}/{tp}.html")
    for verdict in wrong_answers(original, tp).values():
        assert squeezed(verdict["hint"]) in page
        for part in ("code", "expected", "got"):
            assert squeezed(verdict["counterexample"][part]) in page


def test_feedback_keeps_the_stored_comment_and_moodle_numbers(stored):
    assert squeezed(COMMENT) in page_text(stored / "feedback/eleve-faux/tp1/tp1.html")
    with zipfile.ZipFile(stored / "reports/tp1-feedback.zip") as archive:
        assert any("_1002_" in name for name in archive.namelist())


@pytest.mark.parametrize("tp", TPS)
def test_the_report_shows_the_stored_hints_and_counterexamples(stored, original, tp):
    page = page_text(stored / f"reports/{tp}.html")
    for verdict in wrong_answers(original, tp).values():
        assert squeezed(verdict["hint"]) in page
        assert squeezed(verdict["counterexample"]["got"]) in page


@pytest.mark.parametrize("tp", TPS)
def test_a_regrade_gives_the_same_scores_and_counterexamples(regraded, original, tp):
    def findings(result):
        return result["status"], result["score"], {
            name: (v["score"], v["mistake"], (v["counterexample"] or {}).get("args"))
            for name, v in result["exercises"].items()
        }  # fmt: skip

    for student, before in all_results(original, tp).items():
        assert findings(results(regraded, student, tp)) == findings(before)


@pytest.mark.parametrize("tp", TPS)
def test_a_regrade_keeps_every_key_of_results_json_and_its_type(regraded, original, tp):
    for student, before in all_results(original, tp).items():
        old, new = shape(before), shape(results(regraded, student, tp))
        assert {path: new.get(path) for path in old} == old


@pytest.mark.parametrize(("tp", "exercise"), [("tp1", "gini"), ("tp2", "entropie")])
def test_a_regrade_uses_the_courses_own_copy_of_a_declaration(regraded, tp, exercise):
    groups = results(regraded, "eleve-juste", tp)["exercises"][exercise]["groups"]
    assert groups[0]["label"] == "Le jeu B (copie du cours)"


@pytest.mark.parametrize("name", EXPORTS)
def test_a_regrade_keeps_the_marks_the_extension_and_the_penalty(regraded, name):
    assert rows(regraded / name) == frozen(name)


def test_a_regrade_keeps_the_comment(regraded):
    assert squeezed(COMMENT) in page_text(regraded / "feedback/eleve-faux/tp1/tp1.html")


@pytest.mark.parametrize("name", EXPORTS)
def test_releasing_again_keeps_the_export(rereleased, name):
    assert rows(rereleased / name) == frozen(name)


@pytest.mark.parametrize("tp", TPS)
def test_a_notebook_that_a_student_holds_works_with_a_new_kit(original, rereleased, tmp_path, tp):
    release = rereleased / "release" / tp
    shutil.copytree(release / "arbres_kit", tmp_path / "arbres_kit")

    def output(student):
        notebook = original / "submitted" / student / tp / f"{tp}.ipynb"
        # Without site-packages, as students never install the grader.
        command = [sys.executable, "-S", "-X", "utf8", "-c", RUN_CELLS, notebook]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    right = output("eleve-juste")
    assert right.count("✔") == len(results(original, "eleve-juste", tp)["exercises"])
    assert "STOPPED" not in right
    name, verdict = next(iter(wrong_answers(original, tp).items()))
    wrong = output("eleve-faux")
    assert f"STOPPED test_{name}" in wrong
    assert verdict["hint"] in wrong.replace("\xa0", " ")


def test_every_setting_is_still_accepted(unpack):
    course = unpack()
    configure(
        course,
        f"c.Arbres.sandbox = {confined()}",
        "c.Arbres.timezone = 'America/Montreal'",
        "c.LatePenalty.grace_minutes = 15",
        "c.LatePenalty.penalty_method = 'none'",
        "c.LatePenalty.percent_per_day = 25",
        "c.Limits.cell_seconds = 20",
        "c.Limits.dead_cells = 5",
        "c.Limits.exercise_seconds = 8",
        "c.Limits.file_mb = 8",
        "c.Limits.files = 32",
        "c.Limits.memory_mb = 2048",
        "c.Limits.output_kb = 512",
        "c.Limits.processes = 8",
        "c.Limits.stand_in_calls = 50_000",
    )
    in_turn(course, "grade stats --student eleve-juste", EXPORTS["tp1.csv"])
    assert results(course, "eleve-juste", "stats")["score"] == 4
    (late,) = (row for row in rows(course / "tp1.csv") if row["student"] == "eleve-tardif")
    assert (late["late_penalty"], late["score"]) == ("10", "10")
