"""tp3, Élaguer: the exercises, their cases and the short questions."""

from collections.abc import Sequence
from random import Random
from typing import Any

import arbres_ref as ref
from arbres_ref.pruning import collapsed, folds, nodes
from arbres_ref.trees import Tree
from graders.exercises import awkward
from graders.exercises.common import BARRED, EDGES, RANDOM
from graders.exercises.fitted import Rows, applies, binary, draw_rows, random_tree
from graders.exercises.growing import stairs
from graders.exercises.mistakes import links, pruning
from graders.judge import Exercise, Group, Question, WrongAnswer
from graders.student.data import courriels

Fitted = tuple[Tree, Rows]

FULL = ref.pousser(courriels)
JEU_B = [(FULL, courriels), (ref.couper(FULL, courriels, "dg"), courriels)]


def trained(tree: Tree, rows: Rows) -> bool:
    """Whether each leaf receives some rows and predicts their majority."""
    return applies(tree, rows) and all(
        here and node == collapsed(here)
        for _, node, here in nodes(tree, rows)
        if "prediction" in node
    )


def sketched(shape: Any, first: int = 0) -> Fitted:
    """A tree and its rows. In `shape`, a node is a pair and a leaf is its labels, as in "001"."""
    if isinstance(shape, str):
        rows = [((first,), int(label)) for label in shape]
        return collapsed(rows), rows
    left, low = sketched(shape[0], first)
    last = int(low[-1][0][0])
    right, high = sketched(shape[1], last + 1)
    return {"variable": 0, "seuil": last + 0.5, "gauche": left, "droite": right}, [*low, *high]


def draw_fitted(random: Random) -> Fitted:
    rows = awkward.at_times(random, draw_rows(random, 4, 28))
    return ref.pousser(rows) if random.random() < 0.6 else random_tree(random, rows, 4), rows


def draw_priced(random: Random) -> tuple[Tree, Rows, float]:
    tree, rows = draw_fitted(random)
    others = [(x, y ^ (random.random() < 0.3)) for x, y in rows if random.random() < 0.8]
    return tree, others, round(random.uniform(0, 0.3), random.choice([2, 3, 5]))


def draw_path(random: Random) -> tuple[Tree, Rows, str]:
    tree, rows = draw_fitted(random)
    inner = list(ref.forces_des_liens(tree, rows))
    return tree, rows, random.choice(inner[1:] or [""])


LEAF, STUMP = sketched("011"), sketched(("0", "1"))
USELESS = sketched((("00", "001"), "111"))
ON_THRESHOLD = ({**USELESS[0], "seuil": 1}, USELESS[1])
TWINS = sketched((("000", "1"), ("0", "111")))
# All its links are equal, the root's included.
NESTED = sketched((("00", "1"), ("0", "11")))
# Two equal links, which floats tell apart as 3/20 − 2/20 and 1/20.
DUSTY = sketched((("0" * 8 + "11", "1"), ("1" * 8, "0")))
# Links of 1/600 and 1/800, which a loose tolerance would merge.
CLOSE = sketched((("0" * 95, ("0", ("0", "1"))), ("1" * 98, ("1", ("1", ("1", "0"))))))
DEEP = ref.pousser(stairs(12)), stairs(12)
SHAPES = [STUMP, USELESS, ON_THRESHOLD, TWINS, NESTED, DUSTY, CLOSE, DEEP, *awkward.fitted()]
SHAPES += [sketched((("0", "1"), ("1", "0"))), sketched((("0", "0"), ("00", "01")))]
# Of its equal links, "dg" comes before "g" in alphabetical order, though it is deeper.
SHAPES += [sketched((("000", "1"), (("111", "0"), "0000")))]

COUT_COMPLEXITE = Exercise(
    ref.cout_complexite,
    groups=[
        Group("Le jeu B", 1, cases=[(*fitted, 0.1) for fitted in JEU_B], public=True),
        Group(
            EDGES,
            1,
            cases=[
                (*LEAF, 0.25),
                (*LEAF, 0),
                (*USELESS, 0),
                (*USELESS, 1e-6),
                (*ON_THRESHOLD, 3),
                (*DEEP, 0.5),
                (*USELESS, 1e12),
                *((*fitted, 0.125) for fitted in awkward.fitted()),
                (STUMP[0], [((0,), 1)], 0.5),
                (STUMP[0], [((0.5,), 1), ((7,), 0), ((7,), 0)], 0.125),
            ],
        ),
        Group(RANDOM, 2, draw=draw_priced),
    ],
    valid=lambda arbre, donnees, alpha: applies(arbre, donnees),
    examples=[(*sketched("001"), 0.5), (STUMP[0], [((3,), 0), ((4,), 1)], 0.1)],
    mistakes=links.COUT_COMPLEXITE,
    bars=BARRED,
)

COUPER = Exercise(
    ref.couper,
    needs=[COUT_COMPLEXITE],
    groups=[
        Group("Le jeu B", 1, cases=[(FULL, courriels, path) for path in ("dg", "d")], public=True),
        Group(
            EDGES,
            1,
            cases=[(*LEAF, ""), (*LEAF, "d"), (*STUMP, "g"), (*STUMP, "dgg"), (*USELESS, "")]
            + [(*TWINS, path) for path in ("", "gd", "gdd")]
            + [(*sketched(("00", ("1", "0"))), "d"), (*sketched((("0", "1"), "11")), "g")]
            + [({**NESTED[0], "seuil": 1}, NESTED[1], path) for path in "gd"]
            + [(*DEEP, "g" * 11)]
            + [(*fitted, "g") for fitted in awkward.fitted()],
        ),
        Group(RANDOM, 2, draw=draw_path),
    ],
    valid=lambda arbre, donnees, chemin: trained(arbre, donnees),
    examples=[(*STUMP, ""), (*STUMP, "d"), (*STUMP, "gd"), (*sketched("1"), "")],
    mistakes=links.COUPER,
    bars=BARRED,
)

TREE_GROUPS = [
    Group("Le jeu B", 1, cases=JEU_B, public=True),
    Group("Cas limites et égalités", 1, cases=[LEAF, *SHAPES]),
    Group(RANDOM, 2, draw=draw_fitted),
]
TREE_EXAMPLES = [sketched(("00", "01")), sketched((("1111", "0"), ("1", "0000")))]
TREE_EXAMPLES += [sketched((("11", "0"), ("1", "00")))]

FORCES_DES_LIENS = Exercise(
    ref.forces_des_liens,
    needs=[COUPER],
    groups=TREE_GROUPS,
    valid=trained,
    examples=[sketched("1"), *TREE_EXAMPLES],
    mistakes=links.FORCES_DES_LIENS,
    bars=BARRED,
)

MAILLON_FAIBLE = Exercise(
    ref.maillon_faible,
    needs=[FORCES_DES_LIENS],
    groups=[TREE_GROUPS[0], Group("Cas limites et égalités", 1, cases=SHAPES), TREE_GROUPS[2]],
    valid=trained,
    examples=[*TREE_EXAMPLES, sketched((("1" * 8, "0"), ("0" * 8 + "11", "1")))],
    mistakes=pruning.MAILLON_FAIBLE,
    bars=BARRED,
    equivalent={
        "liens[chemin] - minimum < 1e-09 -> liens[chemin] - minimum <= 1e-09": (
            "Two links are equal, or much further apart than the tolerance."
        )
    },
)

SUITE_ELAGAGE = Exercise(
    ref.suite_elagage,
    needs=[MAILLON_FAIBLE],
    groups=TREE_GROUPS,
    valid=trained,
    examples=[sketched("1"), *TREE_EXAMPLES],
    mistakes=pruning.SUITE_ELAGAGE,
    bars=BARRED,
)


def clear_cut(donnees: Rows, alphas: Sequence[float], v: int) -> bool:
    """Whether the candidates increase, and none lies where a fold's tree changes."""
    if not binary(donnees) or list(alphas) != sorted(set(alphas)):
        return False
    return all(
        abs(alpha - start) > 1e-6
        for train, _ in folds(donnees, v)
        for start, _ in ref.suite_elagage(ref.pousser(train), train)[1:]
        for alpha in alphas
    )


def draw_validation(random: Random) -> tuple[Rows, list[float], int]:
    rows = awkward.at_times(random, draw_rows(random, 5, 22))
    alphas = {round(random.uniform(0.1, 0.65) ** 2, 3) for _ in range(random.randint(2, 5))}
    return rows, [0] * random.randrange(2) + sorted(alphas), random.randint(2, 4)


def line(labels: str) -> Rows:
    return [((i,), int(label)) for i, label in enumerate(labels)]


CHOISIR_ALPHA = Exercise(
    ref.choisir_alpha,
    needs=[SUITE_ELAGAGE],
    groups=[
        Group(
            "Le jeu B",
            1,
            cases=[(courriels, [0, 0.03, 0.06, 0.11, 0.4], 4), (courriels, [0.01, 0.12, 0.6], 3)],
            public=True,
        ),
        Group(
            "Cas limites et égalités",
            1,
            cases=[
                (line("01"), [0.1], 2),
                (line("1111"), [0, 0.1, 2], 2),
                (line("000111"), [0, 0.1, 0.2, 0.9], 3),
                (line("0010111"), [0.01, 0.21, 0.7], 7),
                (line("00101101110"), [0], 3),
                ([((0,), 0)] * 4 + [((1,), 1)] * 5, [0, 0.1, 0.8], 2),
                ([((0,), y) for y in (0, 1, 1, 0, 1)], [0.1, 0.2], 2),
                *((rows, [1e-5, 2e-5, 1e12], 2) for rows in awkward.lines([0, 0, 0, 1, 1, 1])),
            ],
        ),
        Group(RANDOM, 2, draw=draw_validation, count=24),
    ],
    valid=clear_cut,
    examples=[(line("0011"), [0, 0.1, 0.9], 2), (line("00111"), [0.3], 5)],
    mistakes=pruning.CHOISIR_ALPHA,
    bars=BARRED,
)

Q_FORCE = Question(
    "q_force",
    0.0125,
    hint="Repérez e(t), e(Tₜ), n et |Tₜ| dans la question, puis appliquez la formule de g(t).",
    mistakes=[
        WrongAnswer("local-rate", "Dans la formule, n compte tous les exemples de l'arbre.", 0.05),
        WrongAnswer("all-leaves-saved", "La coupe laisse une feuille à la place.", 0.01),
        WrongAnswer("error-count", "Le coût utilise un taux d'erreur, pas un nombre.", 2.5),
        WrongAnswer("branch-assumed-pure", "La branche commettait déjà des erreurs.", 0.0175),
    ],
)

Q_FEUILLES = Question(
    "q_feuilles",
    7,
    hint="Sur quel intervalle de α chaque arbre de la suite est-il le meilleur ?",
    mistakes=[
        WrongAnswer("nearest", "Un arbre ne devient le meilleur qu'une fois son α atteint.", 3),
        WrongAnswer("never-pruned", "À ce prix, un premier lien a déjà cédé.", 12),
    ],
)

Q_SUITE = Question(
    "q_suite",
    "bd",
    choices="abcd",
    hint="Confrontez chaque affirmation à la suite du jeu B et aux erreurs sur les deux lunes.",
    mistakes=[
        WrongAnswer("one-leaf-a-step", "Comptez les feuilles des arbres du jeu B.", "abd"),
        WrongAnswer("test-as-training", "Si élaguer n'aidait jamais, pourquoi le faire ?", "bcd"),
    ],
)

EXERCISES = [
    *(COUT_COMPLEXITE, COUPER, Q_FORCE, FORCES_DES_LIENS, MAILLON_FAIBLE),
    *(SUITE_ELAGAGE, Q_FEUILLES, Q_SUITE, CHOISIR_ALPHA),
]
