"""An assignment that is not in Python is graded by nbgrader, and exported by arbres.

Its kernel is Python's under another language's name, so that no other need be installed.
"""

import json
import os
import shutil

import pytest
from jupyter_client.kernelspec import get_kernel_spec

from tests.ordinary import TP, answer, check, hand_in, make, release
from tests.records.small_course import exported
from tests.support import arbres, refusal, run

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    top = tmp_path_factory.mktemp("other")
    (spec := top / "kernels/ir").mkdir(parents=True)
    (spec / "kernel.json").write_text(json.dumps(get_kernel_spec("python3").to_dict()))
    cells = [answer("x = 1"), check("assert x == 1", points=3)]
    root = make(top / "course", cells, "c.LatePenalty.percent_per_day = 50", kernel="ir")
    shutil.copytree(root / "source" / TP, root / "source/py")
    for path, edit in (
        (root / "source" / TP / "n.ipynb", {"language": "R"}),
        (root / "source/py/n.ipynb", {"name": "python3"}),
    ):
        notebook = json.loads(path.read_text())
        notebook["metadata"]["kernelspec"] |= edit
        path.write_text(json.dumps(notebook))
    release(root)
    run(root, "nbgrader", "generate_assignment", "py")
    for student, code in (("ana", "x = 1"), ("bob", "x = 2")):
        hand_in(root, student, answer=code)
        shutil.copytree(root / "submitted" / student / TP, root / "submitted" / student / "py")
    run(root, "nbgrader", "autograde", TP, env=os.environ | {"JUPYTER_PATH": str(top)})
    return root


@pytest.fixture
def root(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "course")


def export(root, *assignments):
    said = arbres(root, "export", *assignments, "-o", "out.csv")
    return exported(root / "out.csv"), said


def test_it_exports_alone(root):
    assert export(root, TP)[0] == {"ana": 3, "bob": 0}


def test_it_counts_in_the_term(root):
    arbres(root, "grade", "py")
    assert export(root, TP, "py")[0] == {"ana": 6, "bob": 0}


def test_work_that_has_come_since_has_no_grade(root):
    hand_in(root, "bob", answer="x = 1")
    grades, said = export(root, TP)
    assert grades == {"ana": 3, "bob": "not_graded"} and "nbgrader autograde ps --force" in said


def test_a_changed_test_holds_back_every_grade(root):
    source = root / "source" / TP / "n.ipynb"
    source.write_text(source.read_text().replace("x == 1", "x > 0"))
    release(root)
    assert export(root, TP)[0] == {"ana": "not_graded", "bob": "not_graded"}


@pytest.mark.parametrize("command", ["grade", "feedback", "report"])
def test_other_commands_name_nbgraders(root, command):
    assert "ps is in R" in (said := refusal(root, command, TP)) and "`nbgrader " in said
