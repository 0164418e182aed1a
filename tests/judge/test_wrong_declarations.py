"""A slip in a declaration on tables is told with its remedy, and a student's is told truly."""

import numpy as np
import pandas as pd
import pytest

from graders.judge import Exercise, Group, Hidden, Mistake, Variable, at_least
from graders.judge.exercise import DeclarationError
from graders.judge.idle_bars import refuse_idle_bars
from graders.judge.judge import judge_exercise
from graders.judge.local import Local, lax_property
from graders.judge.public import public_checks
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.selfcheck import self_check


def matrix(r):
    return (np.random.default_rng(r.getrandbits(64)).random((r.randint(2, 4), r.randint(2, 4))),)


def labelled(r):
    return *matrix(r), Hidden(1)


def shares(X):
    return X / X.sum(axis=1, keepdims=True)


def only_if_square(X):
    return X / X.sum(axis=1)


def no_return(X):
    X.sum()


def on(reference=shares, draw=matrix, **options):
    return Exercise(reference, groups=[Group("Drawn", 1, draw=draw, count=12)], **options)


@pytest.mark.parametrize(
    ("declare", "remedy"),
    [
        (lambda: refuse_idle_bars([on(bars=["np.linalg.lstsq"])]), 'write "numpy.linalg.lstsq"'),
        (lambda: refuse_idle_bars([on(bars=["lstsq"])]), 'as in ".*linalg.lstsq"'),
        (lambda: refuse_idle_bars([on(bars=["scikit-learn"])]), "by its import path"),
        (lambda: refuse_idle_bars([on(bars=["numpy.lstsq"])]), "does not exist"),
        (lambda: refuse_idle_bars([on(bars=["numpy"])]), "cannot lose numpy"),
        (lambda: on(bars=[np.linalg.lstsq]), "by its import path, as text"),
        (lambda: on(rtol=1e-3, scale=lambda X: 2), "rtol= replaces scale="),
        (lambda: on(only_if_square), r"line \d+: only_if_square.*broadcast"),
        (lambda: on(valid=lambda X: X > 0), r"one bool: use .all\(\)"),
        (lambda: on(no_return), "add a return"),
        (lambda: on(draw=lambda r: (r.normal(),)), r"default_rng\(random.getrandbits"),
        (lambda: on(draw=lambda r: np.eye(2)), r"Write \(X,\) for"),
        (lambda: on(draw=labelled, holds=lambda got, y: True), "the result, then a whole case"),
        (lambda: on(drive=lambda f: f()), "drive= gets the answer, then a case"),
        (lambda: on(holds=lambda got, X: at_least(got, 0, "It")), "a bound is on one number"),
        (lambda: on(holds=lambda got, X: at_least(1, "It", 0)), "its bound, then its name"),
        (lambda: on(mistakes=[Mistake("m", "", 2)]), "with a wrong function"),
        (lambda: Variable("v", 1, mistakes=[Mistake("m", "", shares)]), "with a wrong value"),
        (lambda: Variable("v", 1, groups=[Group("G", 1, draw=matrix)]), "drive=lambda model"),
        (lambda: Group("G", 1, cases=np.eye(2)), "cases= lists tuples"),
        (lambda: Exercise(shares, groups=Group("G", 1, draw=matrix)), r"groups=\[Group"),
    ],
)
def test_a_wrong_declaration_is_refused_in_one_line(declare, remedy):
    with pytest.raises(DeclarationError, match=remedy) as refused:
        public_checks([declare()])
    assert "\n" not in str(refused.value)


def test_a_package_that_is_not_installed_may_be_barred():
    assert on(bars=["not_installed"]).barred_packages == ["not_installed"]


def test_a_property_that_zeros_meet_is_reported():
    def problems(holds):
        return list(lax_property(Suite(on(holds=holds), "secret")))

    assert problems(lambda got, X: (got >= 0).all())
    assert not problems(lambda got, X: np.allclose(got.sum(axis=1), 1))


def test_an_answer_on_a_frame_is_blamed_only_for_what_it_does():
    def totals(sales):
        return sales.groupby("shop")["price"].sum()

    def draw(r):
        return (pd.DataFrame({"shop": r.choices("abc", k=5), "price": r.random(), "day": 1}),)

    def judged(answer):
        suite = Suite(on(totals, draw), "secret")
        return judge_exercise(suite, 1, [Local(answer)]).worded(Words("en"))

    misspelt = judged(lambda sales: sales.drop(columns="day").groupby("Shop").sum())
    assert "KeyError: 'Shop'" in misspelt.counterexample.text
    assert judged(lambda sales: sales.groupby("shop")).mistake == "shape"


def test_a_variable_of_another_shape_is_not_told_that_its_form_is_right():
    checks = public_checks([Variable("v", np.eye(3))])
    assert self_check("v", checks, {"v": np.ones((3, 3))}, "en").passed
    assert "`(3, 3)` was expected" in repr(self_check("v", checks, {"v": np.ones((3, 4))}, "en"))
