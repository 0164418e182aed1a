"""tp4, Bagging et forêts: the exercises and their cases."""

from collections.abc import Sequence
from random import Random

import arbres_ref as ref
from arbres_ref.cart import tie_free
from arbres_ref.ensembles import Draw, drawn_features
from arbres_ref.splits import Point
from arbres_ref.trees import Tree
from graders.exercises import awkward, draws
from graders.exercises.common import BARRED, EDGES, RANDOM
from graders.exercises.fitted import Rows, applies, binary, draw_rows, random_tree
from graders.exercises.growing import stairs
from graders.exercises.mistakes import ensembles, growth, importance
from graders.exercises.tp4_questions import Q_FORET, Q_HORS_SAC, Q_VARIANCE
from graders.judge import Exercise, Group
from graders.student.data import courriels
from graders.student.tp4 import tirer

Trees = Sequence[Tree]

JEU_B = "Le jeu B"
DRAWS = tirer(len(courriels), 5)
FOREST = ref.foret(courriels, DRAWS, 1, 0)

ZERO, ONE = {"prediction": 0}, {"prediction": 1}
STUMP = {"variable": 0, "seuil": 2, "gauche": ZERO, "droite": ONE}
LINE = [((1,), 0), ((2,), 0), ((3,), 1)]
# Its splits gain nothing, and tie in every floating-point formula.
XOR = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]


def whole(*numbers: float) -> bool:
    return all(type(number) is int and number >= 0 for number in numbers)


def classify(trees: Trees, rows: Rows) -> bool:
    return len(trees) > 0 and all(applies(tree, rows) for tree in trees)


def draw_samples(random: Random, rows: Rows, most: int) -> list[list[int]]:
    return tirer(len(rows), random.randint(1, most), random.getrandbits(32))


def draw_bootstrap(random: Random) -> tuple[Rows, Draw]:
    rows = draws.labelled(random, draws.length(random, 3), random.randint(1, 2))
    return rows, draw_samples(random, rows, 1)[0]


BOOTSTRAP = Exercise(
    ref.bootstrap,
    groups=[
        Group(JEU_B, 1, cases=[(courriels, draw) for draw in DRAWS[:2]], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (LINE[:1], [0]),
                *((LINE, draw) for draw in ([0, 1, 2], [2, 0, 1], [0, 0, 0], [2, 2, 2])),
                ([((4, 4), 1)] * 3, [1, 1, 2]),
                # A set of these few indices does not list them in order.
                ([((i,), i % 2) for i in range(34)], [*range(2, 7), *range(8, 33), 0, 0, 5, 9]),
                # Above 256, equal indices are not one object; and "1" is a part of "10".
                ([((i,), i % 2) for i in range(260)], [10, 10, *range(2, 258), 259, 259]),
            ],
        ),
        Group(RANDOM, 2, draw=draw_bootstrap, count=30),
    ],
    valid=lambda donnees, tirage: binary(donnees) and whole(*tirage),
    examples=[(XOR, [2, 0, 2, 2]), ([((5,), 0), ((5,), 0)], [1, 1]), (LINE, [1, 2, 0])],
    mistakes=ensembles.BOOTSTRAP,
    bars=BARRED,
)


def draw_ballot(random: Random) -> tuple[Trees, Point]:
    rows = awkward.at_times(random, draw_rows(random, 4, 10))
    trees = [
        random_tree(random, [(x, random.randrange(2)) for x, _ in rows], 2)
        for _ in range(random.randint(1, 7))
    ]
    return trees, random.choice(rows)[0]


def ballots(*votes: str) -> list[tuple[Trees, Point]]:
    return [([{"prediction": int(voice)} for voice in voices], (0,)) for voices in votes]


VOTE = Exercise(
    ref.vote,
    groups=[
        Group(JEU_B, 1, cases=[(FOREST[:3], x) for x, _ in courriels[4:10]], public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                *ballots("0", "1", "01", "10", "111", "000", "1001", "110100", "00111", "11000"),
                *ballots("01" * 50 + "1", "10" * 50),
                ([STUMP], (2,)),
                *(([tree], rows[i][0]) for tree, rows in awkward.fitted() for i in (2, 3)),
            ],
        ),
        Group(RANDOM, 2, draw=draw_ballot, count=50),
    ],
    valid=lambda arbres, x: classify(arbres, [(x, 0)]),
    examples=ballots("011", "100", "1100", "0101"),
    mistakes=ensembles.VOTE,
    bars=BARRED,
)


def clear_tree(donnees: Rows, m: int, graine: int) -> bool:
    """Whether an answer with its own floating-point split search grows the same tree."""
    if not (binary(donnees) and whole(m, graine)):
        return False
    return donnees == XOR or tie_free(donnees, features=drawn_features(donnees, m, graine))


def draw_growth(random: Random, most: int = 20) -> tuple[Rows, int, int]:
    p = random.randint(2, 4)
    rows = awkward.at_times(random, draws.labelled(random, draws.length(random, 5, most), p))
    noisy = [(x, y ^ (random.random() < 0.25)) for x, y in rows]
    return noisy, random.randint(1, p - 1), random.randrange(100)


def growths(rows: Rows, m: int, seeds: int) -> list[tuple[Rows, int, int]]:
    return [(rows, m, seed) for seed in range(seeds) if clear_tree(rows, m, seed)]


ARBRE_ALEATOIRE = Exercise(
    ref.arbre_aleatoire,
    groups=[
        Group(JEU_B, 1, cases=growths(courriels, 2, 1) + growths(courriels, 1, 8), public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                (LINE[2:], 1, 0),
                (LINE[:2], 1, 0),
                (LINE, 1, 7),
                (XOR, 2, 0),
                (stairs(12), 1, 0),
                *((rows, 1, 0) for rows in awkward.lines()),
                *growths(XOR, 1, 3),
                *(([((3,), int(y)) for y in ys], 1, 0) for ys in ("10", "01", "011", "100")),
                *growths([((5, 1), 1), ((5, 2), 0), ((5, 3), 1), ((5, 3), 1)], 1, 4),
                *growths([((1, 1, 1), 0), ((2, 2, 2), 1)], 2, 4),
            ],
        ),
        Group(RANDOM, 2, draw=draw_growth),
    ],
    valid=clear_tree,
    examples=[
        (XOR, 2, 1),
        ([((1,), 1), ((2,), 1)], 1, 0),
        ([((7,), 1), ((7,), 0)], 1, 0),
        *growths([((0, 1), 0), ((0, 2), 1), ((0, 3), 1)], 1, 3),
    ],
    mistakes=[*ensembles.ARBRE_ALEATOIRE, growth.deep_tree(ref.arbre_aleatoire)],
    bars=BARRED,
    equivalent={
        "exemples[0] -> exemples[1]": "An impure node has two rows or more, all of one width.",
        "x[j] <= seuil -> x[j] < seuil": "A threshold is a midpoint, so no value equals it.",
        "x[j] > seuil -> x[j] >= seuil": "A threshold is a midpoint, so no value equals it.",
    },
)


def clear_forest(donnees: Rows, tirages: Sequence[Draw], m: int, graine: int) -> bool:
    return binary(donnees) and all(
        whole(*draw) and clear_tree(ref.bootstrap(donnees, draw)[0], m, graine + k)
        for k, draw in enumerate(tirages)
    )


def draw_forest(random: Random) -> tuple[Rows, Sequence[Draw], int, int]:
    rows, m, seed = draw_growth(random, 10)
    return rows, draw_samples(random, rows, 4), m, seed


_PAIR = [((1, 4), 0), ((2, 3), 1)]
_PLANTINGS = [(courriels, tirer(len(courriels), 3, seed), 1, seed) for seed in range(8)]

FORET = Exercise(
    ref.foret,
    needs=[BOOTSTRAP, ARBRE_ALEATOIRE],
    groups=[
        Group(JEU_B, 1, cases=[args for args in _PLANTINGS if clear_forest(*args)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (LINE[:1], [[0]], 1, 0),
                (_PAIR, [[1, 1], [0, 1], [0, 0]], 2, 3),
                (_PAIR, [[0, 1]] * 6, 1, 5),
                *((rows, [[1, 0, 1]], 1, 0) for rows in awkward.lines([0, 1, 1])),
            ],
        ),
        Group(RANDOM, 2, draw=draw_forest, count=25),
    ],
    valid=clear_forest,
    examples=[(_PAIR, [[0, 0], [1, 0], [1, 0], [1, 0]], 1, 1)],
    mistakes=ensembles.FORET,
    bars=BARRED,
)


def draw_bagged(random: Random) -> tuple[Trees, Sequence[Draw], Rows]:
    rows = awkward.at_times(random, draw_rows(random, 3, 16))
    samples = draw_samples(random, rows, 6)
    return [random_tree(random, [rows[i] for i in draw], 2) for draw in samples], samples, rows


ERREUR_HORS_SAC = Exercise(
    ref.erreur_hors_sac,
    needs=[BOOTSTRAP, VOTE],
    groups=[
        Group(JEU_B, 1, cases=[(FOREST[:b], DRAWS[:b], courriels) for b in (2, 5)], public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                ([STUMP], [[0, 2, 2]], LINE),
                ([ZERO], [[0, 1, 1]], LINE),
                ([ONE, ZERO], [[0, 0, 1], [1, 1, 0]], LINE),
                ([ZERO, ONE], [[2, 2, 1], [1, 2, 1]], LINE),
                ([ONE, ZERO], [[0, 1, 2], [1, 1, 1]], LINE),
                ([ONE, ZERO, ONE], [[0, 0, 0]] * 3, LINE),
                ([ONE, ONE, ZERO], [[0, 0, 1], [2, 2, 1], [1, 1, 1]], LINE),
                ([ONE], [[0, 0, 0]], [((1,), 1), ((1,), 1), ((2,), 0)]),
                *(([tree], [[5] * 6], rows) for tree, rows in awkward.fitted()),
            ],
        ),
        Group(RANDOM, 2, draw=draw_bagged),
    ],
    valid=lambda arbres, tirages, donnees: (
        classify(arbres, donnees) and all(whole(*draw) for draw in tirages)
    ),
    examples=[([ZERO], [[1, 1, 1]], LINE), ([ONE, ZERO], [[2, 2, 2], [2, 2, 1]], LINE)],
    mistakes=ensembles.ERREUR_HORS_SAC,
    bars=BARRED,
)


def draw_fitted(random: Random) -> tuple[Tree, Rows]:
    rows = awkward.at_times(random, draw_rows(random, 4, 24))
    return random_tree(random, rows, random.randint(2, 4)), rows


IMPORTANCE_IMPURETE = Exercise(
    ref.importance_impurete,
    groups=[
        Group(
            JEU_B,
            1,
            cases=[(ref.pousser(courriels, depth), courriels) for depth in (None, 1, 2)],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                (ZERO, LINE[:1]),
                (ZERO, XOR),
                (STUMP, LINE),
                (STUMP, [((1, 9, 0), 1), ((3, 8, 0), 0), ((3, 8, 0), 0), ((3, 8, 0), 1)]),
                (ref.pousser(XOR), XOR),
                (ref.pousser(XOR, 1), XOR),
                (ref.pousser(stairs(12)), stairs(12)),
                *awkward.fitted(),
            ],
        ),
        Group(RANDOM, 2, draw=draw_fitted),
    ],
    valid=applies,
    examples=[(ONE, [((1, 2, 3), 1)]), (STUMP, [((1, 0), 0), ((2, 0), 0), ((5, 0), 1)])],
    mistakes=importance.IMPORTANCE_IMPURETE,
    bars=BARRED,
)


def draw_shuffled(random: Random) -> tuple[Trees, Rows, int, list[int]]:
    """Mostly cases where the error moves, as a wrong answer easily finds 0."""
    rows = awkward.at_times(random, draw_rows(random, 3, 14))
    trees = [random_tree(random, rows, 2) for _ in range(random.randint(1, 4))]
    args = (
        trees,
        rows,
        random.randrange(len(rows[0][0])),
        random.sample(range(len(rows)), len(rows)),
    )
    return (
        args
        if ref.importance_permutation(*args) or random.random() < 0.1
        else draw_shuffled(random)
    )


_ROTATION = [*range(5, 16), *range(5)]

IMPORTANCE_PERMUTATION = Exercise(
    ref.importance_permutation,
    needs=[VOTE],
    groups=[
        Group(JEU_B, 1, cases=[(FOREST[:3], courriels, j, _ROTATION) for j in (0, 1)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                ([STUMP], LINE[:1], 0, [0]),
                ([STUMP], LINE, 0, [0, 1, 2]),
                ([STUMP], LINE, 0, [2, 1, 0]),
                ([STUMP], _PAIR, 1, [1, 0]),
                ([{**STUMP, "variable": 1}], [((1, 3), 1), ((3, 1), 0)], 0, [1, 0]),
                ([STUMP], [((1,), 1), ((3,), 0)], 0, [1, 0]),
                ([STUMP, ZERO], LINE, 0, [2, 0, 1]),
                ([STUMP, ONE], [((1,), 0), ((2,), 1), ((3,), 0)], 0, [1, 2, 0]),
                *(([tree], rows, 0, [1, 2, 3, 4, 5, 0]) for tree, rows in awkward.fitted()),
            ],
        ),
        Group(RANDOM, 2, draw=draw_shuffled, count=30),
    ],
    valid=lambda arbres, donnees, j, permutation: (
        classify(arbres, donnees) and whole(j, *permutation)
    ),
    examples=[([STUMP], LINE, 0, [1, 2, 0]), ([STUMP], [((0,), 1), ((4,), 0)], 0, [1, 0])],
    mistakes=importance.IMPORTANCE_PERMUTATION,
    bars=BARRED,
)

EXERCISES = [
    BOOTSTRAP, Q_HORS_SAC, VOTE, Q_VARIANCE, ARBRE_ALEATOIRE, FORET, ERREUR_HORS_SAC, Q_FORET,
    IMPORTANCE_IMPURETE, IMPORTANCE_PERMUTATION,
]  # fmt: skip
