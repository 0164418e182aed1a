"""What is said of wrong answers to exercises that declare little or nothing."""

import numpy as np
import pandas as pd
import pytest

from graders.judge import Exercise, Group, Mistake, Oversight, Variable, at_most
from graders.judge.judge import judge_exercise
from graders.judge.local import Local
from graders.judge.suite import Suite
from graders.kit.messages import Words

SHARES = np.array([[0.25, 0.75], [0.6, 0.4], [0.125, 0.875]])
TABLE = pd.DataFrame({"a": [1.5, 2.5, 4.0], "b": [7.0, 8.25, 3.0]}, index=[30, 10, 20])


def verdict(exercise, answer):
    return judge_exercise(Suite(exercise, "secret"), 1, [Local(answer)])


def hint(exercise, answer):
    return verdict(exercise, answer).worded(Words("en")).hint


@pytest.mark.parametrize(
    ("right", "answer", "name"),
    [
        (SHARES, SHARES.ravel(), "reshaped"),
        (SHARES, SHARES[-1], "one-slice"),
        (SHARES, SHARES.mean(axis=0), "other-dimensions"),
        (SHARES, SHARES[:2], "too-short"),
        (SHARES, np.tile(SHARES, 2), "too-long"),
        (SHARES, {"a": 1}, "other-type"),
        (SHARES, np.where(SHARES > 0.8, np.nan, SHARES), "missing-values"),
        (SHARES, SHARES.astype(int), "lost-decimals"),
        (SHARES, SHARES * [[4], [5], [8]], "not-proportions"),
        (SHARES * 3, SHARES * [3, 0], "zeros-left"),
        (SHARES, SHARES[[0, 0, 0]], "equal-rows"),
        ((SHARES, SHARES), SHARES, "other-parts"),
        ({"p": SHARES[0], "q": 1}, {"p": np.array([0.9, 0.3]), "q": 1}, "only-key"),
        (TABLE, TABLE.rename(columns=str.upper), "other-names"),
        (TABLE, TABLE[["b", "a"]], "column-order"),
        (TABLE, TABLE[["a"]], "missing-columns"),
        (TABLE, TABLE.assign(c=0), "extra-columns"),
        (TABLE, TABLE.sort_index(), "row-order"),
        (TABLE, TABLE[1:], "missing-rows"),
        (TABLE, TABLE.assign(b=[1, 9, 2]), "only-column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_table_is_told_what_it_shows(right, answer, name):
    assert verdict(Variable("v", right), answer).mistake == name


@pytest.mark.parametrize("right", [SHARES, TABLE, TABLE["a"]], ids=["array", "frame", "series"])
def test_any_result_gets_a_verdict(right):
    odd = [SHARES.astype(str), SHARES * 1j, np.full((3, 2), None), np.empty((3, 0)), 3, [], "a"]
    odd += [TABLE.astype(str), TABLE[["a", "a"]], TABLE.stack(), TABLE.map(lambda x: [x])]
    odd += [[[1], [2, 3]], SHARES * np.inf, [[10**400] * 2] * 3, TABLE.set_axis([None] * 3)]
    assert {verdict(Variable("v", right), answer).score for answer in odd} == {0}


def distinct(values):
    return len(set(values))


def counting(*mistakes):
    close = [([200_000, 200_001],), ([5, 300_000.5, 300_001],)]
    drawn = Group("Drawn", 1, draw=lambda r: ([r.randrange(9) for _ in range(r.randint(1, 9))],))
    edges = Group("Edges", 1, cases=[([],), *close])
    return Exercise(distinct, groups=[drawn, edges], mistakes=mistakes)


def test_an_answer_that_is_right_where_a_mistake_is_wrong_is_not_named_after_it():
    exercise = counting(Mistake("length", "You count repeats.", len))
    assert verdict(exercise, len).mistake == "length"
    repeats = next(c.args for c in Suite(exercise, "secret").cases if len(*c.args) > c.accepted[0])
    nearly = verdict(exercise, lambda v: distinct(v) if (v,) == repeats else len(v))
    assert nearly.mistake != "length"


def test_close_numbers_are_named_before_a_wider_kind_of_input():
    exercise = counting(Oversight("few", "Only short lists.", lambda values: len(values) < 4))
    assert verdict(exercise, lambda v: len({f"{x:.4g}" for x in v})).mistake == "only-close"


def test_an_oversight_is_followed_by_what_its_error_means():
    exercise = counting(Oversight("empty", "Only the empty list.", lambda values: not values))
    said = hint(exercise, lambda values: distinct(values) * len(values) / len(values))
    assert said.startswith("Only the empty list. Your code divides by zero")


def test_an_unmet_requirement_gives_its_own_hint():
    def small(found):
        return [at_most(found, 100, "It", hint="Far too large."), at_most(found, 10, "It")]

    exercise = Variable("v", 5, holds=small)
    assert (hint(exercise, 500), hint(exercise, 50)) == ("Far too large.", None)
