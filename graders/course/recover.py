"""Getting code back after a slip of the keyboard has turned it into text or cut it in two."""

import ast
import re
import textwrap
from dataclasses import replace

from graders.course import code
from graders.course.submission import Cell

_FENCE = re.compile(r"^```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"\A#+ (?=def |import |from )")
_BLOCK = re.compile(r"^(?:def |import |from \S+ import |@\w).*(?:\n(?:[ \t].*)?$)*", re.MULTILINE)


def as_code(text: str) -> str:
    """The Python in a Markdown cell: all of it, its fenced blocks, or its functions among prose."""
    text = _HEADING.sub("", text)
    for candidate in (text, "\n".join(_FENCE.findall(text))):
        if any(map(code.bound, code.statements(textwrap.dedent(candidate)))):
            return textwrap.dedent(candidate)
    return "\n".join(_BLOCK.findall(text)) or text


def rejoined(cells: list[Cell]) -> list[Cell]:
    """The cells, with each indented one put back at the end of the function that it continues."""
    joined: list[Cell] = []
    for cell in cells:
        indented = cell.source.lstrip("\n")[:1] in (" ", "\t") and cell.source.strip()
        if indented and joined and cell.kind == joined[-1].kind == "code":
            whole = f"{joined[-1].source}\n{cell.source}"
            parsed = code.statements(whole)
            if parsed and isinstance(parsed[-1], code.FUNCTIONS) and _needs_function(cell.source):
                joined[-1] = replace(joined[-1], source=whole)
                continue
        joined.append(cell)
    return joined


def _needs_function(source: str) -> bool:
    """A whole cell that is merely indented by mistake stands on its own."""
    own = code.statements(textwrap.dedent(source))
    outside = (s for s in own if not isinstance(s, code.FUNCTIONS))
    return not own or any(isinstance(n, ast.Return) for s in outside for n in ast.walk(s))
