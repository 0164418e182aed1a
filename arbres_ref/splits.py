"""Binary splits on a threshold: `x[j] <= threshold` goes left."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from arbres_ref.impurity import exact_gini, exact_sce

Point = Sequence[float]
Row = tuple[Point, Any]
Cost = Callable[[list[Any], list[Any]], Fraction]


class Split(NamedTuple):
    """Splits sort by the course's rule: cost, then feature, then threshold."""

    cost: Fraction
    feature: int
    threshold: float


def seuils(donnees: Sequence[Row], j: int) -> list[float]:
    """The midpoints between consecutive distinct values of feature `j`."""
    return [(a + b) / 2 for a, b in pairwise(sorted({x[j] for x, _ in donnees}))]


def weighted_gini(left: list[Any], right: list[Any]) -> Fraction:
    """The mean Gini impurity of two sides, weighted by their sizes."""
    total = len(left) * exact_gini(left) + len(right) * exact_gini(right)
    return total / (len(left) + len(right))


def summed_sce(left: list[float], right: list[float]) -> Fraction:
    """The squared error left when each side predicts its mean."""
    return exact_sce(left) + exact_sce(right)


def splits(rows: Sequence[Row], cost: Cost) -> list[Split]:
    """Every candidate split, the best first."""
    return sorted(
        Split(cost([y for x, y in rows if x[j] <= s], [y for x, y in rows if x[j] > s]), j, s)
        for j in range(len(rows[0][0]) if len(rows) else 0)
        for s in seuils(rows, j)
    )


def best_split(rows: Sequence[Row], cost: Cost) -> Split:
    """The first of the candidate splits."""
    candidates = splits(rows, cost)
    if not candidates:
        raise ValueError("no candidate threshold: no feature takes two distinct values")
    return candidates[0]


def meilleure_coupure(donnees: Sequence[Row]) -> tuple[int, float, float]:
    """The feature, threshold and impurity of the split of least weighted Gini."""
    best = best_split(donnees, weighted_gini)
    return best.feature, best.threshold, float(best.cost)


def coupure_regression(donnees: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The threshold and total of the split of least squared error."""
    best = best_split([((x,), y) for x, y in donnees], summed_sce)
    return best.threshold, float(best.cost)
