"""tp5, Boosting: the five exercises, their cases, and the short questions."""

from collections.abc import Sequence
from itertools import islice
from random import Random

import arbres_ref as ref
from arbres_ref.boosting import Voters, best_stumps, hits, lead, stump
from arbres_ref.gradient import Model, rounds
from arbres_ref.splits import Point, Row, splits, summed_sce
from arbres_ref.trees import Tree
from graders.exercises import awkward, draws
from graders.exercises.common import BARRED, EDGES, RANDOM
from graders.exercises.mistakes import boosting, gradient
from graders.judge import Exercise, Group, Question, WrongAnswer
from graders.kit.plain import TOLERANCE
from graders.student.data import courriels, loyers

Rows = Sequence[Row]

FLATS = [((x,), y) for x, y in loyers]
XOR = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
MOST_RUNS = 12


def line(*ys: float) -> list[Row]:
    """Rows of one feature, which counts from 1."""
    return [((x,), y) for x, y in enumerate(ys, 1)]


def dyadic(numbers: Sequence[float]) -> bool:
    """Whether floats add these numbers exactly, in any order."""
    return all(abs(v) < 2**20 and v * 1024 % 1 == 0 for v in numbers)


def right_stumps(donnees: Rows, poids: Sequence[float]) -> list[tuple[Tree, float]]:
    """The tie rule is graded only where the weights add exactly, normalised or not."""
    tied = best_stumps(donnees, poids, TOLERANCE)
    total = sum(poids)
    return tied[:1] if dyadic([*poids, 1 / total, *(w / total for w in poids)]) else tied


def draw_weighted(random: Random) -> tuple[Rows, list[float]]:
    n = draws.length(random, 3, 20)
    parts = [random.randint(1, random.choice([3, 9, 200])) for _ in range(n)]
    unit = random.choice([1, sum(parts), sum(parts), 10])
    unit = 10**14 if awkward.is_due(random) else unit
    rows = awkward.at_times(random, draws.labelled(random, n, random.choice([1, 2, 2, 3, 4])))
    return rows, [part if unit == 1 else part / unit for part in parts]


_EQUAL = [1 / 16] * 16
_SECOND = ref.etape_adaboost(_EQUAL, hits(stump(0, 2.5, 0, 1), courriels))[1]

MEILLEURE_SOUCHE = Exercise(
    ref.meilleure_souche,
    groups=[
        Group("Le jeu B", 1, cases=[(courriels, _EQUAL), (courriels, _SECOND)], public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                (XOR, [1, 1, 1, 1]),
                (line(0, 1, 0, 1), [0.25] * 4),
                (line(1, 0, 0, 1), [1, 1, 1, 1]),
                ([((1, 1), 1), ((2, 2), 0)], [0.5, 0.5]),
                ([((5, 2), 0), ((5, -2), 1)], [3, 4]),
                (line(1, 1, 1), [2, 5, 1]),
                (line(0, 0, 0), [2, 5, 1]),
                ([((1,), 0), ((1,), 1), ((2,), 1), ((1,), 0)], [1, 9, 2, 1]),
                ([((1,), 1), ((1,), 0), ((2,), 1), ((1,), 1)], [1, 9, 2, 3]),
                (line(0, 1, 0), [3e-14, 5e-14, 1e-14]),
                (line(0, 1, 0), [1e-14, 5e-14, 3e-14]),
                (line(0, 1, 0), [0.30001, 0.4, 0.3]),
                (line(0, 1, 0), [3e12, 5e12, 1e12]),
                *((rows, [1, 2, 1, 3, 1, 1]) for rows in awkward.lines()),
            ],
        ),
        Group(RANDOM, 2, draw=draw_weighted),
    ],
    accepted=right_stumps,
    examples=[
        (line(1, 0), [0.5, 0.5]),
        (line(0, 1, 0), [3, 5, 2]),
        ([((1, 1, 4), 0), ((1, 1, 6), 1)], [1, 1]),
        (line(0, 1, 0, 1), [1, 1, 1, 1]),
        (line(1, 1, 0), [2e-15, 1e-15, 4e-15]),
    ],
    mistakes=boosting.MEILLEURE_SOUCHE,
    bars=BARRED,
    equivalent={
        "erreur < meilleure[1] - 1e-12 -> erreur <= meilleure[1] - 1e-12": (
            "The margin already keeps the first of two equal errors."
        ),
        "donnees[0] -> donnees[1]": "There are two rows at least, all of one width.",
    },
)


def right_runs(donnees: Rows, tours: int) -> list[Voters]:
    """Every model that some way of settling ties leads to."""
    if tours < 0 or not donnees:
        raise ValueError("there must be some rows, and 0 rounds or more")
    runs: list[tuple[Voters, list[float]]] = [([], [1 / len(donnees)] * len(donnees))]
    for _ in range(tours):
        runs, earlier = [], runs
        for model, weights in earlier:
            for tree, error in best_stumps(donnees, weights, TOLERANCE):
                if not 0 < error < 0.499 or len(runs) == MOST_RUNS:
                    raise ValueError("a perfect stump, a useless one, or too many ties")
                alpha, after = ref.etape_adaboost(weights, hits(tree, donnees))
                runs.append(([*model, (alpha, tree)], after))
    return [model for model, _ in runs]


def draw_rounds(random: Random) -> tuple[Rows, int]:
    rows = draws.labelled(random, random.randint(5, 12), random.choice([1, 2, 2, 3]))
    return awkward.at_times(random, rows), random.randint(2, 5)


ADABOOST = Exercise(
    ref.adaboost,
    needs=[MEILLEURE_SOUCHE],
    groups=[
        Group("Le jeu B", 1, cases=[(courriels, 1), (courriels, 3)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (line(0, 1, 0), 0),
                (line(1, 0, 1), 1),
                (line(1, 1, 1), 1),
                ([((1,), 0), ((1,), 1), ((1,), 0), ((2,), 1)], 1),
                (line(0, 0, 0, 0, 1, 1, 0), 8),
                # Three rounds make no error, and a fourth is still due.
                (line(0, 1, 0, 1), 4),
                *((rows, 2) for rows in awkward.lines()),
            ],
        ),
        Group(RANDOM, 2, draw=draw_rounds, count=25),
    ],
    accepted=right_runs,
    examples=[(line(0, 1, 0), 0), (line(0, 0, 1, 1, 0), 3)],
    mistakes=boosting.ADABOOST,
    bars=BARRED,
    equivalent={
        f"1 / len(donnees) -> {weight} len(donnees)": "Only the ratios between weights count."
        for weight in ("1 *", "2 /")
    },
)


def applies(tree: Tree, x: Point) -> bool:
    """Whether `tree` is a stump on one of the features of `x`."""
    return (
        tree.get("variable") in range(len(x))
        and "prediction" in tree["gauche"]
        and "prediction" in tree["droite"]
    )


def clear_vote(modele: Voters, x: Point) -> bool:
    return all(
        alpha > 0
        and applies(t, x)
        and {t["gauche"]["prediction"], t["droite"]["prediction"]} == {0, 1}
        for alpha, t in modele
    ) and (abs(lead(modele, x)) > 1e-6 or dyadic([alpha for alpha, _ in modele]))


def draw_stumps(random: Random, leaves: Sequence[Sequence[float]]) -> tuple[list[Tree], Point]:
    """A stump for each pair of leaves, and a point that may lie on a threshold."""
    x = tuple(random.randint(-3, 6) for _ in range(random.randint(1, 3)))
    return [stump(random.randrange(len(x)), random.randint(-4, 10) / 2, *p) for p in leaves], x


def draw_vote(random: Random) -> tuple[Voters, Point]:
    trees, x = draw_stumps(random, random.choices([(0, 1), (1, 0)], k=random.randint(2, 7)))
    top = random.choice([0.4, 1.5, 3])
    return [(round(0.01 + top * random.random() ** 2, 2), tree) for tree in trees], x


def ballot(*votes: float) -> tuple[Voters, Point]:
    """A case in which a positive vote goes to class 1, and a negative one to class 0."""
    return [(abs(v), stump(0, k + 0.5, int(v > 0), int(v < 0))) for k, v in enumerate(votes)], (0,)


_THREE = ref.adaboost(courriels, 3)

VOTE_PONDERE = Exercise(
    ref.vote_pondere,
    groups=[
        Group("Le jeu B", 1, cases=[(_THREE, x) for x, _ in courriels[5::2]], public=True),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                *(ballot(), ballot(0.25), ballot(-2), ballot(1, -1), ballot(-0.75, 0.5, 0.25)),
                *(ballot(0.5001, -0.5), ballot(3, -1, -1), ballot(-3, 1, 1)),
                *(ballot(3e-6, -1e-6), ballot(1000.25, -1000)),
                ([(1, stump(1, 2, 1, 0))], (9, 2)),
                *(([(1, stump(0, s.of(1), 0, 1))], (s.of(1.5),)) for s in awkward.SCALES),
            ],
        ),
        Group(RANDOM, 2, draw=draw_vote, count=60),
    ],
    valid=clear_vote,
    examples=[ballot(), ballot(0.5, -0.5), ballot(2, -0.5, -1), ballot(-2, 0.5, 1), ballot(0.25)],
    mistakes=boosting.VOTE_PONDERE,
    bars=BARRED,
)


def draw_rate(random: Random) -> float:
    return random.choice([0.05, 0.1, 0.25, 0.3, 0.5, 0.8, 1])


def draw_prediction(random: Random) -> tuple[Model, Point]:
    leaves = [draws.column(random, 2) for _ in range(random.randint(1, 6))]
    trees, x = draw_stumps(random, leaves)
    return (random.randint(-200, 900) / 10, draw_rate(random), trees), x


_RENTS = ref.gradient_boosting(FLATS, 2, 0.5)

PREDIRE_GRADIENT = Exercise(
    ref.predire_gradient,
    groups=[
        Group("Les loyers", 1, cases=[(_RENTS, (x,)) for x in (40, 60, 100)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                ((7.5, 0.1, []), (3,)),
                ((0, 1, [stump(0, 2, -3, 5)]), (2,)),
                ((-4, 0.5, [stump(1, 0.5, 1, -1)] * 3), (0, 1)),
                ((2e12, 0.5, [stump(0, 2, -1e12, 3e12)]), (3,)),
                ((0, 0.0001, [stump(0, 2, 0.003, 5)]), (1,)),
                *(((0, 1, [stump(0, s.of(1), 2, 7)]), (s.of(1.5),)) for s in awkward.SCALES),
            ],
        ),
        Group(RANDOM, 2, draw=draw_prediction),
    ],
    valid=lambda modele, x: 0 < modele[1] <= 1 and all(applies(tree, x) for tree in modele[2]),
    examples=[((10, 0.5, []), (1,)), ((10, 0.25, [stump(0, 1.5, -4, 8)]), (2,))],
    mistakes=gradient.PREDIRE_GRADIENT,
    bars=BARRED,
)


def clear_rounds(donnees: Rows, tours: int, taux: float) -> bool:
    """Whether one split wins each round by more than any rounding error."""
    margin = 1e-9 * max(1, sum(y * y for _, y in donnees))
    rankings = (splits(rows, summed_sce) for rows, _ in islice(rounds(donnees, taux), tours))
    return all(len(ranked) == 1 or ranked[1].cost - ranked[0].cost > margin for ranked in rankings)


def draw_regression(random: Random) -> tuple[Rows, int, float]:
    n = random.randint(3, 8)
    xs = zip(*(draws.column(random, n) for _ in range(random.choice([1, 1, 2]))), strict=True)
    rows = list(zip(xs, draws.column(random, n), strict=True))
    return awkward.at_times(random, rows), random.randint(1, 4), draw_rate(random)


GRADIENT_BOOSTING = Exercise(
    ref.gradient_boosting,
    needs=[PREDIRE_GRADIENT],
    groups=[
        Group("Les loyers", 1, cases=[(FLATS, 1, 0.5), (FLATS, 3, 0.5)], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (line(1, 2), 0, 0.5),
                (line(4, 4), 2, 0.5),
                (line(-3, 5), 3, 1),
                ([((2,), 1), ((1,), 0), ((2,), 6), ((1,), 0)], 2, 0.1),
                (line(1, 2, 7, 15), 12, 0.1),
                (line(1e12, 2e12, 7e12), 2, 0.5),
                (line(0.001, 0.002, 0.007), 2, 0.5),
                *((rows, 2, 0.5) for rows in awkward.lines([1, 2, 7])),
            ],
        ),
        Group(RANDOM, 2, draw=draw_regression, count=25),
    ],
    valid=clear_rounds,
    scale=lambda donnees, tours, taux: max(1, *(abs(y) for _, y in donnees)),
    examples=[(line(1, 2), 0, 0.5), (line(2, 10), 3, 0.25)],
    mistakes=gradient.GRADIENT_BOOSTING,
    bars=BARRED,
)

Q_ERREUR = Question(
    "q_erreur",
    0.5,
    hint="Calculez le poids total des exemples mal classés, puis celui des autres, après l'étape.",
    mistakes=[
        WrongAnswer("old-weights", "C'est son erreur avec les anciens poids.", 0.2),
        WrongAnswer("not-normalised", "Il reste à diviser par la somme des nouveaux poids.", 0.4),
    ],
)

Q_ADABOOST = Question(
    "q_adaboost",
    "bc",
    choices="abcd",
    hint="Confrontez chaque affirmation à la formule de α, aux poids et aux deux courbes.",
    mistakes=[
        WrongAnswer("monotone", "Suivez la courbe d'apprentissage entre 9 et 13 tours.", "abc"),
        WrongAnswer("independent", "De quoi un tour a-t-il besoin pour commencer ?", "bcd"),
    ],
)

Q_RESIDU = Question(
    "q_residu",
    72.9,
    within=0.05,
    hint="Quelle part du résidu reste-t-il après un tour ? Qu'apprend alors la souche suivante ?",
    mistakes=[
        WrongAnswer("same-step", "Chaque souche apprend le résidu qui reste, non le premier.", 70),
        WrongAnswer("correction", "C'est la part déjà corrigée, et non celle qui reste.", 27.1),
        WrongAnswer("rate-kept", "Le taux est la part corrigée, et non celle qui reste.", 0.1),
    ],
)

EXERCISES = [
    *(MEILLEURE_SOUCHE, ADABOOST, Q_ERREUR, VOTE_PONDERE, Q_ADABOOST),
    *(PREDIRE_GRADIENT, GRADIENT_BOOSTING, Q_RESIDU),
]
