"""Mistakes in `regles`."""

from collections.abc import Callable

from arbres_ref.rules import Condition, Rule, outlets, regles
from arbres_ref.trees import Tree
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight


def _paths(change: Callable[[list[Condition]], list[Condition]]) -> Callable[[Tree], list[Rule]]:
    return lambda tree: [(change(path), y) for path, y in regles(tree)]


def _writing(operators: dict[str, str]) -> Callable[[Tree], list[Rule]]:
    return _paths(lambda path: [(j, operators.get(op, op), value) for j, op, value in path])


def _never_backtracking(tree: Tree) -> list[Rule]:
    path: list[Condition] = []

    def walk(node: Tree) -> list[Rule]:
        if "prediction" in node:
            return [(list(path), node["prediction"])]
        found = []
        for condition, child in outlets(node):
            path.append(condition)
            found += walk(child)
        return found

    return walk(tree)


REGLES: list[Mistake | Oversight] = [
    Mistake(
        "leaf-first",
        "Vos conditions remontent de la feuille à la racine. L'énoncé les veut dans l'autre sens.",
        _paths(lambda path: path[::-1]),
        credit=SLIP,
    ),
    Mistake(
        "last-condition",
        "Une règle réunit toutes les conditions du chemin, pas seulement la dernière.",
        _paths(lambda path: path[-1:]),
    ),
    Mistake(
        "shared-path",
        "Les conditions d'une branche se retrouvent dans les suivantes : `append` modifie une "
        "liste que toutes partagent.",
        _never_backtracking,
        credit=SLIP,
    ),
    Mistake(
        "same-operator",
        "On ne va pas à droite pour la même raison qu'à gauche : la condition change.",
        _writing({">": "<="}),
        credit=SLIP,
    ),
    Mistake(
        "right-or-equal",
        "Une valeur égale au seuil va à gauche : à droite, l'inégalité est stricte.",
        _writing({">": ">="}),
        credit=DETAIL,
    ),
    Mistake(
        "single-equals",
        "L'égalité s'écrit ici comme en Python.",
        _writing({"==": "="}),
        credit=SLIP,
    ),
    Mistake(
        "first-rule",
        "Vous ne renvoyez qu'une règle : votre `return` est-il dans la boucle ?",
        lambda tree: regles(tree)[:1],
    ),
    Oversight(
        "lone-leaf",
        "Votre fonction ne se trompe que si l'arbre se réduit à une feuille.",
        lambda tree: "prediction" in tree,
    ),
]
