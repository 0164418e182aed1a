"""Getting code back after a slip of the keyboard has turned it into text or cut it up."""

import ast
import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from graders.notebook import syntax
from graders.notebook.submitted_cells import Cell

_MOST_PIECES = 10
_FENCE = re.compile(r"^```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"\A#+ (?=def |import |from )")
_BLOCK = re.compile(r"^(?:def |import |from \S+ import |@\w).*(?:\n(?:[ \t].*)?$)*", re.MULTILINE)


def as_code(text: str) -> str:
    """The Python in a Markdown cell: all of it, its fenced blocks, or its functions among prose."""
    text = _HEADING.sub("", text)
    for candidate in (text, "\n".join(_FENCE.findall(text))):
        if any(map(syntax.bound, syntax.statements(candidate))):
            return textwrap.dedent(candidate)
    return "\n".join(_BLOCK.findall(text)) or text


def unmerged(cell: Cell, statements: Iterable[str]) -> Cell:
    """A code cell without the master's texts that were merged into it."""
    source = cell.source
    if cell.kind == "code" and not syntax.statements(source):
        for text in statements:
            source = source.replace(text, "")
    return replace(cell, source=source) if syntax.statements(source) else cell


def rejoined(cells: list[Cell]) -> list[Cell]:
    """The cells, with indented ones put back at the end of the function that they continue."""
    joined, start = [], 0
    while start < len(cells):
        pieces = _pieces(cells[start : start + _MOST_PIECES])
        joined.append(replace(cells[start], source="\n".join(pieces)))
        start += len(pieces)
    return joined


def _pieces(cells: list[Cell]) -> list[str]:
    """The text of the first cell, and of those that finish its function."""
    texts = [cells[0].source]
    if cells[0].kind == "code":
        texts += [cell.source for cell in takewhile(_may_continue, cells[1:])]
    for end in range(len(texts), 1, -1):
        if texts[end - 1].strip() and _needs_function(texts[end - 1]):
            parsed = syntax.statements("\n".join(texts[:end]))
            if any(isinstance(statement, syntax.FUNCTIONS) for statement in parsed):
                return texts[:end]
    return texts[:1]


def _may_continue(cell: Cell) -> bool:
    return cell.kind == "code" and cell.source.lstrip("\n")[:1] in ("", " ", "\t")


def _needs_function(source: str) -> bool:
    """A whole cell that is merely indented by mistake stands on its own."""
    own = syntax.statements(source)
    outside = (s for s in own if not isinstance(s, syntax.FUNCTIONS))
    return not own or any(isinstance(n, ast.Return) for s in outside for n in ast.walk(s))
