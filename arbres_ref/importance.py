"""How much a tree or a forest relies on each feature."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from arbres_ref.cart import sides
from arbres_ref.ensembles import vote_error
from arbres_ref.impurity import exact_gini
from arbres_ref.splits import Row, weighted_gini
from arbres_ref.trees import Tree


def decreases(tree: Tree, rows: Sequence[Row]) -> Iterator[tuple[int, Fraction]]:
    """Each node's feature, and its fall in Gini times its number of rows; parents come first."""
    if "prediction" in tree:
        return
    left, right = sides(rows, tree["variable"], tree["seuil"])
    if not (left and right):
        raise ValueError("every leaf must receive at least one row")
    after = weighted_gini([y for _, y in left], [y for _, y in right])
    yield tree["variable"], len(rows) * (exact_gini([y for _, y in rows]) - after)
    yield from decreases(tree["gauche"], left)
    yield from decreases(tree["droite"], right)


def importance_impurete(arbre: Tree, donnees: Sequence[Row]) -> list[float]:
    """For each feature, the falls in Gini at its nodes, weighted by their shares of the rows."""
    if len(donnees) == 0:
        raise ValueError("no rows")
    totals = [Fraction(0)] * len(donnees[0][0])
    for j, decrease in decreases(arbre, donnees):
        totals[j] += decrease
    return [float(total / len(donnees)) for total in totals]


def permuted(rows: Sequence[Row], j: int, permutation: Sequence[int]) -> list[Row]:
    """The rows, where row i takes feature `j` from row `permutation[i]`."""
    return [
        ((*x[:j], rows[source][0][j], *x[j + 1 :]), y)
        for (x, y), source in zip(rows, permutation, strict=True)
    ]


def importance_permutation(
    arbres: Sequence[Tree], donnees: Sequence[Row], j: int, permutation: Sequence[int]
) -> float:
    """The rise in the vote's error rate when feature `j` is permuted."""
    if len(donnees) == 0 or j not in range(len(donnees[0][0])):
        raise ValueError("j must be a feature of at least one row")
    if sorted(permutation) != list(range(len(donnees))):
        raise ValueError("the permutation must hold each row's index once")
    after = vote_error(arbres, permuted(donnees, j, permutation))
    return float(after - vote_error(arbres, donnees))
