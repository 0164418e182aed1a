import json
import math
from statistics import fmean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import arbres_ref as ref
from arbres_ref.splits import splits, summed_sce, weighted_gini
from graders.student import data
from tests.reference.facts import FACTS, dataset, fact
from tests.support import DATA

B, RENTS = dataset("jeu_b"), dataset("rents")
TIES = json.loads((DATA / "ties.json").read_text())

small = st.integers(-6, 6)
labelled = st.lists(st.tuples(st.tuples(small, small, small), st.integers(0, 2)), min_size=2)
pairs = st.lists(st.tuples(small, st.integers(-400, 400).map(lambda y: y / 8)), min_size=2)


def ys(rows):
    return [y for _, y in rows]


def test_the_kit_has_the_courses_data():
    assert (data.courriels, data.loyers) == (B, RENTS)


def test_the_splits_of_jeu_b():
    right = [(x, y) for x, y in B if x[0] > 2.5]
    assert ref.meilleure_coupure(B) == (0, 2.5, 3 / 11) == fact("b.root.split")
    assert ref.meilleure_coupure(right) == (1, 3.5, 12 / 55) == fact("b.right.split")
    assert ref.gini(ys(right)) == fact("b.right.gini")
    best, second, *_ = splits(B, weighted_gini)
    assert second.cost - best.cost == fact("b.root.margin")


def test_every_candidate_split_of_jeu_b():
    found = {}
    for cost, j, s in splits(B, weighted_gini):
        left, right = [y for x, y in B if x[j] <= s], [y for x, y in B if x[j] > s]
        sizes = [sum(left), len(left), sum(right), len(right)]
        found[f"b.split.x{j + 1}.{s}"] = [*sizes, cost, ref.gini(ys(B)) - cost]
    assert found == {name: fact(name) for name in FACTS if name.startswith("b.split.")}


@pytest.mark.parametrize("node", ["root", "left", "right"])
def test_every_candidate_split_of_the_rents(node):
    rows = {"root": RENTS, "left": RENTS[:5], "right": RENTS[5:]}[node]
    found = {f"rents.{node}.best": ref.coupure_regression(rows)}
    for cost, _, s in splits([((x,), y) for x, y in rows], summed_sce):
        means = [fmean(y for x, y in rows if (x > s) == side) for side in (False, True)]
        found[f"rents.{node}.{s}"] = [*means, cost]
    assert found == {name: fact(name) for name in FACTS if name.startswith(f"rents.{node}.")}


def test_the_spread_of_the_rents():
    assert fmean(ys(RENTS)) == fact("rents.mean")
    assert ref.sce(ys(RENTS)) == fact("rents.sse")
    assert ref.sce(ys(RENTS)) / 8 == fact("rents.variance")
    assert [ref.sce(ys(RENTS[:5])), ref.sce(ys(RENTS[5:]))] == fact("rents.children.sse")


def test_two_adaboost_steps_on_jeu_b():
    alpha, weights = ref.etape_adaboost([1] * 16, [(x[0] > 2.5) == y for x, y in B])
    assert (alpha, weights) == (pytest.approx(math.log(13 / 3) / 2), fact("ada.1.weights"))
    alpha, weights = ref.etape_adaboost(weights, [(x[1] > 3.5) == y for x, y in B])
    assert (alpha, weights) == (pytest.approx(math.log(23 / 3) / 2), fact("ada.2.weights"))


def test_ties_go_to_the_lower_feature_then_the_lower_threshold():
    for tie in TIES["classification"].values():
        assert list(ref.meilleure_coupure(tie["data"])) == tie["expected"]
    for tie in TIES["regression"].values():
        assert list(ref.coupure_regression(tie["data"])) == tie["expected"]


def test_an_empty_node_is_pure():
    assert ref.gini([]) == ref.sce([]) == 0


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (ref.meilleure_coupure, ([],)),
        (ref.meilleure_coupure, ([((1, 1), 0), ((1, 1), 1)],)),
        (ref.coupure_regression, ([(1, 2), (1, 3)],)),
        (ref.etape_adaboost, ([1, 1], [True, True])),
        (ref.etape_adaboost, ([1, 1], [False, False])),
        (ref.etape_adaboost, ([1, 0], [True, False])),
        (ref.etape_adaboost, ([1, 1, 1], [True, False])),
    ],
)
def test_input_outside_the_contract_is_refused(function, args):
    with pytest.raises(ValueError, match=r"threshold|weight"):
        function(*args)


def stump_impurities(model, rows):
    tree = model.set_params(max_depth=1).fit([x for x, _ in rows], ys(rows)).tree_
    return tree.impurity[0], sum(tree.impurity[1:] * tree.n_node_samples[1:]) / len(rows)


@given(labelled)
def test_a_split_never_raises_gini_and_matches_scikit_learn(rows):
    assume(len({x for x, _ in rows}) > 1)
    ours = ref.gini(ys(rows)), ref.meilleure_coupure(rows)[2]
    assert ours[1] <= ours[0]
    assert ours == pytest.approx(stump_impurities(DecisionTreeClassifier(), rows))


@given(pairs)
def test_a_split_never_raises_the_sce_and_matches_scikit_learn(rows):
    assume(len({x for x, _ in rows}) > 1)
    ours = ref.sce(ys(rows)) / len(rows), ref.coupure_regression(rows)[1] / len(rows)
    assert ours[1] <= ours[0]
    theirs = stump_impurities(DecisionTreeRegressor(), [((x,), y) for x, y in rows])
    assert ours == pytest.approx(theirs, abs=1e-8)


@given(st.lists(st.tuples(st.floats(1e-6, 1e6), st.booleans()), min_size=2))
def test_after_a_step_the_misclassified_weigh_one_half(rows):
    weights, correct = zip(*rows, strict=True)
    assume(len(set(correct)) == 2)
    alpha, new = ref.etape_adaboost(weights, correct)
    assert sum(w for w, right in zip(new, correct, strict=True) if not right) == pytest.approx(0.5)
    raw = [w * math.exp(-alpha if right else alpha) for w, right in rows]
    assert new == pytest.approx([w / sum(raw) for w in raw], rel=1e-9)
