"""What must hold for every TP."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ASSIGNMENTS, DATA, ROOT, Grading, arbres, blank, solved

each_tp = pytest.mark.parametrize("tp", ASSIGNMENTS)


def right_answers(tp):
    """Other ways to solve a TP: in each file, a line `# %% NAME` starts the answer NAME."""
    for path in sorted((DATA / "right").glob(f"{tp}-*.txt")):
        _, *parts = re.split(r"^# %% (\w+)\n", path.read_text(), flags=re.MULTILINE)
        yield path.stem, dict(zip(parts[::2], parts[1::2], strict=True))


def lost_points(grading):
    styles = [("model", {}), *right_answers(grading.tp)]
    functions = {exercise.name for exercise in grading.plan.suites}
    assert [set(answers) for _, answers in styles[1:3]] == [functions, functions]
    verdicts = {style: grading(solved(grading.tp, **answers)) for style, answers in styles}
    assert all(result.exercises for result in verdicts.values())
    return [
        (style, name, verdict.counterexample)
        for style, result in verdicts.items()
        for name, verdict in result.exercises.items()
        if verdict.score != verdict.max_score
    ]


def executed(notebook, tp, folder):
    """The outputs of a run in a real kernel, which has only the released folder."""
    shutil.copytree(ROOT / "release" / tp, folder, dirs_exist_ok=True)
    guard = "import sys; sys.modules['graders'] = sys.modules['arbres_ref'] = None"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(guard))
    client = NotebookClient(notebook, allow_errors=True, timeout=300, startup_timeout=300)
    return [o for cell in client.execute(cwd=folder).cells for o in cell.get("outputs", [])]


@each_tp
def test_the_committed_course_is_proved(tp, tmp_path):
    for name in ("source", "release"):
        shutil.copytree(ROOT / name / tp, tmp_path / name / tp)
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    assert f"{tp}: proved" in arbres(tmp_path, "check", tp)


@each_tp
def test_other_right_answers_earn_all_the_automatic_points_out_of_twenty(tp, released):
    with Grading(released(tp), tp) as grading:
        assert grading.plan.max_score == 20
        assert lost_points(grading) == []


@pytest.mark.slow
@each_tp
@pytest.mark.parametrize("secret", range(20))
def test_right_answers_earn_full_marks_whatever_the_secret(tp, secret, released):
    with Grading(released(tp), tp, f"secret {secret}") as grading:
        assert lost_points(grading) == []


@each_tp
def test_a_solved_notebook_runs_cleanly_and_draws(tp, tmp_path):
    outputs = executed(solved(tp), tp, tmp_path)
    assert [o for o in outputs if o.output_type == "error"] == []
    assert not any("Dessin impossible" in o.get("text", "") for o in outputs)
    assert sum("image/png" in o.get("data", {}) for o in outputs) >= 2


@each_tp
def test_an_untouched_notebook_says_what_is_left_to_do(tp, tmp_path):
    outputs = executed(blank(tp), tp, tmp_path)
    assert {o.ename for o in outputs if o.output_type == "error"} == {"VerificationError"}
    assert not any("Dessin impossible" in o.get("text", "") for o in outputs)
    assert any("à compléter" in o.get("data", {}).get("text/plain", "") for o in outputs)
