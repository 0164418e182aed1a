"""tp2, Faire pousser: the exercises and their cases."""

from collections.abc import Sequence
from random import Random
from typing import Any

import arbres_ref as ref
from arbres_ref.cart import NUMBERS, sides, tie_free
from arbres_ref.leave_one_out import without
from arbres_ref.splits import Row
from graders.exercises import awkward, draws, growing
from graders.exercises.common import EDGES, RANDOM, one
from graders.exercises.growing import binary, line, whole_limits
from graders.exercises.mistakes import gains, growth, leave_one_out
from graders.judge import Exercise, Group, Question, WrongAnswer
from graders.student.data import courriels, loyers
from graders.student.tp2 import XOR

BARRED = ["sklearn", "scipy"]
MIDPOINTS = dict.fromkeys(
    ["x[j] <= seuil -> x[j] < seuil", "x[j] > seuil -> x[j] >= seuil"],
    "A threshold is a midpoint, so no value equals it.",
)


def equivalent(parameters: str) -> dict[str, str]:
    """The right mutants of a model answer that grows a tree."""
    return MIDPOINTS | {
        "donnees[0] -> donnees[1]": "All rows have one width, and an impure group has two rows.",
        f"{parameters} -> {parameters.replace('=1', '=0')}": "No threshold leaves a side empty.",
    }


def labels(rows: Sequence[Row]) -> list[int]:
    return [y for _, y in rows]


def draw_classes(random: Random) -> tuple[list[Any]]:
    pools: list[list[Any]] = [[0, 1], [0, 1], [0, 1, 2], [-1, 1, 4, 7, 12], ["non", "oui", "?"]]
    if awkward.is_due(random):
        pools = [*map(list, awkward.NAMES), [-2, -1, 1, 11], [1000, 1001]]
    return (random.choices(random.choice(pools), k=draws.length(random, 3, 40)),)


ENTROPIE = Exercise(
    ref.entropie,
    groups=[
        Group("Le jeu B", 1, cases=one(labels(courriels), labels(courriels[5:])), public=True),
        Group(
            EDGES,
            1,
            cases=one([], [0], [1], [0] * 5, [1] * 6, [1, 0], [0] * 999 + [1], list(range(20)))
            + one([2, 5, 5], ["oui", "non", "non", "non"], [1000, 1001, 1000, -1, -2])
            + one(*([*names, names[1]] for names in awkward.NAMES)),
        ),
        Group(RANDOM, 2, draw=draw_classes),
    ],
    examples=one([], [1, 1, 1], [1, 0, 0, 0], [0, 1, 2, 2], ["oui", "non", "oui"]),
    mistakes=gains.ENTROPIE,
    bars=BARRED,
)


def draw_sides(random: Random) -> tuple[list[int], list[int], str]:
    left, right = (draws.labels(random, draws.length(random, 1, 20)) for _ in "gd")
    return left, right, random.choice(["gini", "entropie"])


def both_criteria(*pairs: Any) -> list[tuple[list[int], list[int], str]]:
    return [(left, right, name) for left, right in pairs for name in ("gini", "entropie")]


GAIN = Exercise(
    ref.gain,
    needs=[ENTROPIE],
    groups=[
        Group(
            "Le jeu B",
            1,
            cases=both_criteria(*(map(labels, sides(courriels, *s)) for s in [(0, 2.5), (1, 3.5)])),
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=both_criteria(
                ([], [0, 1, 1]), ([1, 0], []), ([0], [1]), ([1, 1], [1]), ([0, 1], [1, 0, 0, 1])
            ),
        ),
        Group(RANDOM, 2, draw=draw_sides),
    ],
    valid=lambda gauche, droite, critere: {*gauche, *droite} <= {0, 1},
    examples=both_criteria(([0, 0], [1, 1]), ([], [0, 1]), ([0], [0, 1, 1])),
    mistakes=gains.GAIN,
    bars=BARRED,
)


def draw_walk(random: Random) -> tuple[Any, ...]:
    x = tuple(random.randint(-5, 5) / 2 for _ in range(random.randint(1, 4)))
    return growing.any_tree(random, len(x), random.randint(1, 4)), x


_FULL, _STUMP = ref.pousser(courriels), ref.pousser(line([1, 0]))

PREDIRE = Exercise(
    ref.predire,
    groups=[
        Group(
            "L'arbre du jeu B",
            1,
            cases=[(_FULL, x) for x in [(5, 1), (3, 1.5), (2.8, 0.5), (1, 6), (4, 5), (8, 1)]],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                *[({"prediction": y}, (3,)) for y in (0, 1, -2.5)],
                *[(_STUMP, (x,)) for x in (0.5, 0.500001, -7)],
                *[(_FULL, x) for x in [(2.5, 2), (4, 3.5), (3, 1)]],
                (ref.pousser(line([0, 1] * 7)), (13,)),
                *[(tree, rows[i][0]) for tree, rows in awkward.fitted() for i in (2, 3)],
            ],
        ),
        Group(RANDOM, 2, draw=draw_walk, count=60),
    ],
    valid=lambda arbre, x: growing.reads(arbre, len(x)),
    examples=[({"prediction": 1250.5}, (40,)), (_STUMP, (0.5,))],
    mistakes=growth.PREDIRE,
    bars=BARRED,
)

# Ties, and gains at the limit, that are exact in floats: impurities are all 0 or one half.
EXACT: list[tuple[Any, ...]] = [
    (XOR, None, 1, 0),
    (XOR, 1, 1, 0),
    (line([0, 1]), None, 1, 0.5),
    (line([0, 1, 1, 0]), None, 2, 0),
    (line([0, 1, 0]), None, 1, 0),
]
_CLASH = [((1, 2), 1), ((1, 2), 0)]


def draw_limits(random: Random) -> tuple[int | None, int]:
    return random.choice([None, None, 1, 2, 2, 3]), random.choice([1, 1, 2, 2, 3])


def draw_rows(random: Random, least: int, most: int) -> list[Row]:
    return awkward.at_times(random, growing.mixed(random, least, most))


def draw_growth(random: Random) -> tuple[Any, ...]:
    least = random.choice([0, 0, 0, 0.06, 0.11, 0.17, 0.23])
    return draw_rows(random, 5, 15), *draw_limits(random), least


POUSSER = Exercise(
    ref.pousser,
    needs=[GAIN],
    groups=[
        Group(
            "Le jeu B",
            1,
            cases=[(courriels,), (courriels, 2), (courriels, 2, 3), (courriels, None, 1, 0.2)],
            public=True,
        ),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                *EXACT,
                *one(line([1]), line([0, 0, 0]), _CLASH, _CLASH[::-1], [*_CLASH, ((3, 2), 1)]),
                ([((5, 1, 3), 0), ((5, 4, 2), 1)],),
                ([((0.0001,), 1), ((0.0002,), 0)],),
                (XOR, None, 1, 0.01),
                (line([1, 0, 1]), 0, 1, 0),
                (line([1, 1, 0]), None, 5, 0),
                (line([0, 1, 1, 1, 1]), None, 2, 0),
                (growing.stairs(12),),
                (line([0, 1]), None, 1, 0.50001),
                *one(*awkward.lines()),
            ],
        ),
        Group("Sans limite, au hasard", 1, draw=lambda r: (draw_rows(r, 4, 12),), count=12),
        Group("Avec des limites, au hasard", 1, draw=draw_growth, count=40),
    ],
    valid=lambda rows, *limits: (
        binary(rows)
        and whole_limits(*limits)
        and ((rows, *limits) in EXACT or tie_free(rows, *limits))
    ),
    examples=[
        *one(line([1, 1]), _CLASH, [((0, 1, 1), 0), ((0, 2, 2), 1)]),
        (line([0, 1, 1]), 0),
        (line([1, 0, 0, 0, 0, 0]), None, 2),
        EXACT[0],
    ],
    mistakes=[*growth.POUSSER, growth.TIED_LEAVES, growth.deep_tree(ref.pousser)],
    bars=BARRED,
    equivalent=equivalent("donnees, profondeur_max=None, feuille_min=1, gain_min=0"),
)

_TWINS = [((0,), 0), ((0,), 0), ((5,), 1), ((5,), 1)]


def draw_left_out(random: Random) -> tuple[list[Row], int | None]:
    rows = awkward.at_times(random, growing.on_grid(random, 5, 11))
    return rows, random.choice([None, 0, 1, 1, 2])


ERREUR_LOO = Exercise(
    ref.erreur_loo,
    needs=[PREDIRE, POUSSER],
    groups=[
        Group("Le jeu B", 1, cases=[(courriels, 0), (courriels, 1), (courriels,)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                *one(line([0, 1]), line([1, 1]), _TWINS, [*_TWINS, ((5,), 0), ((5,), 1)]),
                (line([0, 0, 1]), 0),
                (line([0, 0, 0, 1, 1, 1]), 1),
                *one(*awkward.lines([0, 0, 1, 1])),
            ],
        ),
        Group(RANDOM, 2, draw=draw_left_out, count=30),
    ],
    valid=lambda rows, depth=None: binary(rows) and whole_limits(depth),
    accepted=growing.possible_loo_errors,
    examples=[(line([0, 0, 1, 1]), 1), ([((1,), 1), ((1,), 1), ((4,), 0)],)],
    mistakes=leave_one_out.ERREUR_LOO,
    bars=BARRED,
)


def draw_removals(random: Random) -> tuple[list[Row]]:
    return (awkward.at_times(random, growing.on_grid(random, 6, 11), awkward.APART),)


def clear_roots(rows: list[Row]) -> bool:
    samples = [rows, *(without(rows, i) for i in range(len(rows)))]
    return binary(rows) and all(tie_free(sample, 1) for sample in samples)


RETRAITS_SENSIBLES = Exercise(
    ref.retraits_sensibles,
    needs=[POUSSER],
    groups=[
        Group("Le jeu B", 1, cases=one(courriels), public=True),
        Group(
            EDGES,
            1,
            cases=one(
                line([0, 1]),
                line([0, 0, 0, 1]),
                _TWINS,
                [((0, 0), 0), ((0, 0), 0), ((1, 0), 0), ((1, 1), 1), ((1, 1), 1)],
                [((0,), 0), ((0,), 0), ((0,), 0), ((1,), 0), ((1,), 1), ((1,), 1)],
                # Both copies of an example are sensitive.
                [((2,), 0), ((2,), 1), ((1,), 1), ((1,), 1), ((2,), 1), ((3,), 0)],
                *awkward.lines([0, 0, 1, 1], awkward.APART),
            ),
        ),
        Group(RANDOM, 2, draw=draw_removals, count=30),
    ],
    valid=clear_roots,
    examples=one(line([0, 0, 1, 1]), line([1, 0, 0]), [((1,), 1), ((2,), 0)] * 2),
    mistakes=leave_one_out.RETRAITS_SENSIBLES,
    bars=BARRED,
)

_FLATS = [((area,), rent) for area, rent in loyers]
EXACT_SCE: list[tuple[Any, ...]] = [(XOR,), (line([0, 6, 0]),), (line([2, 4, 4, 2]), None, 2)]


def draw_regression(random: Random) -> tuple[Any, ...]:
    rows, unit = draw_rows(random, 4, 12), random.choice([1, 1, 0.25, 10])
    return [(x, unit * (20 * y + random.randint(-15, 15))) for x, y in rows], *draw_limits(random)


def clear_regression(rows: list[Row], *limits: Any) -> bool:
    """Two features may both split perfectly: that tie is exact only if labels are quarters."""
    exact = whole_limits(*limits) and all(len(x) == 1 or 4 * y % 1 == 0 for x, y in rows)
    return exact and ((rows, *limits) in EXACT_SCE or tie_free(rows, *limits, task=NUMBERS))


POUSSER_REGRESSION = Exercise(
    ref.pousser_regression,
    groups=[
        Group("Les loyers", 1, cases=[(_FLATS, 2), (_FLATS,), (_FLATS, None, 2)], public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                *EXACT_SCE,
                *one(line([-2.5]), line([7, 7, 7]), line([3, 3, 8, 8]), _CLASH),
                ([((5, 1, 3), 10), ((5, 4, 2), -4)],),
                (line([1, 2, 8]), 0),
                (line([1, 2, 8]), None, 4),
                (line([90, 1, 2, 4, 3]), None, 2),
                *one(line([0.1] * 3), line([0.7] * 7 + [9]), line([0, 3e60, -1e60, 8e60])),
                (line([3**k // 2 / 32 for k in range(13)]),),
                *one(*awkward.lines([1, 2, 8]), line([1000, 1000.25, 1001])),
            ],
        ),
        Group(RANDOM, 2, draw=draw_regression),
    ],
    valid=clear_regression,
    examples=[
        *one(line([5, 5]), line([0.2] * 3), _CLASH, [((0, 1, 1), 3), ((0, 2, 2), 8)]),
        (line([1, 2, 6]), 0),
        (line([50, 1, 2, 4]), None, 2),
    ],
    mistakes=[
        *growth.POUSSER_REGRESSION,
        growth.INEXACT_LABELS,
        growth.HUGE_LABELS,
        growth.deep_tree(ref.pousser_regression),
    ],
    bars=BARRED,
    equivalent=equivalent("donnees, profondeur_max=None, feuille_min=1"),
)

Q_FEUILLES = Question(
    "q_feuilles",
    12,
    hint="Chacun des deux réglages limite le nombre de feuilles. Lequel est le plus sévère ?",
    mistakes=[
        WrongAnswer("depth-only", "Combien d'exemples faudrait-il pour remplir ces feuilles ?", 16),
        WrongAnswer("rounded-up", "Chaque feuille reçoit au moins 8 des 100 exemples.", 13),
        WrongAnswer("root-counted", "La racine est à la profondeur 0, et non 1.", 8),
    ],
)

Q_PROPRIETES = Question(
    "q_proprietes",
    "ad",
    choices="abcd",
    hint="Pensez au ou exclusif, au surapprentissage, et à ce qu'une coupure retient des valeurs.",
    mistakes=[
        WrongAnswer("loo-monotone", "Une coupure de plus peut n'apprendre que du bruit.", "abd"),
        WrongAnswer("greedy-optimal", "Revoyez le dessin du ou exclusif.", "acd"),
        WrongAnswer("scale-matters", "Changer d'unité change-t-il l'ordre des valeurs ?", "a"),
    ],
)

Q_LOYER = Question(
    "q_loyer",
    2900,
    within=1,
    hint="Faites descendre cet appartement dans l'arbre : dans quelle feuille aboutit-il ?",
    mistakes=[
        WrongAnswer("line", "C'est la prédiction de la droite. Un arbre n'extrapole pas.", 4556),
        WrongAnswer("depth-one", "C'est la prédiction de l'arbre de profondeur 1.", 2500),
    ],
)

EXERCISES = [
    *(ENTROPIE, GAIN, PREDIRE, POUSSER, Q_FEUILLES, ERREUR_LOO),
    *(RETRAITS_SENSIBLES, Q_PROPRIETES, POUSSER_REGRESSION, Q_LOYER),
]
