"""Getting code back after a slip of the keyboard has turned it into text or cut it up."""

import ast
import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from markdown_it import MarkdownIt

from graders.kit.spaces import with_plain_spaces
from graders.notebook import syntax
from graders.notebook.submitted_cells import Cell

_MOST_PIECES = 10
_HEADING = re.compile(r"\A#+ (?=def |import |from )")
_BLOCK = re.compile(r"^(?:def |import |from \S+ import |@\w).*(?:\n(?:[ \t].*)?$)*", re.MULTILINE)


@lru_cache(maxsize=256)
def respaced(code: str) -> str:
    """Give the code ordinary spaces, if pasted ones were all that kept it from being Python."""
    if len(code) > syntax.MAX_CHARACTERS or (mended := with_plain_spaces(code)) == code:
        return code
    return mended if syntax.statements(mended) and not syntax.statements(code) else code


def as_code(text: str) -> str:
    """The Python in a Markdown cell: all of it, its fenced blocks, or its functions among prose."""
    text = respaced(_HEADING.sub("", text))
    if _defines_something(text):
        return textwrap.dedent(text)
    return "\n".join(fenced_code(text) or _BLOCK.findall(text)) or text


def fenced_code(text: str) -> list[str]:
    """The fenced blocks that define something."""
    if len(text) > syntax.MAX_CHARACTERS or not ("```" in text or "~~~" in text):
        return []
    blocks = (token.content for token in MarkdownIt().parse(text) if token.type == "fence")
    return [textwrap.dedent(block) for block in blocks if _defines_something(block)]


def _defines_something(code: str) -> bool:
    return any(map(syntax.bound, syntax.statements(code)))


def unmerged(cell: Cell, statements: Iterable[str]) -> Cell:
    """A code cell without the master's texts that were merged into it, or its pasted fence."""
    source = cell.source
    if cell.kind != "code" or syntax.statements(source):
        return cell
    for text in statements:
        source = source.replace(text, "")
    if source.lstrip().startswith("```"):
        source = "\n".join(fenced_code(source)) or source
    return replace(cell, source=source) if syntax.statements(respaced(source)) else cell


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
