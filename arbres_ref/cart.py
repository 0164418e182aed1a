"""Growing a tree by CART, for classes and for numbers.

Gini is the variance of one-hot labels, so one sweep serves both: with the labels of a group seen
as n vectors, n times its impurity is Σ‖y‖² − ‖Σy‖²/n, and a split changes only the second term.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from arbres_ref.splits import Row
from arbres_ref.trees import Tree, majority

Features = Callable[[str], Iterable[int]]
"""From a node's path, a string of "g" and "d", to the features that it may test."""

MARGIN = Fraction(1, 10**6)
"""Gains further apart than this share of their node's impurity differ in floating point too."""


class Task(NamedTuple):
    """What a leaf predicts, and ‖Σy‖² for each prefix of some labels."""

    prediction: Callable[[list[Any]], Any]
    norms: Callable[[list[Any]], list[Any]]


def _class_norms(labels: list[Any]) -> list[int]:
    counts: Counter[Any] = Counter()
    steps = []
    for label in labels:
        steps.append(2 * counts[label] + 1)
        counts[label] += 1
    return list(accumulate(steps))


CLASSES = Task(majority, _class_norms)
NUMBERS = Task(
    lambda values: float(sum(map(Fraction, values)) / len(values)),
    lambda values: [total**2 for total in accumulate(map(Fraction, values))],
)


class Candidate(NamedTuple):
    """A split, with the fall in impurity (Gini or variance) that it brings to its own node."""

    gain: Fraction
    feature: int
    threshold: float


def candidates(
    rows: Sequence[Row], features: Iterable[int], min_leaf: int = 1, task: Task = CLASSES
) -> Iterator[Candidate]:
    """The splits that leave `min_leaf` rows on each side, by feature and then by threshold."""
    n = len(rows)
    for j in sorted(features):
        ordered = sorted((x[j], y) for x, y in rows)
        labels = [y for _, y in ordered]
        left, right = task.norms(labels), task.norms(labels[::-1])
        for k in range(min_leaf, n - min_leaf + 1):
            low, high, m = ordered[k - 1][0], ordered[k][0], n - k
            if low < high:
                fall = n * (m * left[k - 1] + k * right[m - 1]) - k * m * left[-1]
                yield Candidate(Fraction(fall, k * m * n * n), j, (low + high) / 2)


def sides(rows: Sequence[Row], j: int, threshold: float) -> tuple[list[Row], list[Row]]:
    """The rows that go left, and those that go right."""
    return [r for r in rows if r[0][j] <= threshold], [r for r in rows if r[0][j] > threshold]


def grow(
    rows: Sequence[Row],
    max_depth: int | None = None,
    min_leaf: int = 1,
    min_gain: float = 0,
    *,
    features: Features | None = None,
    task: Task = CLASSES,
    watch: Callable[[Sequence[Row], list[Candidate]], None] | None = None,
) -> Tree:
    """The tree that takes the first split of greatest gain, wherever that is at least `min_gain`.

    At each impure node above `max_depth`, left subtree first, `features` is asked once and
    `watch` is shown the rows and their candidates. A node with no candidate is a leaf.
    """
    if len(rows) == 0 or min_leaf < 1 or min_gain < 0 or (max_depth or 0) < 0:
        raise ValueError("there must be some rows, at least one per leaf, and no negative limit")

    def node(here: Sequence[Row], path: str) -> Tree:
        labels = [y for _, y in here]
        if len(path) != max_depth and len(set(labels)) > 1:
            allowed = features(path) if features else range(len(here[0][0]))
            options = list(candidates(here, allowed, min_leaf, task))
            if watch:
                watch(here, options)
            best = max(options, key=lambda option: option.gain, default=None)
            if best and best.gain >= min_gain:
                left, right = sides(here, best.feature, best.threshold)
                test = {"variable": best.feature, "seuil": best.threshold}
                return {**test, "gauche": node(left, path + "g"), "droite": node(right, path + "d")}
        return {"prediction": task.prediction(labels)}

    return node(rows, "")


def tie_free(
    rows: Sequence[Row],
    max_depth: int | None = None,
    min_leaf: int = 1,
    min_gain: float = 0,
    *,
    features: Features | None = None,
    task: Task = CLASSES,
) -> bool:
    """Whether every right floating-point program grows the same tree as `grow`.

    Splits may tie only if they leave two pure sides, which every formula scores alike (for
    regression, given whole labels). A gain of 0 may round below a `min_gain` of 0: it is refused.
    """
    clear = []

    def watch(here: Sequence[Row], options: list[Candidate]) -> None:
        if options:
            labels = [y for _, y in here]
            squares = sum(task.norms([y])[0] for y in labels)
            impurity = Fraction(len(here) * squares - task.norms(labels)[-1], len(here) ** 2)
            best = max(option.gain for option in options)
            close = best - MARGIN * impurity
            alone = best == impurity or sum(option.gain >= close for option in options) == 1
            clear.append(abs(best - min_gain) > MARGIN * impurity and (alone or best < min_gain))

    grow(rows, max_depth, min_leaf, min_gain, features=features, task=task, watch=watch)
    return all(clear)


def pousser(
    donnees: Sequence[Row],
    profondeur_max: int | None = None,
    feuille_min: int = 1,
    gain_min: float = 0,
) -> Tree:
    """The Gini tree. A tied leaf predicts the smallest label."""
    return grow(donnees, profondeur_max, feuille_min, gain_min)


def pousser_regression(
    donnees: Sequence[Row], profondeur_max: int | None = None, feuille_min: int = 1
) -> Tree:
    """The least-squares tree. A leaf predicts its mean."""
    return grow(donnees, profondeur_max, feuille_min, task=NUMBERS)
