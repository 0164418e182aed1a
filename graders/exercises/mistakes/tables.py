"""Mistakes in `preparer`."""

from collections.abc import Callable, Iterable
from itertools import chain, permutations

from pandas import DataFrame as Table

from arbres_ref.tables import NUMBERS, districts, encoded, medians, preparer
from graders.judge import Mistake, Oversight


def _prepared(
    fill: Callable[[Table, Table], Iterable[float]] = lambda _, train: medians(train),
    names: Callable[[Table, Table], Iterable[str]] = lambda _, train: districts(train),
) -> Callable[[Table, Table], Table]:
    return lambda table, train: encoded(table, fill(table, train), names(table, train))


def _text_kept(table: Table, train: Table) -> Table:
    ready = preparer(table, train)
    ready.insert(len(NUMBERS), "quartier", table["quartier"])
    return ready


PREPARER: list[Mistake | Oversight] = [
    Mistake(
        "mean",
        "Vous remplacez les valeurs manquantes par la moyenne. L'énoncé demande la médiane.",
        _prepared(fill=lambda _, train: [train[column].mean() for column in NUMBERS]),
    ),
    Mistake(
        "own-medians",
        "Vous calculez les médianes sur `table`. Elles doivent venir d'`apprentissage`.",
        _prepared(fill=lambda table, _: medians(table)),
    ),
    Mistake(
        "zero-filled",
        "Vous remplacez les nombres manquants par 0, et non par la médiane de leur colonne.",
        _prepared(fill=lambda *_: (0, 0)),
    ),
    Mistake(
        "holes-left",
        "Les valeurs manquantes sont toujours là. `fillna` renvoie un nouvel objet : gardez-vous "
        "son résultat ?",
        _prepared(fill=lambda *_: (float("nan"), float("nan"))),
    ),
    Mistake(
        "own-districts",
        "Vos indicatrices sont celles des quartiers de `table`. Il faut celles d'`apprentissage`.",
        _prepared(names=lambda table, _: districts(table)),
    ),
    Mistake(
        "all-districts",
        "Vous créez aussi une indicatrice pour un quartier qui ne figure pas dans `apprentissage`.",
        _prepared(names=lambda table, train: sorted({*districts(table), *districts(train)})),
    ),
    Mistake(
        "unsorted-districts",
        "Vos indicatrices suivent l'ordre d'apparition des quartiers, et non l'ordre alphabétique.",
        _prepared(names=lambda _, train: train["quartier"].dropna().unique()),
    ),
    Mistake(
        "first-dropped",
        "Il manque l'indicatrice du premier quartier. L'énoncé en demande une pour chacun.",
        _prepared(names=lambda _, train: districts(train)[1:]),
    ),
    Mistake(
        "text-kept",
        "La colonne `quartier` est restée dans le résultat. Ses indicatrices la remplacent.",
        _text_kept,
    ),
    Mistake(
        "rows-dropped",
        "Vous supprimez les lignes incomplètes. Le résultat garde toutes les lignes de `table`.",
        lambda table, train: preparer(table.dropna(), train),
    ),
    Oversight(
        "training-number-missing",
        "Votre fonction ne se trompe que si un nombre manque dans `apprentissage`.",
        lambda _, train: train[NUMBERS].isna().any(axis=None),
    ),
    Oversight(
        "district-unused",
        "Votre fonction ne se trompe que si un quartier d'`apprentissage` est absent de `table`.",
        lambda table, train: {*districts(train)} - {*districts(table)},
    ),
    Oversight(
        "nested-names",
        "Votre fonction ne se trompe que si le nom d'un quartier en contient un autre.",
        lambda *both: any(a in b for a, b in permutations({*chain(*map(districts, both))}, 2)),
    ),
    Oversight(
        "training-district-missing",
        "Votre fonction ne se trompe que si un quartier manque dans `apprentissage`.",
        lambda _, train: train["quartier"].isna().any(),
    ),
    Oversight(
        "district-missing",
        "Votre fonction ne se trompe que si un quartier manque dans `table`.",
        lambda table, _: table["quartier"].isna().any(),
    ),
    Oversight(
        "district-unknown",
        "Votre fonction ne se trompe que si `table` contient un quartier absent d'`apprentissage`.",
        lambda table, train: {*districts(table)} - {*districts(train)},
    ),
]
