"""AdaBoost on stumps, for the classes 0 and 1."""

from collections.abc import Sequence
from fractions import Fraction
from math import fsum, log

from arbres_ref.splits import Point, Row, seuils
from arbres_ref.trees import Tree, predire

Voters = list[tuple[float, Tree]]

TIE = 1e-12
"""Errors this close are equal. Exact weights would double in length at every round."""


def stump(feature: int, threshold: float, left: float, right: float) -> Tree:
    """The tree of one split, with these two predictions."""
    leaves = {"gauche": {"prediction": left}, "droite": {"prediction": right}}
    return {"variable": feature, "seuil": threshold, **leaves}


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


def hits(tree: Tree, rows: Sequence[Row]) -> list[bool]:
    """Whether each row is classified correctly."""
    return [predire(tree, x) == y for x, y in rows]


def stumps(rows: Sequence[Row]) -> list[Tree]:
    """The candidates, in the order that settles ties: feature, threshold, class on the left."""
    return [
        stump(j, s, left, 1 - left)
        for j in range(len(rows[0][0]) if len(rows) else 0)
        for s in seuils(rows, j)
        for left in (0, 1)
    ]


def best_stumps(
    rows: Sequence[Row], weights: Sequence[float], within: float = TIE
) -> list[tuple[Tree, float]]:
    """The candidates that tie for the least weighted error, each with its error."""
    candidates = stumps(rows)
    if not candidates or not {y for _, y in rows} <= {0, 1}:
        raise ValueError("there must be a candidate threshold, and no class but 0 and 1")
    if len(weights) != len(rows) or min(weights) <= 0:
        raise ValueError("there must be one positive weight per example")
    missed = [
        fsum(w for w, right in zip(weights, hits(tree, rows), strict=True) if not right)
        for tree in candidates
    ]
    total, least = fsum(weights), min(missed)
    pairs = zip(candidates, missed, strict=True)
    return [(tree, m / total) for tree, m in pairs if m - least <= within * total]


def meilleure_souche(donnees: Sequence[Row], poids: Sequence[float]) -> tuple[Tree, float]:
    """The first stump of least weighted error, and that error."""
    return best_stumps(donnees, poids)[0]


def adaboost(donnees: Sequence[Row], tours: int) -> Voters:
    """The α and the stump of each round. No stump may be perfect."""
    if tours < 0:
        raise ValueError("the number of rounds cannot be negative")
    weights, model = [1 / len(donnees) for _ in donnees], []
    for _ in range(tours):
        tree, _ = meilleure_souche(donnees, weights)
        alpha, weights = etape_adaboost(weights, hits(tree, donnees))
        model.append((alpha, tree))
    return model


def lead(model: Voters, x: Point) -> float:
    """The votes for class 1, less those for class 0."""
    return fsum(alpha if predire(tree, x) else -alpha for alpha, tree in model)


def vote_pondere(modele: Voters, x: Point) -> int:
    """The class whose stumps have the larger sum of α; 0 on a tie."""
    return int(lead(modele, x) > 0)
