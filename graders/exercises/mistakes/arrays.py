"""Mistakes in `gini_par_seuil` and `Souche`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arbres_ref.arrays import Array, Souche, Split, gini_par_seuil, midpoints, sides, splits
from graders.judge import Mistake, Oversight
from graders.judge.credit import START

Curve = Callable[[Array, Array], tuple[Array, Array]]


def _gini(share: Array) -> Array:
    return np.asarray(2 * share * (1 - share))


def _scored(impurity: Callable[[Array, Array], Array]) -> Curve:
    """The right thresholds, scored from the rows and the ones on each side."""
    return lambda x, y: (midpoints(x), impurity(*sides(x, y)))


def _weighted(rows: Array, shares: Array) -> Array:
    return np.asarray((rows * _gini(shares)).sum(axis=0) / rows.sum(axis=0))


def _every_gap(x: Array, y: Array) -> tuple[Array, Array]:
    order = np.argsort(x, kind="stable")
    impurities = gini_par_seuil(np.arange(len(x)), y[order])[1]
    return (x[order][:-1] + x[order][1:]) / 2, impurities


def _unweighted(rows: Array, ones: Array) -> Array:
    return np.asarray(_gini(ones / rows).mean(axis=0))


GINI_PAR_SEUIL: list[Mistake | Oversight] = [
    Mistake(
        "labels-unsorted",
        "Vous triez `x`, mais les étiquettes restent dans leur ordre d'origine. Appliquez aux "
        "deux tableaux les indices que donne `np.argsort`.",
        lambda x, y: gini_par_seuil(np.sort(x), y),
    ),
    Mistake(
        "equal-values-split",
        "Vous placez aussi des seuils entre des valeurs égales. Écartez-les avec un masque.",
        _every_gap,
    ),
    Mistake(
        "value-as-threshold",
        "Vos seuils sont des valeurs de `x`. Il faut le milieu de deux valeurs consécutives.",
        lambda x, y: (np.unique(x)[:-1], gini_par_seuil(x, y)[1]),
    ),
    Mistake(
        "unweighted",
        "Vous donnez le même poids aux deux côtés. Pondérez chacun par son effectif.",
        _scored(_unweighted),
    ),
    Mistake(
        "not-divided",
        "Vous pondérez par les effectifs, mais sans diviser par le nombre total d'exemples.",
        _scored(lambda rows, ones: (rows * _gini(ones / rows)).sum(axis=0)),
    ),
    Mistake(
        "half-gini",
        "Vos impuretés sont deux fois trop petites : l'indice de Gini vaut 2p(1 − p).",
        _scored(lambda rows, ones: _weighted(rows, ones / rows) / 2),
    ),
    Mistake(
        "share-of-all",
        "Vous divisez le nombre de 1 d'un côté par l'effectif total, et non par celui de ce côté.",
        _scored(lambda rows, ones: _weighted(rows, ones / rows.sum(axis=0))),
    ),
    Mistake(
        "weights-swapped",
        "Vous pondérez l'impureté de chaque côté par l'effectif de l'autre.",
        _scored(lambda rows, ones: _weighted(rows[::-1], ones / rows)),
    ),
    Mistake(
        "gain",
        "Vous donnez l'impureté que la coupure fait disparaître. On attend celle qui reste.",
        _scored(lambda rows, ones: _gini(ones.sum(0) / rows.sum(0)) - _weighted(rows, ones / rows)),
    ),
    Mistake(
        "best-only",
        "Vous ne renvoyez que la meilleure coupure. Il faut tous les seuils, et leurs impuretés.",
        lambda x, y: splits(x[:, None], y)[0][::-2],
    ),
    Oversight(
        "no-threshold",
        "Votre fonction ne se trompe que si `x` ne prend qu'une valeur.",
        lambda x, y: len(set(x)) == 1,
    ),
    Oversight(
        "repeated-values",
        "Votre fonction ne se trompe que si une valeur de `x` se répète.",
        lambda x, y: len(set(x)) < len(x),
    ),
    Oversight(
        "one-label",
        "Votre fonction ne se trompe que si toutes les étiquettes sont égales.",
        lambda x, y: len(set(y)) == 1,
    ),
    Oversight(
        "unsorted",
        "Votre fonction ne se trompe que si `x` n'est pas déjà trié.",
        lambda x, y: (np.diff(x) < 0).any(),
        credit=START,
    ),
]


def _stump(**methods: Callable[..., Any]) -> type[Souche]:
    """The reference, with these methods in place of its own."""
    return type("Souche", (Souche,), methods)


def _fit_in_silence(self: Souche, X: Array, y: Array) -> None:
    Souche.fit(self, X, y)


def _swapped_leaves(self: Souche, X: Array) -> Array:
    return np.where(self.goes_left(X) & np.isinf(self.threshold) | ~self.goes_left(X), *self.shares)


def _last_column(self: Souche, X: Array, y: Array) -> list[Split]:
    return [split for split in splits(X, y) if split[1] == X.shape[1] - 1]


SOUCHE: list[Mistake | Oversight] = [
    Mistake(
        "fit-returns-nothing",
        "`fit` doit se terminer par `return self`, pour permettre `Souche().fit(X, y).predict(X)`.",
        _stump(fit=_fit_in_silence),
    ),
    Mistake(
        "worst-split",
        "Vous retenez la coupure de plus grande impureté. La meilleure a la plus petite.",
        _stump(ranked=lambda self, X, y: sorted(splits(X, y), key=lambda split: -split[0])),
    ),
    Mistake(
        "first-column",
        "Votre souche coupe toujours la première colonne. Comparez les coupures de toutes.",
        _stump(ranked=lambda self, X, y: splits(X[:, :1], y)),
    ),
    Mistake(
        "last-column",
        "Votre souche coupe toujours la dernière colonne. Retenez-vous le minimum d'une colonne "
        "à l'autre ?",
        _stump(ranked=_last_column),
    ),
    Mistake(
        "threshold-goes-right",
        "Vous envoyez à droite une valeur égale au seuil. Elle doit aller à gauche.",
        _stump(goes_left=lambda self, X: X[:, self.column] < self.threshold),
    ),
    Mistake(
        "leaves-swapped",
        "Vous donnez à chaque exemple les proportions de l'autre feuille.",
        _stump(chances=_swapped_leaves),
    ),
    Mistake(
        "one-column",
        "`predict_proba` ne renvoie que la proportion de 1. Il faut deux colonnes : la proportion "
        "de 0, puis celle de 1.",
        _stump(predict_proba=Souche.chances),
    ),
    Mistake(
        "columns-swapped",
        "Les colonnes de `predict_proba` sont inversées : la proportion de 0 vient en premier.",
        _stump(predict_proba=lambda self, X: Souche.predict_proba(self, X)[:, ::-1]),
    ),
    Mistake(
        "one-row-a-class",
        "Le résultat de `predict_proba` est transposé : il faut une ligne par exemple.",
        _stump(predict_proba=lambda self, X: Souche.predict_proba(self, X).T),
    ),
    Mistake(
        "hard-probabilities",
        "`predict_proba` ne renvoie que des 0 et des 1. Il faut les proportions de la feuille.",
        _stump(predict_proba=lambda self, X: np.eye(2)[self.predict(X)]),
    ),
    Mistake(
        "tie-to-one",
        "Quand une feuille contient autant de 0 que de 1, `predict` doit répondre 0.",
        _stump(predict=lambda self, X: (self.chances(X) >= 0.5).astype(int)),
    ),
    Oversight(
        "lone-leaf",
        "Votre souche ne se trompe que si toutes les colonnes sont constantes.",
        lambda X, *_: (X[0] == X).all(),
    ),
    Oversight(
        "constant-column",
        "Votre souche ne se trompe que si une colonne est constante, et n'offre donc aucun seuil.",
        lambda X, *_: (X[0] == X).all(axis=0).any(),
    ),
    Oversight(
        "one-label",
        "Votre souche ne se trompe que si toutes les étiquettes sont égales.",
        lambda X, y, _: len(set(y)) == 1,
    ),
    Oversight(
        "several-columns",
        "Votre souche ne se trompe que si `X` a plusieurs colonnes.",
        lambda X, *_: X.shape[1] > 1,
        credit=START,
    ),
    Oversight(
        "several-splits",
        "Votre souche ne se trompe que s'il faut choisir entre plusieurs coupures.",
        lambda X, y, _: len(splits(X, y)) > 1,
        credit=START,
    ),
]
