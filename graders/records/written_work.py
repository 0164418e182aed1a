"""A student's answers with their added cells and pictures, which only the graded notebook holds."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from graders.course.folder import Course
from graders.notebook.attachments import DATA_URL, Attachments, attached, images
from graders.store.facts import StoredResult
from graders.store.recorded import graded_notebook
from graders.store.results import CellResult


class Belonging(Struct, omit_defaults=True):
    """The `arbres` metadata of a cell that the student wrote, in the graded notebook."""

    answers: list[str] = []
    """The grade ids of the answers, or the task, of which it is a part."""
    added: bool = False
    typed: str | None = None
    """The student's text, where the cell's source differs from it."""


class _Metadata(Struct):
    arbres: Belonging | None = None


class _Output(Struct):
    data: dict[str, Any] = {}
    text: str | list[str] = ""
    ename: str = ""
    evalue: str = ""


class _Cell(Struct):
    cell_type: str
    source: str | list[str]
    metadata: _Metadata
    attachments: dict[str, Any] = {}
    outputs: list[_Output] = []


class _Notebook(Struct):
    cells: list[_Cell]


@dataclass(frozen=True)
class WrittenCell:
    is_code: bool
    text: str
    is_added: bool = False
    attachments: Attachments = field(default_factory=dict)
    drawn: list[dict[str, str]] = field(default_factory=list)
    """The pictures that it gave when it was graded, each by kind."""
    printed: str = ""
    """The text and the errors that it gave then."""


@dataclass(frozen=True)
class Answer:
    cells: list[WrittenCell]
    """In the notebook's order; none if nothing was written."""
    is_whole: bool = True
    """False if the graded notebook has lost its added cells or its pictures."""


class WrittenWork:
    """The answers in one graded notebook."""

    def __init__(self, course: Course, stored: StoredResult, notebook: str) -> None:
        self._cells: dict[str, list[WrittenCell]] = {}
        content = graded_notebook(course, stored, f"{notebook}.ipynb")
        try:
            graded = msgspec.json.decode(content, type=_Notebook)
        except msgspec.DecodeError:
            return
        for cell in graded.cells:
            if belonging := cell.metadata.arbres:
                for name in belonging.answers:
                    self._cells.setdefault(name, []).append(_written(cell, belonging))

    def answer(self, grade_id: str, result: CellResult, is_code: bool) -> Answer:
        if cells := self._cells.get(grade_id):
            return Answer(cells)
        if result.untouched or not result.answer:
            return Answer([], not result.extras)
        text, pasted = (result.answer, {}) if is_code else attached(result.answer, {})
        return Answer([WrittenCell(is_code, text, attachments=pasted)], not result.extras)


def _written(cell: _Cell, belonging: Belonging) -> WrittenCell:
    return WrittenCell(
        cell.cell_type == "code",
        "".join(cell.source) if belonging.typed is None else belonging.typed,
        belonging.added,
        {name: images(bundle) for name, bundle in cell.attachments.items()},
        [picture for output in cell.outputs for picture in _pictures(output.data)],
        "".join(map(_text, cell.outputs)),
    )


def _text(output: _Output) -> str:
    if output.ename:
        return f"{output.ename}: {output.evalue}\n"
    shown = "" if images(output.data) else "".join(output.data.get("text/plain", ""))
    return "".join(output.text) or (shown and f"{shown}\n")


def _pictures(data: dict[str, Any]) -> list[dict[str, str]]:
    if found := images(data):
        return [found]
    return [{kind: text} for kind, text in DATA_URL.findall("".join(data.get("text/html", "")))]
