"""Plots, tables, classes and slips, from a notebook's own declarations to the sandbox."""

import pytest

from tests.blocks import TP, answer, graded, made, solved
from tests.support import Grading

pytestmark = pytest.mark.long


def solution(head, *lines):
    indent = " " * 4 * head.count(":")
    body = ("### BEGIN SOLUTION", *lines, "### END SOLUTION")
    return "\n".join([head, *(indent + line for line in body)]).strip()


DRAW = "groups=[Group('Any', 1, count=6, draw=lambda r: (r.sample(range(9), 5),))]"
CURVE = solution("def curve(v):", "plt.plot(v)", "plt.title('Loss')", "return plt.gca()")
TOP = solution("class Top:\n    def fit(self, v):", "self.top = max(v) + v[0]", "return self")
SPREAD = solution("def spread(v):", "return np.std(v)")
BARS = solution("", "fig, ax = plt.subplots()", "ax.bar(['b', 'a'], [2, 3])")
MEANS = solution("", "means = table.groupby('k').x.mean()")
CELLS = [
    "import numpy as np, pandas as pd, matplotlib.pyplot as plt\n"
    "table = pd.DataFrame({'k': list('bab'), 'x': [1, 2, 4]})",
    answer(CURVE, "curve"),
    graded(f"Exercise(curve, {DRAW})", 'check("curve")', "t1", 1),
    answer(TOP, "Top"),
    graded(f"Exercise(Top, {DRAW}, drive=lambda c, v: c().fit(v).top)", 'check("Top")', "t2", 1),
    answer(SPREAD, "spread"),
    graded(f"Exercise(spread, {DRAW})", 'check("spread")', "t3", 1),
    answer(BARS, "ax"),
    graded('Variable("ax", ax)', 'check("ax")', "t4", 1),
    answer(MEANS, "means"),
    graded('Variable("means", means, ignore=["index"])', 'check("means")', "t5", 1),
]


@pytest.fixture(scope="module")
def graded_with(tmp_path_factory):
    root = made(tmp_path_factory.mktemp("comparing"), CELLS, {})
    with Grading(root, TP) as grade:
        yield lambda **answers: grade(solved(root, **answers)).exercises


def test_right_answers_in_other_styles_earn_everything(graded_with):
    verdicts = graded_with(
        curve="def curve(v):\n    ax = pd.Series(v).plot(title='T')\n    plt.show()\n    return ax",
        ax="ax = pd.Series({'a': 3, 'b': 2}).plot.bar(color='red')",
        means="means = table.groupby('k', as_index=False).x.mean()",
    )
    assert [verdict.score for verdict in verdicts.values()] == [1] * 5


def test_nearly_right_answers_are_named_and_keep_points(graded_with):
    verdicts = graded_with(
        curve=CURVE.replace("return plt.gca()", "plt.show()"),
        Top=TOP.replace("return self", ""),
        spread=SPREAD.replace("std", "var"),
        ax="ax = plt.subplots()[1]\nax.bar([0, 1], [2, 3])",
        means="means = table.groupby('k', sort=False).x.mean()",
    )
    assert {name: (v.score, v.mistake) for name, v in verdicts.items()} == {
        "curve": (0.9, "return-plot"),
        "Top": (0.9, "return-self"),
        "spread": (0.25, "slip-statistic"),
        "ax": (0.9, "plot-labels"),
        "means": (0.75, "arrangement"),
    }
