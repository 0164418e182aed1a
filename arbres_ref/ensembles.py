"""Bagging and random forests. Every draw is an argument, or a pure function of a seed."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random
from typing import Any

from arbres_ref.cart import Features, grow
from arbres_ref.splits import Point, Row
from arbres_ref.trees import Tree, majority, predire

Draw = Sequence[int]
"""The indices of a bootstrap sample."""


def out_of_bag_chance(n: int) -> float:
    """The chance that a given row is missing from a bootstrap sample of `n` rows."""
    return (1 - 1 / n) ** n


def variance_of_mean(variance: float, correlation: float, count: int) -> float:
    """The variance of the mean of `count` predictors with one variance and one correlation."""
    return correlation * variance + (1 - correlation) * variance / count


def bootstrap(donnees: Sequence[Row], tirage: Draw) -> tuple[list[Row], list[int]]:
    """The rows drawn, in order, and the indices never drawn, ascending."""
    everyone = set(range(len(donnees)))
    if not everyone or len(tirage) != len(donnees) or not everyone.issuperset(tirage):
        raise ValueError("a draw holds n indices from 0 to n - 1, for n > 0 rows")
    return [donnees[i] for i in tirage], sorted(everyone.difference(tirage))


def vote(arbres: Sequence[Tree], x: Point) -> Any:
    """The class that most trees predict; of several, the smallest."""
    return majority(predire(tree, x) for tree in arbres)


def vote_error(trees: Sequence[Tree], rows: Sequence[Row]) -> Fraction:
    """The share of the rows that the vote gets wrong."""
    return Fraction(sum(vote(trees, x) != y for x, y in rows), len(rows))


def variables_tirees(graine: int, chemin: str, p: int, m: int) -> list[int]:
    """The `m` features of the node at a path. The notebook supplies the same function."""
    # Of a generator's methods, only random() is promised not to change between Python versions.
    random = Random(f"{graine}/{chemin}")
    ranked = sorted((random.random(), j) for j in range(p))
    return sorted(j for _, j in ranked[:m])


def drawn_features(rows: Sequence[Row], m: int, seed: int) -> Features:
    """The features that each node of one random tree may test."""
    if len(rows) == 0 or not 1 <= m <= len(rows[0][0]):
        raise ValueError(
            "there must be some rows, and m must be from 1 to their number of features"
        )
    return lambda path: variables_tirees(seed, path, len(rows[0][0]), m)


def arbre_aleatoire(donnees: Sequence[Row], m: int, graine: int) -> Tree:
    """The full Gini tree whose nodes each choose among `m` features."""
    return grow(donnees, features=drawn_features(donnees, m, graine))


def foret(donnees: Sequence[Row], tirages: Sequence[Draw], m: int, graine: int) -> list[Tree]:
    """A random tree per draw, with seeds that count up from `graine`."""
    if len(tirages) == 0:
        raise ValueError("a forest needs at least one draw")
    return [
        arbre_aleatoire(bootstrap(donnees, draw)[0], m, seed)
        for seed, draw in enumerate(tirages, graine)
    ]


def erreur_hors_sac(
    arbres: Sequence[Tree], tirages: Sequence[Draw], donnees: Sequence[Row]
) -> float:
    """The error rate of the trees that never drew a row, over the rows that have such trees."""
    juries: dict[int, list[Tree]] = {}
    for tree, draw in zip(arbres, tirages, strict=True):
        for i in bootstrap(donnees, draw)[1]:
            juries.setdefault(i, []).append(tree)
    if not juries:
        raise ValueError("no row is out of bag")
    return float(sum(vote_error(jury, [donnees[i]]) for i, jury in juries.items()) / len(juries))
