"""The self-check, from the released folder alone."""

import json
import subprocess
import sys

import pytest

import arbres_ref
from graders.exercises import tp1
from graders.judge.public import public_checks
from graders.kit.selfcheck import self_check
from tests.support import blank, model, shared_answers

CHECKS = json.loads(json.dumps(public_checks(tp1.EXERCISES)))
SETUP = next(cell.source for cell in blank().cells if cell.cell_type == "code")
UNGUARDED = "def gini(y):\n    p = sum(y) / len(y)\n    return 2 * p * (1 - p)"


def report(name, *codes):
    names = dict(vars(arbres_ref))
    for code in codes:
        exec(code, names)
    return self_check(name, CHECKS, names)


def as_student(folder, code):
    """Run without site-packages: no reference, no grader, not even numpy."""
    command = [sys.executable, "-S", "-B", "-c", f"{SETUP}\n{code}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=30)


def test_it_needs_only_the_released_folder(released):
    folder = released("tp1") / "release/tp1"
    passed = as_student(folder, f"{model()['gini']}\nverifier('gini')")
    assert (passed.returncode, passed.stdout[:16]) == (0, "✔ `gini` réussit")
    failed = as_student(folder, f"{UNGUARDED}\nverifier('gini')")
    assert failed.returncode == 1
    assert "Avec `etiquettes = []`" in failed.stdout
    assert "Piste\xa0: Avez-vous prévu la liste vide\xa0?" in failed.stdout


def test_without_the_kit_the_first_cell_says_what_to_do(tmp_path):
    assert "« arbres_kit » est absent" in as_student(tmp_path, "").stderr


def test_it_passes_every_right_answer_and_hints_at_most_wrong_ones():
    reports = [(a["verdict"], report(a["function"], a["code"])) for a in shared_answers()]
    assert [found.passed for verdict, found in reports if verdict == "right"] == [True] * 30
    wrong = [found for verdict, found in reports if verdict == "wrong"]
    assert sum("Piste" in repr(found) for found in wrong) >= 0.7 * 45


def test_it_points_to_the_failing_function_that_an_answer_calls():
    found = report("meilleure_coupure", "def gini(y): return 1", model()["meilleure_coupure"])
    assert "Elle appelle `gini`, qui échoue aussi" in repr(found)


@pytest.mark.parametrize(
    "check",
    [
        "verifier('sce')",
        "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); verifier('sce')",
        "from threading import Thread\n"
        "(t := Thread(target=lambda: verifier('sce'))).start(); t.join()",
    ],
    ids=["plainly", "as a background job", "in another thread"],
)
def test_it_stops_an_endless_loop(released, check):
    hasty = "import arbres_kit.selfcheck; arbres_kit.selfcheck.PATIENCE_SECONDS = 0.3"
    code = f"{hasty}\ndef sce(valeurs):\n    while True: pass\n{check}"
    said = as_student(released("tp1") / "release/tp1", code).stdout
    assert "ne se termine pas" in said and "Cherchez une boucle" in said


def test_what_a_function_returns_is_shown_as_text():
    html = report("gini", "def gini(y): return '<img src=x>'")._repr_html_()
    assert "<img" not in html and "&lt;img src=x&gt;" in html


def test_a_question_is_checked_for_its_form_only():
    checks = {"q": {"form": ""}}
    assert self_check("q", checks, {"q": 12345}).passed
    comma = self_check("q", checks, {"q": (0, 81)})
    assert not comma.passed and "écrivez `0.81` et non `0,81`" in repr(comma)
