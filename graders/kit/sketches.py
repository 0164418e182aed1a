"""Trees, small enough to take in at a glance, as SVG and as text."""

from __future__ import annotations

import html
from collections.abc import Iterator
from dataclasses import dataclass, field

from .places import Node, Path, fields, subtrees
from .showing import brief

_LEAVES, _LEVELS, _FIELDS = 8, 6, 4
_CHARACTER, _LINE, _GAP, _DROP, _INDENT = 7.3, 15, 8, 34, 18  # pixels
_RED = "rgb(229,83,75)"


@dataclass(frozen=True)
class Box:
    """A node as it is drawn."""

    edge: str
    lines: list[str]
    marked: bool = False
    below: list[Box] = field(default_factory=list)

    @property
    def leaves(self) -> int:
        return sum(box.leaves for box in self.below) or 1


@dataclass(frozen=True)
class Sketch:
    title: str
    role: str
    """As for a Grid."""
    root: Box


def sketch(tree: Node, title: str, role: str = "", branch: Path | None = None) -> Sketch:
    """`branch` leads to the node to mark. In a large tree, what lies far from it is left out."""
    way = branch or ()
    skipped, way = way[: 1 - _LEVELS], way[1 - _LEVELS :]
    for key in skipped:
        tree = subtrees(tree)[key]
    for reach in range(_LEVELS, -1, -1):
        root = _box(tree, skipped[-1] if skipped else "", None if branch is None else way, reach)
        if root.leaves <= _LEAVES or (branch is None and reach == 1):
            break
    return Sketch(title, role, Box("", ["…"], below=[root]) if skipped else root)


def _box(node: Node, edge: object, way: Path | None, reach: int) -> Box:
    """`reach` is how many levels may open off the `way`."""
    lines = [f"{key}: {brief(value, 18)}"[-34:] for key, value in fields(node).items()]
    lines = lines if len(lines) <= _FIELDS else [*lines[: _FIELDS - 1], "…"]
    inside, label = subtrees(node), str(edge)[:14]
    if way is None and inside and not reach:
        return Box(label, ["…"])
    keys = [key for n, key in enumerate(inside) if n < _LEAVES or (way and key == way[0])]
    below = [
        _box(inside[key], key, way[1:], reach)
        if way and key == way[0]
        else _box(inside[key], key, None, max(reach - 1, 0))
        for key in keys
    ]
    below += [Box("", ["…"])] * (len(keys) < len(inside))
    return Box(label, lines or ["{…}" if node else "{}"], way == (), below)


def as_text(box: Box, indent: str = "") -> str:
    line = f"{box.edge} → " * bool(box.edge) + ", ".join(box.lines) + "  ◀" * box.marked
    return "\n".join([indent + line, *(as_text(inner, indent + "    ") for inner in box.below)])


def as_svg(drawn: Sketch) -> str:
    """The root is at the top, and the branches spread below it."""
    step = _LINE * max(len(box.lines) for box in _boxes(drawn.root)) + _GAP + _DROP
    canvas = _Canvas()

    def place(box: Box, left: float, top: float) -> None:
        middle = left + _span(box) / 2
        bottom = canvas.box(box, middle, top)
        left = middle - sum(map(_span, box.below)) / 2
        for inner in box.below:
            x, y = left + _span(inner) / 2, top + step
            canvas.line(f"M{middle:.0f} {bottom:.0f}V{y - 26:.0f}H{x:.0f}v9m0 13v4")
            canvas.edge(x, y - 7, inner.edge)
            place(inner, left, y)
            left += _span(inner)

    place(drawn.root, 0, 2)
    return canvas.svg(drawn, spread(drawn))


def spread(drawn: Sketch) -> int:
    """The width of `as_svg`, in pixels."""
    return round(_span(drawn.root))


def as_narrow_svg(drawn: Sketch) -> str:
    """Each node lies under the last, indented as in a list of files, so that a phone holds it."""
    canvas = _Canvas()

    def place(box: Box, left: float) -> float:
        bottom = canvas.box(box, left + _width(box) / 2, canvas.bottom + 2)
        right, x = left + _width(box), left + _INDENT
        for inner in box.below:
            canvas.bottom += _LINE + 2
            canvas.edge(x + _CHARACTER * len(inner.edge) / 2, canvas.bottom - 2, inner.edge)
            canvas.line(f"M{x - 9:.0f} {bottom:.0f}V{canvas.bottom + 14:.0f}h9")
            bottom = canvas.bottom + 14
            right = max(right, x + _CHARACTER * len(inner.edge), place(inner, x))
        return right

    return canvas.svg(drawn, round(place(drawn.root, 2) + 2))


class _Canvas:
    """An SVG that takes the colour of the text around it, and needs no style sheet."""

    def __init__(self) -> None:
        self.bottom = 0.0
        self._parts: list[str] = []

    def box(self, box: Box, middle: float, top: float) -> float:
        """Draw a node, and return where it ends."""
        width, height = _width(box), _LINE * len(box.lines) + _GAP
        self.bottom = max(self.bottom, top + height)
        paint = (
            f'stroke="{_RED}" stroke-width="3" fill="{_RED}" fill-opacity=".15"'
            if box.marked
            else 'stroke="currentColor" stroke-opacity=".5" fill-opacity=".05"'
        )
        self._parts.append(
            f'<rect x="{middle - width / 2:.0f}" y="{top:.0f}" width="{width:.0f}" '
            f'height="{height}" rx="{4 if box.below else 11}" {paint}/>'
        )
        for n, line in enumerate(box.lines, 1):
            self._text(middle, top + n * _LINE, line)
        return top + height

    def line(self, path: str) -> None:
        self._parts.append(
            f'<path d="{path}" fill="none" stroke="currentColor" stroke-opacity=".5"/>'
        )

    def edge(self, x: float, y: float, label: str) -> None:
        self._text(x, y, label, ' font-size="11" font-style="italic"')

    def _text(self, x: float, y: float, words: str, more: str = "") -> None:
        self._parts.append(f'<text x="{x:.0f}" y="{y:.0f}"{more}>{html.escape(words)}</text>')

    def svg(self, drawn: Sketch, width: int) -> str:
        height = round(self.bottom + 2)
        return (
            f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" '
            f'aria-label="{html.escape(as_text(drawn.root))}" fill="currentColor" font-size="12" '
            f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" text-anchor="middle">'
            f"{''.join(self._parts)}</svg>"
        )


def _boxes(box: Box) -> Iterator[Box]:
    yield box
    for inner in box.below:
        yield from _boxes(inner)


def _width(box: Box) -> float:
    return _CHARACTER * max(map(len, box.lines)) + 1.5 * _GAP


def _span(box: Box) -> float:
    own = max(_width(box), _CHARACTER * len(box.edge)) + _GAP
    return max(own, sum(map(_span, box.below)))
