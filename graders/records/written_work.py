"""A student's answers with their added cells and pictures, which only the graded notebook holds."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
from msgspec import Struct

from graders.course.folder import Course
from graders.notebook.attachments import Attachments, attached, images
from graders.store.facts import StoredResult
from graders.store.recorded import graded_notebook
from graders.store.results import CellResult

_DEFINES = re.compile(r"\\(def|let|[a-z]+command|DeclareMathOperator)\b")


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
class Shown:
    """An output that a cell gave when it was graded."""

    kind: Literal["picture", "html", "markdown", "latex", "text"]
    text: str = ""
    picture: dict[str, str] = field(default_factory=dict)
    """In base64, by media type."""
    attachments: Attachments = field(default_factory=dict)


@dataclass(frozen=True)
class WrittenCell:
    is_code: bool
    text: str
    is_added: bool = False
    attachments: Attachments = field(default_factory=dict)
    outputs: list[Shown] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    cells: list[WrittenCell]
    """In the notebook's order; none if nothing was written."""
    is_whole: bool = True
    """False if the graded notebook has lost its added cells or its pictures."""
    definitions: str = ""
    """The notebook's cells that may define macros, which its formulas can use."""


class WrittenWork:
    """The answers in one graded notebook."""

    def __init__(self, course: Course, stored: StoredResult, notebook: str) -> None:
        self.cells: list[WrittenCell] = []
        """All of them, answers or not. There is none if the notebook is lost."""
        self._answers: dict[str, list[WrittenCell]] = {}
        content = graded_notebook(course, stored, f"{notebook}.ipynb")
        try:
            graded = msgspec.json.decode(content, type=_Notebook)
        except msgspec.DecodeError:
            graded = _Notebook([])
        for cell in graded.cells:
            belonging = cell.metadata.arbres or Belonging()
            self.cells.append(_written(cell, belonging))
            for name in belonging.answers:
                self._answers.setdefault(name, []).append(self.cells[-1])
        texts = (cell.text for cell in self.cells if not cell.is_code)
        self.definitions = "\n".join(text for text in texts if _DEFINES.search(text))

    def answer(self, grade_id: str, result: CellResult, is_code: bool) -> Answer:
        if cells := self._answers.get(grade_id):
            return Answer(cells, definitions=self.definitions)
        if result.untouched or not result.answer:
            return Answer([], not result.extras)
        text, pasted = (result.answer, {}) if is_code else attached(result.answer, {})
        return Answer([WrittenCell(is_code, text, attachments=pasted)], not result.extras)


def _written(cell: _Cell, belonging: Belonging) -> WrittenCell:
    return WrittenCell(
        cell.cell_type != "markdown",
        "".join(cell.source) if belonging.typed is None else belonging.typed,
        belonging.added,
        {name: images(bundle) for name, bundle in cell.attachments.items()},
        _merged(map(_shown, cell.outputs)),
    )


def shown_outputs(outputs: Iterable[Mapping[str, Any]]) -> list[Shown]:
    """From outputs in the notebook format."""
    return _merged(_shown(msgspec.convert(output, _Output)) for output in outputs)


def _shown(output: _Output) -> Shown:
    if output.ename:
        return Shown("text", f"{output.ename}: {output.evalue}\n")
    if found := images(output.data):
        return Shown("picture", picture=found)
    if (text := output.data.get("text/markdown")) is not None:
        text, pasted = attached("".join(text), {})
        return Shown("markdown", text, attachments=pasted)
    for kind in ("html", "latex"):
        if (text := output.data.get(f"text/{kind}")) is not None:
            return Shown(kind, "".join(text))
    plain = "".join(output.data.get("text/plain", ""))
    return Shown("text", "".join(output.text) or f"{plain}\n")


def _merged(outputs: Iterable[Shown]) -> list[Shown]:
    """Texts that follow each other become one, and what shows nothing is left out."""
    merged: list[Shown] = []
    for output in outputs:
        if merged and merged[-1].kind == output.kind == "text":
            merged[-1] = Shown("text", merged[-1].text + output.text)
        elif output.picture or output.text.strip():
            merged.append(output)
    return merged
