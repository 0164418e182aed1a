"""The practice run, beside the final run."""

import json

import pytest

from graders.course.folder import Course
from graders.grading.assignment_plan import load_plan, load_practice_plan
from graders.grading.one_submission import grade_submission
from graders.judge import Exercise, Group, Hidden
from graders.judge.practice import for_practice
from tests import ordinary
from tests.support import ASSIGNMENTS, DATA, Grading, confined, need_sandbox, solved


def test_cases_with_fixed_labels_leave_an_exercise_that_also_draws():
    def same(x):
        return x

    exercise = Exercise(
        same,
        groups=[
            Group("Fixed labels", 1, cases=[(1, Hidden(1))]),
            Group("Both", 1, cases=[(2, Hidden(2))], draw=lambda random: (3, Hidden(3))),
        ],
        holds=lambda got, x, label: got == label,
    )
    assert [(g.label, g.cases) for g in for_practice(exercise).groups] == [("Both", [])]


@pytest.mark.parametrize(("public", "readable"), [("data/open", "data"), ("data", "data/shut")])
def test_a_practice_run_reads_what_is_public_and_not_what_is_only_readable(
    tmp_path, public, readable
):
    need_sandbox()
    tests = [
        ordinary.check(f"open('../../../data/{name}/f').close()", name) for name in ("open", "shut")
    ]
    for name in ("open", "shut"):
        (tmp_path / "data" / name).mkdir(parents=True)
        (tmp_path / "data" / name / "f").touch()
    settings = f"c.Arbres.public = [{public!r}]", f"c.Arbres.readable = [{readable!r}]"
    root = ordinary.make(tmp_path, [ordinary.answer("x = 1"), *tests], *settings)
    found = []
    for load in (load_plan, load_practice_plan):
        with Grading(root, "ps", plan=load(Course.open(root), "ps", True)) as grading:
            graded = grade_submission(
                grading.plan, grading.sandbox, "ana", grading.plan.model, None
            )
        found.append([graded.result.notebooks["n"][name].score for name in ("open", "shut")])
    assert found == [[1, 1], [1, 0]]


@pytest.mark.slow
@pytest.mark.parametrize("tp", ASSIGNMENTS)
def test_the_two_runs_agree_on_right_and_wrong(released, tp):
    lines = (
        line for path in DATA.glob("*answers*.jsonl") for line in path.read_text().splitlines()
    )
    answers = [answer for answer in map(json.loads, lines) if answer.get("tp", "tp1") == tp]
    plan = load_practice_plan(Course.open(released(tp)), tp, confined())
    practised = {exercise.name for exercise in plan.suites}
    answers = [answer for answer in answers if answer["function"] in practised]

    def is_right(grading, answer):
        verdict = grading(solved(tp, **{answer["function"]: answer["code"]})).exercises[
            answer["function"]
        ]
        return verdict.score == verdict.max_score

    with Grading(released(tp), tp) as final, Grading(released(tp), tp, plan=plan) as practice:
        differing = [a["id"] for a in answers if is_right(final, a) != is_right(practice, a)]
    print(f"{tp}: {len(differing)} of {len(answers)} differ")
    assert answers and len(differing) <= len(answers) / 100, differing
