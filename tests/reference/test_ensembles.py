"""Bagging, forests and importances: the course's figures, properties and cross-checks."""

from functools import cache
from math import exp
from random import Random

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

import arbres_ref as ref
from arbres_ref.cart import grow
from arbres_ref.ensembles import out_of_bag_chance, variables_tirees, variance_of_mean, vote_error
from arbres_ref.importance import decreases
from graders.exercises import draws
from graders.student.tp4 import synthetique, tirer
from tests.reference.facts import FACTS, dataset, fact

JEU_B = dataset("jeu_b")
TRAIN, TEST = synthetique()
LEAF = {"prediction": 0}


@cache
def planted(count, m, seed):
    samples = tirer(len(TRAIN), count, seed)
    return ref.foret(TRAIN, samples, m, 1000 * seed), samples


def errors(trees, samples):
    """Test and out-of-bag error, in percent."""
    return [100 * vote_error(trees, TEST), 100 * ref.erreur_hors_sac(trees, samples, TRAIN)]


def rises(trees, seed):
    """In points, for each feature in turn."""
    random, found = Random(seed), []
    for j in range(4):
        random.shuffle(order := list(range(len(TEST))))
        found.append(100 * ref.importance_permutation(trees, TEST, j, order))
    return found


def best_rule_error(rows):
    return 100 * sum((x[0] + x[1] > 10) != y for x, y in rows) / len(rows)


def near(value, name):
    entry = FACTS[f"syn.range.{name}"]
    return entry["value"][0] - entry["tolerance"] <= value <= entry["value"][1] + entry["tolerance"]


def shares(values):
    return [value / sum(values) for value in values]


def converted(tree, node=0):
    """A scikit-learn tree as one of ours."""
    if tree.children_left[node] < 0:
        return {"prediction": int(tree.value[node].argmax())}
    return {
        "variable": tree.feature[node],
        "seuil": tree.threshold[node],
        "gauche": converted(tree, tree.children_left[node]),
        "droite": converted(tree, tree.children_right[node]),
    }


def test_about_a_third_of_the_rows_are_out_of_bag():
    assert out_of_bag_chance(16) == fact("oob.16")
    assert out_of_bag_chance(100) == fact("oob.100")
    assert out_of_bag_chance(10**7) == fact("oob.limit") == exp(-1)
    seen = np.mean([len(ref.bootstrap(JEU_B, draw)[1]) / 16 for draw in tirer(16, 2000)])
    assert seen == pytest.approx(out_of_bag_chance(16), abs=0.01)


def test_correlation_puts_a_floor_under_the_variance():
    assert [variance_of_mean(1, 0.3, count) for count in (1, 10, 100)] == fact("bag.variance")


@pytest.mark.parametrize(("m", "name"), [(2, "b.oob.bagging"), (1, "b.oob.forest")])
def test_out_of_bag_mistakes_on_jeu_b(m, name):
    random = Random(0)
    samples = [random.choices(range(16), k=16) for _ in range(501)]
    assert 16 * ref.erreur_hors_sac(ref.foret(JEU_B, samples, m, 0), samples, JEU_B) == fact(name)


def test_importances_on_jeu_b():
    tree = ref.pousser(JEU_B)
    x1, x2 = ([fall / 16 for k, fall in decreases(tree, JEU_B) if k == j] for j in (0, 1))
    assert (x1, x2) == (fact("b.imp.x1.nodes"), fact("b.imp.x2.nodes"))
    assert x2[-1] / sum(x2) == fact("b.imp.last_share")
    totals = ref.importance_impurete(tree, JEU_B)
    assert totals == [fact("b.imp.x1"), fact("b.imp.x2")]
    assert shares(totals) == fact("b.imp.normalised")


def test_the_best_rule_and_one_tree_on_the_synthetic_task():
    assert best_rule_error(TEST) == fact("syn.bayes")
    # |x1 + x2 - 10| has density (10 - d) / 50.
    population, _ = quad(lambda d: (10 - d) / 50 * expit(-1.5 * d), 0, 10)
    assert 100 * population == fact("syn.bayes.population")
    tree = ref.arbre_aleatoire(TRAIN, 4, 0)
    assert 100 * vote_error([tree], TEST) == fact("syn.tree")
    found = shares(ref.importance_impurete(tree, TRAIN))
    assert (found[:2], found[2:]) == (fact("syn.imp.signal"), fact("syn.imp.noise"))


@pytest.mark.parametrize("seed", range(3))
def test_fresh_data_gives_errors_in_the_known_ranges(seed):
    train, test = synthetique(seed)
    assert near(best_rule_error(test), "fresh_bayes")
    assert near(100 * vote_error([ref.pousser(train)], test), "fresh_tree")


@pytest.mark.parametrize("count", [10, 50, pytest.param(200, marks=pytest.mark.slow)])
def test_bagging_on_the_synthetic_task(count):
    assert errors(*planted(count, 4, 1)) == fact(f"syn.bag.{count}")


@pytest.mark.slow
def test_shuffling_noise_hardly_raises_the_error():
    trees, _ = planted(200, 4, 1)
    base, (x1, x2, x3, x4) = 100 * vote_error(trees, TEST), rises(trees, 5)
    assert [base + x1, base + x2, x3, x4] == fact("syn.permutation")


@pytest.mark.slow
@pytest.mark.parametrize("m", [1, 2])
def test_forests_on_the_synthetic_task(m):
    assert errors(*planted(200, m, 1)) == fact(f"syn.forest.m{m}")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 3])
def test_other_seeds_stay_near_the_known_ranges(seed):
    trees, samples = planted(200, 4, seed)
    found = {f"bagging_{b}": errors(trees[:b], samples[:b]) for b in (10, 50, 200)}
    found |= {f"forest_m{m}_200": errors(*planted(200, m, seed)) for m in (1, 2)}
    for name, (test, unseen) in found.items():
        assert near(test, f"{name}_test"), name
        assert near(unseen, f"{name}_oob"), name
    # One shuffle of 1,000 rows moves a large rise by over a point, more than the tolerance.
    mean_rises = np.mean([rises(trees, shuffle) for shuffle in range(seed, seed + 4)], axis=0)
    for j, rise in enumerate(mean_rises, 1):
        assert near(rise, f"perm_x{j}_rise"), j


def test_out_of_bag_error_and_importances_agree_with_scikit_learn():
    xs, ys = zip(*TRAIN, strict=True)
    model = BaggingClassifier(DecisionTreeClassifier(), 30, oob_score=True, random_state=0)
    model.fit(xs, ys)
    trees = [converted(member.tree_) for member in model.estimators_]
    samples = model.estimators_samples_
    assert ref.erreur_hors_sac(trees, samples, TRAIN) == pytest.approx(1 - model.oob_score_)
    assert [ref.vote(trees, x) for x, _ in TEST] == list(model.predict([x for x, _ in TEST]))
    for tree, draw, member in zip(trees, samples, model.estimators_, strict=True):
        ours = ref.importance_impurete(tree, ref.bootstrap(TRAIN, draw)[0])
        assert shares(ours) == pytest.approx(member.feature_importances_)


@pytest.mark.parametrize("seed", range(10))
def test_all_features_give_cart_and_importances_add_up_to_the_impurity_removed(seed):
    random = Random(seed)
    rows = [((*x, i), y) for i, (x, y) in enumerate(draws.labelled(random, 20))]
    tree = ref.arbre_aleatoire(rows, 3, seed)
    assert tree == grow(rows)
    assert sum(ref.importance_impurete(tree, rows)) == pytest.approx(ref.gini([y for _, y in rows]))
    assert ref.importance_permutation([tree], rows, 0, range(20)) == 0


def test_every_feature_is_drawn_about_as_often_along_the_paths_of_one_tree():
    paths = [f"{k:b}".replace("0", "g").replace("1", "d") for k in range(2000)]
    drawn = [variables_tirees(0, path, 4, 2) for path in paths]
    assert all(first < second for first, second in drawn)
    assert np.bincount(np.ravel(drawn)) == pytest.approx([1000] * 4, rel=0.1)


@pytest.mark.parametrize(
    ("function", "args", "cause"),
    [
        (ref.bootstrap, (JEU_B, [0]), "n indices"),
        (ref.bootstrap, (JEU_B, [-1] * 16), "n indices"),
        (ref.vote, ([], (0, 0)), "some labels"),
        (ref.arbre_aleatoire, (JEU_B, 3, 0), "m must"),
        (ref.foret, (JEU_B, [], 1, 0), "one draw"),
        (ref.erreur_hors_sac, ([LEAF], [range(16)], JEU_B), "out of bag"),
        (ref.importance_impurete, (ref.pousser(JEU_B), JEU_B[:1]), "every leaf"),
        (ref.importance_permutation, ([LEAF], JEU_B, 2, range(16)), "j must"),
        (ref.importance_permutation, ([LEAF], JEU_B, 0, [0] * 16), "once"),
    ],
)
def test_input_outside_the_contract_is_refused(function, args, cause):
    with pytest.raises(ValueError, match=cause):
        function(*args)
