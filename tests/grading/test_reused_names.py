"""Names that a student uses again, in a scratch cell of the release or in another answer."""

import pytest
from nbformat.v4 import new_code_cell

from tests.blocks import TP, answer, blank, graded, written
from tests.support import arbres, results, submit
from tests.variants import solution

pytestmark = pytest.mark.long
SCRATCH = "# Scratch"
TOTAL = "def total(xs):\n    ### BEGIN SOLUTION\n    return sum(xs)\n    ### END SOLUTION"
RIGHT = {"a": "root = 3", "b": "def total(xs):\n    return sum(x for x in xs)"}
CASES = {
    "in-scratch": ({SCRATCH: "root = 79"}, 2, 3),
    "in-another-answer": ({"b": f"root = 79\n{RIGHT['b']}"}, 2, 3),
    "second-guess": ({"a": "root = 79", SCRATCH: "root = 3"}, 0, 3),
    "only-in-scratch": ({"a": "", SCRATCH: "root = 3"}, 2, 3),
    "corrected-in-an-added-cell": ({"a": "root = 79", "added": "root = 3"}, 2, 3),
    "spoilt-in-an-added-cell": ({"added": "root = 79"}, 0, 3),
    "star": ({SCRATCH: "from numpy import *"}, 2, 3),
    "built-in": ({SCRATCH: "sum = 0"}, 2, 3),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    cells = [
        solution("root = 3"),
        graded('Question("root", root, hint="Count again.")', 'check("root")', "t", 2),
        SCRATCH,
        answer(TOTAL, "b"),
        graded("Exercise(total, like=[[1, 2], [5, 7, 30]])", 'check("total")', "u", 3),
    ]
    arbres(root := written(tmp_path_factory.mktemp("reused") / "course", cells), "release", TP)
    for student, (typed, *_) in CASES.items():
        notebook = blank(root)
        for cell in notebook.cells:
            key = cell.metadata.get("nbgrader", {}).get("grade_id", cell.source)
            cell.source = (RIGHT | typed).get(key, cell.source)
        notebook.cells.append(new_code_cell(typed.get("added", "")))
        submit(root, student, notebook, TP)
    arbres(root, "grade", TP)
    return root


def test_a_value_is_the_one_given_in_its_cell_unless_an_added_cell_corrects_it(root):
    verdicts = {student: results(root, student, TP)["exercises"] for student in CASES}
    scores = {s: [own[name]["score"] for name in ("root", "total")] for s, own in verdicts.items()}
    assert scores == {student: deserved for student, (_, *deserved) in CASES.items()}
