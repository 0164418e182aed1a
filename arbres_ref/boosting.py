"""Boosting."""

from collections.abc import Sequence
from fractions import Fraction
from math import log


def weighted_error(weights: Sequence[float | Fraction], correct: Sequence[bool]) -> Fraction:
    """The share of the total weight that is misclassified."""
    if len(weights) != len(correct) or len(weights) == 0 or min(weights) <= 0:
        raise ValueError("there must be one positive weight per example")
    missed = sum(Fraction(w) for w, right in zip(weights, correct, strict=True) if not right)
    return Fraction(missed, sum(Fraction(w) for w in weights))


def reweighted(weights: Sequence[float | Fraction], correct: Sequence[bool]) -> list[Fraction]:
    """The weights after a step. Times e^±α, then normalised, each side weighs exactly one half."""
    error = weighted_error(weights, correct)
    if not 0 < error < 1:
        raise ValueError("the weighted error must lie strictly between 0 and 1")
    total = sum(Fraction(w) for w in weights)
    return [
        Fraction(w) / (2 * total * (1 - error if right else error))
        for w, right in zip(weights, correct, strict=True)
    ]


def etape_adaboost(poids: Sequence[float], correct: Sequence[bool]) -> tuple[float, list[float]]:
    """The vote α of a classifier, and the normalised weights for the next round."""
    weights = reweighted(poids, correct)
    error = weighted_error(poids, correct)
    return log((1 - error) / error) / 2, [float(w) for w in weights]
