"""`arbres check` finds what is wrong with a course."""

import nbformat

from graders.notebook.master import grade_id
from tests.support import run


def check_with_gini(course, body):
    path = course / "source/tp1/tp1.ipynb"
    notebook = nbformat.read(path, 4)
    (cell,) = (cell for cell in notebook.cells if grade_id(cell) == "gini")
    cell.source = cell.source.replace("### BEGIN SOLUTION", f"### BEGIN SOLUTION\n    {body}")
    nbformat.write(notebook, path)
    done = run(course, "arbres", "check", "tp1", ok=False)
    return done.stdout + done.stderr


def test_a_stale_release_and_a_wrong_model_are_reported_without_a_gradebook(course):
    (course / "gradebook.db").unlink()
    (course / "release/tp1/old.txt").write_text("left over")
    said = check_with_gini(course, "return 7")
    assert "stale (old.txt)" in said
    assert "test_gini: the model answer earns" in said
    assert not (course / "gradebook.db").exists()


TWIN_MISTAKE = """
from dataclasses import replace
from graders.exercises import tp1

def with_twin(item):
    return replace(item, mistakes=[*item.mistakes, replace(item.mistakes[0], id="twin")])

EXERCISES = [with_twin(i) if i.name == "etape_adaboost" else i for i in tp1.EXERCISES]
"""


def test_a_surviving_mutant_and_a_misnamed_mistake_are_reported(course):
    (course / "exercises").mkdir()
    (course / "exercises/tp1.py").write_text(TWIN_MISTAKE)
    said = check_with_gini(course, "if len(etiquettes) > 123456789:\n        return 7")
    assert "keeps full marks" in said
    assert "is named" in said
