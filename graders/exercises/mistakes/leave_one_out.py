"""Mistakes in `erreur_loo` and `retraits_sensibles`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from arbres_ref.cart import pousser
from arbres_ref.leave_one_out import erreur_loo, missed, retraits_sensibles, root, without
from arbres_ref.splits import Row
from arbres_ref.trees import predire
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight

Rows = list[Row]
Others = Callable[[Rows, int], Rows]

_COPIES = "Quand un exemple figure plusieurs fois, vous en retirez tous les exemplaires à la fois."


def _without_copies(rows: Rows, i: int) -> Rows:
    return [row for row in rows if row != rows[i]]


def _rate(others: Others, rows: Rows, depth: int | None = None) -> float:
    wrong = [predire(pousser(others(rows, i), depth), x) != y for i, (x, y) in enumerate(rows)]
    return sum(wrong) / len(rows)


def _training_error(rows: Rows, depth: int | None = None) -> float:
    tree = pousser(rows, depth)
    return sum(predire(tree, x) != y for x, y in rows) / len(rows)


ERREUR_LOO: list[Mistake | Oversight] = [
    Mistake(
        "training-error",
        "Vous obtenez l'erreur d'apprentissage : l'arbre a vu l'exemple sur lequel vous le jugez.",
        _training_error,
    ),
    Mistake(
        "count",
        "Vous renvoyez le nombre d'erreurs. On attend une proportion.",
        lambda rows, depth=None: len(missed(rows, depth)),
        credit=SLIP,
    ),
    Mistake(
        "accuracy",
        "Vous comptez les exemples bien classés.",
        lambda *args: 1 - erreur_loo(*args),
        credit=SLIP,
    ),
    Mistake(
        "over-n-minus-one",
        "Vous divisez par la taille d'un jeu d'apprentissage. Combien d'exemples jugez-vous ?",
        lambda rows, depth=None: len(missed(rows, depth)) / (len(rows) - 1),
        credit=SLIP,
    ),
    Mistake(
        "depth-ignored",
        "Vos arbres poussent sans limite : `profondeur_max` leur parvient-elle ?",
        lambda rows, depth=None: erreur_loo(rows),
        credit=SLIP,
    ),
    Mistake("copies-removed", _COPIES, partial(_rate, _without_copies), credit=DETAIL),
]


def _changing(look: Callable[[Rows], Any], rows: Rows, others: Others = without) -> list[int]:
    usual = look(rows)
    return [i for i in range(len(rows)) if look(others(rows, i)) != usual]


def _of_root(key: str, rows: Rows) -> list[int]:
    return _changing(lambda kept: pousser(kept, 1).get(key), rows)


RETRAITS_SENSIBLES: list[Mistake | Oversight] = [
    Mistake(
        "feature-only",
        "Vous ne comparez que les variables. Un seuil qui se déplace change aussi la coupure.",
        partial(_of_root, "variable"),
    ),
    Mistake(
        "threshold-only",
        "Vous ne comparez que les seuils. Le même seuil sur une autre variable fait une autre "
        "coupure.",
        partial(_of_root, "seuil"),
    ),
    Mistake(
        "both-required",
        "Vous exigez que la variable et le seuil changent tous les deux. Un seul suffit : vérifiez "
        "vos `and` et vos `or`.",
        lambda rows: [i for i in _of_root("variable", rows) if i in _of_root("seuil", rows)],
        credit=SLIP,
    ),
    Mistake(
        "whole-tree",
        "Vous comparez les arbres entiers. Seule compte la coupure de la racine.",
        partial(_changing, pousser),
    ),
    Mistake(
        "leaves-compared",
        "Vous comparez aussi les prédictions des feuilles, qui peuvent changer sans que la coupure "
        "bouge.",
        partial(_changing, lambda rows: pousser(rows, 1)),
        credit=SLIP,
    ),
    Mistake(
        "from-one",
        "Vos indices sont décalés : le premier exemple a l'indice 0.",
        lambda rows: [i + 1 for i in retraits_sensibles(rows)],
        credit=SLIP,
    ),
    Mistake(
        "rows-returned",
        "Vous renvoyez les exemples eux-mêmes. On attend leurs indices.",
        lambda rows: [rows[i] for i in retraits_sensibles(rows)],
        credit=SLIP,
    ),
    Mistake(
        "copies-removed", _COPIES, partial(_changing, root, others=_without_copies), credit=DETAIL
    ),
    Oversight(
        "leaf-after-removal",
        "Votre fonction ne se trompe que si un retrait réduit l'arbre à une feuille.",
        lambda rows: any(root(without(rows, i)) is None for i in range(len(rows))),
    ),
]
