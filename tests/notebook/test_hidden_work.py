"""Work that lies only in a Markdown cell, or only in a checkpoint, is never worth a silent 0."""

import textwrap

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests import ordinary
from tests.support import arbres, blank, model, results, solved, submit

GINI, SCE = model()["gini"], model()["sce"]
STUB = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell.source for cell in blank().cells}
TEXTS = {
    "plain": f"Ma réponse :\n```python\n{GINI}\n```",
    "spaced": f"``` Python \n{GINI}\n``` ",
    "tildes": f"~~~{{python}}\n{GINI}\n~~~",
    "unclosed": f"Voici :\n```py\n{GINI}",
    "in a list": "1. Gini :\n\n" + textwrap.indent(f"```python\n{GINI}\n```", "   "),
    "quoted": textwrap.indent(f"```python\n{GINI}\n```", "> ", lambda line: True),
    "with its output": f"```python\n{GINI}\n```\ndonne\n```\n0.5 -> c'est bon\n```",
    "with a helper": "```\ndef part(y):\n    return sum(y) / len(y) if y else 0\n```\npuis\n"
    "```\ndef gini(y):\n    return 2 * part(y) * (1 - part(y))\n```",
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_an_answer_in_a_fenced_block_of_a_new_cell_is_graded(grade, text):
    notebook = solved(gini=STUB["gini"])
    notebook.cells.insert(5, new_markdown_cell(text))
    assert grade(notebook).score == 20


def test_answers_added_to_the_statement_or_pasted_with_their_fence_are_graded(grade):
    notebook = solved(gini=STUB["gini"], sce=f"```python\n{SCE}\n```")
    notebook.cells[5].source += f"\n\n```python\n{GINI}\n```"
    assert grade(notebook).score == 20
    notebook = blank()
    notebook.cells.append(new_markdown_cell("\n".join(f"```\n{a}\n```" for a in model().values())))
    assert grade(notebook).score == 20


def test_a_checkpoint_counts_only_where_no_notebook_has_an_answer(grade):
    saved = ".ipynb_checkpoints/tp1-checkpoint.ipynb"
    for files in ({saved: solved()}, {saved: solved(), "tp1.ipynb": blank()}):
        result = grade.files(files).result
        assert (result.score, result.repairs[0].subject) == (20, saved)
    later = solved(sce=STUB["sce"])
    assert grade.files({saved: solved(), "tp1.ipynb": later}).result.score == 16
    scratch = new_notebook(cells=[new_code_cell("x = 1")])
    assert grade.files({saved: scratch, "tp1.ipynb": blank()}).result.score == 0


def test_in_an_ordinary_course_hidden_work_is_recovered_or_reviewed(tmp_path):
    example = new_markdown_cell("For instance:\n```python\nx = 1\n```")
    cells = [example, ordinary.answer("x = 3"), ordinary.check("assert x == 3")]
    root = ordinary.make(tmp_path / "course", cells)
    untouched = nbformat.read(root / "release/ps/n.ipynb", 4)
    for student in ("blank", "saved"):
        submit(root, student, untouched, "ps", "n.ipynb")
    submit(root, "saved", ordinary.copy_of(root), "ps", ".ipynb_checkpoints/n-checkpoint.ipynb")
    untouched.cells.append(new_markdown_cell("```\nx = 3\n```"))
    submit(root, "text", untouched, "ps", "n.ipynb")
    assert "may be in a fenced block" in arbres(root, "grade", "ps")
    assert [results(root, s, "ps")["score"] for s in ("blank", "saved", "text")] == [0, 1, None]
