"""Cost-complexity pruning of threshold trees. The cost is the error rate, plus α per leaf."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from arbres_ref.cart import pousser, sides
from arbres_ref.splits import Row
from arbres_ref.trees import Tree, leaf_count, majority, predire

SIDES = {"d": "droite", "g": "gauche"}
"""A node's path from the root is a string of these letters."""

Step = tuple[float, Tree]
Fold = tuple[list[Row], list[Row]]


def errors(tree: Tree, rows: Sequence[Row]) -> int:
    """How many rows the tree misclassifies."""
    return sum(predire(tree, x) != y for x, y in rows)


def collapsed(rows: Sequence[Row]) -> Tree:
    """The leaf that replaces a branch which these rows reach."""
    return {"prediction": majority([y for _, y in rows])}


def sent(node: Tree, rows: Sequence[Row], side: str) -> list[Row]:
    """The rows that a node sends to one side, "g" or "d"."""
    return sides(rows, node["variable"], node["seuil"])[side == "d"]


def nodes(
    tree: Tree, rows: Sequence[Row], path: str = ""
) -> Iterator[tuple[str, Tree, Sequence[Row]]]:
    """Each node with its path and the rows that reach it, in the alphabetical order of paths."""
    yield path, tree, rows
    if "prediction" not in tree:
        for side, key in SIDES.items():
            yield from nodes(tree[key], sent(tree, rows, side), path + side)


def cout_complexite(arbre: Tree, donnees: Sequence[Row], alpha: float) -> float:
    """The error rate, plus `alpha` per leaf."""
    if len(donnees) == 0 or alpha < 0:
        raise ValueError("there must be some rows, and alpha cannot be negative")
    return errors(arbre, donnees) / len(donnees) + alpha * leaf_count(arbre)


def couper(arbre: Tree, donnees: Sequence[Row], chemin: str) -> Tree:
    """The tree with a leaf for the branch at `chemin`; unchanged if the path meets a leaf."""
    if not set(chemin) <= set(SIDES):
        raise ValueError("a path is made of the letters g and d")
    if "prediction" in arbre:
        return arbre
    if not chemin:
        return collapsed(donnees)
    key = SIDES[chemin[0]]
    return {**arbre, key: couper(arbre[key], sent(arbre, donnees, chemin[0]), chemin[1:])}


def exact_links(tree: Tree, rows: Sequence[Row]) -> dict[str, Fraction]:
    """By path, the error rate that cutting each branch adds, per leaf that it saves."""
    if len(rows) == 0:
        raise ValueError("there must be some rows")
    return {
        path: Fraction(
            errors(collapsed(here), here) - errors(node, here), len(rows) * (leaf_count(node) - 1)
        )
        for path, node, here in nodes(tree, rows)
        if "prediction" not in node
    }


def forces_des_liens(arbre: Tree, donnees: Sequence[Row]) -> dict[str, float]:
    """The strength of each internal node's link, by path."""
    return {path: float(strength) for path, strength in exact_links(arbre, donnees).items()}


def maillon_faible(arbre: Tree, donnees: Sequence[Row]) -> tuple[float, list[str]]:
    """The least strength, and the sorted paths of all the nodes that have it."""
    links = exact_links(arbre, donnees)
    if not links:
        raise ValueError("a leaf has no link")
    least = min(links.values())
    return float(least), [path for path, strength in links.items() if strength == least]


def suite_elagage(arbre: Tree, donnees: Sequence[Row]) -> list[Step]:
    """Breiman's sequence, from `(0, arbre)` to a leaf: each tree, and the α at which it starts."""
    steps = [(0.0, arbre)]
    while "prediction" not in arbre:
        alpha, paths = maillon_faible(arbre, donnees)
        for path in paths:
            arbre = couper(arbre, donnees, path)
        steps.append((alpha, arbre))
    return steps


def pruned(steps: Sequence[Step], alpha: float) -> Tree:
    """The smallest tree of least cost at this price."""
    return [tree for start, tree in steps if start <= alpha][-1]


def folds(rows: Sequence[Row], v: int) -> list[Fold]:
    """The rows to train on and the rows held out, for each fold. Row i is in fold i % v."""
    if not 2 <= v <= len(rows):
        raise ValueError("there must be at least two folds, and a row for each")
    return [([r for i, r in enumerate(rows) if i % v != k], list(rows[k::v])) for k in range(v)]


def choisir_alpha(
    donnees: Sequence[Row], alphas: Sequence[float], v: int
) -> tuple[float, list[int]]:
    """The largest α of fewest cross-validated errors, and the errors of every candidate."""
    if len(alphas) == 0 or min(alphas) < 0:
        raise ValueError("there must be some candidates, none of them negative")
    trials = [(suite_elagage(pousser(train), train), held) for train, held in folds(donnees, v)]
    counts = [sum(errors(pruned(steps, a), held) for steps, held in trials) for a in alphas]
    return max(a for a, count in zip(alphas, counts, strict=True) if count == min(counts)), counts
