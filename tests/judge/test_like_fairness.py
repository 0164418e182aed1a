"""Cases drawn from examples: no right answer loses a point, and wrong answers do."""

import gc
import random
import warnings

import numpy as np
import pandas as pd
import pytest

from graders.judge import Exercise
from graders.judge.attempt import Attempt
from graders.judge.judge import judge_exercise
from graders.judge.like.candidates import screen_of
from graders.judge.local import Local
from graders.judge.suite import Suite
from graders.kit.plain import identity
from tests.judge.ordinary_exercises import ORDINARY


def misjudged(name, secret):
    ordinary = ORDINARY[name]
    suite = Suite(ordinary.exercise, secret)
    examples = {identity(suite.cases[i].args): suite.cases[i].accepted[0] for i in suite.spans[0]}
    first = suite.cases[0].accepted[0]
    cheats = [lambda *args: first]
    cheats += [lambda *args: examples.get(identity(args), first)] * (name != "derivative")
    right = [f"right {n}" for n, f in enumerate(ordinary.right) if not passes(suite, f)]
    return right + [f"wrong {n}" for n, f in enumerate(ordinary.wrong + cheats) if passes(suite, f)]


def passes(suite, answer):
    return Attempt(suite, Local(answer)).perfect


def drawn(model, like, secret="secret", **options):
    suite = Suite(Exercise(model, like=like, **options), secret)
    assert suite.random
    return [suite.cases[i].args for i in suite.random]


def echo(*args):
    return repr(args)


@pytest.mark.long
@pytest.mark.parametrize("name", ORDINARY)
def test_only_right_answers_pass(name):
    assert misjudged(name, "secret") == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ORDINARY)
def test_only_right_answers_pass_under_many_secrets(name):
    assert [(n, found) for n in range(20) if (found := misjudged(name, str(n)))] == []


@pytest.mark.parametrize("seed", range(8))
def test_drawn_lists_keep_what_random_examples_share(seed):
    source = random.Random(seed)

    def example():
        values = sorted(source.sample(range(1, 90), length := source.randint(3, 9)))
        weights = [source.random() for _ in values]
        return values, [w / sum(weights) for w in weights], source.randrange(length)

    for values, weights, index in drawn(echo, [example() for _ in range(3)], str(seed)):
        assert values == sorted(set(values)) and all(type(v) is int and v > 0 for v in values)
        assert len(weights) == len(values) and sum(weights) == pytest.approx(1)
        assert 0 <= index < len(values)


@pytest.mark.parametrize("seed", range(4))
def test_drawn_matrices_stay_symmetric_and_positive_definite(seed):
    roots = [np.random.default_rng(seed).normal(size=(n + 2, n)) for n in (2, 3)]
    matrices = [m for (m,) in drawn(echo, [root.T @ root for root in roots], str(seed))]
    assert len(matrices) > 10
    assert all(np.allclose(m, m.T) and np.linalg.eigvalsh(m)[0] > 0 for m in matrices)


def test_a_drawn_frame_keeps_its_types_categories_and_index():
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(list("abcabcab"), list("abcd")),
            "size": pd.array([1, 5, None, 9, 3, 7, 2, 8], "Int64"),
            "day": pd.date_range("2024-01-01", periods=8),
        },
        index=pd.Index(list("stuvwxyz"), name="id"),
    )
    for (other,) in drawn(echo, [frame]):
        assert other.dtypes.equals(frame.dtypes) and other.index.name == "id"
        assert other.index.is_unique and other.day.is_monotonic_increasing


def test_a_case_is_empty_only_if_an_example_is():
    assert all(values for (values,) in drawn(echo, [[4], [1, 8, 3, 5]]))


def test_valid_narrows_what_is_drawn():
    cases = drawn(echo, [[4, 9], [1, 8, 3, 5, 30]], valid=lambda values: sum(values) % 2)
    assert all(sum(values) % 2 for (values,) in cases)


def test_a_case_on_which_the_model_never_ends_is_dropped():
    def halvings(n):
        steps = 0
        while n != 1:
            n, steps = (n // 2 if n % 7 else n), steps + 1
        return steps

    assert all(n % 7 for (n,) in drawn(halvings, [5, 40, 90]))


def test_a_case_on_a_boundary_that_no_example_is_on_is_dropped():
    def above(values):
        return [value > 5 for value in values]

    assert all(5 not in values for (values,) in drawn(above, [[1, 9, 4], [8, 2, 2, 7]]))


def test_a_boundary_that_an_example_is_on_is_tried():
    def above(values):
        return [value > 5 for value in values]

    assert any(5 in values for (values,) in drawn(above, [[1, 9, 5], [8, 2, 2, 7]]))


def test_a_counterexample_stays_like_the_examples():
    def spread(values):
        return values[-1] - values[0]

    suite = Suite(Exercise(spread, like=[[2, 5, 9], [3, 4, 8, 20, 31, 40]]), "secret")
    (values,) = judge_exercise(suite, 1, [Local(max)]).counterexample.args
    assert len(values) == 3 and values == sorted(set(values)) and values[0] >= 2


def first_rows(values, share):
    return values[: int(share * len(values))]


@pytest.mark.parametrize("length, share", [(12, 0.25), (10, 0.3), (150, 0.2)])
def test_a_share_of_the_rows_stays_whole_if_no_example_rounds_it(length, share):
    cases = drawn(first_rows, [(random.Random(0).sample(range(999), length), share)])
    assert len({share for _, share in cases}) > 1
    assert all((share * len(values)).is_integer() for values, share in cases)


def test_a_share_is_rounded_if_an_example_rounds_it():
    cases = drawn(first_rows, [([5, 1, 8, 3, 9, 2, 7], 0.5)])
    assert not all((share * len(values)).is_integer() for values, share in cases)


def test_a_rate_is_not_taken_for_a_share():
    def step(values, rate):
        return [rate * value for value in values]

    cases = drawn(step, [([5, 1, 8, 3, 9, 2, 7, 4, 12, 6], 0.1)])
    assert len({len(values) for values, _ in cases}) > 1


def test_no_case_asks_whether_a_bound_is_included_unless_an_example_does():
    def evens(low, high):
        return [n for n in range(low, high) if n % 2 == 0]

    assert all(high % 2 for _, high in drawn(evens, [(2, 9), (5, 21), (10, 41)]))
    assert not all(high % 2 for _, high in drawn(evens, [(2, 9), (5, 21), (10, 40)]))


def test_no_result_is_zero_unless_an_example_has_that_result():
    def gain(values):
        return max(0, *values)

    like = [[-30, -4, 2], [-25, 1, -9]]
    assert all(max(values) > 0 for (values,) in drawn(gain, like))
    assert any(max(values) < 0 for (values,) in drawn(gain, [*like, [-3, -8, -1]]))


def test_a_warning_from_the_garbage_of_other_code_drops_no_case():
    class Unclosed:
        def __del__(self):
            warnings.warn("unclosed", ResourceWarning, stacklevel=1)

    def littered(values):
        if values[0] == 2:
            garbage = Unclosed()
            garbage.cycle = garbage
            del garbage
            if gc.isenabled():  # as may happen at any allocation
                gc.collect(0)
        return sum(values)

    with warnings.catch_warnings(action="ignore"):
        assert screen_of(Exercise(littered, like=[[3, 1, 4]])).run(([2, 1, 4],))
        gc.collect()
