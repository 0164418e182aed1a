"""Growing trees: the course's figures, the naive search, and scikit-learn."""

from functools import partial
from random import Random

import pytest
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import arbres_ref as ref
from arbres_ref.cart import CLASSES, NUMBERS, candidates, grow, sides, tie_free
from arbres_ref.impurity import exact_gini, exact_sce
from arbres_ref.leave_one_out import missed, root, without
from arbres_ref.splits import splits, summed_sce, weighted_gini
from arbres_ref.trees import depth, leaf_count
from graders.exercises import draws
from graders.exercises.growing import line, on_grid, possible_loo_errors
from graders.student.tp2 import XOR, least_squares, squared_errors
from tests.reference.facts import dataset, fact

B = dataset("jeu_b")
RENTS = [((area,), rent) for area, rent in dataset("rents")]


def labels(rows):
    return [y for _, y in rows]


def errors(tree, rows):
    return sum(ref.predire(tree, x) != y for x, y in rows)


def as_fact(tree):
    if "prediction" in tree:
        return {"leaf": tree["prediction"]}
    below = {"left": as_fact(tree["gauche"]), "right": as_fact(tree["droite"])}
    return {"feature": tree["variable"], "threshold": tree["seuil"], **below}


def test_impurities_and_gains_of_jeu_b():
    assert [ref.gini(labels(B)), ref.entropie(labels(B))] == fact("b.root.impurity")
    assert ref.entropie([1, 0, 0, 0]) == fact("entropy.1of4")
    assert [B.index(row) + 1 for row in sides(B, 1, 3.5)[0]] == fact("b.x2_3.5.left")
    gains = [ref.gain(*map(labels, sides(B, *s)), "entropie") for s in [(0, 2.5), (1, 3.5)]]
    assert gains == fact("b.entropy_gains")
    left = [sum(errors(ref.pousser(side, 0), side) for side in sides(B, 0, s)) for s in (2.5, 4.5)]
    assert left == fact("b.split_errors")


def test_the_tree_of_jeu_b():
    tree = ref.pousser(B)
    assert as_fact(tree) == fact("b.tree")
    assert ref.predire(tree, (2.5, 2)) == fact("b.predict.boundary")
    assert [ref.predire(tree, x) for x in [(5, 1), (3, 1.5), (2.8, 0.5)]] == fact("b.predict.new")


def test_jeu_b_by_depth():
    trees = [ref.pousser(B, d) for d in range(6)]
    assert [depth(tree) for tree in trees] == list(range(6))
    assert [leaf_count(tree) for tree in trees] == fact("b.depth.leaves")
    assert [errors(tree, B) for tree in trees] == fact("b.depth.train")
    assert [16 * ref.erreur_loo(B, d) for d in range(6)] == fact("b.depth.loo")
    rows = [[i + 1 for i in missed(B, d)] for d in range(1, 6)]
    assert rows == fact("b.depth.loo.rows")
    assert rows[0] == fact("b.depth1.loo.rows")
    assert 100 * ref.erreur_loo(B) == fact("b.loo.percent")


def test_five_removals_change_the_root():
    removals = ref.retraits_sensibles(B)
    assert [i + 1 for i in removals] == fact("b.unstable.rows")
    for i in removals:
        assert root(without(B, i)) == fact(f"b.unstable.{i + 1}")


def test_the_staircase_against_the_line():
    def fit(limit, rows):
        return partial(ref.predire, ref.pousser_regression(rows, limit))

    assert as_fact(ref.pousser_regression(RENTS, 2)) == fact("rents.tree2")
    assert fit(2, RENTS)((200,)) == fact("rents.extrapolate")
    training, loo = zip(*(squared_errors(RENTS, partial(fit, d)) for d in range(5)), strict=True)
    assert training == fact("rents.mse")
    assert training[2] == fact("rents.mse2")
    assert loo == fact("rents.loo")
    straight = least_squares(RENTS)
    assert [straight((0,)), straight((1,)) - straight((0,))] == fact("rents.line")
    assert squared_errors(RENTS, least_squares) == fact("rents.line.mse")


def test_any_minimum_gain_stops_at_xor():
    assert errors(ref.pousser(XOR), XOR) == 0
    assert ref.pousser(XOR, gain_min=1e-9) == {"prediction": 0}


@pytest.mark.parametrize("seed", range(30))
def test_the_sweep_scores_every_split_as_the_naive_search_does(seed):
    random = Random(seed)
    xs = [x for x, _ in draws.labelled(random, 14, 3)]
    classes = [(x, random.choice("abc")) for x in xs]
    numbers = list(zip(xs, draws.column(random, 14), strict=True))
    for rows, task, cost, impurity, n in [
        (classes, CLASSES, weighted_gini, exact_gini, 1),
        (numbers, NUMBERS, summed_sce, exact_sce, 14),
    ]:
        naive = [((impurity(labels(rows)) - c) / n, j, s) for c, j, s in splits(rows, cost)]
        assert set(candidates(rows, range(3), task=task)) == set(naive)
        stump = grow(rows, 1, task=task)
        assert (stump["variable"], stump["seuil"]) == naive[0][1:]


@pytest.mark.parametrize(
    ("task", "model"), [(CLASSES, DecisionTreeClassifier), (NUMBERS, DecisionTreeRegressor)]
)
def test_tie_free_trees_predict_their_rows_as_scikit_learn_does(task, model):
    random, compared = Random(0), 0
    while compared < 40:
        rows, limit, leaf = on_grid(random, 8, 25), random.randint(1, 4), random.randint(1, 3)
        if tie_free(rows, limit, leaf, task=task):
            xs, tree = [x for x, _ in rows], grow(rows, limit, leaf, task=task)
            theirs = model(max_depth=limit, min_samples_leaf=leaf).fit(xs, labels(rows))
            assert [ref.predire(tree, x) for x in xs] == pytest.approx(theirs.predict(xs))
            compared += 1


def test_entropy_agrees_with_scipy():
    assert ref.entropie("aaabbcdddd") == pytest.approx(entropy([3, 2, 1, 4], base=2))


def test_features_are_asked_at_each_impure_node_left_first():
    asked = []
    assert grow(B, features=lambda path: asked.append(path) or [1, 0]) == ref.pousser(B)
    assert asked == ["", "d", "dg", "dgg", "dggg"]
    assert grow(B, features=lambda _: [1])["variable"] == 1


def test_only_ties_that_rounding_could_settle_count():
    assert tie_free(B)
    assert tie_free([((0, 0), 0), ((1, 1), 1)])
    assert not tie_free(line([0, 1, 0]))
    assert not tie_free(B, min_gain=5 / 22)


def test_a_tie_widens_the_accepted_leave_one_out_errors():
    assert possible_loo_errors(B, 1) == [7 / 16]
    assert possible_loo_errors(B, 3) == [7 / 16, 6 / 16]


def test_a_multiway_node_is_read_like_any_other():
    tree = {"variable": 1, "branches": {"a": {"prediction": 5}, "b": ref.pousser(line([0, 1]))}}
    assert (leaf_count(tree), depth(tree), ref.predire(tree, (1, "b"))) == (3, 2, 1)
    with pytest.raises(ValueError, match="no branch"):
        ref.predire(tree, (1, "c"))


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (ref.gain, ([], [], "gini")),
        (ref.gain, ([0], [1], "erreur")),
        (ref.pousser, ([],)),
        (ref.pousser, (B, -1)),
        (ref.pousser_regression, (RENTS, None, 0)),
        (ref.erreur_loo, (B[:1],)),
        (ref.retraits_sensibles, (B[:3],)),
    ],
)
def test_arguments_outside_the_contract_are_refused(function, args):
    with pytest.raises(ValueError, match="must"):
        function(*args)
