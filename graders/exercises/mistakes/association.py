"""Mistakes in `contingence`, `khi2`, `tschuprow` and `discretiser`."""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import Any

from arbres_ref.association import (
    Table,
    contingence,
    freedom,
    khi2,
    margins,
    tschuprow,
    tschuprow_variant,
)
from arbres_ref.information import Record, labels_of
from arbres_ref.segmentation import discretiser, splits_on
from graders.exercises.common import SLIP
from graders.judge import Mistake, Oversight

Items = Sequence[Any]


def _in_order(order: Callable[[Items], Items]) -> Callable[[Items, Items], Table]:
    def counts(labels: Items, values: Items) -> Table:
        pairs = list(zip(labels, values, strict=True))
        return [[pairs.count((y, v)) for v in order(values)] for y in order(labels)]

    return counts


_as_seen = _in_order(lambda items: list(dict.fromkeys(items)))

CONTINGENCE: list[Mistake | Oversight] = [
    Mistake(
        "transposed",
        "Votre table est transposée : que représente une ligne, d'après l'énoncé ?",
        lambda labels, values: contingence(values, labels),
        credit=SLIP,
    ),
    Mistake(
        "first-seen",
        "Vos lignes et vos colonnes suivent l'ordre d'apparition. L'énoncé les veut triées.",
        _as_seen,
        credit=SLIP,
    ),
    Mistake(
        "columns-unsorted",
        "Vos lignes sont triées, mais pas vos colonnes.",
        lambda labels, values: [
            row
            for _, row in sorted(zip(dict.fromkeys(labels), _as_seen(labels, values), strict=True))
        ],
        credit=SLIP,
    ),
    Mistake(
        "repeats",
        "Une étiquette ou une valeur qui se répète n'a droit qu'à une ligne ou à une colonne.",
        _in_order(sorted),
    ),
    Mistake(
        "shared-row",
        "Toutes vos lignes sont identiques. `[[0] * c] * k` répète k fois la même liste : créez "
        "une liste par ligne.",
        lambda labels, values: [margins(contingence(labels, values))[1]] * len(set(labels)),
    ),
    Mistake(
        "zeros-dropped",
        "Un couple qui n'apparaît jamais a quand même sa case dans la table.",
        lambda labels, values: [[k for k in row if k] for row in contingence(labels, values)],
        credit=SLIP,
    ),
    Mistake(
        "shares",
        "La table contient des effectifs, pas des proportions.",
        lambda ys, values: [[k / len(ys) for k in row] for row in contingence(ys, values)],
        credit=SLIP,
    ),
]


def _summing(term: Callable[[int, float], float]) -> Callable[[Table], float]:
    """Adds `term(observed, expected)` over the cells."""

    def statistic(table: Table) -> float:
        rows, columns = margins(table)
        return sum(
            term(count, rows[k] * columns[c] / sum(rows))
            for k, row in enumerate(table)
            for c, count in enumerate(row)
        )

    return statistic


_yates = _summing(lambda o, e: max(abs(o - e) - 0.5, 0) ** 2 / e)


def _against_uniform(table: Table) -> float:
    mean = sum(map(sum, table)) / (len(table) * len(table[0]))
    return _summing(lambda o, _: (o - mean) ** 2 / mean)(table)


KHI2: list[Mistake | Oversight] = [
    Mistake(
        "over-observed",
        "Vous divisez par l'effectif observé. Lequel des deux effectifs sert de référence ?",
        _summing(lambda o, e: (o - e) ** 2 / o),
    ),
    Mistake(
        "not-divided",
        "Chaque carré doit être rapporté à l'effectif attendu de sa case.",
        _summing(lambda o, e: (o - e) ** 2),
    ),
    Mistake(
        "not-squared",
        "Les écarts s'élèvent au carré avant d'être divisés.",
        _summing(lambda o, e: (o - e) / e),
    ),
    Mistake(
        "zeros-skipped",
        "Une case vide compte aussi : 0 peut être loin de l'effectif attendu.",
        _summing(lambda o, e: (o - e) ** 2 / e if o else 0),
        credit=SLIP,
    ),
    Mistake(
        "expected-truncated",
        "Un effectif attendu n'est pas toujours entier : ne le tronquez pas, ni avec `//` ni "
        "avec `int`.",
        _summing(lambda o, e: (o - int(e)) ** 2 / int(e)),
        credit=SLIP,
    ),
    Mistake(
        "yates",
        "Vous appliquez la correction de continuité de Yates, que l'énoncé exclut.",
        lambda table: _yates(table) if freedom(table) == 1 else khi2(table),
    ),
    Mistake(
        "uniform",
        "L'effectif attendu change d'une case à l'autre : il dépend des totaux de sa ligne et de "
        "sa colonne.",
        _against_uniform,
    ),
    Oversight(
        "two-rows",
        "Votre fonction ne se trompe que si la table n'a pas exactement deux lignes.",
        lambda table: len(table) != 2,
    ),
    Oversight(
        "square-table",
        "Votre fonction ne se trompe que si la table n'a pas autant de colonnes que de lignes.",
        lambda table: len(table) != len(table[0]),
    ),
]


def _dividing(divisor: Callable[[int, int, int], float]) -> Callable[[Table], float]:
    """√(χ² / divisor(n, rows, columns))."""
    return lambda t: freedom(t) and sqrt(khi2(t) / divisor(sum(map(sum, t)), len(t), len(t[0])))


TSCHUPROW: list[Mistake | Oversight] = [
    Mistake(
        "variant",
        "Vous calculez la variante t. Dans le T demandé, les degrés de liberté ont leur propre "
        "racine carrée.",
        tschuprow_variant,
        credit=SLIP,
    ),
    Mistake(
        "squared",
        "Vous renvoyez T² : il manque une racine.",
        lambda table: tschuprow(table) ** 2,
        credit=SLIP,
    ),
    Mistake(
        "cramer",
        "Vous calculez le V de Cramér. Le T de Tschuprow utilise les deux dimensions de la table.",
        _dividing(lambda n, k, c: n * (min(k, c) - 1)),
    ),
    Mistake(
        "cells-as-freedom",
        "Le nombre de degrés de liberté n'est pas le nombre de cases.",
        _dividing(lambda n, k, c: n * sqrt(k * c)),
    ),
    Mistake(
        "parentheses",
        "Vous multipliez par √d au lieu de diviser : manque-t-il des parenthèses au dénominateur ?",
        _dividing(lambda n, k, c: n / sqrt((k - 1) * (c - 1))),
        credit=SLIP,
    ),
    Mistake(
        "rows-as-size",
        "n est le nombre d'exemples comptés dans la table, pas son nombre de lignes.",
        _dividing(lambda _, k, c: k * sqrt((k - 1) * (c - 1))),
    ),
    Oversight(
        "no-freedom",
        "Votre fonction ne se trompe que si la table n'a qu'une ligne ou qu'une colonne.",
        lambda table: freedom(table) == 0,
    ),
]


def _search(
    score: Callable[[Table], float] = tschuprow,
    pick: Callable[..., Any] = max,
    tried: slice = slice(None),
) -> Callable[[Sequence[Record], int], Any]:
    def search(rows: Sequence[Record], j: int) -> Any:
        scored = [(split.threshold, score(split.table)) for split in splits_on(rows, j)[tried]]
        return pick(scored, key=lambda pair: pair[1])

    return search


def _at_a_value(rows: Sequence[Record], j: int) -> tuple[float, float]:
    threshold, t = discretiser(rows, j)
    return max(x[j] for x, _ in rows if x[j] <= threshold), t


def _raw_values(rows: Sequence[Record], j: int) -> tuple[float | None, float]:
    table = contingence(labels_of(rows), [x[j] for x, _ in rows])
    return splits_on(rows, j)[0].threshold, tschuprow(table)


DISCRETISER: list[Mistake | Oversight] = [
    Mistake(
        "weakest",
        "T mesure une liaison, pas une impureté : le meilleur seuil n'a pas le plus petit T.",
        _search(pick=min),
        credit=SLIP,
    ),
    Mistake(
        "returns-khi2",
        "La seconde valeur renvoyée est T, et non le χ².",
        _search(khi2),
        credit=SLIP,
    ),
    Mistake(
        "largest-threshold",
        "Vous gardez toujours le dernier seuil. `max` compare des couples par leur premier "
        "élément ; dans une boucle, pensez à mettre à jour le meilleur T.",
        _search(tried=slice(-1, None)),
    ),
    Mistake(
        "first-threshold",
        "Vous gardez toujours le premier seuil : votre `return` est-il dans la boucle ?",
        _search(tried=slice(1)),
    ),
    Mistake(
        "last-score",
        "Votre seuil est le bon, mais vous renvoyez le T du dernier seuil essayé.",
        lambda rows, j: (discretiser(rows, j)[0], tschuprow(splits_on(rows, j)[-1].table)),
        credit=SLIP,
    ),
    Mistake(
        "at-a-value",
        "Un seuil candidat est le milieu de deux valeurs consécutives, pas l'une d'elles.",
        _at_a_value,
        credit=SLIP,
    ),
    Mistake(
        "raw-values",
        "Votre table a une colonne par valeur. Il lui en faut deux, une par côté du seuil.",
        _raw_values,
    ),
    Oversight(
        "no-association",
        "Votre fonction ne se trompe que si T vaut 0 pour tous les seuils.",
        lambda rows, j: discretiser(rows, j)[1] == 0,
    ),
]
