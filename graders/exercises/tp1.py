"""tp1, Coupures: the five exercises and their cases."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import arbres_ref as ref
from arbres_ref.boosting import weighted_error
from arbres_ref.splits import Row, splits, summed_sce, weighted_gini
from graders.exercises import awkward, draws
from graders.exercises.common import BARRED, EDGES, RANDOM, one
from graders.exercises.mistakes import adaboost_step, impurity
from graders.exercises.mistakes import splits as split_search
from graders.judge import Exercise, Group
from graders.kit.plain import TOLERANCE
from graders.student.data import courriels, loyers

Pairs = Sequence[tuple[float, float]]

RIGHT_NODE = [(x, y) for x, y in courriels if x[0] > 2.5]


def sized(draw: Callable[[Random, int], Any], least: int, large: int) -> Callable[[Random], Any]:
    """Mostly small cases, with a large one now and then."""
    return lambda r: draw(r, large if r.random() < 0.04 else draws.length(r, least))


def draw_mixed(random: Random, n: int) -> tuple[list[int]]:
    """Pure nodes are left to the edge cases, so that overlooking them costs one group."""
    labels = draws.labels(random, n)
    return (labels,) if len(set(labels)) == 2 else draw_mixed(random, n)


GINI = Exercise(
    ref.gini,
    groups=[
        Group(
            "Le jeu B",
            1,
            cases=one([y for _, y in courriels], [y for _, y in RIGHT_NODE]),
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=one([], [0], [1], [0, 0], [1, 1], [0] * 7, [1] * 9, [0, 1], [1, 0])
            + one([0, 1, 0], [1, 0, 1], [0] * 400 + [1], [0] + [1] * 300),
        ),
        Group(RANDOM, 2, draw=sized(draw_mixed, 3, 300), count=50),
    ],
    valid=lambda etiquettes: set(etiquettes) <= {0, 1},
    examples=one([], [0, 0, 0], [1, 1, 1], [1, 0, 0, 0]),
    mistakes=impurity.GINI,
    bars=BARRED,
)

# Ties in every floating-point formula. The tie rule is graded on these, and on pure splits.
_STEPS = [(0, 0), (0, 0), (1, 1), (1, 1), (1, 1), (1, 0), (2, 0), (2, 0)]
EXACT_TIES = [
    [((1 + step, 0), y) for step, y in _STEPS],
    [((0, 1 + step), y) for step, y in _STEPS],
    [((5 + step, 1 + step), y) for step, y in _STEPS],
    [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)],
]


def best_splits(donnees: Sequence[Row]) -> list[tuple[int, float, float]]:
    best = ref.meilleure_coupure(donnees)
    if best[2] == 0 or donnees in EXACT_TIES:
        return [best]
    scored = [(j, s, float(cost)) for cost, j, s in splits(donnees, weighted_gini)]
    return [split for split in scored if split[2] - best[2] <= TOLERANCE]


def draw_rows(random: Random, n: int) -> tuple[draws.Labelled]:
    """The tie rule is left to the edge cases, so that breaking it costs one group."""
    rows = awkward.at_times(random, draws.labelled(random, n))
    perfect = sum(split.cost == 0 for split in splits(rows, weighted_gini))
    return (rows,) if perfect < 2 else draw_rows(random, n)


MEILLEURE_COUPURE = Exercise(
    ref.meilleure_coupure,
    needs=[GINI],
    groups=[
        Group("Le jeu B", 1, cases=one(courriels, RIGHT_NODE), public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=one(
                *EXACT_TIES,
                [((5, 3), 0), ((6, 4), 0), ((7, 1), 1), ((8, 2), 1)],
                [((4, 0), 0), ((6, 1), 1)],
                [((2, 7), 1), ((2, 4), 0)],
                [((-3, 5), 1), ((3, 5), 0)],
                [((3, 1), 1), ((1, 2), 1), ((2, 0), 1)],
                [((4, 9), 0), ((4, 1), 0), ((4, 5), 0)],
                [((k * k - 20, 0), 1) for k in range(12)],
                [((0, 1), 0), ((0, 1), 1), ((0, 2), 0), ((0, 2), 1)],
                [((1, 1), 0), ((1, 1), 1), ((1, 1), 1), ((2, 1), 0)],
                [((0.0001, 3), 0), ((0.0002, 3), 1), ((0.0004, 3), 1)],
                [((k, k % 2), int(k == 59)) for k in range(60)],
                *([((5, x), y) for (x,), y in rows] for rows in awkward.lines()),
            ),
        ),
        Group(RANDOM, 2, draw=sized(draw_rows, 4, 50), count=50),
    ],
    valid=lambda donnees: {y for _, y in donnees} <= {0, 1},
    accepted=best_splits,
    examples=one(
        [((7, 2), 0), ((9, 4), 1)],
        [((1, 5), 0), ((2, 5), 0), ((3, 5), 0)],
        [((3, 1), 0), ((3, 2), 1), ((3, 2), 0), ((3, 1), 1)],
    ),
    mistakes=split_search.MEILLEURE_COUPURE,
    bars=BARRED,
    equivalent={
        "x[j] <= seuil -> x[j] < seuil": "A threshold is a midpoint, so no value equals it.",
        "x[j] > seuil -> x[j] >= seuil": "A threshold is a midpoint, so no value equals it.",
    },
)


def draw_values(random: Random, n: int) -> tuple[list[float]]:
    values = draws.column(random, n)
    return ([1e9 * value for value in values] if awkward.is_due(random) else values,)


SCE = Exercise(
    ref.sce,
    groups=[
        Group(
            "Les loyers",
            1,
            cases=one([y for _, y in loyers], [y for _, y in loyers[:5]]),
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=one([], [0], [7], [-2.5], [3, 3, 3], [0, 0], [-4, 4], [0, 1], [5, 0, 5, 0, 0])
            + one([1e-6, 4e-6, 2e-6], [3e9, -1e9, 5e9], [4_000_000_000, 1, -3_000_000_001]),
        ),
        Group(RANDOM, 2, draw=sized(draw_values, 2, 300), count=50),
    ],
    # The rounding error of Σv² − (Σv)²/n, a right formula, grows with Σv².
    scale=lambda valeurs: sum(v * v for v in valeurs) or 1,
    examples=one([], [5], [1, 2, 6], [-1, 2], [0.5, 0.5, 2.25]),
    mistakes=impurity.SCE,
    bars=BARRED,
)


def squares(donnees: Pairs) -> float:
    return max(1, sum(y * y for _, y in donnees))


def best_steps(donnees: Pairs) -> list[tuple[float, float]]:
    scored = [
        (s, float(cost)) for cost, _, s in splits([((x,), y) for x, y in donnees], summed_sce)
    ]
    if not scored:
        raise ValueError("no candidate threshold")
    ys = [y for _, y in donnees]
    # With small whole numbers, and means that are whole or halves, a tie is exact in floats.
    whole = all(isinstance(y, int) and abs(y) < 10**5 for y in ys)
    if whole and ((len(ys) == 3 and sum(ys) % 3 == 0) or len(set(ys)) == 1):
        return scored[:1]
    return [step for step in scored if step[1] - scored[0][1] <= TOLERANCE * squares(donnees)]


def draw_pairs(random: Random, n: int) -> tuple[Pairs]:
    xs, ys = draws.column(random, n), draws.column(random, n)
    if random.random() < 0.3:
        ys = [
            y for _, y in sorted(zip(sorted(range(n), key=xs.__getitem__), sorted(ys), strict=True))
        ]
    xs = awkward.column(random, xs) if awkward.is_due(random) else xs
    return (list(zip(xs, ys, strict=True)),)


COUPURE_REGRESSION = Exercise(
    ref.coupure_regression,
    needs=[SCE],
    groups=[
        Group("Les loyers", 1, cases=one(loyers, loyers[:5], loyers[5:]), public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=one(
                [(1, 0), (2, 6), (3, 0)],
                [(10, 100), (20, 200), (30, 300)],
                [(10, 1000), (20, 1600), (30, 1000)],
                [(3, 9), (-1, 3), (1, 6)],
                [(4, 2), (1, 2), (3, 2), (2, 2)],
                [(0, 0), (1, 0)],
                [(2, 5), (-2, 1)],
                [(1, 0), (1, 4), (2, 0), (2, 4)],
                [(1, 0), (1, 9), (1, 9), (2, 9)],
                [(1, 0), (2, 0), (3, 5), (4, 5), (5, 5)],
                [(0.0001, 1), (0.0002, 5), (0.0004, 6)],
                [(1, 0), (2, 3e9), (3, -1e9), (4, 8e9), (5, 2e9)],
                [(1, 0), (2, 3e60), (3, -1e60), (4, 8e60)],
                [(k, 50 * (k == 59) + k % 3) for k in range(60)],
                *([(x, y) for (x,), y in rows] for rows in awkward.lines([1, 2, 9, 7])),
            ),
        ),
        Group(RANDOM, 2, draw=sized(draw_pairs, 3, 50), count=50),
    ],
    accepted=best_steps,
    scale=lambda donnees: (1, squares(donnees)),
    examples=one([(1, 2), (2, 8), (3, 2)], [(5, 1), (6, 1)], [(2, 3), (2, 7), (1, 3), (4, 8)]),
    mistakes=split_search.COUPURE_REGRESSION,
    bars=BARRED,
    equivalent={
        "x <= seuil -> x < seuil": "A threshold is a midpoint, so no value equals it.",
        "x > seuil -> x >= seuil": "A threshold is a midpoint, so no value equals it.",
    },
)


def draw_weights(random: Random, n: int) -> tuple[list[float], list[bool]]:
    correct = [bool(y) for y in draws.labels(random, n)]
    weights: list[float]
    match random.randrange(5):
        case 0:
            weights = [1 / n] * n
        case 1:
            parts = [random.randint(1, 9) for _ in range(n)]
            weights = [part / sum(parts) for part in parts]
        case 2:
            weights = [random.randint(1, 9) for _ in range(n)]
        case 3:
            weights = [round(random.uniform(0.05, 2), 2) for _ in range(n)]
        case _:
            weights = [float(f"{10 ** random.uniform(-3, 3):.2g}") for _ in range(n)]
    if awkward.is_due(random):
        unit = random.choice([1e-12, 1e12])
        weights = [unit * weight for weight in weights]
    return weights, correct


def step_scale(poids: Sequence[float], correct: Sequence[bool]) -> tuple[float, list[float]]:
    """Each weight is judged on its own size. Near 0 or 1, floats blur ε or 1 − ε."""
    error = weighted_error(poids, correct)
    blur = max(1.0, 1e-5 / float(min(error, 1 - error)))
    return blur, [blur * weight for weight in ref.etape_adaboost(poids, correct)[1]]


_FIRST_STEP = [1 / 16] * 16, [(x[0] > 2.5) == y for x, y in courriels]
_SECOND_STEP = ref.etape_adaboost(*_FIRST_STEP)[1], [(x[1] > 3.5) == y for x, y in courriels]

ETAPE_ADABOOST = Exercise(
    ref.etape_adaboost,
    groups=[
        Group("Deux étapes sur le jeu B", 1, cases=[_FIRST_STEP, _SECOND_STEP], public=True),
        Group(
            EDGES,
            1,
            cases=[
                ([0.5, 0.5], [True, False]),
                ([1, 1], [False, True]),
                ([3, 1, 2], [False, True, True]),
                ([0.75, 0.25], [False, True]),
                ([1, 4, 2], [True, False, False]),
                ([1e-12, 3e-12, 2e-12], [False, True, True]),
                ([2e9, 1e9, 5e9], [True, False, True]),
                ([1e-12, 0.5, 0.5], [False, True, True]),
                ([0.5, 1e-7, 0.5], [False, True, False]),
            ],
        ),
        Group(RANDOM, 2, draw=sized(draw_weights, 2, 200), count=50),
    ],
    scale=step_scale,
    examples=[([2, 2], [True, False]), ([0.2, 0.8], [True, False]), ([1, 3], [False, True])],
    mistakes=adaboost_step.ETAPE_ADABOOST,
    bars=BARRED,
)

EXERCISES = [GINI, MEILLEURE_COUPURE, SCE, COUPURE_REGRESSION, ETAPE_ADABOOST]
