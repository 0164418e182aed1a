"""What the self-check shows, as text and as HTML."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .messages import Words
from .showing import Grid


def caption(grid: Grid, words: Words) -> str:
    roles = {"expected": "text.expected", "got": "text.got"}
    named = [words(roles[grid.role])] if grid.role else []
    return " ".join([*named, *([f"`{grid.title}`"] if grid.title else []), grid.shape])


@dataclass(frozen=True)
class Report:
    """A title and paragraphs, with code between backticks. Tables follow the first paragraph."""

    passed: bool
    title: str
    paragraphs: list[str]
    tables: Sequence[tuple[str, Grid]] = ()

    @property
    def _heading(self) -> str:
        return f"{'✔' if self.passed else '✘'} {self.title}"

    def __repr__(self) -> str:
        tables = [f"{title}\n{_as_text(grid)}" for title, grid in self.tables]
        return "\n".join([self._heading, *self.paragraphs[:1], *tables, *self.paragraphs[1:]])

    def _repr_html_(self) -> str:
        # Text keeps the theme's colour; a translucent ground suits light and dark themes.
        colour = "46,160,67" if self.passed else "229,83,75"
        parts = list(map(_with_code, self.paragraphs))
        if tables := "".join(_as_html(*table) for table in self.tables):
            parts.insert(1, f'<div style="display:flex;flex-wrap:wrap;gap:0 2em">{tables}</div>')
        body = "".join(f'<div style="margin-top:.4em">{part}</div>' for part in parts)
        return (
            f'<div class="tex2jax_ignore" style="border-left:4px solid rgb({colour});'
            f'background:rgba({colour},.1);padding:.6em 1em;overflow-wrap:anywhere">'
            f"<strong>{_with_code(self._heading)}</strong>{body}</div>"
        )


def _with_code(text: str) -> str:
    return re.sub("`([^`]*)`", r'<code style="white-space:pre-wrap">\1</code>', html.escape(text))


def _as_text(grid: Grid) -> str:
    widths = [max(map(len, column)) + 2 for column in zip(*grid.rows, strict=True)]
    return "\n".join("".join(map(str.rjust, row, widths)) for row in grid.rows)


def _as_html(title: str, grid: Grid) -> str:
    def cell(r: int, c: int, text: str) -> str:
        tag = "td" if r and c else "th"
        mark = ' style="outline:2px solid rgb(229,83,75)"' if [r, c] == grid.marked else ""
        return f"<{tag}{mark}>{html.escape(text)}</{tag}>"

    rows = ("".join(cell(r, *each) for each in enumerate(row)) for r, row in enumerate(grid.rows))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div>{_with_code(title)}<table style="margin:0;white-space:nowrap">{body}</table></div>'
    )
