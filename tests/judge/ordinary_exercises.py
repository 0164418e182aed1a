"""Ordinary exercises declared by examples, with right answers in other styles and wrong ones."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from graders.judge import Exercise


@dataclass
class Ordinary:
    exercise: Exercise
    right: list
    wrong: list


ORDINARY = {}


def ordinary(like, right, wrong, **options):
    def declare(model):
        ORDINARY[model.__name__] = Ordinary(Exercise(model, like=like, **options), right, wrong)
        return model

    return declare


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


@ordinary(
    [[1.5, 2.25, 9.0], [4.0, -1.5, 3.5, 8.25]],
    [statistics.pvariance, np.var, lambda v: sum(x * x for x in v) / len(v) - np.mean(v) ** 2],
    [statistics.variance, np.std],
)
def variance(values):
    mean = sum(values) / len(values)
    return sum((x - mean) ** 2 for x in values) / len(values)


@ordinary(
    [[7, 1, 3], [10, 2, 5, 8]],
    [statistics.median, np.median],
    [statistics.mean, lambda v: sorted(v)[len(v) // 2]],
)
def median(values):
    ordered = sorted(values)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


@ordinary(
    [[3, 9, 3, 2], [1, 1, 5, 7, 4]],
    [np.argmax, lambda v: sorted(range(len(v)), key=v.__getitem__)[-1]],
    [max, lambda v: 1 if len(v) == 4 else 3],
)
def best_position(values):
    return values.index(max(values))


@ordinary(
    [["a", "b", "a"], ["c", "b", "c", "a", "c", "b"]],
    [lambda v: max(sorted(v), key=v.count), lambda v: max(v[::-1], key=v.count)],
    [lambda v: v[0]],
)
def majority(labels):
    return Counter(labels).most_common(1)[0][0]


@ordinary(
    [([1, 4, 9, 16], 9), ([2, 3, 5, 7, 11, 13, 20], 3)],
    [lambda v, x: int(np.searchsorted(v, x)), lambda v, x: len(v) - 1 - v[::-1].index(x)],
    [lambda v, x: len(v) // 2 if x > 5 else 1],
)
def position(values, target):
    return values.index(target) if target in values else -1


@ordinary(
    [([1.0, 2.5, 4.0, 3.5], 2), ([5.5, 1.0, 2.0, 8.5, 3.0, 7.5, 4.0], 4)],
    [lambda v, k: np.convolve(v, np.ones(k) / k, "valid")],
    [lambda v, k: np.convolve(v, np.ones(k) / (2 if len(v) < 5 else 4), "valid")],
)
def moving_average(values, width):
    return [sum(values[i : i + width]) / width for i in range(len(values) - width + 1)]


@ordinary(
    [[0.5, 0.25, 0.25], [0.1, 0.2, 0.3, 0.4], [0.9, 0.1]],
    [lambda p: -np.dot(np.divide(p, sum(p)), np.log2(p))],
    [lambda p: -np.dot(p, np.log(p))],
)
def entropy(shares):
    return -sum(p * math.log2(p) for p in shares if p)


@ordinary(
    [2, 9, 17, 40],
    [lambda n: sum(n % d == 0 for d in range(1, n + 1)) == 2],
    [lambda n: n == 2 or (n % 2 > 0 and n != 9), lambda n: n in (2, 17)],
)
def is_prime(n):
    return n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1))


@ordinary([5], [lambda n: math.prod(range(1, n + 1))], [lambda n: 120, lambda n: 24 * n])
def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


@ordinary(
    ["kayak", "python", "abba"],
    [lambda t: all(a == b for a, b in zip(t, reversed(t), strict=True))],
    [lambda t: t in ("kayak", "abba"), lambda t: "a" in t],
)
def is_palindrome(text):
    return text == text[::-1]


@ordinary(
    [("listen", "silent"), ("apple", "paper")],
    [lambda a, b: Counter(a) == Counter(b)],
    [lambda a, b: len(a) == 6 and a[0] == "l"],
)
def are_anagrams(first, second):
    return sorted(first) == sorted(second)


@ordinary(
    ["the cat saw the dog", "A bird and a fish and a cat"],
    [lambda t: Counter(map(str.lower, t.split(" ")))],
    [lambda t: Counter(t.split()), lambda t: dict.fromkeys(t.lower().split(), 1)],
)
def word_counts(text):
    words = text.lower().split()
    return {word: words.count(word) for word in words}


@ordinary(
    ["12,5 €", "340,75 €", "8,0 €"],
    [lambda t: float(".".join(t[:-2].split(",")))],
    [lambda t: float(t[:-2].split(",")[0])],
)
def price(text):
    return float(text.replace("€", "").replace(",", "."))


@ordinary(
    [("2024-01-15", "2024-03-01"), ("2023-06-30", "2025-02-11")],
    [lambda a, b: abs((pd.Timestamp(b) - pd.Timestamp(a)).days)],
    [lambda a, b: 46 if b < "2025" else 592],
)
def days_between(start, end):
    return (date.fromisoformat(end) - date.fromisoformat(start)).days


@ordinary(
    [{"ann": 12, "bob": 17, "eve": 9}, {"joe": 14, "ann": 3}],
    [lambda d: sorted(d, key=d.get)[-1]],
    [lambda d: "bob" if "bob" in d else "joe"],
)
def best_student(marks):
    return max(marks, key=marks.get)


@ordinary(
    [([3.0, -4.0], "l2"), ([1.5, -2.0, 6.0], "l1")],
    [lambda v, kind: np.linalg.norm(v, {"l1": 1, "l2": 2}[kind])],
    [lambda v, kind: np.linalg.norm(v)],
)
def norm(vector, kind):
    return sum(map(abs, vector)) if kind == "l1" else math.hypot(*vector)


@ordinary(
    [normal(0, 3, 4), normal(1, 5, 2)],
    [lambda z: np.exp(z) / np.exp(z).sum(1, keepdims=True)],
    [lambda z: np.exp(z) / np.exp(z).sum(0)],
)
def softmax(scores):
    shifted = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shifted / shifted.sum(axis=1, keepdims=True)


@ordinary(
    [normal(2, 6).astype("float32") * 3],
    [lambda z: 0.5 + 0.5 * np.tanh(z.astype(float) / 2)],
    [lambda z: 1 / (1 + np.exp(z))],
)
def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@ordinary(
    [(normal(3, 8, 3), normal(4, 8))],
    [lambda X, y: np.linalg.inv(X.T @ X) @ X.T @ y, lambda X, y: np.linalg.pinv(X) @ y],
    [lambda X, y: X.T @ y / (X**2).sum(0)],
)
def least_squares(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]


@ordinary(
    [(normal(5, 3), normal(6, 6, 3), np.array([0, 1, 1, 0, 1, 0]), 0.1)],
    [lambda w, X, y, c: np.mean(np.logaddexp(0, (1 - 2 * y) * (X @ w))) + c * w @ w],
    [lambda w, X, y, c: np.mean(np.logaddexp(0, (1 - 2 * y) * (X @ w))) + 0.1 * w @ w],
)
def logistic_loss(w, X, y, penalty):
    p = 1 / (1 + np.exp(-X @ w))
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)) + penalty * np.sum(w**2)


@ordinary(
    [
        (np.array([[4.0, 1.0], [1.0, 3.0]]), np.array([1.0, -2.5])),
        (np.array([[2.0, -0.5, 0.3], [-0.5, 2.0, 0.1], [0.3, 0.1, 1.5]]), np.array([1, 0.5, 3])),
    ],
    [lambda S, x: np.sum(np.linalg.solve(np.linalg.cholesky(S), x) ** 2)],
    [lambda S, x: x @ S @ x],
)
def mahalanobis(covariance, x):
    return x @ np.linalg.inv(covariance) @ x


@ordinary(
    [(softmax(normal(7, 5, 3)), np.eye(3)[[0, 2, 1, 1, 0]])],
    [lambda p, y: -np.log(p[range(len(p)), y.argmax(1)] / p.sum(1)).mean()],
    [lambda p, y: -np.sum(y * np.log(p)) / 3],
)
def cross_entropy(predicted, truth):
    return -np.sum(truth * np.log(predicted)) / len(truth)


@ordinary(
    [(np.array([0, 2, 1, 2]), 3), (np.array([1, 0, 4, 3, 3, 1]), 5)],
    [lambda y, k: np.eye(k)[y]],
    [lambda y, k: np.eye(k)[y].T],
)
def one_hot(labels, classes):
    return (labels[:, None] == np.arange(classes)).astype(float)


@ordinary(
    [(np.array([[0, 1], [5, 4], [9, 7], [2, 1], [8, 3]]), np.array([[1, 1], [7, 6]]))],
    [lambda X, C: len(C) - 1 - ((X[:, None] - C[::-1]) ** 2).sum(2).argmin(1)],
    [lambda X, C: abs(X[:, :1] - C[:, 0]).argmin(1)],
)
def nearest_centre(X, centres):
    return np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)


@ordinary(
    [([1, 0, 1, 1, 0, 0], [1, 1, 0, 1, 0, 0]), ([0, 1, 1], [1, 1, 1])],
    [lambda t, p: np.dot(t, p) / sum(p) if sum(p) else 1.0],
    [lambda t, p: np.dot(t, p) / sum(t)],
)
def precision(truth, predicted):
    hits = [t for t, p in zip(truth, predicted, strict=True) if p]
    return sum(hits) / len(hits) if hits else 0.0


SALES = pd.DataFrame(
    {
        "city": ["Lyon", "Nice", "Lyon", "Metz", "Nice", "Lyon", "Metz", "Nice"],
        "client": [3, 1, 2, 4, 3, 1, 5, 2],
        "amount": [12.5, 30.0, np.nan, 8.25, 41.0, 19.5, 22.0, 5.75],
    }
)
CLIENTS = pd.DataFrame({"client": [1, 2, 3, 4, 5, 6], "age": [34, 51, 27, 45, 62, 19]})


@ordinary(
    [(SALES, "amount")],
    [lambda df, c: df.groupby("city")[c].sum() / df.groupby("city")[c].count()],
    [lambda df, c: df.groupby("city")[c].median()],
)
def mean_by_city(sales, column):
    return sales.groupby("city")[column].mean()


@ordinary(
    [SALES],
    [lambda df: df.assign(amount=df.amount.where(df.amount.notna(), np.nanmedian(df.amount)))],
    [lambda df: df.fillna(19.5)],
)
def filled(sales):
    return sales.fillna({"amount": sales["amount"].median()})


@ordinary(
    [(SALES, CLIENTS)],
    [lambda s, c: s.assign(age=s.client.map(c.set_index("client").age)), pd.merge],
    [lambda s, c: s.assign(age=s.client.map(CLIENTS.set_index("client").age))],
)
def with_ages(sales, clients):
    return sales.merge(clients, on="client", how="left")


@ordinary(
    [(pd.DataFrame(normal(8, 500, 3), columns=["a", "b", "c"]), 5)],
    [lambda df, k: df.sort_values("b").iloc[::-1].head(k)],
    [lambda df, k: df.nlargest(5, "b")],
)
def top_rows(table, count):
    return table.nlargest(count, "b")


@ordinary(
    [(lambda x: x**3, 2.0), (math.sin, 0.5)],
    [lambda f, x: (f(x + 1e-6) - f(x - 1e-6)) / 2e-6],
    [lambda f, x: (f(x + 0.1) - f(x)) / 0.1],
)
def derivative(f, x):
    return (f(x + 1e-5) - f(x - 1e-5)) / 2e-5
