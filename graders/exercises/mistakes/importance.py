"""Mistakes in the two importances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import add, le, lt
from typing import Any

import arbres_ref as ref
from arbres_ref.ensembles import vote_error
from arbres_ref.importance import permuted
from arbres_ref.splits import Row
from arbres_ref.trees import Tree
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake

Rows = Sequence[Row]
Trees = Sequence[Tree]


def _gini(rows: Rows) -> float:
    return ref.gini([y for _, y in rows])


def _weighted(left: Rows, right: Rows) -> float:
    return (len(left) * _gini(left) + len(right) * _gini(right)) / (len(left) + len(right))


@dataclass(frozen=True)
class _Impurity:
    weight: Callable[[int, int], float] = lambda here, n: here / n
    after: Callable[[Rows, Rows], float] = _weighted
    credit: Callable[[float, float], float] = add
    goes_left: Callable[[float, float], bool] = le
    descends: bool = True
    filters: bool = True
    width: int | None = None

    def __call__(self, arbre: Tree, donnees: Rows) -> list[float]:
        totals = [0.0] * (self.width or len(donnees[0][0]))

        def visit(node: Tree, rows: Rows) -> None:
            if "prediction" in node or not rows:
                return
            j = node["variable"]
            left = [row for row in rows if self.goes_left(row[0][j], node["seuil"])]
            right = [row for row in rows if row not in left]
            fall = _gini(rows) - self.after(left, right)
            totals[j] = self.credit(totals[j], self.weight(len(rows), len(donnees)) * fall)
            if self.descends:
                visit(node["gauche"], left if self.filters else rows)
                visit(node["droite"], right if self.filters else rows)

        visit(arbre, donnees)
        return totals


def _normalised(arbre: Tree, donnees: Rows) -> list[float]:
    totals = ref.importance_impurete(arbre, donnees)
    return [total / (sum(totals) or 1) for total in totals]


IMPORTANCE_IMPURETE = [
    Mistake(
        "nodes-unweighted",
        "Un petit nœud pèse chez vous autant que la racine. Dans le facteur placé devant la "
        "parenthèse, n reste l'effectif de départ, même au fond de l'arbre.",
        _Impurity(weight=lambda here, n: 1),
    ),
    Mistake(
        "weighted-by-count",
        "Vos importances grandissent avec le nombre d'exemples : un nœud pèse sa part des "
        "données, et non son effectif.",
        _Impurity(weight=lambda here, n: here),
        credit=SLIP,
    ),
    Mistake(
        "children-unweighted",
        "Les deux enfants d'un nœud comptent chez vous à parts égales, quel que soit leur "
        "effectif.",
        _Impurity(after=lambda left, right: (_gini(left) + _gini(right)) / 2),
    ),
    Mistake(
        "credit-overwritten",
        "Quand une variable sert dans plusieurs nœuds, vous ne gardez que le dernier.",
        _Impurity(credit=lambda _, new: new),
        credit=SLIP,
    ),
    Mistake(
        "root-only",
        "Seule la racine est comptée. Visitez-vous ses enfants, et que devient leur résultat ?",
        _Impurity(descends=False),
    ),
    Mistake(
        "rows-not-routed",
        "Chaque nœud travaille chez vous sur toutes les données. Lesquelles lui parviennent ?",
        _Impurity(filters=False),
    ),
    Mistake(
        "threshold-goes-right",
        "De quel côté va un exemple dont la valeur est égale au seuil ?",
        _Impurity(goes_left=lt),
        credit=DETAIL,
    ),
    Mistake(
        "two-features",
        "Votre liste a toujours deux cases. `donnees[0]` est un couple `(x, y)` : p est la "
        "longueur de `x`.",
        _Impurity(width=2),
        credit=SLIP,
    ),
    Mistake(
        "normalised",
        "Vos importances ont pour somme 1 : l'énoncé demande de ne pas les normaliser.",
        _normalised,
        credit=SLIP,
    ),
]


def _inverse(rows: Rows, j: int, permutation: Sequence[int]) -> Rows:
    return permuted(rows, j, [permutation.index(i) for i in range(len(rows))])


def _overwriting(rows: Rows, j: int, permutation: Sequence[int]) -> Rows:
    copy: list[Any] = [(list(x), y) for x, y in rows]
    for i, source in enumerate(permutation):
        copy[i][0][j] = copy[source][0][j]
    return copy


def _all_features(rows: Rows, _: int, permutation: Sequence[int]) -> Rows:
    return [(rows[source][0], y) for (_, y), source in zip(rows, permutation, strict=True)]


@dataclass(frozen=True)
class _Permutation:
    shuffle: Callable[[Rows, int, Sequence[int]], Rows] = permuted
    error: Callable[[Trees, Rows], Any] = vote_error
    compare: Callable[[Any, Any], Any] = lambda before, after: after - before

    def __call__(self, arbres: Trees, donnees: Rows, j: int, permutation: Sequence[int]) -> float:
        after = self.error(arbres, self.shuffle(donnees, j, permutation))
        return float(self.compare(self.error(arbres, donnees), after))


IMPORTANCE_PERMUTATION = [
    Mistake(
        "no-baseline",
        "Vous renvoyez l'erreur sur les données brouillées. De combien a-t-elle augmenté ?",
        _Permutation(compare=lambda before, after: after),
    ),
    Mistake(
        "rise-negated",
        "Votre résultat a le mauvais signe : brouiller une variable utile doit donner une "
        "importance positive.",
        _Permutation(compare=lambda before, after: before - after),
        credit=SLIP,
    ),
    Mistake(
        "rise-absolute",
        "Il arrive que l'erreur baisse après la permutation : gardez le signe de la différence.",
        _Permutation(compare=lambda before, after: abs(after - before)),
        credit=SLIP,
    ),
    Mistake(
        "errors-counted",
        "Vous comparez des nombres d'erreurs, alors que l'énoncé compare des taux.",
        _Permutation(error=lambda trees, rows: len(rows) * vote_error(trees, rows)),
        credit=SLIP,
    ),
    Mistake(
        "trees-averaged",
        "Vous faites la moyenne des erreurs des arbres. C'est l'erreur de leur vote qui compte.",
        _Permutation(
            error=lambda trees, rows: sum(vote_error([t], rows) for t in trees) / len(trees)
        ),
    ),
    Mistake(
        "permutation-inverted",
        "Vous appliquez la permutation à l'envers : qui donne sa valeur, et qui la reçoit ?",
        _Permutation(shuffle=_inverse),
        credit=SLIP,
    ),
    Mistake(
        "permuted-in-place",
        "Vous lisez des valeurs que vous avez déjà remplacées. Lisez dans les données d'origine, "
        "et écrivez ailleurs.",
        _Permutation(shuffle=_overwriting),
    ),
    Mistake(
        "all-features-permuted",
        "Vous déplacez tout le tuple `x`, alors que seule la variable `j` doit changer.",
        _Permutation(shuffle=_all_features),
    ),
]
