"""Answers that are wrong only on awkward values fail a fixed case, so under every secret."""

import importlib
from random import Random

import numpy as np
import pytest

from graders.exercises import awkward
from graders.judge.cases import declared
from graders.kit.trial import Trial, outcome_of

BLURS = {
    "close": lambda x: float(f"{x:.5g}") if 1e5 < abs(x) < 1e6 else x,
    "tiny": lambda x: 0.0 if abs(x) < 1e-5 else x,
    "huge": lambda x: max(-1e9, min(x, 1e9)),
}


def blurred(rows, blur):
    return [(tuple(v if isinstance(v, str) else blur(v) for v in x), y) for x, y in rows]


def fails_a_fixed_case(tp, name, change):
    """Whether the reference does, once `change` has been made to its first argument."""
    items = importlib.import_module(f"graders.exercises.{tp}").EXERCISES
    exercise = next(item for item in items if item.name == name)
    cases = declared(exercise, [args for group in exercise.groups for args in group.cases])

    def answer(first, *rest):
        return exercise.reference(change(first), *rest)

    return any(Trial(case, outcome_of(answer, case.args)).fault for case in cases)


@pytest.mark.parametrize("kind", BLURS)
@pytest.mark.parametrize(
    ("tp", "name"),
    [
        ("tp1", "meilleure_coupure"),
        ("tp2", "pousser"),
        ("tp3", "choisir_alpha"),
        ("tp4", "arbre_aleatoire"),
        ("tp5", "meilleure_souche"),
        ("tp6", "discretiser"),
    ],
)
def test_blurring_awkward_numbers_is_caught(tp, name, kind):
    assert fails_a_fixed_case(tp, name, lambda rows: blurred(rows, BLURS[kind]))


@pytest.mark.parametrize("kind", BLURS)
def test_blurring_an_awkward_array_is_caught(kind):
    assert fails_a_fixed_case("tp7", "gini_par_seuil", np.vectorize(BLURS[kind], otypes=[float]))


@pytest.mark.parametrize("merged", [str.lower, lambda name: name.partition("-")[0]])
def test_confusing_names_is_caught(merged):
    def change(rows):
        return [(tuple(map(merged, x)), y) for x, y in rows]

    assert fails_a_fixed_case("tp6", "gain_information", change)


@pytest.mark.parametrize("seed", range(6))
def test_awkward_numbers_keep_their_order_and_exact_midpoints(seed):
    values = [Random(k).randrange(200) for k in range(300)]
    column = np.array(awkward.column(Random(seed), values))
    assert (np.unique_inverse(column)[1] == np.unique_inverse(values)[1]).all()
    distinct = np.unique(column)
    midpoints = (distinct[1:] + distinct[:-1]) / 2
    assert (midpoints.astype(np.float32) == midpoints).all()
