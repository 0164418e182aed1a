"""With no mistake declared, an answer that is one slip away from the model is told which kind."""

import numpy as np
import pandas as pd
import pytest

from graders.judge import required
from graders.judge.exercise import ModelAnswer
from graders.reports.lessons import signs
from tests.judge.comparing import judged, on


def numbers(r):
    return r.choices(range(9), k=r.randint(5, 12)), r.randint(2, 4)


def matrix(r):
    return (np.random.default_rng(r.getrandbits(64)).normal(size=(r.randint(4, 9), 3)),)


def tables(r):
    return tuple(pd.DataFrame({"k": r.sample("abcde", 3), x: r.sample(range(99), 3)}) for x in "xy")


def declared(source, draw, lines=range(1, 99), **options):
    exec(source, scope := {"np": np})
    return on(scope["f"], draw, 20, ModelAnswer(source, frozenset(lines)), **options)


ABOVE = "def f(xs, k):\n    kept = [x for x in xs if x > k]\n    return sum(kept) / k"
SCALED = "def f(X):\n    return (X - X.mean(axis=0)) / X.std(axis=0)"
HALVING = """
def f(xs, k):
    n, seen = 10 * sum(xs), [k]
    while n > 1:
        n, k = n // 3, k * k % 7
        seen += [n]
    return sum(seen)
"""


@pytest.mark.parametrize(
    ("source", "draw", "answer", "kind"),
    [
        (ABOVE, numbers, lambda xs, k: sum(x for x in xs if x >= k) / k, "boundary"),
        (ABOVE, numbers, lambda xs, k: sum(xs) / k, "condition"),
        (SCALED, matrix, lambda X: (X - X.mean(0)) / X.std(0, ddof=1), "ddof"),
        (SCALED, matrix, lambda X: (X - X.mean(0)) / X.std(), "axis"),
        (SCALED, matrix, lambda X: X / X.std(0), "term"),
        ("def f(X):\n    return (X**2).sum(1)", matrix, lambda X: X.sum(1), "function"),
        ("def f(a, b):\n    return a.merge(b, how='left')", tables, pd.merge, "join"),
    ],
)
def test_a_slip_is_named_by_its_kind(source, draw, answer, kind):
    verdict = judged(declared(source, draw), answer)
    assert verdict.mistake == f"slip-{kind}" and 0.25 <= verdict.score < 1
    assert "as if" in verdict.hint and "`" not in verdict.hint


def test_an_answer_that_differs_from_the_slip_on_one_case_is_not_named_for_it():
    def answer(xs, k):
        return sum(x for x in xs if x >= k) / k + (len(xs) == 12)

    assert not str(judged(declared(ABOVE, numbers), answer).mistake).startswith("slip")


def test_the_lines_that_are_given_to_students_have_no_slip():
    verdict = judged(declared(ABOVE, numbers, [3]), lambda xs, k: sum(x for x in xs if x >= k) / k)
    assert verdict.mistake != "slip-boundary"


def test_a_slip_in_a_method_is_named():
    source = "class f:\n    def fit(self, X):\n        return np.std(X, axis=0)"
    exercise = declared(source, matrix, drive=lambda cls, X: cls().fit(X))
    answer = type("f", (), {"fit": lambda self, X: X.var(0)})
    assert judged(exercise, answer).mistake == "slip-statistic"


def test_slips_that_never_end_or_fill_the_memory_are_stopped():
    assert judged(declared(HALVING, numbers), lambda xs, k: sum(xs) + 0.5).score == 0


MASKED = "def f(X):\n    h = np.maximum(X, 0)\n    return (X + 2) * (h > 0)"
MEANS = "def f(X):\n    return np.mean(X**2), X.T @ X[:, 0] / len(X)"
NUMBERED = "def f(xs, k):\n    return [n * x for n, x in zip(range(1, len(xs) + 1), xs)]"
BETWEEN = "def f(xs, k):\n    return sum(x for x in xs if x > k) + sum(x < 7 for x in xs)"


@pytest.mark.parametrize(
    ("source", "draw", "answer", "kind"),
    [
        (MASKED, matrix, lambda X: X + 2, "condition"),
        (MEANS, matrix, lambda X: (np.sum(X**2), X.T @ X[:, 0]), "mean-sum"),
        (NUMBERED, numbers, lambda xs, k: [n * x for n, x in enumerate(xs)], "off-by-one"),
        (BETWEEN, numbers, lambda xs, k: sum(x * (x >= k) + (x <= 7) for x in xs), "boundary"),
        ("def f(X):\n    return X + 2 * X**2", matrix, lambda X: X + 2 * len(X) * X**2, "size"),
        ("def f(X):\n    return np.arctan2(X, 2)", matrix, lambda X: np.arctan2(2, X), "swap"),
    ],
)
def test_the_hint_is_true_of_the_whole_behaviour(source, draw, answer, kind):
    assert judged(declared(source, draw), answer).mistake == f"slip-{kind}"


def test_a_wrong_result_matters_more_than_a_changed_argument():
    def answer(X):
        X /= X.std(0)
        return X

    verdict = judged(declared(SCALED, matrix), answer)
    assert verdict.mistake == "slip-term"


def test_an_unmet_requirement_does_not_read_as_a_fact():
    def holds(result, *args):
        return required(result == sorted(result), "It is sorted.")

    exercise = declared("def f(xs, k):\n    return sorted(xs)", numbers, holds=holds)
    assert "not met: “It is sorted.”" in judged(exercise, lambda xs, k: xs).counterexample.text


def test_two_tables_that_are_wrong_in_different_ways_are_not_one_fault():
    def table(name):
        def f(xs, k):
            return pd.DataFrame({"name": [name] * 3, "k": k})

        return f

    exercise = on(table("right"), numbers)
    one, again, other = (set(signs(judged(exercise, table(name)))) for name in "aab")
    assert one == again and not one & other


def test_the_one_wrong_part_beside_an_array_is_pointed_out():
    verdict = judged(declared(MEANS, matrix), lambda X: (np.sin(X[0, 0]), X.T @ X[:, 0] / len(X)))
    assert "only item `[0]`" in verdict.hint
