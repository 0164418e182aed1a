"""What a lone example shows by chance freezes no argument, and what it may promise is kept."""

import bisect

import numpy as np
import pandas as pd

from tests.judge.test_like_fairness import drawn, echo


def test_a_rate_that_is_also_in_an_array_varies():
    def ridge(alpha, X, y):
        return np.linalg.solve(X.T @ X + alpha * np.eye(2), X.T @ y)

    X = np.array([[1.0, 2.0], [2.0, 0.5], [3.0, 1.5], [4.5, 3.0], [0.5, 1.0]])
    cases = drawn(ridge, [(0.5, X, np.array([3.0, 2.5, 5.0, 8.0, 1.0]))])
    assert len({alpha for alpha, _, _ in cases}) > 3


def test_a_value_that_is_looked_for_stays_in_its_list():
    def rank(values, value):
        return 1 + bisect.bisect_left(sorted(values), value)

    assert all(x in values for values, x in drawn(rank, [([2.5, 0.5, 4.25, 1.5, 3.5], 2.5)]))


def test_a_count_of_steps_that_equals_a_length_varies():
    def halved(values, steps):
        return [value / 2**steps for value in values]

    assert any(steps != len(values) for values, steps in drawn(halved, [([1.5, 9.25, 4.0], 3)]))


def test_a_number_stays_a_length_if_it_is_named_so_or_the_model_needs_it():
    def mean(values, n):
        return sum(values) / n

    def total(values, upto):
        return sum(values[i] for i in range(upto))

    for model in (mean, total):
        assert all(n == len(values) for values, n in drawn(model, [([15, 92, 40, 7, 33], 5)]))


def test_a_list_with_one_repeated_number_varies():
    cases = drawn(echo, [[1.0, 0.7, 0.65, 0.7]])
    assert len({x for (values,) in cases for x in values}) > 6


def test_a_list_of_four_is_not_always_of_four():
    assert {len(values) for (values,) in drawn(echo, [[1.0, 0.7, 0.65, 0.8]])} == {2, 4}


def test_a_short_list_of_labels_keeps_them_all():
    cases = drawn(echo, [([0, 1, 1], [2.5, 0.25, 7.0])])
    assert all({*labels} == {0, 1} for labels, _ in cases)


def test_identifiers_are_not_always_the_numbers_of_the_rows_but_days_are():
    def columns(name):
        frame = pd.DataFrame({name: [1, 2, 3, 4], "cost": [2.5, 9.0, 4.25, 1.0]})
        return [list(other[name]) for (other,) in drawn(echo, [frame])]

    assert all(days == [1, 2, 3, 4] for days in columns("day"))
    assert all(ids == sorted({*ids}) for ids in columns("id"))
    assert any(ids[-1] > len(ids) for ids in columns("id"))


def test_a_frame_with_a_duplicate_row_is_not_only_permuted():
    frame = pd.DataFrame(
        {"name": list("abacde"), "age": [31, None, 31, 45, 22, 58], "city": list("pqprqp")}
    )
    frames = [other for (other,) in drawn(echo, [frame])]
    assert len({frozenset(other.age.dropna()) for other in frames}) > 3
    assert any(other.duplicated().any() for other in frames)


def test_steps_matter_in_some_cases_though_the_example_has_settled():
    def spread(values, steps):
        for _ in range(steps):
            values = [max(values[n : n + 2]) for n in range(len(values))]
        return values

    cases = drawn(spread, [([5.25, 1.5, 7.0, 9.5, 2.0], 5)])
    assert any(spread(values, steps) != spread(values, 5) for values, steps in cases)


def test_a_first_or_last_item_that_several_examples_share_is_kept():
    cases = drawn(echo, [([0, 7, 3, 12], [4, 9, -1]), ([0, 5, 20], [8, 2, 6, -1])])
    assert len(cases) > 10 and all(a[0] == 0 and b[-1] == -1 for a, b in cases)
