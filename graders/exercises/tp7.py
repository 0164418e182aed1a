"""tp7, Avec numpy et scikit-learn: an array, a table, an estimator, a variable and a model."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from arbres_ref.arrays import Array, Souche, gini_par_seuil, splits
from arbres_ref.tables import NUMBERS, preparer
from graders.exercises import awkward
from graders.exercises.common import EDGES, RANDOM
from graders.exercises.leaf_budget import BUDGET, draw_test, noeuds, small_and_accurate
from graders.exercises.mistakes import arrays, tables
from graders.judge import Exercise, Group, Mistake, Question, Variable, WrongAnswer
from graders.student.tp7 import annonces, lunes, table_de, tumeurs

TOLERANCE = 1e-6
TREES = ["sklearn.tree.DecisionTreeClassifier", "sklearn.tree.DecisionTreeRegressor"]
X_TUMEURS, Y_TUMEURS = tumeurs()


def column(values: Sequence[float], labels: str) -> tuple[Array, Array]:
    return np.array(values, dtype=float), np.array([*labels], dtype=int)


def labelled(X: Array, y: Array) -> bool:
    return X.size > 0 and y.shape == (len(X),) and set(y) <= {0, 1}


def draw_column(random: Random) -> tuple[Array, Array]:
    n, top = random.randint(3, 24), random.choice((4, 12, 1000))
    x = np.array([random.randint(-top // 2, top) / 2 for _ in range(n)])
    x = np.array(awkward.column(random, x.tolist())) if awkward.is_due(random) else x
    return x, np.array([random.randrange(2) for _ in range(n)])


GINI_PAR_SEUIL = Exercise(
    gini_par_seuil,
    groups=[
        Group(
            "Les tumeurs",
            1,
            cases=[(X_TUMEURS[:50, j].copy(), Y_TUMEURS[:50]) for j in (1, 22)],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                column([3], "1"),
                column([2, 2, 2], "010"),
                column([1, 0], "01"),
                column([5, 1, 3], "000"),
                column([5, 1, 3], "111"),
                column([7, 7, -1, -1, 7], "10010"),
                column([0.0003, 0.0001, 0.0002, 4000], "1001"),
                column([1, 2, 3, 4, 5], "01101"),
                column([1, 1, 2, 3, 3], "01101"),
                column([0] * 150 + [1] * 150, "1" * 280 + "0" * 20),
                *(column([s.of(k) for k in (3, 0, 1, 4)], "1011") for s in awkward.SCALES),
            ],
        ),
        Group(RANDOM, 2, draw=draw_column),
    ],
    valid=lambda x, y: x.ndim == 1 and labelled(x, y),
    examples=[column([4, 1, 2, 2], "1001"), column([6, 6], "01"), column([2, 9], "11")],
    rtol=TOLERANCE,
    atol=TOLERANCE,
    mistakes=arrays.GINI_PAR_SEUIL,
    bars=TREES,
)

ANCIENNES, NOUVELLES = annonces()
PLAIN = ["bourg", "centre", "gare", "lac", "parc", "port", "vignes"]
# Each holds another name, or "nan", which is how pandas spells a missing one.
NESTED = ["aeroport", "port", "portail", "gare", "garenne", "nanterre"]
DISTRICTS = PLAIN + NESTED
WHOLE = table_de([(80, 4, "port"), (20, 1, "bourg"), (35, 2, "port"), (50, 3, "parc")])


def preparable(table: pd.DataFrame, apprentissage: pd.DataFrame) -> bool:
    return (
        all(list(t) == [*NUMBERS, "quartier"] and t.index.is_unique for t in (table, apprentissage))
        and len(table) > 0
        and apprentissage.notna().any().all()
        and {*table["quartier"].dropna(), *apprentissage["quartier"].dropna()} <= {*DISTRICTS}
    )


def draw_table(random: Random, n: int, districts: list[str]) -> pd.DataFrame:
    """Some columns have no hole, so that failures can tell which holes matter."""
    names = random.sample(districts, min(len(districts), random.randint(2, 4)))
    rows = [
        (random.randint(40, 300) / 2, random.randint(1, 6), random.choice(names)) for _ in range(n)
    ]
    rates = [random.choice((0, 0.35, 0.35)) for _ in range(3)]
    holed = [
        [None if random.random() < rate else value for value, rate in zip(row, rates, strict=True)]
        for row in rows
    ]
    return table_de(holed, random.sample(range(40), n))


def draw_tables(random: Random) -> tuple[pd.DataFrame, pd.DataFrame]:
    districts = random.choice((PLAIN[:2], PLAIN[1:3], PLAIN[:4], PLAIN, NESTED[:3]))
    table = draw_table(random, random.randint(2, 7), districts)
    return table, draw_table(random, random.randint(3, 9), districts)


def in_districts(*names: str) -> pd.DataFrame:
    return table_de([(40, 2, name) for name in names])


HOLES = table_de([(None, 1, "lac"), (30, None, "lac")], [5, 2])


PREPARER = Exercise(
    preparer,
    groups=[
        Group(
            "Les annonces",
            1,
            cases=[(ANCIENNES.copy(), ANCIENNES), (NOUVELLES, ANCIENNES)],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                (WHOLE.copy(), WHOLE),
                (table_de([(None, None, None)], [7]), WHOLE),
                (table_de([(0, 0, "lac"), (None, 2, "lac")], [1, 0]), WHOLE),
                (WHOLE, table_de([(40, 2, "parc")])),
                (NOUVELLES, table_de([(40, None, None), (None, 2, None), (None, None, "lac")])),
                (in_districts(*NESTED), in_districts("port", "gare")),
                (in_districts("port", "gare", "nanterre"), in_districts(*NESTED)),
                (in_districts("portail", "aeroport"), in_districts("port")),
                (in_districts("garenne", "gare"), in_districts("gare", "garenne")),
                (HOLES, table_de([(None, 1, "lac"), (20, 2, "lac"), (90, None, "lac")])),
                (HOLES, table_de([(0.0001, 1, "lac"), (0.0004, 2, "lac")])),
                (HOLES, table_de([(3e12, 300, "lac"), (3e12, 300, "lac"), (1, 0, "lac")])),
            ],
        ),
        Group(RANDOM, 2, draw=draw_tables, count=14),
    ],
    valid=preparable,
    examples=[(table_de([(None, None, None)], [3]), ANCIENNES)],
    rtol=TOLERANCE,
    atol=TOLERANCE,
    mistakes=tables.PREPARER,
)


def essayer(Souche: Any, X: Array, y: Array, X_nouveau: Array) -> dict[str, Any]:
    souche = Souche()
    return {
        "fit renvoie self": souche.fit(X, y) is souche,
        "predict_proba": souche.predict_proba(X_nouveau),
        "predict": souche.predict(X_nouveau),
    }


def clear_cut(X: Array, y: Array, X_nouveau: Array) -> bool:
    """Whether neither a tie between splits nor the rounding of a threshold can change a result."""
    if not (X.ndim == 2 and labelled(X, y) and len(X_nouveau) and X_nouveau[0].shape == X[0].shape):
        return False
    if len(set(y)) == 1 or not (ranked := splits(X, y)):
        return True
    (least, j, threshold), *others = ranked
    exact = not (2**22 * X[:, j] % 1).any()
    return (not others or others[0][0] - least > 1e-4) and (
        exact or np.abs(X_nouveau[:, j] - threshold).min() > 1e-4
    )


def stump_case(X: list[Any], labels: str, new: list[Any]) -> tuple[Array, Array, Array]:
    return *column(X, labels), np.array(new, dtype=float)


def draw_stump(random: Random) -> tuple[Array, Array, Array]:
    generator = np.random.default_rng(random.getrandbits(64))
    n, m, p = random.randint(4, 20), random.randint(3, 8), random.randint(1, 4)
    X = generator.integers(-3, 7, (n, p)).astype(float)
    new = generator.integers(-7, 14, (m, p)) / 2
    if random.random() < 0.2:  # one split, so that only the leaves can be wrong
        X, new = 2.0 * (X[:, :1] > 1), new[:, :1]
    if awkward.is_due(random):
        X, new = map(random.choice(awkward.SCALES).of, (X, new))
    return X, generator.integers(2, size=n), new


def on_each_scale(X: list[Any], labels: str, new: list[Any]) -> list[tuple[Array, Array, Array]]:
    rows, y, others = stump_case(X, labels, new)
    return [(scale.of(rows), y, scale.of(others)) for scale in awkward.SCALES]


SOUCHE = Exercise(
    Souche,
    drive=essayer,
    needs=[GINI_PAR_SEUIL],
    groups=[
        Group(
            "Les tumeurs",
            1,
            cases=[
                (X_TUMEURS[:50, kept], Y_TUMEURS[:50], X_TUMEURS[50:60, kept])
                for kept in ([1, 22], [4, 0, 8])
            ],
            public=True,
        ),
        Group(
            EDGES,
            1,
            cases=[
                stump_case([[2]], "1", [[0], [2], [5]]),
                stump_case([[1, 4]] * 3, "101", [[0, 9], [1, 4], [3, 0]]),
                stump_case([[1]] * 2, "01", [[1]]),
                stump_case([[5, 0], [5, 1], [5, 2]], "100", [[0, 0.5], [9, 0.75]]),
                stump_case([[0, 5], [1, 5], [2, 5]], "001", [[1.5, 0], [1.75, 9]]),
                stump_case([[0], [1], [2]], "000", [[-4], [4]]),
                stump_case([[0], [1], [2]], "111", [[-4], [4]]),
                stump_case([[0], [0], [2], [2], [2]], "01111", [[1], [3]]),
                stump_case([[0], [2], [2]], "001", [[1], [3]]),
                stump_case([[1, 5, 2], [0, 5, 0], [2, 5, 1]], "011", [[0, 0, 2], [2, 0, 0]]),
                stump_case([[3e12]] * 3, "101", [[-4e12], [4e12]]),
                *on_each_scale([[0], [1], [2], [3]], "0011", [[1], [1.5], [2]]),
            ],
        ),
        Group(RANDOM, 2, draw=draw_stump),
    ],
    valid=clear_cut,
    examples=[
        stump_case([[1], [3], [5]], "011", [[2], [4], [0]]),
        stump_case([[3, 3]] * 4, "0010", [[0, 0], [7, 7]]),
        stump_case([[7, 1], [7, 1], [7, 4]], "011", [[7, 0]]),
        stump_case([[1], [4]], "11", [[3]]),
    ],
    rtol=TOLERANCE,
    atol=TOLERANCE,
    mistakes=arrays.SOUCHE,
    bars=TREES,
    equivalent={
        "X[:, self.variable_] <= self.seuil_ -> X[:, self.variable_] < self.seuil_": (
            "In fit, no training value lies on a threshold."
        ),
        "np.min(impuretes) < minimum -> np.min(impuretes) <= minimum": (
            "The statement leaves ties between splits free."
        ),
    },
)

tree = partial(DecisionTreeClassifier, random_state=0)
ALPHAS = tree().cost_complexity_pruning_path(X_TUMEURS, Y_TUMEURS).ccp_alphas


def validated(folds: object) -> Array:
    trees = (tree(ccp_alpha=alpha) for alpha in ALPHAS)
    return np.array([cross_val_score(each, X_TUMEURS, Y_TUMEURS, cv=folds) for each in trees])


def seen_and_scored() -> Array:
    trees = (tree(ccp_alpha=alpha).fit(X_TUMEURS, Y_TUMEURS) for alpha in ALPHAS)
    hits = [each.predict(X_TUMEURS) == Y_TUMEURS for each in trees]
    return np.array([[right[fold::4].mean() for fold in range(4)] for right in hits])


ACCURACIES = validated(PredefinedSplit(np.arange(len(Y_TUMEURS)) % 4))

SCORES = Variable(
    "scores",
    ACCURACIES,
    rtol=TOLERANCE,
    atol=TOLERANCE,
    mistakes=[
        Mistake(
            "averaged",
            "Vous faites la moyenne des plis. Gardez une colonne pour chacun.",
            ACCURACIES.mean(axis=1),
        ),
        Mistake(
            "error-rates",
            "Vous donnez des taux d'erreur. L'exactitude est la part des tumeurs bien classées.",
            1 - ACCURACIES,
        ),
        Mistake(
            "never-pruned",
            "Toutes vos lignes sont celles de l'arbre complet. Donnez-vous `ccp_alpha` à l'arbre ?",
            ACCURACIES[[0] * len(ALPHAS)],
        ),
        Mistake(
            "other-folds",
            "Avec `cv=4`, scikit-learn choisit lui-même les plis. Donnez-lui ceux de l'énoncé.",
            validated(4),
        ),
        Mistake(
            "fold-seen",
            "Vos arbres ont appris sur toutes les tumeurs, y compris celles du pli qui les évalue. "
            "Chacun ne doit apprendre que sur les trois autres plis.",
            seen_and_scored(),
        ),
    ],
)

MODELE = Variable(
    "modele",
    tree(max_leaf_nodes=BUDGET).fit(*lunes()),
    drive=noeuds,
    holds=small_and_accurate,
    groups=[
        Group(
            "Au plus 8 feuilles, exactitude de 0,87", 1, draw=partial(draw_test, bar=0.87), count=1
        ),
        Group(
            "Au plus 8 feuilles, exactitude de 0,93", 2, draw=partial(draw_test, bar=0.93), count=1
        ),
    ],
    mistakes=[
        Mistake(
            "full-tree",
            "Votre arbre a poussé sans limite. Choisissez un réglage qui borne sa taille.",
            tree().fit(*lunes()),
        ),
        Mistake(
            "even-depth",
            "Votre arbre s'arrête à la profondeur 3, et plusieurs de ses coupures ne changent "
            "aucune prédiction. Laissez-le descendre plus bas là où c'est utile.",
            tree(max_depth=3).fit(*lunes()),
        ),
        Mistake(
            "not-a-tree",
            "`modele` doit être l'arbre lui-même, et non un autre modèle, un score ou une "
            "recherche de réglages. Si vous avez fait une telle recherche, son meilleur arbre est "
            "dans `best_estimator_`.",
            0.95,
        ),
    ],
)

Q_DIFFUSION = Question(
    "q_diffusion",
    1600,
    hint="Alignez les formes (40,) et (40, 1) par la droite, puis appliquez la règle de diffusion.",
    mistakes=[
        WrongAnswer("paired", "Ce serait vrai si les deux tableaux avaient la même forme.", 40),
        WrongAnswer("one-boolean", "Entre tableaux, `==` compare élément par élément.", 1),
    ],
)

Q_VALIDATION = Question(
    "q_validation",
    "ac",
    choices="abcd",
    hint="Reprenez ce que fait `cross_val_score` pour un prix, et ce que désigne chaque axe.",
    mistakes=[
        WrongAnswer("one-fit", "Un arbre ne doit pas avoir vu le pli qui l'évalue.", "abc"),
        WrongAnswer("best-is-fair", "La meilleure de plusieurs moyennes a eu de la chance.", "acd"),
    ],
)

EXERCISES = [Q_DIFFUSION, GINI_PAR_SEUIL, PREPARER, SOUCHE, SCORES, Q_VALIDATION, MODELE]
