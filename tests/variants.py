"""A small assignment with variants, and each student's own copy of it."""

import re

import nbformat
from nbformat.v4 import new_markdown_cell

from benchmarks.baseline import cell
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers
from tests.blocks import TP, answer, graded, written

DRAW = 'lambda random: {"n": random.randint(1000, 9999)}'
ESSAY = (
    "### BEGIN SOLUTION\nBecause {{ n }} is large.\n### END SOLUTION\n"
    "=== BEGIN MARK SCHEME ===\nMust cite {{ n }}.\n=== END MARK SCHEME ==="
)


def declaring(draw=DRAW, count=4):
    return (
        "### BEGIN CHECKS\nfrom graders.judge import Variants\n"
        f"Variants({draw}, count={count})\n### END CHECKS"
    )


def solution(code, name="a"):
    return answer(f"### BEGIN SOLUTION\n{code}\n### END SOLUTION", name)


def squares(root, draw=DRAW, count=4):
    """Out of 10: a variable, a function and an ordinary test that rest on `n`, and an essay."""
    essay = new_markdown_cell(ESSAY, metadata=cell("why", "", 1, answer=True).metadata)
    shifted = "def shifted(x):\n    ### BEGIN SOLUTION\n    return x + n\n    ### END SOLUTION"
    cells = [
        declaring(draw, count),
        new_markdown_cell("Square {{ n }}, as in $x^{{n}}$."),
        solution("square = n * n"),
        graded('Variable("square", square)', 'check("square")'),
        answer(shifted, "b"),
        graded("Exercise(shifted, like=[3, 10, 250])", 'check("shifted")', "u", 3),
        solution("double = 2 * n", "c"),
        cell("v", "### BEGIN HIDDEN TESTS\nassert double == 2 * n\n### END HIDDEN TESTS", 2),
        new_markdown_cell("Why is {{ n }} large?"),
        essay,
    ]
    return written(root, cells)


def n_in(text):
    (found,) = {*re.findall(r"\bn = (\d+)", text)}
    return int(found)


def handout_of(root, student, tp=TP):
    return (root / "handouts" / tp / student / f"{tp}.ipynb").read_text("utf-8")


def answered(root, text, tp=TP, **answers):
    """A student's copy with the model answers, but for the given ones."""
    models = model_answers(read_master(root / "source" / tp / f"{tp}.ipynb"))
    return filled(nbformat.reads(text, 4), models | answers)
