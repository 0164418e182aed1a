"""Judging a fitted tree, for tp7. Only its nodes leave the sandbox: its leaves are counted and its
predictions made here, so what the object says of itself earns nothing."""

from random import Random
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from arbres_ref.arrays import Array
from graders.judge import Hidden, at_least, at_most, required
from graders.student.tp7 import lunes

BUDGET, POINTS = 8, 10_000
_LEAF = -1

Nodes = dict[str, Any]

_OTHER_COLUMNS = "Votre arbre teste d'autres colonnes que les deux de `X_lunes`."
_TOO_LARGE = (
    "Votre arbre a trop de feuilles. Comparez les réglages du tableau de l'énoncé, en affichant "
    "`modele.get_n_leaves()` pour chacun."
)
_TOO_SMALL = "Votre arbre n'utilise pas toutes les feuilles auxquelles il a droit."
_OTHER_DATA = (
    "Votre arbre classe mal les points de `X_lunes` eux-mêmes, tels qu'ils sont fournis. "
    "Affichez `modele.score(X_lunes, y_lunes)`, et vérifiez sur quelles données il apprend."
)
_ILL_PLACED = (
    "Votre arbre a la bonne taille, mais d'autres réglages placent mieux ses feuilles. "
    "Comparez-les avec `cross_val_score`."
)


def noeuds(modele: Any) -> Nodes:
    """Les nœuds d'un arbre de scikit-learn."""
    if type(modele).__name__ == "DecisionTreeClassifier" and not hasattr(modele, "tree_"):
        raise NotFittedError("cet arbre n'a pas encore appris avec fit")
    if not (hasattr(modele, "tree_") and hasattr(modele, "classes_")):
        raise TypeError(f"il faut un DecisionTreeClassifier, et non un {type(modele).__name__}")
    arbre = modele.tree_
    return {
        "gauche": arbre.children_left,
        "droite": arbre.children_right,
        "variable": arbre.feature,
        "seuil": arbre.threshold,
        "prediction": modele.classes_[arbre.value[:, 0].argmax(axis=1)],
    }


def draw_test(random: Random, bar: float) -> tuple[Hidden, Hidden, Hidden]:
    X, y = lunes(POINTS, random.getrandbits(32))
    return Hidden(X), Hidden(y), Hidden(bar)


def _is_tree(nodes: Nodes) -> bool:
    """Whether each node but the root has one parent, which comes before it and cuts the plane."""
    if not all(np.ndim(a) == 1 and np.asarray(a).dtype.kind in "biuf" for a in nodes.values()):
        return False
    if len({len(array) for array in nodes.values()}) != 1:
        return False
    left, right, column = (np.asarray(nodes[key]) for key in ("gauche", "droite", "variable"))
    inner = np.flatnonzero(left != _LEAF)
    return bool(
        sorted([0, *left[inner], *right[inner]]) == list(range(len(left)))
        and (np.minimum(left, right)[inner] > inner).all()
        and np.isin(column[inner], (0, 1)).all()
    )


def _predictions(nodes: Nodes, X: Array) -> Array:
    at = np.zeros(len(X), dtype=int)
    for node, left in enumerate(nodes["gauche"]):
        if left != _LEAF:
            here = at == node
            goes_left = X[here, int(nodes["variable"][node])] <= nodes["seuil"][node]
            at[here] = np.where(goes_left, left, nodes["droite"][node])
    return np.asarray(nodes["prediction"])[at]


def small_and_accurate(nodes: Nodes, X: Array, y: Array, bar: float) -> list[Any]:
    if not _is_tree(nodes):
        asked = "`modele` doit être un arbre appris sur deux colonnes."
        return [required(False, asked, _OTHER_COLUMNS)]
    leaves = list(nodes["gauche"]).count(_LEAF)
    size = at_most(leaves, BUDGET, "Le nombre de feuilles", _TOO_LARGE)
    if leaves > BUDGET:
        return [size]
    accuracy = float(np.mean(_predictions(nodes, X) == y))
    return [at_least(accuracy, bar, "L'exactitude sur de nouveaux points", _shortfall(nodes))]


def _shortfall(nodes: Nodes) -> str:
    """What is true of a tree that is small enough, but not accurate enough."""
    if list(nodes["gauche"]).count(_LEAF) < BUDGET - 1:
        return _TOO_SMALL
    X, y = lunes()
    return _OTHER_DATA if np.mean(_predictions(nodes, X) == y) < 0.85 else _ILL_PLACED
