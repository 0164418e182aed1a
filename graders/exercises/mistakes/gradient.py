"""Mistakes in gradient boosting: the prediction, and the loop of rounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import arbres_ref as ref
from arbres_ref.boosting import stump
from arbres_ref.gradient import Model
from arbres_ref.splits import Point, Row, best_split, summed_sce
from arbres_ref.trees import predire
from graders.exercises.common import SLIP
from graders.judge import Mistake, Oversight


def _combined(how: Callable[[float, float, list[float]], float]) -> Callable[[Model, Point], float]:
    return lambda model, x: how(model[0], model[1], [predire(tree, x) for tree in model[2]])


PREDIRE_GRADIENT: list[Mistake | Oversight] = [
    Mistake(
        "rate-forgotten",
        "Vous ajoutez chaque correction en entier. À quoi sert le taux ?",
        _combined(lambda start, rate, steps: start + sum(steps)),
        credit=SLIP,
    ),
    Mistake(
        "start-forgotten",
        "Vous ne renvoyez que les corrections. Quelle valeur corrigent-elles ?",
        _combined(lambda start, rate, steps: rate * sum(steps)),
        credit=SLIP,
    ),
    Mistake(
        "start-shrunk",
        "Votre taux réduit aussi la valeur de départ : vérifiez vos parenthèses.",
        _combined(lambda start, rate, steps: rate * (start + sum(steps))),
        credit=SLIP,
    ),
    Mistake(
        "stumps-averaged",
        "Vous faites la moyenne des souches, comme dans une forêt. Ici, chacune complète les "
        "précédentes.",
        _combined(lambda start, rate, steps: start + rate * fmean(steps or [0])),
    ),
    Mistake(
        "last-stump-only",
        "Seule votre dernière souche compte. Les corrections s'accumulent-elles dans la boucle ?",
        _combined(lambda start, rate, steps: start + rate * sum(steps[-1:])),
    ),
    Oversight(
        "no-stump",
        "Votre fonction ne se trompe que sur un modèle sans souche.",
        lambda model, _: not model[2],
    ),
]


@dataclass(frozen=True)
class _Fit:
    start: Callable[[list[float]], float] = fmean
    target: Callable[[float, float], float] = lambda y, predicted: y - predicted
    update: Callable[[float, float, float, float], float] = lambda now, start, rate, step: (
        now + rate * step
    )
    stored: Callable[[float, float], float] = lambda rate, leaf: leaf

    def __call__(self, donnees: Sequence[Row], tours: int, taux: float) -> Model:
        start = self.start([y for _, y in donnees])
        predicted, trees = [start] * len(donnees), []
        for _ in range(tours):
            rows = [(x, self.target(y, p)) for (x, y), p in zip(donnees, predicted, strict=True)]
            _, j, s = best_split(rows, summed_sce)
            leaves = [fmean(r for x, r in rows if (x[j] > s) == side) for side in (False, True)]
            trees.append(stump(j, s, *(self.stored(taux, leaf) for leaf in leaves)))
            predicted = [
                self.update(p, start, taux, leaves[x[j] > s])
                for (x, _), p in zip(rows, predicted, strict=True)
            ]
        return start, taux, trees


GRADIENT_BOOSTING: list[Mistake | Oversight] = [
    Mistake(
        "start-at-zero",
        "Votre modèle part de 0. Quelle constante prédit le mieux les `y` ?",
        _Fit(start=lambda ys: 0),
    ),
    Mistake(
        "fits-the-targets",
        "Vos souches apprennent les `y` eux-mêmes. Que reste-t-il à expliquer à chaque tour ?",
        _Fit(target=lambda y, predicted: y),
    ),
    Mistake(
        "residual-negated",
        "Vos résidus ont le mauvais signe : un résidu est positif quand le modèle prédit trop peu.",
        _Fit(target=lambda y, predicted: predicted - y),
        credit=SLIP,
    ),
    Mistake(
        "residuals-never-updated",
        "Toutes vos souches sont identiques. Les résidus sont-ils recalculés à chaque tour ?",
        _Fit(update=lambda now, start, rate, step: now),
    ),
    Mistake(
        "rate-forgotten",
        "Vos résidus sont ceux d'un taux égal à 1. Quelle part de sa souche un tour ajoute-t-il ?",
        _Fit(update=lambda now, start, rate, step: now + step),
        credit=SLIP,
    ),
    Mistake(
        "last-stump-only",
        "Vos résidus ne tiennent compte que de la dernière souche, et non de tout le modèle.",
        _Fit(update=lambda now, start, rate, step: start + rate * step),
    ),
    Mistake(
        "leaves-shrunk",
        "Vos feuilles sont déjà multipliées par le taux : la prédiction l'appliquerait deux fois.",
        _Fit(stored=lambda rate, leaf: rate * leaf),
        credit=SLIP,
    ),
    Mistake(
        "one-round-short",
        "Il manque une souche à votre modèle : la valeur de départ ne compte pas pour un tour.",
        lambda donnees, tours, taux: ref.gradient_boosting(donnees, max(0, tours - 1), taux),
        credit=SLIP,
    ),
]
