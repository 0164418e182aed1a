"""A course on arrays and estimators, from its release to its feedback."""

import os

import pytest

from tests import ordinary
from tests.support import arbres, confined, results, run

DECLARATION = """
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import adjusted_rand_score

from graders.judge import Exercise, Group, Hidden, Variable, at_least

def blobs(random, n=60):
    rng = np.random.default_rng(random.getrandbits(64))
    y = np.arange(n) % 2
    return rng.normal(size=(n, 2)) + 12 * y[:, None], y

def cluster(X):
    return KMeans(2, n_init=1).fit_predict(X)

def train(X, y):
    return HistGradientBoostingClassifier(max_iter=5).fit(X, y)

def task(random):
    Z, truth = blobs(random)
    return *blobs(random), Z, Hidden(truth)

def fit(X, y):
    return np.linalg.lstsq(X, y)[0]

def doubled(X):
    return 2 * X

def large(random):
    return (np.full((10_000, 100), random.random()),)

def drawn(draw, count=3):
    return [Group("Drawn", 1, draw=draw, count=count)]

EXERCISES = [
    Exercise(cluster, groups=drawn(lambda r: blobs(r)[:1]),
             holds=lambda labels, X: adjusted_rand_score(labels, cluster(X)) == 1),
    Exercise(train, groups=drawn(task), drive=lambda f, X, y, Z: f(X, y).predict(Z),
             holds=lambda got, X, y, Z, truth: at_least(np.mean(got == truth), 0.9, "Accuracy")),
    Exercise(fit, groups=drawn(blobs), rtol=1e-6, bars=["numpy.linalg.lstsq"]),
    Exercise(doubled, groups=drawn(large)),
    Variable("table", pd.DataFrame({"a": [1, None]}, index=["x", "y"])),
]
"""
MODELS = {
    "cluster(X)": "return 1 - KMeans(n_clusters=2).fit(X).labels_",
    "train(X, y)": "return HistGradientBoostingClassifier(max_iter=9).fit(X, y)",
    "fit(X, y)": "return np.linalg.solve(X.T @ X, X.T @ y)",
    "doubled(X)": "return X + X",
}
WRONG = {
    "cluster": "cluster = lambda X: np.random.default_rng().integers(0, 2, len(X))",
    "train": "train = lambda X, y: HistGradientBoostingClassifier().fit(X, 1 - y)",
    "fit": "from numpy.linalg import lstsq as best\ndef fit(X, y):\n    return best(X, y)[0]",
    "doubled": "def doubled(X):\n    X *= 2\n    return X",
    "table": "table = pd.DataFrame({'a': [1, 0]}, index=['x', 'y'])",
}


@pytest.mark.long
def test_arrays_estimators_properties_and_variables_are_graded_on_two_cores(tmp_path):
    root = tmp_path / "course"
    (root / "exercises").mkdir(parents=True)
    (root / "exercises/ps.py").write_text(DECLARATION)
    cells = [
        "import numpy as np, pandas as pd\nfrom arbres_kit import verifier\n"
        "from sklearn.cluster import KMeans\n"
        "from sklearn.ensemble import HistGradientBoostingClassifier"
    ]
    answers = {
        call.partition("(")[
            0
        ]: f"def {call}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
        for call, body in MODELS.items()
    }
    answers["table"] = "table = pd.Series({'x': 1, 'y': None}, name='a').to_frame()"
    for name, source in answers.items():
        cells += [
            ordinary.answer(source, name),
            ordinary.check(f'verifier("{name}")', f"test_{name}"),
        ]
    settings = "from graders.course.settings import use_arbres", "use_arbres(c)"
    ordinary.make(
        root, cells, *settings, f"c.Arbres.sandbox = {confined()}", "c.Arbres.language = 'en'"
    )
    ordinary.hand_in(root, "right")
    for student in ("wrong", "twin"):
        ordinary.hand_in(root, student, **WRONG)
    # As on an instructor's machine, where nothing limits the threads.
    run(
        root,
        "arbres",
        "grade",
        "ps",
        "--jobs",
        2,
        timeout=300,
        env=os.environ | {"OMP_NUM_THREADS": "4"},
    )
    right, wrong, twin = (results(root, s, "ps") for s in ("right", "wrong", "twin"))
    assert right["score"] == 5 and wrong["exercises"] == twin["exercises"]
    verdicts = wrong["exercises"]
    assert [verdict["score"] for verdict in verdicts.values()] == [0, 0, 0, 0.75, 0]
    assert (verdicts["fit"]["mistake"], verdicts["doubled"]["mistake"]) == ("barred", "mutation")
    arbres(root, "feedback", "ps")
    page = (root / "feedback/wrong/ps/n.html").read_text()
    assert "was measured, and at least" in page and 'class="marked"' in page
