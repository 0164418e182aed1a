"""Gradient boosting of stumps, for the squared error."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import fsum
from statistics import mean

from arbres_ref.boosting import stump
from arbres_ref.splits import Point, Row, best_split, summed_sce
from arbres_ref.trees import Tree, predire

Model = tuple[float, float, list[Tree]]
"""The starting value, the rate, and the stumps, whose leaves the rate has not yet shrunk."""


def rounds(rows: Sequence[Row], rate: float) -> Iterator[tuple[list[Row], Tree]]:
    """Without end: the exact residuals before a round, and the stump fitted to them."""
    start = mean(Fraction(y) for _, y in rows)
    residuals = [(x, Fraction(y) - start) for x, y in rows]
    while True:
        _, j, s = best_split(residuals, summed_sce)
        left = mean(r for x, r in residuals if x[j] <= s)
        right = mean(r for x, r in residuals if x[j] > s)
        yield residuals, stump(j, s, float(left), float(right))
        residuals = [(x, r - Fraction(rate) * (left if x[j] <= s else right)) for x, r in residuals]


def gradient_boosting(donnees: Sequence[Row], tours: int, taux: float) -> Model:
    """The model that starts at the mean, and fits each stump to what is left to explain."""
    if len(donnees) == 0 or tours < 0 or not 0 < taux <= 1:
        raise ValueError("there must be some rows, 0 rounds or more, and a rate in (0, 1]")
    trees = [tree for _, tree in islice(rounds(donnees, taux), tours)]
    return float(mean(y for _, y in donnees)), taux, trees


def predire_gradient(modele: Model, x: Point) -> float:
    """The starting value, plus the shrunk correction of every stump."""
    start, rate, trees = modele
    return start + rate * fsum(predire(tree, x) for tree in trees)
