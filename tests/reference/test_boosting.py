"""AdaBoost and gradient boosting against the course's figures, their theory and scikit-learn."""

from math import exp, prod, sqrt
from random import Random
from statistics import fmean

import pytest
from sklearn.ensemble import GradientBoostingRegressor

import arbres_ref as ref
from arbres_ref.boosting import hits, lead, stump, weighted_error
from tests.reference.facts import dataset, fact

EMAILS = dataset("jeu_b")
FLATS = [((x,), y) for x, y in dataset("rents")]


def left_out(rows, fit):
    return [(fit(rows[:i] + rows[i + 1 :]), x, y) for i, (x, y) in enumerate(rows)]


def squared_errors(trials):
    return [
        fmean((y - ref.predire_gradient((*m[:2], m[2][:t]), x)) ** 2 for m, x, y in trials)
        for t in range(101)
    ]


def test_the_first_three_rounds_on_jeu_b():
    weights = [1 / 16] * 16
    for turn, (alpha, tree) in enumerate(ref.adaboost(EMAILS, 3), 1):
        chosen, error = ref.meilleure_souche(EMAILS, weights)
        correct = hits(tree, EMAILS)
        _, weights = ref.etape_adaboost(weights, correct)
        split = [tree["variable"], tree["seuil"], tree["droite"]["prediction"]]
        assert chosen == tree
        assert [*split, error, alpha] == fact(f"ada.{turn}.stump")
        assert [i for i, right in enumerate(correct, 1) if not right] == fact(f"ada.{turn}.wrong")
        assert weights == fact(f"ada.{turn}.weights")


def test_the_first_round_shrinks_the_total_weight():
    model = ref.adaboost(EMAILS, 1)
    assert fmean(exp((1 - 2 * y) * lead(model, x)) for x, y in EMAILS) == fact("ada.1.z")


def test_adaboost_overfits_jeu_b():
    whole = ref.adaboost(EMAILS, 20)
    train, loo = (
        [sum(ref.vote_pondere(m[:t], x) != y for m, x, y in trials) for t in range(1, 21)]
        for trials in (
            [(whole, *row) for row in EMAILS],
            left_out(EMAILS, lambda rows: ref.adaboost(rows, 20)),
        )
    )
    assert train == fact("ada.train")
    assert loo == fact("ada.loo")
    assert [train[2], loo[2]] == fact("ada.T3")
    assert max(t for t, missed in enumerate(train, 1) if missed) + 1 == fact("ada.zero_from")
    assert sorted(set(loo[3:])) == fact("ada.loo.late")


@pytest.mark.parametrize("seed", range(10))
def test_the_exponential_loss_is_the_product_of_the_normalisers(seed):
    random = Random(seed)
    rows = [((random.random(), random.random()), random.randrange(2)) for _ in range(25)]
    model, weights, errors = ref.adaboost(rows, 6), [1] * 25, []
    for _, tree in model:
        errors.append(weighted_error(weights, hits(tree, rows)))
        _, weights = ref.etape_adaboost(weights, hits(tree, rows))
    loss = fmean(exp((1 - 2 * y) * lead(model, x)) for x, y in rows)
    assert loss == pytest.approx(prod(2 * sqrt(e * (1 - e)) for e in errors))
    assert fmean(ref.vote_pondere(model, x) != y for x, y in rows) <= loss


def test_rounding_does_not_settle_a_tie_between_stumps():
    rows = [((1,), 0), ((1,), 0), ((2,), 1), ((3,), 0)]
    assert ref.meilleure_souche(rows, [0.1, 0.2, 9, 0.1 + 0.2 + 1e-15])[0] == stump(0, 1.5, 0, 1)


def test_the_first_two_rounds_on_the_rents():
    start, rate, (first, second) = ref.gradient_boosting(FLATS, 2, 0.5)
    assert first["seuil"] == fact("gb.stump1.threshold")
    assert [first[side]["prediction"] for side in ("gauche", "droite")] == fact("gb.stump1.leaves")
    assert [ref.predire_gradient((start, rate, [first]), (x,)) for x in (30, 110)] == fact("gb.f1")
    assert second["seuil"] == fact("gb.stump2.threshold")


def test_gradient_boosting_overfits_the_rents():
    whole = ref.gradient_boosting(FLATS, 100, 0.5)
    train = squared_errors([(whole, *row) for row in FLATS])
    loo = squared_errors(left_out(FLATS, lambda rows: ref.gradient_boosting(rows, 100, 0.5)))
    assert train == sorted(train, reverse=True)
    assert [train[t] for t in (1, 2, 10, 50)] == [fact(f"gb.train.{t}") for t in (1, 2, 10, 50)]
    assert [loo[10], loo[50]] == [fact("gb.loo.10"), fact("gb.loo.50")]
    assert loo.index(min(loo)) == fact("gb.loo.best")


@pytest.mark.parametrize("seed", range(5))
def test_gradient_boosting_predicts_as_scikit_learn_does(seed):
    random = Random(seed)
    rows = [((random.randrange(50), random.randrange(50)), random.gauss(0, 5)) for _ in range(15)]
    xs, ys = zip(*rows, strict=True)
    theirs = GradientBoostingRegressor(n_estimators=8, learning_rate=0.3, max_depth=1).fit(xs, ys)
    ours = ref.gradient_boosting(rows, 8, 0.3)
    assert [ref.predire_gradient(ours, x) for x in xs] == pytest.approx(theirs.predict(xs))


@pytest.mark.parametrize(
    ("function", "args", "cause"),
    [
        (ref.meilleure_souche, ([], []), "threshold"),
        (ref.meilleure_souche, (FLATS, [1] * 8), "class"),
        (ref.meilleure_souche, (EMAILS, [0] * 16), "positive weight"),
        (ref.adaboost, ([((1,), 0), ((2,), 1)], 1), "strictly between"),
        (ref.adaboost, (EMAILS, -1), "negative"),
        (ref.gradient_boosting, (FLATS, 1, 0), "rate"),
        (ref.gradient_boosting, (FLATS[:1], 1, 0.5), "threshold"),
    ],
)
def test_input_outside_the_contract_is_refused(function, args, cause):
    with pytest.raises(ValueError, match=cause):
        function(*args)
