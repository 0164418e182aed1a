"""The order of rows, the order of columns and the index: overlooked, or named and cheap."""

import numpy as np
import pandas as pd
import pytest

from graders.judge import Variable
from graders.judge.exercise import DeclarationError
from graders.kit.arranging import ARRANGEMENTS, COLUMNS, INDEX, ROWS, arranged
from graders.kit.compare import Tolerance, same
from tests.judge.comparing import IN_NOTEBOOK, checked, judged, on


def sales(r):
    n = r.randint(8, 14)
    return (pd.DataFrame({"city": r.choices("abcd", k=n), "sum": [r.random() for _ in range(n)]}),)


def means(table):
    return table.groupby("city")["sum"].mean()


def large(table):
    return table[table["sum"] > 0.3]


def ranked(table):
    return table.sort_values("sum")


TABLE = pd.DataFrame({"city": list("baba"), "x": [0.3, 0.3, None, 2], "y": [4, 3, 2, 1]})
MEANS = TABLE.groupby("city")["y"].mean()
BOTH = TABLE.groupby(["city", "y"]).sum()


@pytest.mark.parametrize(
    ("got", "expected", "ignore"),
    [
        (TABLE[::-1], TABLE, [ROWS]),
        (TABLE[::-1].reset_index(drop=True), TABLE, [ROWS]),
        (TABLE[["y", "city", "x"]], TABLE, [COLUMNS]),
        (TABLE[1:].reset_index(drop=True), TABLE[1:], [INDEX]),
        (TABLE[:0:-1].reset_index(drop=True)[["y", "x", "city"]], TABLE[1:], ARRANGEMENTS),
        (TABLE.assign(x=[0.1 + 0.2, 0.3 - 1e-13, None, 2])[::-1], TABLE, [ROWS]),
        (MEANS.reset_index(), MEANS, [INDEX]),
        (MEANS.rename("mean"), MEANS.reset_index(), [INDEX]),
        (MEANS[::-1].reset_index(), MEANS, [ROWS, INDEX]),
        (BOTH.reset_index(), BOTH, [INDEX]),
        (BOTH[::-1], BOTH.reset_index(), [ROWS, INDEX]),
        ((1, {"t": TABLE[::-1]}), (1, {"t": TABLE}), [ROWS]),
        ([("b", 2), ("a", 1)], [("a", 1.0), ("b", 2.0)], [ROWS]),
        ([[3, 4], [1, 2]], np.array([[1, 2], [3, 4]]), [ROWS]),
    ],
)
def test_what_is_ignored_is_overlooked(got, expected, ignore):
    assert not same(got, expected)
    assert same(arranged(got, expected, ignore), expected)


@pytest.mark.parametrize(
    ("got", "expected", "ignore"),
    [
        (TABLE[::-1], TABLE, [COLUMNS, INDEX]),
        (TABLE[1:].reset_index(drop=True), TABLE[1:], [ROWS, COLUMNS]),
        (TABLE.assign(y=[1, 2, 3, 4]), TABLE, ARRANGEMENTS),
        (TABLE.iloc[[0, 0, 2, 3]], TABLE, ARRANGEMENTS),
        (MEANS.set_axis(MEANS.index[::-1]), MEANS, ARRANGEMENTS),
        (MEANS.reset_index().assign(city=["b", "a"]), MEANS, ARRANGEMENTS),
        ([1, 1, 2], [1, 2, 2], [ROWS]),
        ((2, 1), (1, 2), [ROWS]),
        (np.array([[2, 1], [4, 3]]), np.array([[1, 2], [3, 4]]), ARRANGEMENTS),
        ("text", TABLE, ARRANGEMENTS),
    ],
)
def test_nothing_else_is_overlooked(got, expected, ignore):
    assert not same(arranged(got, expected, ignore), expected)


def test_rows_are_paired_even_if_an_exact_match_must_give_way():
    loose, expected = Tolerance(0, 0.011), [1.00, 1.01, 1.02]
    assert same(arranged([1.03, 1.01, 1.02], expected, [ROWS], loose), expected, loose)


def test_the_grader_and_the_self_check_both_overlook():
    exercise = on(means, sales, ignore=[ROWS, INDEX])

    def answer(table):
        return table.groupby("city", sort=False, as_index=False)["sum"].mean()

    assert judged(exercise, answer).score == 1
    assert checked(exercise, answer).passed


def test_a_variable_may_have_its_keys_in_a_column():
    exercise = Variable("means", MEANS, ignore=[INDEX])
    assert judged(exercise, MEANS.reset_index()).score == 1
    assert checked(exercise, MEANS.reset_index()).passed


def test_a_wrong_value_is_told_and_not_the_order_that_is_ignored():
    verdict = judged(on(large, sales, ignore=[ROWS]), lambda t: large(t)[::-1].assign(sum=0.5))
    assert verdict.score == 0 and "The first difference is at" in verdict.counterexample.text


@pytest.mark.parametrize(
    ("reference", "answer", "things"),
    [
        (large, lambda t: large(t).reset_index(drop=True), "its index"),
        (large, lambda t: large(t)[::-1], "the order of its rows"),
        (large, lambda t: large(t)[["sum", "city"]], "the order of its columns"),
        (means, lambda t: means(t)[::-1].reset_index(), "the order of its rows and its index"),
        (ranked, lambda t: ranked(t).reset_index(drop=True), "its index"),
    ],
)
def test_a_table_that_is_only_arranged_otherwise_keeps_three_quarters(reference, answer, things):
    verdict = judged(on(reference, sales), answer)
    assert verdict.score == 0.75 and verdict.hint.endswith(f"only by {things}.")
    assert verdict.hint in repr(checked(on(reference, sales), answer))


def test_a_variable_that_is_only_arranged_otherwise_keeps_three_quarters():
    assert judged(Variable("t", TABLE, model=IN_NOTEBOOK), TABLE[::-1]).score == 0.75


def test_a_table_left_unsorted_earns_nothing_where_the_exercise_is_to_sort():
    assert judged(on(ranked, sales), lambda table: table.copy()).score == 0


def test_the_credit_is_only_for_a_notebook_under_partial_credit():
    def answer(table):
        return large(table)[["sum", "city"]]

    assert judged(on(large, sales, model=None), answer).score == 0.5
    assert judged(on(large, sales), answer, partial_credit=False).score == 0


@pytest.mark.parametrize(
    ("ignore", "remedy"), [(["rows order"], 'List some of "row order"'), ("index", r"\['index'\]")]
)
def test_a_misspelt_word_fails_with_the_remedy(ignore, remedy):
    with pytest.raises(DeclarationError, match=remedy):
        on(large, sales, ignore=ignore)
