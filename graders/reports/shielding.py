"""Formulas are taken out of a text before it is read as Markdown, and put back into the HTML.

JupyterLab does the same, so a line of a formula that starts with `-` is never a bullet.
"""

import re
from html import escape

from graders.reports.formulas import mathml
from graders.reports.tex_macros import Macro, definitions

NOTHING = "(?!)"
PRODUCTS = r"(?<=[^\W_]|[)\]])\*{1,2}(?=[^\W_]|[(\[]|-\d)"
"""The stars of `a*b*c` and `x**2`, which Markdown would take for emphasis."""
SIGNS = r"^[ ]{0,3}[-+>](?=[ ]*[\d=$])|(?<![\w/])__[a-z]+__|(?<=\s)\*{1,2}(?=(?:kw)?args\b)"
"""The signs of `- 1 point`, `> 0`, `__init__` and `*args`, which Markdown would take as well."""

_CODE = (
    r"^[ \t>]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`)"
)
_MARK = re.compile(r"@@(\d{1,9})@@")
_OPENING = r"\$\$?|\\begin\{[a-zA-Z]+\*?\}"
_WITHIN = re.compile(r"\$\$?|\\end\{[a-zA-Z]+\*?\}|\\\\[)\]]|\\.|[{}]|\n\s*\n")
WHOLE_TAG = re.compile(r"""<[a-zA-Z/](?:"[^"]*"|[^">])*+>""")
_PARTS = re.compile(f"{WHOLE_TAG.pattern}|{_MARK.pattern}")
_FARTHEST, _MOST_UNCLOSED, _COST_OF_FAILURE = 8000, 50, 2000


class Shielded:
    """`text` is the source with a mark in the place of each formula, and of each `literal`.

    Markdown doubles the backslash of `\\(` and `\\[`, and the LaTeX of an output does not.
    """

    def __init__(
        self,
        source: str,
        literal: str = NOTHING,
        macros: dict[str, Macro] | None = None,
        is_markdown: bool = True,
    ) -> None:
        source = re.sub(r"\r\n?", "\n", source)
        self._macros = (macros or {}) | definitions(source)
        self._taken: list[tuple[str, str | None, bool]] = []
        brackets, code = (r"\\\\[(\[]", _CODE) if is_markdown else (r"\\[(\[]", NOTHING)
        starts = re.compile(
            rf"{code}|(?P<opening>{_OPENING}|{brackets})|(?P<dollar>\\\\?\$)|\\."
            rf"|(?P<literal>{_MARK.pattern}|{literal})",
            re.M,
        )
        self._room = 100 * len(source) + 50_000  # for MathML: a short macro can give much of it
        parts, at, unclosed = [], 0, 0
        while found := starts.search(source, at):
            parts.append(source[at : found.start()])
            at, opening = found.end(), found["opening"]
            if opening and unclosed < _MOST_UNCLOSED and (end := _closing(source, opening, at)):
                whole, is_bare = source[found.start() : end.stop], opening.startswith(r"\begin")
                latex = whole if is_bare else source[at : end.start]
                display = opening != "$" and "(" not in opening
                parts.append(self._mark(whole, latex, display))
                at = end.stop
            elif found["dollar"]:
                parts.append(self._mark("$"))
            else:
                unclosed += bool(opening)
                parts.append(self._mark(found[0]) if opening or found["literal"] else found[0])
        self.text = "".join([*parts, source[at:]])

    def _mark(self, typed: str, latex: str | None = None, display: bool = False) -> str:
        self._taken.append((typed, latex, display))
        return f"@@{len(self._taken) - 1}@@"

    def as_typed(self, text: str) -> str:
        """A part of `text`, as it was in the source."""
        return _MARK.sub(lambda mark: self._entry(mark)[0], text)

    def restored(self, html: str) -> str:
        """The HTML that was made of `text`, with its formulas. In code or a tag they are text."""
        depth, seen = 0, set()

        def restore(part: re.Match[str]) -> str:
            nonlocal depth
            if not part[1]:
                if edge := re.match(r"<(/?)(?:code|pre)\b", part[0]):
                    depth += -1 if edge[1] else 1
                return _MARK.sub(lambda mark: once(mark, False), part[0])
            return once(part, depth <= 0)

        def once(mark: re.Match[str], typeset: bool) -> str:
            if mark[1] in seen:  # a link's title can be repeated without end
                return ""
            seen.add(mark[1])
            typed, latex, display = self._entry(mark)
            return self._typeset(latex, display) if latex and typeset else escape(typed)

        return _PARTS.sub(restore, html)

    def _typeset(self, latex: str, display: bool) -> str:
        html = mathml(latex, display, self._macros) if self._room > 0 else None
        self._room -= len(html) if html else _COST_OF_FAILURE
        return html or f"<code>{escape(latex)}</code>"

    def _entry(self, mark: re.Match[str]) -> tuple[str, str | None, bool]:
        number = int(mark[1])
        return self._taken[number] if number < len(self._taken) else (mark[0], None, False)


def _closing(source: str, opening: str, at: int) -> range | None:
    """Where the formula's delimiter is: outside braces if possible, and before any blank line."""
    wanted = opening.replace("begin", "end").replace("(", ")").replace("[", "]")
    depth, last = 0, None
    for token in _WITHIN.finditer(source, at, at + _FARTHEST):
        if token[0].startswith(wanted):  # in `$a$$b$`, the first of two dollars
            last = range(token.start(), token.start() + len(wanted))
            if not depth:
                break
        elif token[0].startswith("\n"):
            break
        depth = max(0, depth + (token[0] == "{") - (token[0] == "}"))
    return last
