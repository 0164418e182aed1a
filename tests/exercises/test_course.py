"""What must hold for every assignment."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from graders.authoring.handout import download
from graders.authoring.release import stale_files
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.notebook.self_checks import KIT
from tests.support import ASSIGNMENTS, DATA, ROOT, SHIPPED, Grading, arbres, blank, run, solved

each_tp = pytest.mark.parametrize("tp", ASSIGNMENTS)
tp1_then_the_others_when_long = pytest.mark.parametrize(
    "tp", [pytest.param(tp, marks=() if tp == "tp1" else pytest.mark.long) for tp in ASSIGNMENTS]
)


def right_answers(tp):
    """Other right answers: in each file, a line `# %% NAME` starts the answer NAME."""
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


def executed(notebooks, folder, guard="%reset -f"):
    """The outputs of each notebook in a real kernel that starts in `folder`. They run in turn, and
    share imported modules but no variable."""
    cells = [c for each in notebooks for c in (nbformat.v4.new_code_cell(guard), *each.cells)]
    whole = nbformat.NotebookNode(notebooks[0], cells=cells)
    NotebookClient(whole, allow_errors=True, timeout=300, startup_timeout=300).execute(cwd=folder)
    return [[o for cell in each.cells for o in cell.get("outputs", [])] for each in notebooks]


def copy_committed(tp, folder):
    """Copy what a clone has of the assignment: git ignores the kit of a release."""
    for name in ("source", "release"):
        shutil.copytree(ROOT / name / tp, folder / name / tp, ignore=shutil.ignore_patterns(KIT))
    shutil.copy(ROOT / "nbgrader_config.py", folder)


@pytest.mark.parametrize("tp", SHIPPED)
def test_the_committed_release_is_fresh_and_leaks_nothing(tp, tmp_path):
    copy_committed(tp, tmp_path)
    stale = stale_files(Course.open(tmp_path), tp)
    assert [name for name in stale if not name.startswith(f"{KIT}/")] == []


@pytest.mark.long
def test_a_handout_made_in_a_clone_restores_the_kit(tmp_path):
    copy_committed("tp1", tmp_path)
    arbres(tmp_path, "handout", "tp1")
    assert stale_files(Course.open(tmp_path), "tp1") == []


@pytest.mark.long
def test_a_stale_release_in_a_clone_fails_the_check(tmp_path):
    copy_committed("tp1", tmp_path)
    source = tmp_path / "source/tp1/tp1.ipynb"
    source.write_text(source.read_text().replace("Gini", "Corrado Gini", 1))
    assert "release/ is stale" in run(tmp_path, "arbres", "check", "tp1", ok=False).stdout


def test_a_release_without_its_kit_is_not_given_to_students(tmp_path):
    copy_committed("tp1", tmp_path)
    with pytest.raises(ArbresError, match="has no arbres_kit: run `arbres release tp1`"):
        download(Course.open(tmp_path), "tp1")


@pytest.mark.long
@pytest.mark.parametrize("tp", ["tp1", pytest.param("tp7", marks=pytest.mark.slow)])
def test_a_released_notebook_says_in_a_clone_what_it_says_to_a_student(tp, released, tmp_path):
    def reports(folder):
        first = next(right_answers(tp))[1]
        wrong = {name: f"def {name}(*arguments):\n    return 1" for name in list(first)[:2]}
        outputs = executed([solved(tp), solved(tp, **wrong)], folder)
        texts = ([o.get("data", {}).get("text/plain", o.get("ename")) for o in e] for e in outputs)
        return [[text for text in each if text] for each in texts]

    copy_committed(tp, tmp_path)
    right, wrong = reports(tmp_path / "release" / tp)
    assert any("✔" in text for text in right) and "VerificationError" not in right
    assert "VerificationError" in wrong
    assert [right, wrong] == reports(shutil.copytree(released(tp) / "release" / tp, tmp_path / tp))


@pytest.mark.long
@pytest.mark.parametrize("tp", SHIPPED)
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


@pytest.mark.slow
@tp1_then_the_others_when_long
def test_a_notebook_says_what_is_left_to_do_then_solved_runs_cleanly_and_draws(
    tp, released, tmp_path
):
    folder = shutil.copytree(released(tp) / "release" / tp, tmp_path / tp)
    alone = "%reset -f\nimport sys; sys.modules['graders'] = sys.modules['arbres_ref'] = None"
    untouched, done = executed([blank(tp), solved(tp)], folder, alone)
    assert not any("Dessin impossible" in o.get("text", "") for o in untouched + done)
    assert {o.ename for o in untouched if o.output_type == "error"} == {"VerificationError"}
    assert any("à compléter" in o.get("data", {}).get("text/plain", "") for o in untouched)
    assert [o for o in done if o.output_type == "error"] == []
    assert sum("image/png" in o.get("data", {}) for o in done) >= 2
