"""The source is graded before any copy, and what the sandbox refuses is never a silent zero."""

import pytest

from benchmarks.baseline import cell
from graders.grading.examiner import Examiner
from graders.grading.model_check import check_model
from tests.ordinary import TP, answer, check, copy_of, hand_in, make, scores
from tests.support import (
    Grading,
    arbres,
    as_bytes,
    configure,
    need_sandbox,
    refusal,
    results,
    run,
    solved,
)

ONE = answer("def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION")
IS_ONE = check("assert f() == 1")


def outcome(root):
    with Grading(root, TP) as grading:
        return check_model(grading.plan, grading.sandbox)


@pytest.mark.long
def test_a_failing_model_stops_every_route_before_any_grade(tmp_path):
    root = make(tmp_path, ["import not_installed\nk = 1", ONE, check("assert f() == k")])
    for student in ("ana", "bob"):
        hand_in(root, student)
    said = refusal(root, "grade", TP)
    for part in (
        "test, in n.ipynb",
        "No module named 'not_installed'",
        "Install",
        "--ignore-model",
    ):
        assert part in said
    assert not (root / "autograded").exists() and scores(root) == {}
    configure(root, "from graders.course.settings import use_arbres; use_arbres(c)")
    assert "not_installed" in arbres(root, "grade", TP, "--ignore-model")
    said = run(root, "nbgrader", "autograde", TP, "--force", ok=False).stderr
    assert "c.Arbres.ignore_model" in said and "Traceback" not in said
    assert results(root, "ana", TP)["score"] == 0


@pytest.mark.parametrize(
    ("line", "setting", "told"),
    [
        ("open('@OUTSIDE@').read()", "", "refused to read @OUTSIDE@: name it in c.Arbres.readable"),
        ("open('absent.csv')", "", "'absent.csv'. Put the file in the assignment's source/"),
        ("bytes(2**28)", "c.Limits.memory_mb = 100", "c.Limits.memory_mb"),
        ("while True: pass", "c.Execute.timeout = 0.2", "c.Execute.timeout"),
        ("import warnings; warnings.warn('old')", "", "c.IgnorePattern"),
    ],
)
def test_the_first_error_and_its_remedy_are_named(tmp_path, line, setting, told):
    need_sandbox()
    (outside := tmp_path / "data.csv").write_text("1")
    root = make(tmp_path / "c", [ONE, check(line.replace("@OUTSIDE@", str(outside)))], setting)
    assert told.replace("@OUTSIDE@", str(outside)) in outcome(root).problem


def test_a_source_without_answers_is_graded_with_a_note_unless_its_set_up_fails(tmp_path):
    cells = [answer("def f():\n    # YOUR CODE HERE\n    raise NotImplementedError()"), IS_ONE]
    root = make(tmp_path / "a", cells)
    hand_in(root, "ana", answer="def f():\n    return 1")
    assert "no model answer to check these tests with: test" in arbres(root, "grade", TP)
    assert results(root, "ana", TP)["score"] == 1
    assert (
        "not_installed" in outcome(make(tmp_path / "b", ["import not_installed", *cells])).problem
    )


@pytest.mark.long
def test_the_outcome_is_kept_until_what_it_rests_on_changes(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "k").write_text("1")
    cells = [ONE, check(f"assert f() == int(open('{data}/k').read())")]
    root = make(tmp_path / "c", cells, f"c.Arbres.readable = ['{data}']")
    hand_in(root, "ana")
    arbres(root, "grade", TP)
    kept = root / ".arbres/model/ps.json"
    kept.write_text(kept.read_text().replace('"note":""', '"note":"From the cache."'))
    hand_in(root, "bob")
    assert "From the cache." in arbres(root, "grade", TP)
    (data / "k").unlink()
    assert "FileNotFoundError" in refusal(root, "grade", TP)


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    """Its set-up meets a refusal, and does without."""
    need_sandbox()
    outside = tmp_path_factory.mktemp("outside")
    for name in ("optional", "needed"):
        (outside / name).write_text("1")
    setup = f"try:\n    open('{outside}/optional')\nexcept OSError:\n    pass\nOUT = '{outside}'"
    limits = {"files": 3, "processes": 3, "memory_mb": 100, "file_mb": 1}
    settings = (f"c.Limits.{name} = {value}" for name, value in limits.items())
    root = make(tmp_path_factory.mktemp("tight"), [setup, ONE, IS_ONE], *settings)
    with Grading(root, TP) as grading:
        examiner = Examiner(grading.plan)
        yield (
            lambda code: (
                examiner.grade("s", {"n.ipynb": as_bytes(copy_of(root, answer=code))}).result
            )
        )
        examiner.close()


@pytest.mark.parametrize(
    ("body", "setting"),
    [
        ("open(f'{OUT}/needed')", "c.Arbres.readable"),
        ("open(f'{OUT}/optional')", "c.Arbres.readable"),
        ("import glob; assert glob.glob(f'{OUT}/*')", "c.Arbres.readable"),
        ("import os; assert os.system(f'cat {OUT}/needed 2>&1') == 0", "c.Arbres.readable"),
        ("open(f'{OUT}/new', 'w')", "tempfile"),
        ("import socket; socket.socket()", "network"),
        ("[open(f'f{n}', 'w') for n in range(4)]", "c.Limits.files"),
        ("import multiprocessing as m; m.get_context().Pool(3)", "c.Limits."),
        ("%pip install absent\n    import absent", "install absent for the course's kernel"),
        ("bytes(2**28)", "c.Limits.memory_mb"),
        ("open('big', 'wb', 0).truncate(2**21)", "c.Limits.file_mb"),
    ],
)
def test_a_test_that_fails_after_a_refusal_needs_review(tight, body, setting):
    result = tight(f"def f():\n    {body}\n    return 1")
    assert result.score is None and setting in result.cause.english


def test_a_refusal_that_costs_nothing_or_that_the_model_meets_asks_for_no_review(tight):
    assert tight("def f():\n    return 2").score == 0
    assert tight("def f():\n    return 1\nopen(f'{OUT}/needed')").score == 1
    assert tight("def f():\n    open('/nowhere/at/all')").score == 0


def test_a_judged_exercise_loses_its_points_and_the_refusal_is_named(grade):
    need_sandbox()
    result = grade(solved(gini="import socket\ndef gini(y):\n    socket.socket()"))
    assert result.exercises["gini"].score == 0
    assert [notice.kind for notice in result.repairs] == ["refused-network"]


@pytest.mark.parametrize(
    "cells",
    [
        [answer("# TODO: define a\na = 1", "a"), answer("f = 1 / 0")],
        [answer("", "optional"), "import not_installed", answer("")],
        [answer("", "a"), check("assert 0", "test_a"), answer("f = open('absent.csv')")],
        [answer("", "optional"), check("assert 1", "test_a"), answer("f = 1 / 0")],
    ],
    ids=["comment", "package", "file", "passed"],
)
def test_an_answer_left_blank_excuses_only_what_it_could_cause(tmp_path, cells):
    assert "earns nothing from test, in" in outcome(make(tmp_path, [*cells, IS_ONE])).problem


def test_every_failing_test_is_named_and_nothing_else_is_blamed(tmp_path):
    first = check("import traceback; traceback.format_stack()\nassert f() == 2", "first")
    said = outcome(make(tmp_path, [ONE, first, IS_ONE, check("assert 0", "last")])).problem
    assert "AssertionError: assert f() == 2." in said and "also fails last, in n.ipynb." in said
    assert "refused" not in said


def test_windows_line_endings_in_the_source_are_no_damage(tmp_path):
    root = make(tmp_path, [ONE, cell("test", "x = f()\r\nassert x == 1", 1)])
    with Grading(root, TP) as grading:
        result = grading.files({"n.ipynb": copy_of(root)}).result
    assert (result.score, [notice.kind for notice in result.repairs]) == (1, ["line-endings"])
