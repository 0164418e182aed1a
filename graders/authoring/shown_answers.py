"""An example of the form of an answer that happens to be the answer."""

import re
from collections.abc import Iterator

from nbformat import NotebookNode

from graders.judge.exercise import Question
from graders.kit.forms import read_answer
from graders.kit.messages import Words
from graders.notebook.master import grade_id

_VALUE = r"""(-?\d+(?:[.,]\d+)?(?![\w/]|[.,]\d)|"[^"\n]*"|'[^'\n]*')"""
_CUE = r"\b(?:exemple|ex\.|comme|mod.le de|forme|example|e\.g\.|like|such as|as in|format)[\s:,]*"


def shown_answers(
    question: Question, cell: NotebookNode, released: NotebookNode, words: Words
) -> Iterator[str]:
    """Look for the answer in the self-check's remarks, the question's cell and the text above."""
    assigned = rf"\b{question.name}\s*=\s*{_VALUE}"
    for malformed in (None, ()):
        _, remark = read_answer(malformed, question.choices)
        if remark and _shows(question, words(remark), f"`{_VALUE}`"):
            yield f"the self-check's hint on form shows the answer to {question.name}"
    index = released.cells.index(cell)
    above = released.cells[max(index - 1, 0) : index]
    text = "".join(c.source for c in above if c.cell_type == "markdown")
    if _shows(question, cell.source, assigned, f"{_CUE}`?{_VALUE}"):
        yield f"the cell {grade_id(cell)} shows its answer: give its stub another example"
    if _shows(question, text, assigned, f"{_CUE}`{_VALUE}`"):
        yield f"the text above {question.name} shows its answer: choose another example"


def _shows(question: Question, text: str, *patterns: str) -> bool:
    values = (value for p in patterns for value in re.findall(p, text, re.IGNORECASE))
    for value in values:
        shown, _ = read_answer(value.strip("\"'"), question.choices)
        if isinstance(question.answer, str):
            if shown == frozenset(question.answer):
                return True
        elif isinstance(shown, float) and abs(shown - question.answer) <= question.within:
            return True
    return False
