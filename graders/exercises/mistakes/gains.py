"""Mistakes in `entropie` and `gain`."""

from collections import Counter
from collections.abc import Callable
from math import log, log2
from typing import Any

from arbres_ref.impurity import entropie, gain, gini
from graders.exercises.common import SLIP
from graders.judge import Mistake, Oversight

Labels = list[Any]


def _shares(labels: Labels) -> list[float]:
    return [count / len(labels) for count in Counter(labels).values()]


ENTROPIE: list[Mistake | Oversight] = [
    Mistake(
        "natural-log",
        "Votre entropie n'est pas en bits. Quelle est la base de `math.log` ?",
        lambda ys: entropie(ys) * log(2),
        credit=SLIP,
    ),
    Mistake(
        "sign",
        "Votre entropie est négative. Quel est le signe du logarithme d'une proportion ?",
        lambda ys: -entropie(ys),
        credit=SLIP,
    ),
    Mistake(
        "per-example",
        "Votre somme compte un terme par exemple. Il en faut un par classe.",
        lambda ys: -sum(len(ys) * p * p * log2(p) for p in _shares(ys)),
    ),
    Mistake(
        "unweighted",
        "Vous additionnez les logarithmes tels quels. Combien pèse chacun dans la formule ?",
        lambda ys: -sum(map(log2, _shares(ys))),
    ),
    Mistake(
        "counts",
        "Vous appliquez la formule aux effectifs des classes, et non à leurs proportions.",
        lambda ys: -sum(count * log2(count) for count in Counter(ys).values()),
    ),
    Oversight(
        "empty",
        "Votre fonction ne se trompe que sur la liste vide.",
        lambda ys: not ys,
    ),
    Oversight(
        "pure",
        "Votre fonction ne se trompe que sur les groupes purs.",
        lambda ys: len(set(ys)) == 1,
    ),
    Oversight(
        "binary-only",
        "Votre fonction ne se trompe que s'il y a d'autres étiquettes que 0 et 1.",
        lambda ys: not set(ys) <= {0, 1},
    ),
    Oversight(
        "many-classes",
        "Votre fonction ne se trompe que s'il y a plus de deux classes.",
        lambda ys: len(set(ys)) > 2,
    ),
    Oversight(
        "two-classes-assumed",
        "Votre fonction ne se trompe que si la liste n'est pas un mélange de 0 et de 1.",
        lambda ys: set(ys) != {0, 1},
    ),
]


def _from(formula: Callable[[float, float, float, float], float]) -> Callable[..., float]:
    """A gain, from the impurities of the group and of its sides, and the left side's share."""

    def wrong(gauche: Labels, droite: Labels, critere: str) -> float:
        impurity = gini if critere == "gini" else entropie
        both = gauche + droite
        return formula(impurity(both), impurity(gauche), impurity(droite), len(gauche) / len(both))

    return wrong


GAIN: list[Mistake | Oversight] = [
    Mistake(
        "unweighted",
        "Vous retranchez les deux impuretés entières. Chaque côté pèse selon son effectif.",
        _from(lambda whole, left, right, p: whole - left - right),
    ),
    Mistake(
        "halves",
        "Vous donnez le même poids aux deux côtés, même quand leurs effectifs diffèrent.",
        _from(lambda whole, left, right, p: whole - (left + right) / 2),
    ),
    Mistake(
        "impurity-left",
        "Vous renvoyez l'impureté qui reste après la coupure, et non celle qui a disparu.",
        _from(lambda whole, left, right, p: p * left + (1 - p) * right),
    ),
    Mistake(
        "sign",
        "Votre gain est négatif : la soustraction est-elle dans le bon sens ?",
        lambda *args: -gain(*args),
        credit=SLIP,
    ),
    Mistake(
        "parentheses",
        "L'impureté de droite s'ajoute à votre gain au lieu de s'en retrancher. Manque-t-il des "
        "parenthèses ?",
        _from(lambda whole, left, right, p: whole - p * left + (1 - p) * right),
        credit=SLIP,
    ),
    Mistake(
        "always-gini",
        "Vous utilisez l'impureté de Gini, quel que soit `critere`.",
        lambda gauche, droite, critere: gain(gauche, droite, "gini"),
    ),
    Mistake(
        "always-entropy",
        "Vous utilisez l'entropie, quel que soit `critere`.",
        lambda gauche, droite, critere: gain(gauche, droite, "entropie"),
    ),
]
