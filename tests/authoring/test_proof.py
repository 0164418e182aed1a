"""`arbres check` finds what is wrong with a course."""

import nbformat

from graders.notebook.master import grade_id
from tests.support import arbres, new_declared_apart, run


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


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_surviving_mutant_and_a_misnamed_mistake_are_reported(course):
    new_declared_apart(course)
    replace_in(course / "source/stats/stats.ipynb", "n = len(triees)", "n = min(len(triees), 999)")
    twin = 'Mistake("twin", "La moyenne ?", lambda v: sum(v) / len(v)), '
    replace_in(course / "exercises/stats.py", 'Oversight("even"', f'{twin}Oversight("even"')
    arbres(course, "release", "stats")
    said = run(course, "arbres", "check", "stats", ok=False).stdout
    heading, first, second, survivor = said.splitlines()
    assert heading == "stats: 3 problems"
    assert "PROBLEM mediane: the mistake mean is named unsorted:" in first
    assert "PROBLEM mediane: the mistake twin is named unsorted:" in second
    mutant = "min(len(triees), 999) -> min(len(triees), 1000)"
    assert f"PROBLEM mediane: the mutant {mutant!r} keeps full marks:" in survivor
