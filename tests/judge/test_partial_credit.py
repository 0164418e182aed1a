"""What a wrong answer keeps, through the real sandbox."""

import pytest

from graders.exercises import tp1
from graders.judge.cases import declared
from tests.judge.test_fairness import gini_returning
from tests.support import Grading, configure, model, solved


def share(grade, name, code):
    return grade(solved(**{name: code})).exercises[name].score / 4


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        ("g if etiquettes else None", 0.75),
        ("etiquettes.sort() or g", 0.75),
        ("g / 2", 0.5),
        ("round(g, 2)", 0.5),
        ("print(g)", 0.5),
        ("min(p, 1 - p)", 0.25),
    ],
)
def test_a_slip_costs_a_part(grade, expression, kept):
    assert share(grade, "gini", gini_returning(expression)) == kept


@pytest.mark.parametrize(
    "expression",
    ["0", "0.5", "None", "print(0.5)", "etiquettes", "len(etiquettes)", "1 / 0", "random()"],
)
def test_what_computes_nothing_earns_nothing(grade, expression):
    assert share(grade, "gini", gini_returning(expression, "from random import random")) == 0


@pytest.mark.parametrize("exercise", tp1.EXERCISES, ids=lambda exercise: exercise.name)
def test_a_table_of_every_fixed_case_earns_nothing(grade, exercise):
    fixed = [*exercise.examples, *(args for group in exercise.groups for args in group.cases)]
    table = {repr(case.args): case.accepted[0] for case in declared(exercise, fixed)}
    usual = next(iter(table.values()))
    code = f"def {exercise.name}(*args):\n    return {table!r}.get(repr(args), {usual!r})"
    assert share(grade, exercise.name, code) == 0


@pytest.mark.parametrize("start", ["1e9", "1e20", "1e100"])
def test_a_minimum_that_starts_at_a_finite_number_loses_the_edge_cases(grade, start):
    code = model()["coupure_regression"].replace("def coupure_regression", "def juste") + (
        "\ndef coupure_regression(donnees):"
        f"\n    return juste(donnees) if juste(donnees)[1] < {start} else (None, {start})"
    )
    assert share(grade, "coupure_regression", code) == 0.75


def test_the_verdict_says_how_much_is_credit_and_why(grade):
    verdict = grade(solved(gini=gini_returning("g / 2"))).exercises["gini"]
    assert verdict.credit + sum(group.score for group in verdict.groups) == verdict.score
    assert any("Crédit partiel" in note and "50\xa0%" in note for note in verdict.notes)


def test_without_the_setting_only_whole_groups_earn(course):
    configure(course, "del c.Arbres['partial_credit']")
    with Grading(course) as grading:
        assert share(grading, "gini", gini_returning("g / 2")) == 0
        assert share(grading, "gini", gini_returning("g if etiquettes else None")) == 0.75
