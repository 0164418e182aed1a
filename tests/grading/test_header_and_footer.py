"""nbgrader can put one notebook before each released notebook, and another after it."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from graders.notebook.model_answers import filled
from tests.ordinary import TP, answer, check, make, scores, write
from tests.support import arbres, run, submit

pytestmark = pytest.mark.long


def framed_course(root, header):
    make(root, [answer("x = floor(1.5)"), check("assert x > 0")])
    write(header, root / "header.ipynb")
    write([check("assert x == 1", "last", 2)], root / "footer.ipynb")
    frame = [f"--IncludeHeaderFooter.{part}={part}.ipynb" for part in ("header", "footer")]
    run(root, "nbgrader", "generate_assignment", TP, "--force", *frame)
    for student, code in (("ana", "x = floor(1.5)"), ("bob", "x = 2")):
        released = nbformat.read(root / "release" / TP / "n.ipynb", 4)
        submit(root, student, filled(released, {"answer": code}), TP, "n.ipynb")
    return root


def test_the_model_has_the_headers_code_and_is_followed_by_the_footers_test(tmp_path):
    root = framed_course(tmp_path / "course", [new_code_cell("from math import floor")])
    arbres(root, "grade", TP)
    assert (scores(root)["ana", "n", "last"], scores(root)["bob", "n", "last"]) == (2, 0)
    arbres(root, "export", TP, "-o", "out.csv")
    assert "status,test,last," in (root / "out.csv").read_text()


def test_without_the_release_a_footers_test_still_comes_last(tmp_path):
    locked = check("from math import floor", "imports", None)
    root = framed_course(tmp_path / "course", [locked])
    shutil.rmtree(root / "release")
    arbres(root, "grade", TP)
    assert (scores(root)["ana", "n", "last"], scores(root)["bob", "n", "last"]) == (2, 0)
