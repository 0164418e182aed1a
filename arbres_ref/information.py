"""ID3: one branch per value of the attribute that tells the most about the label."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import log2, prod
from typing import Any

from arbres_ref.trees import Tree, majority

Record = tuple[Sequence[Any], Any]
"""A row whose attributes may be text."""


def labels_of(rows: Sequence[Record]) -> list[Any]:
    return [y for _, y in rows]


def majority_leaf(rows: Sequence[Record]) -> Tree:
    return {"prediction": majority(labels_of(rows))}


def by_value(rows: Sequence[Record], j: int) -> dict[Any, list[Record]]:
    """The rows of each value of attribute `j`, in order of first appearance."""
    groups: dict[Any, list[Record]] = {}
    for x, y in rows:
        groups.setdefault(x[j], []).append((x, y))
    return groups


def _perplexity(rows: Sequence[Record]) -> Fraction:
    """2 to the power n·H(Y), which is rational."""
    return Fraction(len(rows) ** len(rows), prod(k**k for k in Counter(labels_of(rows)).values()))


def exact_gain(rows: Sequence[Record], j: int) -> Fraction:
    """2 to the power n·gain: it ranks the attributes of a node without rounding."""
    return _perplexity(rows) / prod(map(_perplexity, by_value(rows, j).values()))


def gain_information(donnees: Sequence[Record], j: int) -> float:
    """The mutual information of the label and attribute `j`, in bits."""
    if not donnees:
        raise ValueError("no row")
    power = exact_gain(donnees, j)
    return (log2(power.numerator) - log2(power.denominator)) / len(donnees)


def id3(donnees: Sequence[Record], variables: Sequence[int]) -> Tree:
    """Grows until a node is pure or `variables` run out. The first of tied attributes wins."""
    if not donnees:
        raise ValueError("no row")
    if len(set(labels_of(donnees))) == 1 or not variables:
        return majority_leaf(donnees)
    best = max(variables, key=lambda j: exact_gain(donnees, j))
    rest = [j for j in variables if j != best]
    branches = {value: id3(rows, rest) for value, rows in by_value(donnees, best).items()}
    return {"variable": best, "branches": branches}
