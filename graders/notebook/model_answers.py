"""Filling in a notebook as a student would, to prove a course or to simulate a class."""

import copy
import re
from collections.abc import Mapping

from nbformat import NotebookNode

from graders.notebook.master import grade_id

_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_REGION = re.compile(r"BEGIN SOLUTION[^\n]*\n(.*?)^[^\n]*END SOLUTION", re.DOTALL | re.MULTILINE)
_EMPTY = re.compile(r"\s*(pass|\.\.\.|raise NotImplementedError.*)?\s*(#.*)?")
_PLACEHOLDER = re.compile(
    r"raise NotImplementedError|YOUR CODE|(^|=|return)\s*\.\.\.\s*$|:\s*pass\s*\Z",
    re.MULTILINE,
)
_GUIDE = re.compile(r"^[^\n]*BEGIN MARK SCHEME.*?END MARK SCHEME[^\n]*", re.DOTALL | re.MULTILINE)


def model_answers(master: NotebookNode) -> dict[str, str]:
    """The text of each answer cell, by grade id."""
    return {
        name: _GUIDE.sub("", _MARKER.sub("", cell.source)).strip()
        for cell in master.cells
        if (name := grade_id(cell)) and cell.metadata.nbgrader.get("solution")
    }


def lacks_answer(source: str) -> bool:
    """Whether an answer cell of the master holds a placeholder, and no model answer."""
    if regions := _REGION.findall(source):
        return all(_EMPTY.fullmatch(line) for region in regions for line in region.splitlines())
    lines = source.splitlines()
    return all(map(_EMPTY.fullmatch, lines)) or bool(_PLACEHOLDER.search(source))


def filled(released: NotebookNode, answers: Mapping[str, str]) -> NotebookNode:
    """A copy of a released notebook, with `answers` typed into the cells of those grade ids."""
    notebook = copy.deepcopy(released)
    for cell in notebook.cells:
        cell.source = answers.get(grade_id(cell) or "", cell.source)
    return notebook
