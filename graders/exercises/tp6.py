"""tp6, ID3 et CHAID: the eight exercises, the short questions and their cases."""

from random import Random
from typing import Any

import arbres_ref as ref
from arbres_ref.information import Record, by_value, labels_of
from graders.exercises import awkward, draws, multiway
from graders.exercises.common import EDGES, RANDOM
from graders.exercises.growing import stairs
from graders.exercises.mistakes import association, multiway_trees, rules
from graders.exercises.multiway import has_columns, numbers, records, words
from graders.exercises.tp6_questions import QUESTIONS
from graders.judge import Exercise, Group
from graders.student.tp6 import golf, meteo

BARRED = ["sklearn", "scipy"]
MIDPOINT = "A threshold is a midpoint, so no value equals it."
SWAPPED = "The two columns swap, which changes neither χ² nor T."
SUNNY = by_value(meteo, 0)["soleil"]


def rows(text: str) -> list[Record]:
    """Rows in short: "ab1 cb0" is [(("a", "b"), 1), (("c", "b"), 0)]."""
    return [(tuple(word[:-1]), int(word[-1])) for word in text.split()]


def line(labels: str, *values: float) -> list[Record]:
    """Rows of one numeric attribute, by default 1, 2, 3..."""
    xs = values or range(1, len(labels) + 1)
    return [((x,), int(y)) for x, y in zip(xs, labels, strict=True)]


NESTED = [
    [((name,), y) for name, y in zip(names * 2, (0, 1, 2, 1) * 2, strict=True)]
    for names in awkward.NAMES
]


def draw_column(random: Random, kind: Any) -> tuple[list[Record], int]:
    kinds = [random.choice([words, kind]) for _ in range(random.randint(1, 3))]
    j = random.randrange(len(kinds))
    kinds[j] = kind
    return awkward.at_times(random, records(random, draws.length(random, 5, 24), *kinds)), j


GAIN_INFORMATION = Exercise(
    ref.gain_information,
    groups=[
        Group("Le golf", 1, cases=[(golf, j) for j in range(4)], public=True),
        Group(
            EDGES,
            1,
            cases=[(rows(text), 0) for text in ("a1", "a0 b0", "a0 a1 a1", "a0 b1 c2 d3")]
            + [(rows("aa0 ab1 ba1 bb0"), 1), (rows("a0 " * 60 + "b1"), 0)]
            + [(nested, 0) for nested in NESTED],
        ),
        Group(RANDOM, 2, draw=lambda r: draw_column(r, words)),
    ],
    valid=has_columns,
    examples=[(rows("a0 b1"), 0), (rows("a0 a1"), 0), (rows("ab0 ab1 ac2 ad2 ad2"), 1)],
    mistakes=multiway_trees.GAIN_INFORMATION,
    bars=BARRED,
)


def draw_id3(random: Random) -> tuple[list[Record], list[int]]:
    width = random.randint(2, 4)
    variables = random.sample(range(width), random.choice([width, width, width - 1]))
    drawn = records(random, draws.length(random, 6, 22), *[words] * width)
    return awkward.at_times(random, drawn), variables


# Each attribute sets a few more rows apart than the one before: the tree tests all seven.
_ONE_BY_ONE = rows(
    "aaaaaaa0 " + "".join(f"{'a' * k}b{'a' * (6 - k)}1 " * (k + 1) for k in range(7))
)

ID3 = Exercise(
    ref.id3,
    needs=[GAIN_INFORMATION],
    groups=[
        Group("Le golf", 1, cases=[(golf, [0, 1, 2, 3]), (golf, [3, 2, 0])], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (rows("a1"), [0]),
                (rows("aa2 bc2"), [0, 1]),
                (rows("a0 b1 c1"), []),
                (rows("a1 b0"), []),
                (rows("a0 a1 a1"), [0]),
                (rows("aa0 ab1 ba1 bb0"), [0, 1]),
                (rows("aa0 ba1 cb1 db1 ea1"), [1]),
                (rows("aa0 ba0 cb1 db2"), [1, 0]),
                (_ONE_BY_ONE, [*range(7)]),
                *((nested, [0]) for nested in NESTED),
            ],
        ),
        Group(RANDOM, 2, draw=draw_id3, count=30),
    ],
    valid=lambda d, variables: has_columns(d, *variables) and len({*variables}) == len(variables),
    accepted=multiway.id3_trees,
    examples=[(rows("a1 b1"), [0]), (rows("a0 b1 b1"), []), (rows("a0 a1"), [0]), (golf, [3, 2])],
    mistakes=multiway_trees.ID3,
    bars=BARRED,
)


def draw_pairs(random: Random) -> tuple[list[Any], list[Any]]:
    n = draws.length(random, 4)
    labels, values = multiway.classes(random, n), random.choice([words, words, numbers])(random, n)
    if awkward.is_due(random):
        return awkward.column(random, labels), awkward.column(random, values)
    return labels, values


CONTINGENCE = Exercise(
    ref.contingence,
    groups=[
        Group(
            "La météo",
            1,
            cases=[(labels_of(meteo), [x[j] for x, _ in meteo]) for j in (0, 3)],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                ([1], ["a"]),
                ([1, 1, 1], ["b", "a", "b"]),
                ([1, 0, 1], ["a", "a", "a"]),
                (["oui", "non", "oui"], [True, False, False]),
                ([10, 2, 2], [10, 9, -1]),
                # Put end to end, two of these pairs spell the same text.
                (["a", "ab", "a"], ["bc", "c", "bc"]),
                *(([*names, names[0]], [*names[::-1], names[1]]) for names in awkward.NAMES),
                *(([0, 1, 1], [s.of(k) for k in (1, 0, 2)]) for s in awkward.SCALES),
            ],
        ),
        Group(RANDOM, 2, draw=draw_pairs),
    ],
    examples=[([1, 0, 1], ["b", "a", "c"]), ([0, 0, 1], [True, False, True])],
    mistakes=association.CONTINGENCE,
    bars=BARRED,
)

_WEATHER_TABLES = Group(
    "La météo",
    1,
    cases=[(ref.contingence(*pair),) for pair in CONTINGENCE.groups[0].cases],
    public=True,
)
_EDGE_TABLES = Group(
    EDGES,
    1,
    cases=[
        ([[4]],),
        ([[2, 5, 1]],),
        ([[3], [1]],),
        ([[2, 2], [2, 2]],),
        ([[1, 0], [0, 1]],),
        ([[0, 2, 0], [5, 0, 0], [0, 0, 1]],),
        ([[900, 1], [700, 40]],),
        ([[5000, 5001], [5001, 5000]],),
    ],
)
_SMALL_TABLES = [([[3, 0], [0, 2]],), ([[1, 3]],), ([[1, 2], [3, 1], [0, 4]],)]

KHI2 = Exercise(
    ref.khi2,
    groups=[_WEATHER_TABLES, _EDGE_TABLES, Group(RANDOM, 2, draw=multiway.table)],
    valid=multiway.is_table,
    examples=_SMALL_TABLES,
    mistakes=association.KHI2,
    bars=BARRED,
)

TSCHUPROW = Exercise(
    ref.tschuprow,
    needs=[KHI2],
    groups=KHI2.groups,
    valid=lambda table: multiway.is_table(table) and multiway.has_safe_root(table),
    examples=_SMALL_TABLES,
    mistakes=association.TSCHUPROW,
    bars=BARRED,
)

DISCRETISER = Exercise(
    ref.discretiser,
    needs=[CONTINGENCE, TSCHUPROW],
    groups=[
        Group("La météo", 1, cases=[(SUNNY, 2), (SUNNY, 1), (meteo, 2)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (line("01"), 0),
                (line("11"), 0),
                (line("0110"), 0),
                (line("0101", 3, 3, 8, 8), 0),
                (line("100", 1, -1, -4), 0),
                (line("011", 0.0001, 0.0002, 0.0004), 0),
                (line("0011222"), 0),
                (line("0" * 19 + "1"), 0),
                *((rows, 0) for rows in awkward.lines()),
            ],
        ),
        Group(RANDOM, 2, draw=lambda r: draw_column(r, numbers), count=30),
    ],
    valid=lambda d, j: has_columns(d, j) and not isinstance(d[0][0][j], str),
    accepted=multiway.best_thresholds,
    examples=[(line("00", 4, 6), 0), (line("2010", 5, 1, 3, 1), 0)],
    mistakes=association.DISCRETISER,
    bars=BARRED,
    equivalent={
        "x[j] <= seuil -> x[j] < seuil": MIDPOINT,
        "x[j] <= seuil -> x[j] > seuil": SWAPPED,
    },
)


def draw_chaid(random: Random, bonferroni: bool) -> tuple[list[Record], float, bool]:
    kinds = random.choices([words, numbers], k=random.randint(2, 3))
    level = random.choice([0.05, 0.1, 0.2, 0.3, 0.5])
    drawn = records(random, random.randint(8, 22), *kinds)
    return awkward.at_times(random, drawn), level, bonferroni


# p = 0.0253, and three thresholds: Bonferroni's p is 0.076.
_THREE_TRIES = [(("a", 7, *x), y) for x, y in line("11000", 1, 1, 2, 3, 4)]
# Corrected, p is 0.024 at the root and 0.049 below it.
_TWO_LEVELS = line("0000001111110")
# The first attribute has the larger χ², the second the larger T.
_MANY_BRANCHES = rows("aa0 aa0 ba0 ba0 ca1 cb1 db1 db1")

CHAID = Exercise(
    ref.chaid,
    needs=[DISCRETISER],
    groups=[
        Group(
            "La météo",
            1,
            cases=[
                (meteo, 0.2),
                (meteo, 0.05),
                (SUNNY, 0.05),
                (SUNNY, 0.2, True),
                (SUNNY, 0.3, True),
            ],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                (line("1"), 0.5),
                (line("222"), 0.9),
                (rows("aa1 aa0"), 0.9),
                (line("011", 4, 4, 4), 0.9),
                (rows("aa0 ab1 ba1 bb0"), 0.9),
                (line("00011111000"), 0.1),
                (line("0011", -3, -1, 1, 2), 0.1),
                (_MANY_BRANCHES, 0.1),
                (stairs(8), 0.5),
                (rows("a0 a0 b1 b1 c1 c1"), 0.04),
                (rows("a0 a0 b1 b1 c2 c2"), 0.02),
                (rows("a0 a0 b1 b1 c2 c2"), 0.01),
                *((data, 0.3) for data in (*NESTED, *awkward.lines())),
            ],
        ),
        Group(RANDOM, 2, draw=lambda r: draw_chaid(r, False), count=20),
        Group(
            "Avec la correction de Bonferroni",
            1,
            cases=[(_THREE_TRIES, level, True) for level in (0.07, 0.08)]
            + [(_TWO_LEVELS, level, True) for level in (0.04, 0.06)]
            + [(rows("aa0 aa0 ab0 bb1 bc1"), level, True) for level in (0.04, 0.06)],
            draw=lambda r: draw_chaid(r, True),
            count=20,
        ),
    ],
    valid=lambda donnees, niveau, bonferroni=False: 0 < niveau < 1,
    accepted=multiway.chaid_trees,
    examples=[
        (rows("a0 a1 a1"), 0.5),
        (line("00111"), 0.1, True),
        (line("000111100"), 0.2),
        (line("100", -2, 2, 5), 0.2),
        (_MANY_BRANCHES, 0.2),
        (_TWO_LEVELS, 0.03, True),
    ],
    mistakes=multiway_trees.CHAID,
    bars=BARRED,
    equivalent={
        "x[j] <= seuil -> x[j] < seuil": MIDPOINT,
        "x[j] > seuil -> x[j] >= seuil": MIDPOINT,
        "v <= seuil -> v < seuil": MIDPOINT,
        "v <= seuil -> v > seuil": SWAPPED,
        "p >= niveau -> p > niveau": "Rounding would decide, so p never equals the level.",
        "len(set(etiquettes)) == 1 -> len(set(etiquettes)) == 0": "A pure node has p = 1.",
        "valeurs[0] -> valeurs[1]": "There are two values at least, all of one kind.",
        "table[0] -> table[1]": "There are two rows at least, all of one length.",
    },
)

_NO, _YES = {"prediction": 0}, {"prediction": 1}
_STUMP = {"variable": 1, "seuil": 0, "gauche": _NO, "droite": _YES}

REGLES = Exercise(
    ref.regles,
    groups=[
        Group(
            "Les arbres du golf et de la météo",
            1,
            cases=[(ref.id3(golf, range(4)),), (ref.chaid(meteo, 0.2),)],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                (_NO,),
                ({"prediction": "oui"},),
                (_STUMP,),
                (ref.pousser(stairs(12)),),
                ({"variable": 0, "branches": {"a": _YES}},),
                ({"variable": 0, "branches": {"prediction": _YES, "gauche": _YES}},),
                ({"variable": 1, "seuil": 5, "droite": dict(_YES), "gauche": _STUMP},),
                ({"variable": 0, "branches": dict.fromkeys(awkward.NAMES[1][::-1], _NO)},),
                *((tree,) for tree, _ in awkward.fitted()),
            ],
        ),
        Group(RANDOM, 2, draw=lambda r: (multiway.tree(r, r.randint(1, 3)),), count=30),
    ],
    valid=lambda arbre: multiway.is_tree(arbre) and multiway.keeps_kinds(arbre),
    examples=[(_YES,), ({"variable": 0, "branches": {"b": _NO, "a": _STUMP}},)],
    mistakes=rules.REGLES,
    bars=BARRED,
)

EXERCISES = [
    *(GAIN_INFORMATION, ID3, CONTINGENCE, KHI2, TSCHUPROW, DISCRETISER, CHAID, REGLES),
    *QUESTIONS,
]
