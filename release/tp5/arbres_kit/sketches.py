"""Trees, small enough to take in at a glance, as SVG and as text."""

from __future__ import annotations

import html
from collections.abc import Iterator
from dataclasses import dataclass, field

from .places import Node, Path, fields, subtrees
from .showing import brief

_LEAVES, _LEVELS, _FIELDS = 8, 6, 4
_CHARACTER, _LINE, _GAP, _DROP = 7.3, 15, 8, 34  # pixels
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
    """It takes the colour of the text around it, and needs no style sheet."""
    step = _LINE * max(len(box.lines) for box in _boxes(drawn.root)) + _GAP + _DROP
    parts: list[str] = []
    bottom = 0.0

    def text(x: float, y: float, words: str, more: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}"{more}>{html.escape(words)}</text>')

    def place(box: Box, left: float, top: float) -> None:
        nonlocal bottom
        middle, width, height = left + _span(box) / 2, _width(box), _LINE * len(box.lines) + _GAP
        bottom = max(bottom, top + height)
        paint = (
            f'stroke="{_RED}" stroke-width="3" fill="{_RED}" fill-opacity=".15"'
            if box.marked
            else 'stroke="currentColor" stroke-opacity=".5" fill-opacity=".05"'
        )
        parts.append(
            f'<rect x="{middle - width / 2:.0f}" y="{top:.0f}" width="{width:.0f}" '
            f'height="{height}" rx="{4 if box.below else 11}" {paint}/>'
        )
        for n, line in enumerate(box.lines, 1):
            text(middle, top + n * _LINE, line)
        left = middle - sum(map(_span, box.below)) / 2
        for inner in box.below:
            x, y = left + _span(inner) / 2, top + step
            parts.append(
                f'<path d="M{middle:.0f} {top + height:.0f}V{y - 26:.0f}H{x:.0f}v9m0 13v4" '
                'fill="none" stroke="currentColor" stroke-opacity=".5"/>'
            )
            text(x, y - 7, inner.edge, ' font-size="11" font-style="italic"')
            place(inner, left, y)
            left += _span(inner)

    place(drawn.root, 0, 2)
    width, height = round(_span(drawn.root)), round(bottom + 2)
    return (
        f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{html.escape(as_text(drawn.root))}" fill="currentColor" font-size="12" '
        f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" text-anchor="middle">'
        f"{''.join(parts)}</svg>"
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
