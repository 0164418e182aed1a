"""Results with parts, a forgotten `return self`, tensors, and messages that must be true."""

import sys
import types

import numpy as np
import pandas as pd
import pytest

from graders.judge import Question, Variable, WrongAnswer
from graders.judge.judge import judge_question
from graders.judge.local import Local
from tests.judge.comparing import IN_NOTEBOOK, checked, judged, on


def problem(r):
    rng, n = np.random.default_rng(r.getrandbits(64)), r.randint(4, 9)
    return rng.normal(size=(n, 3)), rng.normal(size=(n, 2)), rng.normal(size=(3, 2))


def step(X, Y, W):
    error = X @ W - Y
    return (error**2).mean(), {"W": X.T @ error / len(X), "b": error.mean(axis=0)}


def changed(**wrong):
    def answer(X, Y, W):
        loss, gradients = step(X, Y, W)
        return loss, gradients | {key: f(gradients[key], X) for key, f in wrong.items()}

    return answer


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (changed(b=lambda b, X: b[None]), 0.9),
        (changed(W=lambda W, X: W * len(X)), 0.85),
        (changed(W=lambda W, X: W + X[0, 0]), 0.65),
        (changed(W=lambda W, X: 0 * W, b=lambda b, X: None), 0.35),
        (lambda X, Y, W: (0.0, {"W": W, "b": np.zeros(2)}), 0),
    ],
)
def test_a_result_earns_by_its_parts(answer, score):
    assert judged(on(step, problem), answer).score == score


def test_a_constant_part_and_an_echo_earn_nothing():
    def described(X, Y, W):
        return X, 3, X.sum(), Y.sum()

    assert judged(on(described, problem), lambda X, Y, W: (X, 3, X[0, 0], Y[0, 0])).score == 0


def test_parts_earn_nothing_in_a_declaration_outside_the_notebook():
    assert judged(on(step, problem, model=None), changed(W=lambda W, X: W + X[0, 0])).score <= 0.25


def test_a_variable_earns_by_its_parts():
    exercise = Variable("scores", {"train": 0.93, "test": 0.81}, model=IN_NOTEBOOK)
    assert judged(exercise, {"train": 0.93, "test": 0.5}).score == 0.5


class Centre:
    def fit(self, X):
        self.mean = X.mean(axis=0)
        return self

    def transform(self, X):
        return X - self.mean


class Forgetful:
    def fit(self, X):
        self.mean = X.mean(axis=0)

    def transform(self, X):
        return X - self.mean


class AlsoWrong:
    fit = Forgetful.fit

    def transform(self, X):
        return X


CENTRE = on(Centre, problem, drive=lambda cls, X, Y, W: cls().fit(X).transform(X))


def test_a_forgotten_return_self_is_named_and_costs_little():
    verdict = judged(CENTRE, Forgetful)
    assert (verdict.score, verdict.mistake) == (0.9, "return-self")
    assert "`return self`" in repr(checked(CENTRE, Forgetful))
    assert Forgetful().fit(np.ones((1, 1))) is None


def test_a_forgotten_return_self_does_not_excuse_the_rest():
    assert judged(CENTRE, AlsoWrong).score == 0


class Tensor:
    """What matters of torch's: it gives no array while it requires a gradient."""

    def __init__(self, values, requires_grad=False):
        self._values, self.requires_grad = np.array(values), requires_grad
        self.ndim = self._values.ndim

    def detach(self):
        return Tensor(self._values)

    def cpu(self):
        return self

    def numpy(self):
        assert not self.requires_grad
        return self._values

    def tolist(self):
        return self._values.tolist()

    def doubled(self):
        return Tensor(2 * self._values, self.requires_grad)


@pytest.fixture
def torch(monkeypatch):
    module = types.ModuleType("torch")
    vars(module).update(Tensor=Tensor, tensor=Tensor, manual_seed=lambda seed: None)
    monkeypatch.setitem(sys.modules, "torch", module)


def test_tensors_cross_as_arrays(torch):
    def products(X, Y, W):
        return Tensor(X @ W, requires_grad=True), Tensor(X.sum(), requires_grad=True)

    assert judged(on(products, problem), lambda X, Y, W: (X @ W, X.sum())).score == 1
    wrong = judged(on(products, problem), lambda X, Y, W: (Tensor((X @ W).ravel()), X.sum()))
    assert "The shape is" in wrong.counterexample.text


def test_a_tensor_as_an_argument_stays_a_tensor(torch):
    def doubled(x):
        return x.doubled()

    exercise = on(doubled, lambda r: (Tensor([r.random(), 1], requires_grad=True),))
    assert judged(exercise, doubled).score == 1
    assert checked(exercise, doubled).passed


DAY = pd.Timestamp("2025-08-12")
LONG = "a" * 400


@pytest.mark.parametrize(
    ("got", "expected", "told"),
    [
        (
            pd.Series(["2025-08-12"]),
            pd.Series([DAY]),
            "yours is text, and the expected one is a da",
        ),
        (pd.Series([1], ["2025-08-12"]), pd.Series([1], [DAY]), "yours is text"),
        (pd.Series([DAY.date()]), pd.Series([DAY]), "yours is a day with no time"),
        (pd.Series(["1"]), pd.Series([1]), "yours is text, and the expected one is a number"),
        ("1", 1, "yours is text"),
        (LONG + "b", LONG + "c", "`…aaaaaaaaaab`, instead of `…aaaaaaaaaac`"),
        (
            pd.Series(0, [*range(30), 31]),
            pd.Series(0, range(31)),
            "position 30, the index has `31`",
        ),
    ],
)
def test_values_that_read_alike_are_told_apart(got, expected, told):
    assert told in judged(Variable("x", expected), got).counterexample.text


def test_a_table_in_a_tuple_is_told_its_real_shape():
    exercise = Variable("split", (np.ones((8, 3)), np.ones(8)))
    told = repr(checked(exercise, (np.ones(8), np.ones((8, 3)))))
    assert "item `[0]`" in told and "`(8, 3)` was expected" in told


def test_free_lengths_are_not_told_to_be_equal():
    exercise = on(twenty_rows, problem, holds=lambda result, X, Y, W: True)
    assert "dimensions should be 2" in judged(exercise, lambda *_: np.ones(2)).counterexample.text


def twenty_rows(X, Y, W):
    return np.ones((20, 2))


@pytest.mark.parametrize("answer", ["B", "b"])
def test_a_question_may_have_capital_letters(answer):
    mistakes = [WrongAnswer("first", "Not A.", "A")]
    question = Question("q", "B", choices="ABC", hint="No.", mistakes=mistakes)
    assert judge_question(question, 1, [Local(answer)]).score == 1
    assert judge_question(question, 1, [Local("a")]).mistake == "first"
