"""`arbres new`, and the example of the authoring guide."""

import re

import nbformat
import pytest

from graders.authoring import from_markdown
from graders.authoring.release import release
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.notebook.model_answers import filled
from tests.support import ROOT, arbres, confined, new_declared_apart, refusal, results, submit

GUIDE = (ROOT / "docs/authoring.md").read_text()
LOWER_MIDDLE = "def mediane(valeurs):\n    return sorted(valeurs)[(len(valeurs) - 1) // 2]"


def test_a_new_assignment_is_one_file(course):
    before = {*course.rglob("*.*")}
    arbres(course, "new", "stats")
    assert {*course.rglob("*.*")} - before == {course / "source/stats/stats.ipynb"}
    assert "already exists" in refusal(course, "new", "stats")
    assert "cannot name an assignment" in refusal(course, "new", "../stats")


@pytest.mark.long
def test_the_guides_first_assignment_is_short_and_proved(course, monkeypatch):
    example = re.search(r"````markdown\n(.*?)````", GUIDE, re.DOTALL)[1]
    assert len(example.splitlines()) < 30
    fill(course, {"notebooks/stats.md": example.encode()})
    monkeypatch.chdir(course)
    monkeypatch.setattr("sys.argv", ["from_markdown", "stats"])
    from_markdown.main()
    arbres(course, "release", "stats")
    assert "stats: proved" in arbres(course, "check", "stats")


@pytest.mark.long
def test_the_guides_declaration_in_a_file_is_proved_and_graded(course):
    new_declared_apart(course)
    example = re.search(r"```python\n(from statistics.*?)```", GUIDE, re.DOTALL)[1]
    (course / "exercises/stats.py").write_text(example)
    arbres(course, "release", "stats")
    assert "stats: proved" in arbres(course, "check", "stats")

    blank = nbformat.read(course / "release/stats/stats.ipynb", 4)
    submit(course, "ana", filled(blank, {"mediane": LOWER_MIDDLE}), "stats")
    borrowed = f"exec(open({str(course / 'exercises/stats_ref.py')!r}).read())"
    submit(course, "bob", filled(blank, {"mediane": borrowed}), "stats")
    arbres(course, "grade", "stats")
    verdict = results(course, "ana", "stats")["exercises"]["mediane"]
    assert (verdict["mistake"], verdict["counterexample"]["args"]) == ("even", [[0, 1]])
    assert results(course, "bob", "stats")["score"] == (0 if confined() else 4)
    arbres(course, "report", "stats")
    assert "Seule une longueur paire" in (course / "reports/stats.html").read_text()


def test_a_broken_declaration_is_one_line_that_says_where(course):
    new_declared_apart(course)
    master = course / "source/stats/stats.ipynb"
    text = master.read_text()
    for right, typo, remedy in (
        ('"exercise"', '"exercice"', "takes only: exercise"),
        ('verifier(\\"mediane', 'verifier(\\"median', 'write verifier("mediane")'),
    ):
        master.write_text(text.replace(right, typo))
        with pytest.raises(ArbresError, match=re.escape(remedy)) as refused:
            release(Course.open(course), "stats")
        assert "\n" not in str(refused.value) and "mediane" in str(refused.value)
    (course / "exercises/stats.py").write_text("\nEXERCISES = [MEDIANE]\n")
    assert "stats.py, line 2: NameError" in refusal(course, "release", "stats")
