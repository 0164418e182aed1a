"""tp1's handout in Python for WebAssembly, which has no thread, signal or subprocess."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest

from graders.authoring.handout import handout
from graders.course.folder import Course
from graders.notebook.master import grade_id
from tests.support import model

HERE = Path(__file__).parent
WRONG = "def gini(etiquettes):\n    return 1 - sum(etiquettes) / len(etiquettes)"
ENDLESS = "def gini(etiquettes):\n    while True:\n        pass"


def run_cells(cells):
    if not (shutil.which("node") and (HERE / "node_modules" / "pyodide").is_dir()):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs Node, and `npm install --prefix tests/pyodide`")
    command = ["node", HERE / "run_cells.mjs"]
    done = subprocess.run(
        command, input=json.dumps(cells), capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


@pytest.mark.long
def test_the_self_check_passes_right_answers_tells_a_wrong_one_and_stops_a_loop(released):
    notebook = nbformat.reads(handout(Course.open(released("tp1")), "tp1").decode(), 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    solved = [
        model().get(grade_id(cell), cell.source)
        for cell in code
        if "display-only" not in cell.metadata.get("tags", ())  # the npm package has no matplotlib
    ]
    (check,) = (cell.source for cell in code if grade_id(cell) == "test_gini")
    tries = [f"{answer}\n{check}" for answer in (WRONG, ENDLESS, model()["gini"])]
    *right, wrong, endless, again = run_cells([*solved, *tries])
    assert [output["text"] for output in right if output["error"]] == []
    assert sum("réussit les" in output["text"] for output in right) == 5
    assert wrong["error"] == endless["error"] == "VerificationError"
    assert "on attendait" in wrong["text"]
    assert "ne se termine pas" in endless["text"]
    assert "réussit les" in again["text"]
