"""`arbres new --kind`, and the guide's example of each kind."""

import re

import nbformat
import pytest

from graders.notebook.model_answers import filled
from tests.support import ROOT, Grading, arbres, configure, refusal

HEADINGS = {"array": "An array", "table": "A table", "estimator": "An estimator"}
NEEDS = {"array": ["numpy"], "table": ["numpy", "pandas"], "estimator": ["numpy"]}
# The exercise, a right answer in another style, a wrong one, and what that one is told.
ANSWERS = {
    "array": (
        "standardise",
        "def standardise(X):\n    X = X.astype('float32')\n"
        "    return [list((row - X.mean(0)) / X.std(0)) for row in X]",
        "def standardise(X):\n    return (X - X.mean(0)) / X.var(0)",
        "Take the root",
    ),
    "table": (
        "by_city",
        "def by_city(flats):\n    counts = flats.city.value_counts().sort_index()\n"
        "    means = [flats.rent[flats.city == city].mean() for city in counts.index]\n"
        "    return counts.to_frame('flats').assign(rent=means)",
        "def by_city(flats):\n"
        "    return flats.groupby('city').rent.agg(flats='count', rent='mean')",
        "Count every flat",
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


def use_the_guides_example(course, kind):
    guide = (ROOT / "docs/machine-learning.md").read_text()
    example = re.search(f"## {HEADINGS[kind]}\n\n```python\n(.*?)```", guide, re.DOTALL)[1]
    (course / "exercises/own.py").write_text(example)


@pytest.mark.parametrize("kind", HEADINGS)
def test_the_guides_example_grades_the_notebook_of_its_kind(course, kind):
    start(course, kind, "en")
    use_the_guides_example(course, kind)
    arbres(course, "release", "own")
    listed = (course / "release/own/requirements.txt").read_text().split()
    assert listed == ["jupyterlab", *NEEDS[kind]]

    name, right, wrong, told = ANSWERS[kind]
    blank = nbformat.read(course / "release/own/own.ipynb", 4)
    with Grading(course, "own") as grade:
        assert grade(filled(blank, {name: right})).score == 4
        failed = grade(filled(blank, {name: wrong}))
    assert failed.score < 4 and told in repr(failed.exercises[name])


@pytest.mark.slow
@pytest.mark.parametrize("language", ["fr", "en"])
@pytest.mark.parametrize("kind", HEADINGS)
def test_each_kind_is_proved_as_written_and_with_the_guides_example(course, kind, language):
    start(course, kind, language)
    arbres(course, "release", "own")
    assert "own: proved" in arbres(course, "check", "own")
    if language == "en":
        use_the_guides_example(course, kind)
        arbres(course, "release", "own")
        assert "own: proved" in arbres(course, "check", "own")


def test_an_unknown_kind_is_refused_with_the_known_ones(course):
    assert "function, array, table, estimator" in refusal(course, "new", "own", "--kind", "frame")
    assert not (course / "source/own").exists()
