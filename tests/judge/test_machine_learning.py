"""Exercises on tables, classes, properties and variables, judged without a sandbox."""

import functools
import json
import random

import numpy as np
import pandas as pd
import pytest

from graders.authoring.chance import risks
from graders.judge import Exercise, Group, Hidden, Variable, at_least, required
from graders.judge.exercise import DeclarationError
from graders.judge.judge import judge_exercise
from graders.judge.local import Local
from graders.judge.properties import PropertyError
from graders.judge.public import public_checks
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.selfcheck import self_check


def matrix(r):
    rng = np.random.default_rng(r.getrandbits(64))
    return (rng.normal(size=(r.randint(3, 30), r.randint(2, 5))) * 10,)


def centred(X):
    return X - X.mean(axis=0)


def halves(X):
    return X / 2


def means(table):
    return table.groupby("kind")["value"].mean()


def sales(r):
    n = r.randint(6, 20)
    return (pd.DataFrame({"kind": r.choices("abc", k=n), "value": r.choices(range(99), k=n)}),)


def on(reference, draw=matrix, **options):
    return Exercise(reference, groups=[Group("Drawn", 1, draw=draw, count=12)], **options)


def judged(exercise, answer):
    return judge_exercise(Suite(exercise, "secret"), 1, [Local(answer)]).worded(Words("en"))


def checked(exercise, **namespace):
    checks = json.loads(json.dumps(public_checks([exercise])))
    return self_check(exercise.name, checks, namespace, "en")


def in_place(X):
    X -= X.mean(axis=0)


@pytest.mark.parametrize(
    ("exercise", "answer", "mistake", "told"),
    [
        (on(centred), lambda X: X - X.mean(axis=1, keepdims=True), "axis", "first difference"),
        (on(centred), lambda X: X - X.mean(), "axis", "first difference"),
        (on(centred), lambda X: centred(X).T, "transposed", ""),
        (on(centred), in_place, "in-place", "The type is `None`"),
        (on(centred), lambda X: 2 * centred(X), "factor", "at `[0, 0]`"),
        (on(centred), lambda X: centred(X).astype("f4"), "single-precision", ""),
        (
            on(centred),
            lambda X: centred(X).ravel(),
            "reshaped",
            "The shape is `(1,)`; `(1, 1)` was",
        ),
        (on(halves), lambda X: X // 2, "integer-division", "`0.0`, where `0.5`"),
        (on(means, sales), lambda t: means(t).to_numpy(), "lost-index", "The index is `[0]`"),
    ],
)
def test_a_common_slip_is_named_and_shown_on_a_small_table(exercise, answer, mistake, told):
    verdict = judged(exercise, answer)
    found = verdict.counterexample
    assert (verdict.score, verdict.mistake) == (0, mistake) and told in found.text
    assert len(found.tables[0].rows) <= 3 and len(found.tables[0].rows[0]) <= 3
    imports, _, call = found.code.rpartition("; ")
    exec(imports, scope := {exercise.name: lambda *args: args})
    assert np.shape(eval(call, scope)[0]) == np.shape(found.args[0])
    report = checked(exercise, **{exercise.name: answer})
    assert not report.passed and "<table" in report._repr_html_()
    assert not mistake or verdict.hint in repr(report)


def test_the_wrong_part_of_a_result_is_named():
    def summary(X):
        return {"rows": len(X), "means": X.mean(0)}

    found = judged(on(summary), lambda X: summary(X) | {"rows": 0}).counterexample
    assert "item `['rows']` of the result. The value is `0`; `1` was" in found.text


def test_right_answers_in_other_styles_pass():
    assert judged(on(centred), lambda X: centred(X).tolist()).score == 1
    assert judged(on(centred), lambda X: centred(pd.DataFrame(X))).score == 1
    assert judged(on(centred, rtol=1e-4, atol=1e-4), lambda X: centred(X.astype("f4"))).score == 1
    assert checked(on(centred, atol=1e-4), centred=lambda X: centred(X.astype("f4"))).passed


def test_rows_are_dropped_in_step_and_infinities_do_not_stop_the_shrinker():
    def weighted(X, y):
        return X.T @ y

    def draw(r):
        return np.ones((10_000, 100)) * r.random(), np.arange(10_000.0)

    exercise = Exercise(weighted, groups=[Group("Large", 1, draw=draw, count=2)])
    X, y = judged(exercise, lambda X, y: X.T @ y + 1).counterexample.args
    assert (np.shape(X), np.shape(y)) == ((1, 1), (1,))
    assert len(json.dumps(public_checks([exercise]))) < 500_000

    tall = on(centred, lambda r: (np.random.default_rng(r.getrandbits(9)).random((5000, 4)),))
    assert judged(tall, lambda X: X - X.mean(1, keepdims=True)).mistake == "axis"

    def largest(values):
        return max(values)

    exercise = on(largest, lambda r: ([r.random(), float("inf"), r.random()],))
    assert judged(exercise, lambda values: min(max(values), 1e9)).counterexample.code == (
        "largest([float('inf')])"
    )


class Nearest:
    def fit(self, X, y):
        self.centres = np.array([X[y == k].mean() for k in (0, 1)])
        return self

    def predict(self, Z):
        return np.abs(Z[:, None] - self.centres).argmin(axis=1)


def classes(r, gap=6):
    rng = np.random.default_rng(r.getrandbits(64))
    y, truth = np.arange(40) % 2, rng.integers(0, 2, 200)
    return rng.normal(y * gap), y, rng.normal(truth * gap), Hidden(truth)


def accurate(result, X, y, Z, truth):
    return at_least((result == truth).mean(), 0.9, "Accuracy")


def model(draw=classes, holds=accurate):
    return on(Nearest, draw, drive=lambda cls, X, y, Z: cls().fit(X, y).predict(Z), holds=holds)


def predicting(predict):
    return type("Nearest", (Nearest,), {"predict": lambda self, Z: predict(self, Z)})


def test_a_property_is_measured_on_labels_that_no_release_holds():
    exercise = model()
    assert judged(exercise, predicting(lambda m, Z: list(m.centres.mean() < Z))).score == 1
    guess = predicting(lambda m, Z: np.random.default_rng().integers(0, 2, len(Z)))
    first, second = judged(exercise, guess), judged(exercise, guess)
    assert (
        first == second and "was measured, and at least `0.9` is asked" in first.counterexample.text
    )
    assert len(first.counterexample.args) == 3 and not first.counterexample.expected
    for result in (1, [1], np.ones((200, 1)), None, ["a"] * 200, np.full(200, np.nan)):
        misshapen = predicting(lambda m, Z, result=result: result)
        assert judged(exercise, misshapen).score == 0
        assert not checked(exercise, Nearest=misshapen).passed
    assert "only assessed at grading" in repr(checked(exercise, Nearest=guess))
    for args, accepted, *_ in public_checks([exercise])["Nearest"]["cases"]:
        assert len(args["tuple"]) == 3 and accepted == [None]


def test_a_faulty_property_is_never_the_students_fault():
    with pytest.raises(DeclarationError, match="ZeroDivisionError"):
        Suite(model(holds=lambda *args: 1 / 0), "secret")
    with pytest.raises(DeclarationError, match="returns True, False or at_least"):
        Suite(model(holds=lambda result, *args: result == args[-1]), "secret")
    with pytest.raises(DeclarationError, match="does not satisfy holds"):
        Suite(model(functools.partial(classes, gap=0)), "secret")
    fragile = model(holds=lambda result, *args: required(["a", "b"][result[0]], "A class."))
    with pytest.raises(PropertyError):
        judged(fragile, predicting(lambda m, Z: np.full(len(Z), 7)))
    assert not list(risks(model(), Local(Nearest)))
    assert "are the same" in next(risks(model(lambda r: classes(random.Random(0))), Local(Nearest)))
    (risk,) = risks(model(functools.partial(classes, gap=3.2)), Local(Nearest))
    assert "can miss the threshold" in risk


@pytest.mark.parametrize(
    "asked",
    [
        lambda r, v: [required(len(r) == len(v), "Keep all."), required(r == sorted(r), "Sort.")],
        lambda r, v: [r == sorted(r), len(r) == len(v)][::-1],
    ],
    ids=["sentences", "bools"],
)
def test_shrinking_keeps_to_the_requirement_that_failed(asked):
    def ordered(values):
        return sorted(values)

    exercise = on(ordered, lambda r: (r.sample(range(1, 99), 8),), holds=asked)
    found = judged(exercise, lambda v: sorted(v)[::-1] if len(v) > 2 else [*v, 99]).counterexample
    assert len(found.args[0]) == 3


def test_an_error_of_the_drive_on_a_wrong_result_is_not_the_codes():
    forgetful = type("Nearest", (Nearest,), {"fit": lambda self, X, y: None})
    told = "does not give what was asked. `cls().fit(X, y).predict(Z)` raises `AttributeError"
    assert told in judged(model(), forgetful).counterexample.text
    assert told in repr(checked(model(), Nearest=forgetful))


def test_an_error_of_the_code_under_a_drive_is_the_codes():
    found = judged(model(), predicting(lambda m, Z: 1 / 0)).counterexample
    assert "your code raises `ZeroDivisionError" in found.text


def test_each_group_has_its_own_margin_and_points():
    def tier(bar):
        return Group(f"{bar}", 1, draw=lambda r: (Hidden(bar + r.random() / 1000),), count=1)

    def reaches(result, bar):
        return at_least(result, bar, "Accuracy")

    score = Variable("score", 0.96, groups=[tier(0.5), tier(0.93)], holds=reaches)
    assert not list(risks(score, Local(0.96)))
    assert judged(score, 0.7).score == 0.5


def test_a_variable_is_compared_and_its_value_is_not_released():
    scores = Variable("scores", np.array([0.125, 0.25, 0.5, 0.75]), atol=1e-3)
    assert judged(scores, [0.1251, 0.25, 0.5, 0.75]).score == 1
    assert "The shape is `(3,)`; `(4,)` was" in judged(scores, np.ones(3)).counterexample.text
    assert judged(scores, scores.reference * 100).mistake == "factor"
    assert checked(scores, scores=np.zeros(4)).passed and not checked(scores, scores=None).passed
    assert "still to be written" in repr(checked(scores))


def test_unseeded_chance_is_the_same_on_both_sides_and_the_self_check_puts_it_back():
    def noisy(X):
        return X + np.random.rand() + np.random.default_rng().random() + random.Random().random()

    assert judged(on(noisy), noisy).score == 1
    checks = json.loads(json.dumps(public_checks([on(noisy)])))
    state = random.getstate()
    assert self_check("noisy", checks, {"noisy": noisy}).passed and random.getstate() == state
    assert np.random.default_rng().random() != np.random.default_rng().random()


@pytest.mark.parametrize(
    ("bar", "code", "barred"),
    [
        ("numpy.mean", "centred = lambda X: X - np.mean(X, 0)", True),
        ("numpy.mean", "from numpy import mean as m\ncentred = lambda X: X - m(X, 0)", True),
        ("numpy.mean", "def centred(X):\n from numpy import mean as m\n return X - m(X, 0)", True),
        ("numpy.mean", "T = {0: np.mean}\ncentred = lambda X: X - T[0](X, 0)", True),
        ("numpy.mean", "centred = lambda X, f=np.mean: X - f(X, 0)", True),
        ("numpy.mean", "centred = lambda X: X - getattr(np, 'mean')(X, 0)", True),
        ("numpy.mean", "centred = lambda X: X - np.apply_along_axis(np.mean, 0, X)", True),
        ("numpy.subtract", "s = np.subtract\ncentred = lambda X: s(X, X.mean(0))", True),
        ("numpy.ndarray.mean", "centred = lambda X: X - X.mean(0)", True),
        ("numpy.poly1d", "class P(np.poly1d): ...\ncentred = lambda X: P and X - X.mean(0)", True),
        ("scipy", "import scipy.stats as s\ncentred = lambda X: X - s.tmean(X, axis=0)", True),
        ("numpy.mean", "centred = lambda X: X - np.sum(X, 0) / len(X) + 0 * np.median(X)", False),
        ("numpy.sort", "def centred(X):\n [].sort()\n return X - np.mean(X, 0)", False),
    ],
)
def test_a_bar_holds_under_any_alias_but_not_inside_a_library(bar, code, barred):
    exec(code, namespace := {"np": np})
    report = checked(on(centred, bars=[bar]), **namespace)
    assert report.passed != barred and (f"uses `{bar}`" in repr(report)) == barred
