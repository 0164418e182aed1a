"""What must hold for every TP."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from graders.authoring.release import stale_files
from graders.course.folder import Course
from tests.support import ASSIGNMENTS, DATA, ROOT, Grading, arbres, blank, solved

each_tp = pytest.mark.parametrize("tp", ASSIGNMENTS)
tp1_then_the_others_when_long = pytest.mark.parametrize(
    "tp", [pytest.param(tp, marks=() if tp == "tp1" else pytest.mark.long) for tp in ASSIGNMENTS]
)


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


def executed(notebooks, tp, folder):
    """The outputs of each notebook in a real kernel, which has only the released folder. They run
    in turn, and share imported modules but no variable."""
    shutil.copytree(ROOT / "release" / tp, folder, dirs_exist_ok=True)
    guard = "%reset -f\nimport sys; sys.modules['graders'] = sys.modules['arbres_ref'] = None"
    cells = [c for each in notebooks for c in (nbformat.v4.new_code_cell(guard), *each.cells)]
    whole = nbformat.NotebookNode(notebooks[0], cells=cells)
    NotebookClient(whole, allow_errors=True, timeout=300, startup_timeout=300).execute(cwd=folder)
    return [[o for cell in each.cells for o in cell.get("outputs", [])] for each in notebooks]


def copy_committed(tp, folder):
    for name in ("source", "release"):
        shutil.copytree(ROOT / name / tp, folder / name / tp)
    shutil.copy(ROOT / "nbgrader_config.py", folder)


@each_tp
def test_the_committed_release_is_fresh_and_leaks_nothing(tp, tmp_path):
    copy_committed(tp, tmp_path)
    assert stale_files(Course.open(tmp_path), tp) == []


@pytest.mark.long
@pytest.mark.parametrize("tp", ASSIGNMENTS)
def test_the_committed_course_is_proved(tp, tmp_path):
    copy_committed(tp, tmp_path)
    assert f"{tp}: proved" in arbres(tmp_path, "check", tp)


@tp1_then_the_others_when_long
def test_right_answers_earn_all_the_automatic_points_out_of_twenty_and_stubs_none(tp, released):
    with Grading(released(tp), tp) as grading:
        assert grading.plan.max_score == 20
        assert lost_points(grading) == []
        assert {verdict.score for verdict in grading(blank(tp)).exercises.values()} == {0}


@pytest.mark.slow
@each_tp
@pytest.mark.parametrize("secret", range(20))
def test_right_answers_earn_full_marks_whatever_the_secret(tp, secret, released):
    with Grading(released(tp), tp, f"secret {secret}") as grading:
        assert lost_points(grading) == []


@tp1_then_the_others_when_long
def test_a_notebook_says_what_is_left_to_do_then_solved_runs_cleanly_and_draws(tp, tmp_path):
    untouched, done = executed([blank(tp), solved(tp)], tp, tmp_path)
    assert not any("Dessin impossible" in o.get("text", "") for o in untouched + done)
    assert {o.ename for o in untouched if o.output_type == "error"} == {"VerificationError"}
    assert any("à compléter" in o.get("data", {}).get("text/plain", "") for o in untouched)
    assert [o for o in done if o.output_type == "error"] == []
    assert sum("image/png" in o.get("data", {}) for o in done) >= 2
