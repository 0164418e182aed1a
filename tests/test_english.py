"""A course in English, on another subject than trees."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup

from graders.notebook.model_answers import filled
from tests.support import arbres, configure, confined, refusal, results, submit

FRENCH = re.compile(r"[àâçéèêîôùûÀÉ«»]|\b(votre|vous|est|une|les|des|pour|piste|essai)\b", re.I)
ANSWERS = {
    "right": "from statistics import median",
    "mean": "def median(values):\n    return sum(values) / len(values)",
    "sorts": "def median(v):\n    v.sort()\n    return (v[(len(v) - 1) // 2] + v[len(v) // 2]) / 2",
    "syntax": "def median(values)\n    return 1",
    "quits": "print('x' * 2_000_000)\ndef median(values):\n    raise SystemExit",
}


@pytest.fixture(scope="module")
def english(released, tmp_path_factory):
    """Graded, with feedback."""
    course = tmp_path_factory.mktemp("english") / "course"
    assert "arbres new NAME" in arbres(course.parent, "init", course, "--language", "en")
    assert "no assignment yet" in refusal(course, "release")
    shutil.copy(released("tp1") / "gradebook.db", course)
    configure(course, f"c.Arbres.sandbox = {confined()}", "c.LatePenalty.percent_per_day = 10")
    arbres(course, "new", "stats")
    arbres(course, "release", "stats")
    blank = nbformat.read(course / "release/stats/stats.ipynb", 4)
    for student, answer in ANSWERS.items():
        submit(course, student, filled(blank, {"median": answer}), "stats")
    damaged = filled(blank, {"median": ANSWERS["mean"]})
    del damaged.cells[-1]
    late = submit(course, "damaged", damaged, "stats", "copy.ipynb")
    late.with_name("timestamp.txt").write_text("2027-01-16 02:30:00 UTC")
    submit(course, "blank", blank, "stats")
    submit(course, "unreadable", b"{", "stats")
    arbres(course, "due", "stats", "2027-01-15 01:00")
    arbres(course, "grade", "stats")
    arbres(course, "feedback", "stats")
    return course


def page(course, student):
    return BeautifulSoup(
        (course / f"feedback/{student}/stats/stats.html").read_text(), "html.parser"
    )


def test_nothing_that_a_student_receives_is_french(english):
    files = [
        p for step in ("release", "autograded", "feedback") for p in (english / step).rglob("*")
    ]
    texts = {path: path.read_text() for path in files if path.is_file() and path.suffix != ".mo"}
    assert len([path for path in texts if path.suffix == ".html"]) == 8
    assert {path: found[0] for path, text in texts.items() if (found := FRENCH.search(text))} == {}
    assert [path.parts[-3] for path in files if path.suffix == ".mo"] == ["en"]


def test_the_page_tells_the_failure_the_repair_and_the_delay_in_english(english):
    shown = page(english, "damaged")
    assert shown.html["lang"] == "en"
    for sentence in (
        "your function returns",
        "You are computing the mean.",
        'The cell check("median") had been deleted or changed; it was restored.',
        "late, by 1\xa0day 2\xa0hours 30\xa0minutes",
    ):
        assert sentence in shown.text


def test_the_self_check_speaks_english_from_the_kit_alone(english):
    code = f"from arbres_kit import verifier\n{ANSWERS['mean']}\nverifier('median')"
    done = subprocess.run(
        [sys.executable, "-SB", "-c", code],
        cwd=english / "release/stats",
        capture_output=True,
        text=True,
    )
    assert "Hint: You are computing the mean." in done.stdout
    assert "median: the check did not pass" in done.stderr


def test_the_kit_of_another_subject_holds_no_trees(english):
    shipped = {path.stem for path in (english / "release/stats/arbres_kit").glob("*.py")}
    assert "selfcheck" in shipped
    assert not shipped & {"data", "figures", "trees", "tp1"}


def test_stored_verdicts_are_worded_when_they_are_shown(english, tmp_path):
    verdict = results(english, "sorts", "stats")["exercises"]["median"]
    assert verdict["advice"] == {"id": "hint.mutation", "values": {}}
    assert verdict["hint"].startswith("The arguments belong to the caller")
    course = shutil.copytree(english, tmp_path / "course")
    configure(course, 'c.Arbres.language = "fr"')
    arbres(course, "feedback", "stats")
    french = page(course, "sorts").text
    assert "Les arguments appartiennent à l'appelant" in french
    assert "essai = (" in french and "your function" not in french.lower()


def test_an_unknown_language_is_refused_with_the_known_ones(course, tmp_path):
    assert "'en' or 'fr'" in refusal(tmp_path, "init", "other", "--language", "de")
    assert not (tmp_path / "other").exists()
    configure(course, 'c.Arbres.language = "English"')
    assert "c.Arbres.language is 'English'" in refusal(course, "release", "tp1")
