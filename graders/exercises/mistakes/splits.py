"""Mistakes in `meilleure_coupure` and `coupure_regression`: one search, with one step wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import Any

from arbres_ref.splits import Cost, Row, splits, summed_sce, weighted_gini
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight

Values = list[float]
Found = tuple[int, float, float]
Rows = Sequence[Row]


def _gini(labels: Values) -> float:
    return 2 * sum(labels) * (len(labels) - sum(labels)) / (len(labels) or 1) ** 2


def _sce(values: Values) -> float:
    mean = fmean(values or [0])
    return sum((v - mean) ** 2 for v in values)


def _midpoints(xs: Values) -> Values:
    return [(a + b) / 2 for a, b in pairwise(sorted(set(xs)))]


def _least(found: list[Found]) -> Found:
    return min(found, key=lambda split: split[2])


def _until_it_rises(found: list[Found]) -> Found:
    rise = next((i for i, (a, b) in enumerate(pairwise(found), 1) if b[2] > a[2]), len(found))
    return _least(found[:rise])


def _zero_as_unset(found: list[Found]) -> Found:
    best = found[0]
    for split in found:
        best = split if not best[2] or split[2] < best[2] else best
    return best


@dataclass(frozen=True)
class _Search:
    cost: Callable[[Values, Values], float]
    regression: bool
    thresholds: Callable[[Values], Values] = _midpoints
    choose: Callable[[list[Found]], tuple[float, ...]] = _least
    rows: Callable[[Rows], Rows] = list
    target: Callable[[Row], float] = lambda row: row[1]

    def __call__(self, donnees: Sequence[Any]) -> tuple[float, ...]:
        rows = self.rows(_points(donnees) if self.regression else donnees)
        found = []
        for j in range(len(rows[0][0])):
            for s in self.thresholds([x[j] for x, _ in rows]):
                left = [self.target(row) for row in rows if row[0][j] <= s]
                right = [self.target(row) for row in rows if row[0][j] > s]
                found.append((j, s, self.cost(left, right)))
        return self.choose(found)[self.regression :]


def _points(pairs: Sequence[Any]) -> Rows:
    return [((x,), y) for x, y in pairs]


def _shared(right: _Search, exact: Cost) -> list[Mistake | Oversight]:
    """What goes wrong in both searches."""

    def mistake(name: str, hint: str, credit: float | None = None, **step: Any) -> Mistake:
        return Mistake(name, hint, replace(right, **step), credit)

    def oversight(name: str, hint: str, when: Callable[[Rows], object]) -> Oversight:
        return Oversight(name, hint, lambda d: when(_points(d) if right.regression else d))

    def tied(rows: Rows) -> bool:
        costs = [split.cost for split in splits(rows, exact)]
        return costs.count(costs[0]) > 1

    return [
        mistake(
            "last-tie-wins",
            "À égalité, vous gardez la dernière coupure essayée. Relisez la règle de l'énoncé, "
            "puis regardez votre comparaison.",
            choose=lambda found: _least(found[::-1]),
            credit=DETAIL,
        ),
        mistake(
            "worst-split",
            "Vous renvoyez la pire coupure. Faut-il chercher un minimum ou un maximum ?",
            choose=lambda found: max(found, key=lambda split: split[2]),
            credit=SLIP,
        ),
        mistake(
            "first-split",
            "Vous renvoyez toujours la première coupure. Votre `return` est-il dans la boucle ? "
            "Si vous utilisez `min` sur des tuples, que compare-t-il en premier ?",
            choose=lambda found: found[0],
        ),
        mistake(
            "last-split",
            "Vous renvoyez toujours la dernière coupure essayée, et non la meilleure.",
            choose=lambda found: found[-1],
        ),
        mistake(
            "last-threshold-returned",
            "Le coût est le bon, mais le seuil est le dernier essayé. Mémorisez-le en même temps "
            "que le meilleur coût.",
            choose=lambda found: (*found[-1][:2], _least(found)[2]),
            credit=SLIP,
        ),
        mistake(
            "last-cost-returned",
            "Le seuil est le bon, mais le coût renvoyé est celui de la dernière coupure essayée.",
            choose=lambda found: (*_least(found)[:2], found[-1][2]),
            credit=SLIP,
        ),
        mistake(
            "local-minimum",
            "Vous vous arrêtez dès que le coût remonte. Ne peut-il pas redescendre plus loin ?",
            choose=_until_it_rises,
        ),
        mistake(
            "zero-as-unset",
            "Une coupure de coût nul est oubliée aussitôt trouvée. Dans un test comme "
            "`if not meilleur:`, le nombre 0 passe pour faux, tout comme `None`.",
            choose=_zero_as_unset,
            credit=DETAIL,
        ),
        mistake(
            "value-as-threshold",
            "Votre seuil est une valeur des données. Il doit se trouver entre deux valeurs.",
            thresholds=lambda xs: sorted(set(xs))[:-1],
            credit=SLIP,
        ),
        mistake(
            "floored-threshold",
            "Votre seuil perd sa partie décimale. En Python, `//` est la division entière.",
            thresholds=lambda xs: [s // 1 for s in _midpoints(xs)],
            credit=SLIP,
        ),
        mistake(
            "skips-first-threshold",
            "Le premier seuil n'est jamais essayé. Vérifiez les bornes de votre boucle.",
            thresholds=lambda xs: _midpoints(xs)[1:],
            credit=SLIP,
        ),
        mistake(
            "skips-last-threshold",
            "Le dernier seuil n'est jamais essayé. Vérifiez les bornes de votre boucle.",
            thresholds=lambda xs: _midpoints(xs)[:-1],
            credit=SLIP,
        ),
        mistake(
            "merged-rows",
            "Des exemples disparaissent quand ils ont le même `x` : un dictionnaire ne garde "
            "qu'une valeur par clé.",
            rows=lambda rows: list(dict(rows).items()),
            credit=DETAIL,
        ),
        mistake(
            "left-only",
            "Votre coût ne tient compte que du côté gauche.",
            cost=lambda left, _: _sce(left) if right.regression else _gini(left),
        ),
        oversight(
            "ties",
            "Votre fonction ne se trompe que si plusieurs coupures sont à égalité.",
            tied,
        ),
        oversight(
            "no-gain",
            "Votre fonction ne se trompe que si aucune coupure n'améliore le groupe.",
            lambda rows: splits(rows, exact)[0].cost == exact([y for _, y in rows], []),
        ),
        oversight(
            "perfect-split",
            "Votre fonction ne se trompe que s'il existe une coupure de coût nul.",
            lambda rows: splits(rows, exact)[0].cost == 0,
        ),
        oversight(
            "repeated-rows",
            "Votre fonction ne se trompe que si des exemples ont le même `x`.",
            lambda rows: len(dict(rows)) < len(rows),
        ),
        oversight(
            "negative-values",
            "Votre fonction ne se trompe qu'en présence de nombres négatifs.",
            lambda rows: any(min(*x, y) < 0 for x, y in rows),
        ),
        oversight(
            "decimals",
            "Votre fonction ne se trompe qu'avec des nombres non entiers.",
            lambda rows: any(v % 1 for x, y in rows for v in (*x, y)),
        ),
    ]


_SPLIT = _Search(lambda a, b: (len(a) * _gini(a) + len(b) * _gini(b)) / len(a + b), False)
_STEP = _Search(lambda a, b: _sce(a) + _sce(b), True)

MEILLEURE_COUPURE: list[Mistake | Oversight] = [
    *_shared(_SPLIT, weighted_gini),
    Mistake(
        "unweighted-mean",
        "Vos deux côtés pèsent autant l'un que l'autre, même quand leurs effectifs diffèrent.",
        replace(_SPLIT, cost=lambda a, b: (_gini(a) + _gini(b)) / 2),
    ),
    Mistake(
        "unweighted-sum",
        "Vous additionnez les deux impuretés sans tenir compte de l'effectif de chaque côté.",
        replace(_SPLIT, cost=lambda a, b: _gini(a) + _gini(b)),
    ),
    Mistake(
        "weights-are-counts",
        "Votre impureté grandit avec le nombre d'exemples. Les poids des deux côtés doivent être "
        "des proportions.",
        replace(_SPLIT, cost=lambda a, b: len(a) * _gini(a) + len(b) * _gini(b)),
        credit=SLIP,
    ),
    Mistake(
        "weights-swapped",
        "Chaque côté reçoit le poids de l'autre.",
        replace(_SPLIT, cost=lambda a, b: (len(b) * _gini(a) + len(a) * _gini(b)) / len(a + b)),
        credit=SLIP,
    ),
    Mistake(
        "one-side-divided",
        "Un seul des deux termes est divisé par l'effectif total : il manque des parenthèses.",
        replace(_SPLIT, cost=lambda a, b: len(a) * _gini(a) + len(b) * _gini(b) / len(a + b)),
        credit=SLIP,
    ),
    Mistake(
        "size-of-jeu-b",
        "Vous divisez toujours par 16, la taille du jeu B. Utilisez celle des données reçues.",
        replace(_SPLIT, cost=lambda a, b: (len(a) * _gini(a) + len(b) * _gini(b)) / 16),
        credit=SLIP,
    ),
    Mistake(
        "gain-returned",
        "Vous renvoyez la baisse d'impureté. L'énoncé demande celle qui reste après la coupure.",
        lambda d: (*(best := _SPLIT(d))[:2], _gini([y for _, y in d]) - best[2]),
    ),
    Mistake(
        "feature-from-one",
        "`j` est un indice Python : il vaut 0 pour x1.",
        replace(_SPLIT, choose=lambda found: _least([(j + 1, s, c) for j, s, c in found])),
        credit=SLIP,
    ),
    Mistake(
        "first-feature-only",
        "La variable x2 n'est jamais essayée. Vérifiez votre boucle, et l'indentation du `return`.",
        replace(_SPLIT, choose=lambda found: _least([f for f in found if f[0] == 0])),
    ),
    Mistake(
        "second-feature-only",
        "Seule la variable x2 compte. Où oubliez-vous le meilleur résultat de x1 ?",
        replace(_SPLIT, choose=lambda found: _least([f for f in found if f[0] == found[-1][0]])),
    ),
    Mistake(
        "threshold-before-feature",
        "À égalité, vous comparez les seuils avant les variables. Relisez l'ordre de la règle.",
        replace(_SPLIT, choose=lambda found: min(found, key=lambda split: split[::-1])),
        credit=DETAIL,
    ),
    Mistake(
        "thresholds-of-x1",
        "Vous essayez sur x2 les seuils de x1. Chaque variable a ses propres seuils.",
        lambda d: replace(_SPLIT, thresholds=lambda _: _midpoints([x[0] for x, _ in d]))(d),
        credit=SLIP,
    ),
    Oversight(
        "constant-feature",
        "Votre fonction ne se trompe que si une variable est constante.",
        lambda d: any(len({x[j] for x, _ in d}) == 1 for j in (0, 1)),
    ),
    Oversight(
        "repeated-values",
        "Votre fonction ne se trompe que si une variable prend plusieurs fois la même valeur.",
        lambda d: any(len({x[j] for x, _ in d}) < len(d) for j in (0, 1)),
    ),
]

COUPURE_REGRESSION: list[Mistake | Oversight] = [
    *_shared(_STEP, summed_sce),
    Mistake(
        "weighted-sce",
        "Vous pondérez les deux SCE, comme les impuretés de Gini. Or une SCE tient déjà compte "
        "de l'effectif.",
        replace(_STEP, cost=lambda a, b: (len(a) * _sce(a) + len(b) * _sce(b)) / len(a + b)),
    ),
    Mistake(
        "variances",
        "Vous additionnez deux variances, et non deux SCE.",
        replace(_STEP, cost=lambda a, b: _sce(a) / len(a) + _sce(b) / len(b)),
    ),
    Mistake(
        "mean-error",
        "Votre total est divisé par le nombre d'exemples. L'énoncé demande une somme.",
        replace(_STEP, cost=lambda a, b: (_sce(a) + _sce(b)) / len(a + b)),
        credit=SLIP,
    ),
    Mistake(
        "sce-of-x",
        "Vos SCE portent sur les `x`. Quelle grandeur cherche-t-on à prédire ?",
        replace(_STEP, target=lambda row: row[0][0]),
    ),
    Mistake(
        "gain-returned",
        "Vous renvoyez la baisse de la SCE. L'énoncé demande celle qui reste après la coupure.",
        lambda d: ((best := _STEP(d))[0], _sce([y for _, y in d]) - best[1]),
    ),
    Mistake(
        "set-order",
        "Vos seuils séparent des valeurs qui ne se suivent pas : un `set` n'est pas trié.",
        replace(_STEP, thresholds=lambda xs: [(a + b) / 2 for a, b in pairwise(set(xs))]),
        credit=SLIP,
    ),
    Oversight(
        "unsorted",
        "Votre fonction ne se trompe que si les `x` ne sont pas triés.",
        lambda d: any(a[0] > b[0] for a, b in pairwise(d)),
    ),
    Oversight(
        "large-values",
        "Votre fonction ne se trompe que si tous les coûts sont très grands.",
        lambda d: _STEP(d)[1] >= 1e6,
    ),
    Oversight(
        "huge-values",
        "Votre fonction ne se trompe que si tous les coûts dépassent le milliard.",
        lambda d: _STEP(d)[1] >= 1e9,
    ),
]
