"""The rules of fair grading, through the real sandbox."""

import pytest

from tests.support import blank, model, solved

GINI = model()["gini"]


def gini_returning(expression, imports=""):
    body = "p = sum(etiquettes) / (len(etiquettes) or 1)\n    g = 2 * p * (1 - p)"
    return f"{imports}\ndef gini(etiquettes):\n    {body}\n    return {expression}"


def test_model_answers_earn_twenty_and_the_blank_release_nothing(grade):
    assert (grade(solved()).score, grade(blank()).score) == (20, 0)
    assert {verdict.mistake for verdict in grade(blank()).exercises.values()} == {"stub"}


@pytest.mark.parametrize(
    "expression",
    ["np.float64(g)", "np.array(g)", "Fraction(g)", "Decimal(g)", "g or 0", "g + 1e-12"],
)
def test_a_right_number_passes_in_any_type(grade, expression):
    imports = "import numpy as np\nfrom fractions import Fraction\nfrom decimal import Decimal"
    assert grade(solved(gini=gini_returning(expression, imports))).score == 20


@pytest.mark.parametrize(
    ("expression", "mistake"),
    [
        ("print(g)", "prints"),
        ("None", "no-return"),
        ("round(g, 6)", "rounding"),
        ("str(g)", "shape"),
        ("[g]", "shape"),
        ("100 * g", "factor"),
        ("g + 1e-6", "imprecise"),
        ("0.5", "constant"),
        ("resultat", "unknown-name"),
        ("gini(etiquettes)", "recursion"),
        ("g ^ 2", "caret"),
        ("g[0]", "not-a-sequence"),
        ("1", "constant"),
        ("2 * p(1 - p)", "not-a-function"),
        ("g +", "syntax"),
        ("__import__('sklearn.tree')", "import"),
    ],
)
def test_a_common_symptom_is_named_and_costs_once(grade, expression, mistake):
    result = grade(solved(gini=gini_returning(expression)))
    assert result.exercises["gini"].mistake == mistake
    assert [name for name, verdict in result.exercises.items() if verdict.score < 4] == ["gini"]
    assert 16 <= result.score < 20


@pytest.mark.parametrize(("fault", "known"), [("g ** 3", "too-low"), ("g ** (p + 0.4)", None)])
def test_of_a_fault_like_no_known_one_only_what_was_seen_is_said(grade, fault, known):
    verdict = grade(solved(gini=gini_returning(fault))).exercises["gini"]
    assert (verdict.mistake, verdict.counterexample.args) == (known, [[0, 1]])


def test_a_forgotten_edge_case_costs_its_group_and_is_explained(grade):
    code = "def gini(etiquettes):\n    p = sum(etiquettes) / len(etiquettes)\n    return 2*p*(1-p)"
    result = grade(solved(gini=code))
    verdict, caller = result.exercises["gini"], result.exercises["meilleure_coupure"]
    assert [group.score for group in verdict.groups] == [1, 0, 2]
    assert verdict.counterexample.text == (
        "Avec `etiquettes = []`, votre fonction lève `ZeroDivisionError: division by zero`\xa0; "
        "on attendait `0.0`."
    )
    assert verdict.hint.startswith("Avez-vous prévu la liste vide ?")
    assert (caller.score, caller.stand_ins) == (4, ["gini"])
    assert "version correcte de `gini`" in caller.notes[0]


def test_a_stand_in_is_reached_through_a_default_argument(grade):
    code = (
        model()["meilleure_coupure"]
        .replace("gini(", "f(")
        .replace("(donnees):", "(donnees, f=gini):", 1)
    )
    assert grade(solved(gini=gini_returning("0"), meilleure_coupure=code)).score == 16


@pytest.mark.parametrize(
    ("parameters", "call"),
    [
        ("labels", "gini(labels="),
        ("labels, n=None", "gini(n=0, labels="),
        ("y=[]", "gini() + gini("),
    ],
)
def test_a_stand_in_takes_the_students_own_parameters(grade, parameters, call):
    caller = model()["meilleure_coupure"].replace("* gini(gauche)", f"* ({call}gauche))")
    assert caller != model()["meilleure_coupure"]
    assert (
        grade(solved(gini=f"def gini({parameters}): return 7", meilleure_coupure=caller)).score
        == 16
    )


def test_figures_cost_no_drawing_time_while_a_function_is_judged(grade):
    slow = "import time\nclass Figure:\n    def _repr_png_(self): time.sleep(1)"
    assert grade(solved(gini=gini_returning("display(Figure()) or g", slow))).score == 20


def test_an_unordered_search_breaks_the_tie_rule(grade):
    code = model()["meilleure_coupure"].replace("seuils(donnees, j)", "set(seuils(donnees, j))")
    assert grade(solved(meilleure_coupure=code)).score == 19


def test_an_answer_that_compensates_for_its_own_helper_keeps_the_better_score(grade):
    code = model()["meilleure_coupure"].replace("/ len(donnees)", "* 2 / len(donnees)")
    verdict = grade(solved(gini=gini_returning("g / 2"), meilleure_coupure=code)).exercises
    assert (verdict["meilleure_coupure"].score, verdict["meilleure_coupure"].stand_ins) == (4, [])


def test_a_later_cell_that_overwrites_a_name_costs_nothing(grade):
    last = model()["etape_adaboost"]
    assert grade(solved(etape_adaboost=f"{last}\nsce = sce([1, 2])")).score == 20
    helped = "def aide(y):\n    return sum(y) / (len(y) or 1)\n"
    helped += "def gini(y):\n    return 2 * aide(y) * (1 - aide(y))"
    assert grade(solved(gini=helped, etape_adaboost=f"{last}\ndef aide(a, b): ...")).score == 20


def test_a_failing_trial_above_the_definition_costs_nothing(grade):
    assert grade(solved(gini=f"print(gini([0, 1]))\n{GINI}")).score == 20
    assert grade(solved(gini=f"import sklearn\n{GINI}")).score == 20
