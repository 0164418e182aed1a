"""What tp7's statement promises of the budget of leaves, the bars and the stand-in."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from graders.exercises.leaf_budget import BUDGET, POINTS
from graders.student.tp7 import lunes
from tests.support import Grading, model, solved

FULL = "DecisionTreeClassifier(random_state=0).fit(X_lunes, y_lunes)"
SMALL = "DecisionTreeClassifier(max_leaf_nodes=8).fit(X_lunes, y_lunes)"
CLAIMING = """
from types import SimpleNamespace
vrai = {tree}
noms = "children_left children_right feature threshold value".split()
t = SimpleNamespace(n_leaves=2, node_count=3, **{{n: getattr(vrai.tree_, n).copy() for n in noms}})
{change}
modele = SimpleNamespace(
    tree_=t, classes_=vrai.classes_, get_n_leaves=lambda: 2, predict=vrai.predict
)
"""


@pytest.fixture(scope="module")
def grade(released):
    with Grading(released("tp7"), "tp7") as grading:
        yield lambda **answers: grading(solved("tp7", **answers)).exercises


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_sound_trees_are_six_standard_errors_above_their_bar(criterion):
    X, y = lunes()
    test = lunes(100_000, 7)

    def fitted(**settings):
        return DecisionTreeClassifier(criterion=criterion, random_state=0, **settings).fit(X, y)

    path = fitted().cost_complexity_pruning_path(X, y).ccp_alphas
    pruned = next(t for a in path if (t := fitted(ccp_alpha=a)).get_n_leaves() <= BUDGET)
    grown = [fitted(max_leaf_nodes=k, min_samples_leaf=m) for k in (7, 8) for m in (1, 5, 10)]
    for bar, trees in ((0.93, [pruned, *grown]), (0.87, [fitted(max_depth=d) for d in (2, 3)])):
        worst = min(tree.score(*test) for tree in trees)
        assert worst - 6 * np.sqrt(worst * (1 - worst) / POINTS) > bar


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "points"),
    [
        (f"modele = {SMALL.replace('8', '9')}", 0),
        (f"modele = {SMALL.replace('8', '2')}", 0),
        (f"modele = {SMALL.replace('8', '4')}", 1),
        (f"modele = {SMALL.replace('.fit(X_lunes, y_lunes)', '')}", 0),
        (f"modele = {SMALL.replace('lunes', 'tumeurs')}", 0),
        (CLAIMING.format(tree=SMALL, change=""), 3),
        (CLAIMING.format(tree=FULL, change=""), 0),
        (CLAIMING.format(tree=SMALL, change="t.children_left[1] = 0"), 0),
        (CLAIMING.format(tree=SMALL, change="t.children_right[0] = 99"), 0),
        (CLAIMING.format(tree=SMALL, change="t.threshold = t.threshold[:2]"), 0),
        (CLAIMING.format(tree=SMALL, change="t.threshold = t.threshold.astype(str)"), 0),
    ],
    ids=lambda value: str(value)[-60:],
)
def test_a_model_earns_what_its_nodes_deserve_whatever_it_claims(grade, answer, points):
    assert grade(modele=answer)["modele"].score == points


@pytest.mark.slow
def test_a_borrowed_tree_costs_the_stump_alone(grade):
    borrowed = """class Souche(DecisionTreeClassifier):
    def fit(self, X, y):
        self.arbre_ = DecisionTreeClassifier(max_depth=1).fit(X, y)
        return self
    def predict_proba(self, X):
        return self.arbre_.predict_proba(X)
    def predict(self, X):
        return self.arbre_.predict(X)"""
    verdicts = grade(Souche=borrowed)
    assert {name: v.score for name, v in verdicts.items() if v.score < v.max_score} == {"Souche": 0}


@pytest.mark.slow
def test_wrong_impurities_cost_once(grade):
    wrong = model("tp7")["gini_par_seuil"].replace("x[ordre], y[ordre]", "x[ordre], y")
    verdicts = grade(gini_par_seuil=wrong)
    assert verdicts["gini_par_seuil"].mistake == "labels-unsorted"
    assert (verdicts["Souche"].score, verdicts["Souche"].stand_ins) == (4, ["gini_par_seuil"])
