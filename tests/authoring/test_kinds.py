"""`arbres new --kind`."""

import nbformat
import pytest

from graders.notebook.model_answers import filled
from tests.support import Grading, arbres, configure, refusal

NEEDS = {"array": ["numpy"], "table": ["numpy", "pandas"], "estimator": ["numpy"]}
# The exercise, a right answer in another style, a wrong one, and what that one is told.
ANSWERS = {
    "array": (
        "standardise",
        "def standardise(X):\n    X = X.astype('float32')\n"
        "    return [list((row - X.mean(0)) / X.std(0)) for row in X]",
        "def standardise(X):\n    return (X - X.mean(0)) / X.var(0)",
        "`X = ",
    ),
    "table": (
        "by_city",
        "def by_city(flats):\n    counts = flats.city.value_counts().sort_index()\n"
        "    means = [flats.rent[flats.city == city].mean() for city in counts.index]\n"
        "    return counts.to_frame('flats').assign(rent=means)",
        "def by_city(flats):\n"
        "    return flats.groupby('city').rent.agg(flats='count', rent='mean')",
        "flats",
    ),
    "estimator": (
        "Classifier",
        "class Classifier:\n    def fit(self, X, y):\n        self.X, self.y = X, y\n"
        "        return self\n    def predict(self, Z):\n"
        "        return [self.y[((self.X - z) ** 2).sum(1).argmin()] for z in Z]",
        "class Classifier:\n    def fit(self, X, y):\n        return self\n"
        "    def predict(self, Z):\n        return [0] * len(Z)",
        "The accuracy",
    ),
}


def start(course, kind, language):
    configure(course, f"c.Arbres.language = {language!r}")
    arbres(course, "new", "own", "--kind", kind)


@pytest.mark.long
@pytest.mark.parametrize("kind", NEEDS)
def test_each_kind_grades_a_right_answer_and_a_wrong_one(course, kind):
    start(course, kind, "en")
    arbres(course, "release", "own")
    listed = (course / "release/own/requirements.txt").read_text().split()
    assert listed == ["jupyterlab", *NEEDS[kind]]

    name, right, wrong, told = ANSWERS[kind]
    blank = nbformat.read(course / "release/own/own.ipynb", 4)
    with Grading(course, "own") as grade:
        assert grade(filled(blank, {name: right})).score == 4
        failed = grade(filled(blank, {name: wrong}))
    assert failed.score < 4 and told in failed.exercises[name].counterexample.text


@pytest.mark.slow
@pytest.mark.parametrize("language", ["fr", "en"])
@pytest.mark.parametrize("kind", NEEDS)
def test_each_kind_is_proved_as_written(course, kind, language):
    start(course, kind, language)
    arbres(course, "release", "own")
    assert "own: proved" in arbres(course, "check", "own")


def test_an_unknown_kind_is_refused_with_the_known_ones(course):
    assert "function, array, table, estimator" in refusal(course, "new", "own", "--kind", "frame")
    assert not (course / "source/own").exists()
