"""Exercises with examples, from the notebook to the self-check, the sandbox and the report."""

import subprocess
import sys

import pytest

from tests.blocks import TP, answer, graded, made, solved
from tests.reports.classes import report, texts
from tests.support import arbres, results, submit

pytestmark = pytest.mark.long

EXERCISES = {
    "sample(X, share, rng)": (
        "X[rng.permutation(len(X))[: int(share * len(X))]]",
        "(np.arange(12) ** 2, 0.25, np.random.default_rng(1))",
    ),
    "twice(f, x)": ("f(f(x))", "(lambda x: x * x + 1, 2.5), (np.sin, 0.5)"),
    "total(path)": ("np.loadtxt(path, skiprows=1).sum()", "'rents.csv'"),
    "capped(v)": ("[min(x, 10) if x > 4 else x * x for x in v]", "[1, 15, 7], [20, 8, 9, 12]"),
}
RIGHT = {
    "sample": "def sample(X, s, rng): return rng.permutation(X)[: round(s * len(X))]",
    "twice": "def twice(f, x):\n    y = f(x)\n    return f(y)",
    "total": "def total(path): return sum(map(float, open(path).readlines()[1:]))",
}
WRONG = {
    "sample": "def sample(X, s, rng): return X[: round(s * len(X))]",
    "twice": "def twice(f, x): return 2 * f(x)",
    "total": "def total(path): return 3380",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    cells = ["import numpy as np  # Shuffle with rng.permutation."]
    for head, (result, like) in EXERCISES.items():
        name = head.partition("(")[0]
        code = f"def {head}:\n    ### BEGIN SOLUTION\n    return {result}\n    ### END SOLUTION"
        declaration = f"Exercise({name}, like=[{like}])"
        cells += [answer(code, name), graded(declaration, f'check("{name}")', f"t_{name}")]
    files = {"rents.csv": "rent\n700\n900\n450\n820\n510\n"}
    return made(tmp_path_factory.mktemp("examples"), cells, files)


def self_check(root, **answers):
    cells = (cell.source for cell in solved(root, **answers).cells)
    command = [sys.executable, "-c", "\n".join(cells)]
    return subprocess.run(command, cwd=root / "release" / TP, capture_output=True, text=True).stdout


def test_the_self_check_passes_right_answers(root):
    assert self_check(root, **RIGHT).count("✔") == len(EXERCISES)


@pytest.mark.parametrize(
    "name, shown", [("sample", "default_rng("), ("twice", "f = "), ("total", "case_rents.csv")]
)
def test_the_self_check_shows_a_generator_a_function_and_a_file(root, name, shown):
    assert shown in self_check(root, **{name: WRONG[name]}).partition(f"✘ `{name}`")[2]


def test_the_report_points_out_only_what_many_fail_who_pass_the_examples(root):
    submit(root, "right", solved(root, **RIGHT), TP)
    for student in "abc":
        notebook = solved(root, **WRONG, capped="def capped(v): return [min(x, 10) for x in v]")
        submit(root, student, notebook, TP)
    submit(root, "d", solved(root), TP)
    arbres(root, "grade", TP)

    assert results(root, "right", TP)["score"] == 16
    assert all(verdict["score"] < 4 for verdict in results(root, "a", TP)["exercises"].values())
    page = report(root, TP)
    assert texts(page, "#doubtful h3") == [
        f"{name}: 3 of the 5 who pass the examples" for name in ("total", "capped")
    ]
    assert texts(page, "#doubtful pre")[-1].startswith("capped([")
