"""Habits of a student alone, which the model answer cannot reveal, get stock nbgrader's score."""

import json
import random

import pytest
from nbformat.v4 import new_code_cell

from tests.ordinary import TP, answer, check, copy_of, make, scores, stock_scores
from tests.support import DATA, Grading, arbres, submit

HABITS = {
    habit["id"]: habit
    for name in ("students.jsonl", "more_students.jsonl")
    for habit in map(json.loads, (DATA / name).read_text().splitlines())
}
# A real kernel dies a moment after these, so its score depends on how much is left to run.
FATAL = ("exit-and-go-on", "quit-by-name", "shut-down")
STEADY = {name: habit for name, habit in HABITS.items() if name not in FATAL}
SOURCE = [answer("x = 1"), check("assert (x() if callable(x) else x) == 1")]


def own_cells(habit, place):
    tags = {"tags": habit.get("tags", [])}
    return [new_code_cell(code, metadata=tags) for code in habit.get(place, ())]


def notebook_with(root, habit):
    notebook = copy_of(root, answer=habit["answer"])
    written, test = notebook.cells
    notebook.cells = [*own_cells(habit, "before"), written, *own_cells(habit, "after"), test]
    return notebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = make(tmp_path_factory.mktemp("habits") / "course", SOURCE)
    with Grading(root, TP) as grading:
        yield lambda habit, edit=lambda notebook: None: grading.files(
            {"n.ipynb": edit(notebook := notebook_with(root, habit)) or notebook}
        )


def shown(graded, *cells):
    """The outputs of each of the student's own cells."""
    notebook = json.loads(graded({"before": cells, "answer": "x = 1"}).files["n.ipynb"])
    return [cell["outputs"] for cell in notebook["cells"][: len(cells)]]


@pytest.mark.long
def test_each_habit_gets_its_score(graded):
    ours = {name: graded(habit).result.score for name, habit in HABITS.items()}
    assert ours == {name: habit["score"] for name, habit in HABITS.items()}


@pytest.mark.long
@pytest.mark.parametrize("backend", ["widget", "qt"])
def test_a_backend_that_only_the_student_has_installed_costs_nothing(graded, backend):
    assert graded({"answer": f"%matplotlib {backend}\nx = 1"}).result.score == 1


@pytest.mark.long
def test_an_open_figure_is_shown_after_each_cell_that_changes_it(graded):
    drawing = "%matplotlib notebook\nimport matplotlib.pyplot as plt\nplt.plot([1]); plt.show()"
    outputs = shown(graded, drawing, "y = 1", "plt.title('Later');")
    assert [sum("image/png" in o["data"] for o in own) for own in outputs] == [1, 0, 1]


def test_markers_see_the_last_state_of_a_display(graded):
    ((output,),) = shown(graded, "display(1, display_id=True).update(2)")
    assert output["data"]["text/plain"] == "2"


@pytest.mark.long
def test_markers_see_what_a_widget_has_captured_since_it_was_cleared(graded):
    code = "import ipywidgets\nout = ipywidgets.Output()\nfor n in 1, 2:\n    out.clear_output()"
    ((output,),) = shown(graded, f"{code}\n    with out:\n        print(n)")
    assert output["text"] == "2\n"


@pytest.mark.parametrize(("code", "score"), [("x = 1", 1), ("x = 2", 0)])
def test_a_tag_skips_neither_an_answer_nor_a_test(graded, code, score):
    def tag(notebook):
        for cell in notebook.cells:
            cell.metadata.tags = ["skip-execution"]

    assert graded({"answer": code}, tag).result.score == score


def test_a_skipped_duplicate_does_not_replace_the_answer(graded):
    def duplicate(notebook):
        labels = notebook.cells[0].metadata | {"tags": ["skip-execution"]}
        notebook.cells.insert(1, new_code_cell("x = 2", metadata=labels))

    assert graded({"answer": "x = 1"}, duplicate).result.score == 1


@pytest.mark.slow
def test_stock_gives_those_scores(tmp_path):
    root = make(tmp_path / "course", SOURCE)
    for student, habit in STEADY.items():
        submit(root, student, notebook_with(root, habit), TP, "n.ipynb")
    assert stock_scores(root) == {(name, "n", "test"): h["score"] for name, h in STEADY.items()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_habits_composed_at_random_in_the_students_cells_score_as_in_stock(tmp_path, seed):
    """Each habit leaves the kernel as it likes for the next, and the source has none."""
    draw, places = random.Random(seed), range(5)
    source = [
        cell
        for n in places
        for cell in (answer("x = 1", f"answer{n}"), check(SOURCE[1].source, f"test{n}"))
    ]
    root = make(tmp_path / "course", source)
    for student in range(12):
        habits = draw.sample(list(STEADY.values()), len(places))
        notebook = copy_of(root, **{f"answer{n}": habits[n]["answer"] for n in places})
        given, notebook.cells = notebook.cells, []
        for n, habit in enumerate(habits):
            notebook.cells += [*own_cells(habit, "before"), given[2 * n]]
            notebook.cells += [*own_cells(habit, "after"), given[2 * n + 1]]
        submit(root, f"s{student}", notebook, TP, "n.ipynb")
    theirs = stock_scores(root)
    arbres(root, "grade", TP)
    assert scores(root) == theirs
    assert {*theirs.values()} == {0, 1}
