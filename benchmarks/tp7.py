"""tp7 beside stock nbgrader on the same checks as asserts: `uv run python -m benchmarks.tp7`."""

import argparse
import inspect
import os
import pickle
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import nbformat

from benchmarks.baseline import NAME, write
from benchmarks.speed import is_wrong, prepare, samples, scores, stock_time, timed
from graders.exercises import tp7
from graders.exercises.leaf_budget import BUDGET, POINTS
from graders.judge import Exercise
from graders.notebook.master import grade_id
from graders.notebook.model_answers import filled, model_answers
from graders.student.tp7 import lunes

AUTOMATIC_POINTS = 18
# The answer, a part of its model, and what a student writes instead.
SLIPS = [
    ("gini_par_seuil", "x[:-1] < x[1:]", "x[:-1] <= x[1:]"),
    ("preparer", ".median()", ".mean()"),
    ("Souche", "> 0.5", ">= 0.5"),
    ("scores", "cv=plis", "cv=4"),
    ("modele", "max_leaf_nodes=8", "max_depth=3"),
]
_LOAD = """import pickle
from functools import partial
close = partial(np.testing.assert_allclose, rtol=1e-6, atol=1e-6)
with open("expected.pickle", "rb") as file:
    expected = pickle.load(file)
"""
_ASSERTS = {
    "q_diffusion": f"{_LOAD}assert q_diffusion == {tp7.Q_DIFFUSION.answer}",
    "gini_par_seuil": """for args, right in expected["gini_par_seuil"]:
    close(gini_par_seuil(*args), right)""",
    "preparer": """for args, right in expected["preparer"]:
    pd.testing.assert_frame_equal(preparer(*args), right, check_dtype=False)""",
    "Souche": f"""from typing import Any
Array = np.ndarray
{inspect.getsource(tp7.essayer)}
for args, right in expected["Souche"]:
    for key, value in essayer(Souche, *args).items():
        close(value, right[key])""",
    "scores": 'close(scores, expected["scores"])',
    "q_validation": f"assert set(q_validation) == set({tp7.Q_VALIDATION.answer!r})",
    "modele": f"""assert modele.get_n_leaves() <= {BUDGET}
for bar, (X, y) in expected["modele"].items():
    assert modele.score(X, y) >= bar""",
}


def _solved(exercise: Exercise, answer: Any) -> list[tuple[Any, Any]]:
    """As many cases as the judge tries, each with its right result."""
    random = Random(0)
    cases: list[Any] = []
    for group in exercise.groups:
        cases += group.cases
        wanted = len(cases) + group.count
        while group.draw and len(cases) < wanted:
            if exercise.valid(*(args := group.draw(random))):
                cases.append(args)
    return [(args, answer(*args)) for args in cases]


def _expected() -> dict[str, Any]:
    return {
        "gini_par_seuil": _solved(tp7.GINI_PAR_SEUIL, tp7.GINI_PAR_SEUIL.reference),
        "preparer": _solved(tp7.PREPARER, tp7.PREPARER.reference),
        "Souche": _solved(tp7.SOUCHE, partial(tp7.essayer, tp7.SOUCHE.reference)),
        "scores": tp7.ACCURACIES,
        "modele": {0.87: lunes(POINTS, 2), 0.93: lunes(POINTS, 3)},
    }


def make_stock(root: Path, ours: Path) -> None:
    """An ordinary nbgrader course, with tp7's notebook and kit, and asserts for self-checks."""
    cells = nbformat.read(ours / "source/tp7/tp7.ipynb", 4).cells
    for cell in cells:
        cell.source = cell.source.partition("=== BEGIN MARK SCHEME")[0]  # stock would refuse it
        if (name := grade_id(cell) or "").startswith("test_"):
            test = _ASSERTS[name.removeprefix("test_")]
            cell.source = f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"
    source = root / "source" / NAME
    write(cells, source / f"{NAME}.ipynb")
    shutil.copytree(ours / "release/tp7/arbres_kit", source / "arbres_kit")
    (source / "expected.pickle").write_bytes(pickle.dumps(_expected()))
    (root / "nbgrader_config.py").write_text(f"c.CourseDirectory.course_id = {NAME!r}\n")
    timed(root, "nbgrader", "generate_assignment", NAME)


def hand_in(course: Path, assignment: str, models: dict[str, str], students: int) -> None:
    notebook, slips = Path(assignment, f"{assignment}.ipynb"), 0
    for number in range(students):
        answers = dict(models)
        if is_wrong(number):
            name, right, wrong = SLIPS[slips % len(SLIPS)]
            answers[name] = answers[name].replace(right, wrong)
            slips += 1
        for name, _, _ in SLIPS:
            answers[name] += f"\nnumero = {number}"
        cells = filled(nbformat.read(course / "release" / notebook, 4), answers).cells
        write(cells, course / "submitted" / f"s{number:05}" / notebook)


def measure(folder: Path, students: int, size: int) -> None:
    ours, stock = folder / "ours", folder / "stock"
    timed(folder, "arbres", "init", ours.name)
    timed(ours, "arbres", "release", "tp7")
    make_stock(stock, ours)
    models = model_answers(nbformat.read(ours / "source/tp7/tp7.ipynb", 4))
    hand_in(ours, "tp7", models, students)
    hand_in(stock, NAME, models, size)
    one, sample = samples(stock, size)

    theirs = stock_time(one, sample, "autograde", size, students)
    seconds = timed(ours, "arbres", "grade", "tp7")
    for found, count in ((scores(ours, "tp7"), students), (scores(sample, NAME), size)):
        if [score < AUTOMATIC_POINTS for score in found] != [*map(is_wrong, range(count))]:
            sys.exit(f"The scores are not the expected ones: {found}")
    print(f"{os.cpu_count()} cores; stock was run on {size}.\n")
    print("| Work | Copies | arbres | Stock | Ratio |\n|---|---|---|---|---|")
    times = f"{seconds:.1f} s | {theirs:.0f} s | {theirs / seconds:.1f}"
    print(f"| tp7, 60% with a wrong answer; stock on the same checks | {students} | {times} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--stock-students", type=int, help="scale stock's time from this many")
    options = parser.parse_args()
    size = options.stock_students or options.students
    if not 2 <= size <= options.students:
        parser.error("stock's class must hold from 2 to --students submissions")
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), options.students, size)


if __name__ == "__main__":
    main()
