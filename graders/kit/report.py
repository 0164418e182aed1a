"""What the self-check shows, as text and as HTML."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .showing import Grid
from .sketches import Sketch, as_svg, as_text

Exhibit = tuple[str, "Grid | Sketch"]


class VerificationError(AssertionError):
    """Stops the cell, as nbgrader's Validate needs, with its text instead of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@dataclass(frozen=True)
class Report:
    """A title and paragraphs, with code between backticks. Exhibits follow the first paragraph."""

    passed: bool
    title: str
    paragraphs: list[str]
    exhibits: Sequence[Exhibit] = ()
    printed: str = ""
    """What the student's code printed, under the last paragraph, which introduces it."""
    warnings: Sequence[str] = ()
    is_waiting: bool = False
    """Whether nothing failed, but the tick awaits a saved notebook."""
    is_formal: bool = False
    """Whether only the form of the answer was checked."""
    mistake: str = ""
    """The id of the mistake that was recognised, of which the paragraphs give the `hint`."""
    hint: str = ""

    @property
    def _heading(self) -> str:
        mark = "…" if self.is_waiting else "✔" if self.passed else "✘"
        return f"{mark} {self.title}"

    def __repr__(self) -> str:
        drawn = [f"{title}\n{_as_text(shown)}" for title, shown in self.exhibits]
        parts = [self._heading, *self.paragraphs[:1], *drawn, *self.paragraphs[1:], self.printed]
        return "\n".join(filter(None, [*parts, *(f"⚠ {text}" for text in self.warnings)]))

    def _repr_html_(self) -> str:
        # Text keeps the theme's colour; a translucent ground suits light and dark themes.
        colour = "56,139,253" if self.is_waiting else "46,160,67" if self.passed else "229,83,75"
        parts = list(map(_with_code, self.paragraphs))
        given = [_figure(title, shown) for title, shown in self.exhibits if not shown.role]
        results = [_figure(title, shown) for title, shown in self.exhibits if shown.role]
        style = "display:flex;flex-wrap:wrap;gap:.4em 2em;overflow-x:auto"
        parts[1:1] = [f'<div style="{style}">{"".join(r)}</div>' for r in (given, results) if r]
        if self.printed:
            parts.append(f'<pre style="margin:0 1em">{html.escape(self.printed)}</pre>')
        parts += [f"<strong>⚠ {_with_code(text)}</strong>" for text in self.warnings]
        body = "".join(f'<div style="margin-top:.4em">{part}</div>' for part in parts)
        return (
            f'<div class="tex2jax_ignore" style="border-left:4px solid rgb({colour});'
            f'background:rgba({colour},.1);padding:.6em 1em;overflow-wrap:anywhere">'
            f"<strong>{_with_code(self._heading)}</strong>{body}</div>"
        )


def _with_code(text: str) -> str:
    return re.sub("`([^`]*)`", r'<code style="white-space:pre-wrap">\1</code>', html.escape(text))


def _as_text(shown: Grid | Sketch) -> str:
    if isinstance(shown, Sketch):
        return as_text(shown.root)
    widths = [max(map(len, column)) + 2 for column in zip(*shown.rows, strict=True)]
    return "\n".join("".join(map(str.rjust, row, widths)) for row in shown.rows)


def _figure(title: str, shown: Grid | Sketch) -> str:
    drawn = as_svg(shown) if isinstance(shown, Sketch) else _table(shown)
    # JupyterLab would shrink a wide tree until its text could not be read, so it scrolls instead.
    return f'<div><div>{_with_code(title)}</div><div style="width:max-content">{drawn}</div></div>'


def _table(grid: Grid) -> str:
    def cell(r: int, c: int, text: str) -> str:
        tag = "td" if r and c else "th"
        mark = ' style="outline:2px solid rgb(229,83,75)"' if [r, c] == grid.marked else ""
        return f"<{tag}{mark}>{html.escape(text)}</{tag}>"

    rows = ("".join(cell(r, *each) for each in enumerate(row)) for r, row in enumerate(grid.rows))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table style="margin:0;white-space:nowrap">{body}</table>'
