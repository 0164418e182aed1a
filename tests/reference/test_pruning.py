"""Cost-complexity pruning: the course's figures, Breiman's theorem, and scikit-learn's pictures."""

from itertools import pairwise, product
from random import Random

import pytest
from sklearn.tree import DecisionTreeClassifier

import arbres_ref as ref
from arbres_ref.pruning import collapsed, errors, pruned, sent
from arbres_ref.trees import leaf_count
from graders.exercises.tp3 import NESTED, USELESS, draw_fitted, line
from graders.student.tp3 import cancer_path, moons
from tests.reference.facts import dataset, fact

JEU_B = dataset("jeu_b")
FULL = ref.pousser(JEU_B)


def test_jeu_b_is_pruned_as_in_the_course():
    alphas, trees = zip(*ref.suite_elagage(FULL, JEU_B), strict=True)
    assert alphas == fact("b.prune.alphas")
    assert [leaf_count(tree) for tree in trees] == fact("b.prune.leaves")
    assert [errors(tree, JEU_B) for tree in trees] == fact("b.prune.errors")
    assert [ref.cout_complexite(tree, JEU_B, 0.1) for tree in trees] == fact("b.prune.cost0.1")
    assert list(ref.forces_des_liens(FULL, JEU_B).values()) == fact("b.prune.g")


def test_scikit_learn_prices_gini_and_so_takes_another_path():
    x, y = zip(*JEU_B, strict=True)
    path = DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(x, y)
    assert list(path.ccp_alphas) == fact("b.prune.sklearn")
    assert [alpha for alpha, _ in ref.suite_elagage(FULL, JEU_B)] != fact("b.prune.sklearn")


def test_the_breast_cancer_picture_shows_the_figures_of_the_course():
    alphas, leaves, _, test_errors = zip(*cancer_path(), strict=True)
    sizes = [2 * count - 1 for count in leaves]
    assert alphas == fact("bc.alphas")
    assert alphas[-1] == fact("bc.last_alpha")
    assert sizes == fact("bc.nodes")
    assert sizes[-1] == fact("bc.last_nodes")
    (best,) = (k for k, error in enumerate(test_errors) if error == min(test_errors))
    assert alphas[best : best + 2] == fact("bc.best_interval")
    assert alphas[best] <= 0.015 < alphas[best + 1]
    assert 1 - test_errors[best] == fact("bc.accuracy_0.015")


def test_deep_trees_overfit_the_moons():
    x, x_test, y, y_test = moons()

    def correct(depth, seed):
        model = DecisionTreeClassifier(max_depth=depth, random_state=seed).fit(x, y)
        return int(sum(model.predict(x_test) == y_test))

    counts = [[correct(depth, seed) for seed in range(20)] for depth in range(1, 7)]
    assert [[min(row), max(row)] for row in counts] == fact("moons.correct")


def prunings(tree, rows):
    yield collapsed(rows)
    if "prediction" not in tree:
        sides = prunings(tree["gauche"], sent(tree, rows, "g"))
        for left, right in product(sides, prunings(tree["droite"], sent(tree, rows, "d"))):
            yield tree | {"gauche": left, "droite": right}


@pytest.mark.parametrize("seed", range(60))
def test_each_tree_is_the_smallest_best_of_all_prunings_on_its_interval(seed):
    tree, rows = draw_fitted(Random(seed))
    steps = ref.suite_elagage(tree, rows)
    starts = [alpha for alpha, _ in steps]
    assert all(a < b for a, b in pairwise(starts[1:]))
    every = list(prunings(tree, rows))
    for alpha in [*starts, *((a + b) / 2 for a, b in pairwise(starts)), 1]:
        costs = [ref.cout_complexite(t, rows, alpha) for t in every]
        least = min(costs)
        best = [t for t, cost in zip(every, costs, strict=True) if cost < least + 1e-12]
        assert pruned(steps, alpha) == min(best, key=leaf_count)


def test_tied_links_go_together_even_when_nested():
    assert ref.maillon_faible(*NESTED) == (1 / 6, ["", "d", "g"])
    assert ref.suite_elagage(*NESTED)[1:] == [(1 / 6, {"prediction": 0})]


def test_a_useless_split_goes_at_no_price():
    steps = ref.suite_elagage(*USELESS)
    assert [(alpha, leaf_count(tree)) for alpha, tree in steps] == [(0, 3), (0, 2), (3 / 8, 1)]


def test_cross_validation_counts_held_out_errors_and_prefers_the_larger_alpha():
    # Folds {0, 3}, {1, 4}, {2, 5}: only 3 falls on the wrong side, of the threshold 3.
    assert ref.choisir_alpha(line("000111"), [0, 0.2, 0.9], 3) == (0.2, [1, 1, 3])


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (ref.cout_complexite, (FULL, [], 0.1)),
        (ref.cout_complexite, (FULL, JEU_B, -1)),
        (ref.couper, (FULL, JEU_B, "x")),
        (ref.forces_des_liens, (FULL, [])),
        (ref.maillon_faible, ({"prediction": 0}, JEU_B)),
        (ref.choisir_alpha, (JEU_B, [], 4)),
        (ref.choisir_alpha, (JEU_B, [0.1], 1)),
        (ref.choisir_alpha, (JEU_B, [0.1], 17)),
    ],
)
def test_inputs_outside_the_contract_are_refused(function, args):
    with pytest.raises(ValueError, match=r"must|made of|no link"):
        function(*args)
