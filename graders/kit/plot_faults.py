"""How a plot differs from the right one: in its panels, kinds, scales, data, then labels."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

from .matching import Close, matched
from .messages import Message, message
from .plots import Mark, Names, Panel, Plot, Rows

_UNORDERED = ("points", "bars", "lying-bars", "pie", "area")
_GUIDES = {"level", "upright", "area"}
"""What an answer may add for the eye, where the right plot has none."""
_ALONG = {"level": 1, "upright": 0}
_DRAWN = {
    "line": "trial.plot-line",
    "steps": "trial.plot-steps",
    "points": "trial.plot-points",
    "bars": "trial.plot-bars",
    "lying-bars": "trial.plot-lying-bars",
    "level": "trial.plot-level",
    "upright": "trial.plot-upright",
    "boxes": "trial.plot-boxes",
    "image": "trial.plot-image",
    "pie": "trial.plot-pie",
    "area": "trial.plot-area",
}
_LABELS = {
    "title": "trial.plot-title",
    "x-label": "trial.plot-x-label",
    "y-label": "trial.plot-y-label",
    "legend": "trial.plot-legend",
    "ticks": "trial.plot-ticks",
}


def plot_fault(got: Plot, expected: Plot, close: Close, with_labels: bool = True) -> Message | None:
    """The first difference, in plain words. `close` compares two numbers, or lists of them."""
    if expected.is_returned and not got.is_returned:
        return message("trial.plot-not-returned")
    if len(got.panels) != len(expected.panels):
        return message("trial.plot-panels", got=len(got.panels), expected=len(expected.panels))
    pairs = list(enumerate(zip(got.panels, expected.panels, strict=True), 1))
    faults = [(n, _of_content(theirs, right, close)) for n, (theirs, right) in pairs]
    if with_labels:
        faults += [(n, _of_labels(theirs, right)) for n, (theirs, right) in pairs]
    for n, fault in faults:
        if fault:
            return message("trial.plot-panel", at=n, detail=fault) if len(pairs) > 1 else fault
    return None


def _of_labels(got: Panel, expected: Panel) -> Message | None:
    missing = [Message(_LABELS[label]) for label in expected.labels if label not in got.labels]
    return message("trial.plot-lacks", labels=missing) if missing else None


def _of_content(got: Panel, expected: Panel, close: Close) -> Message | None:
    if not got.marks and expected.marks:
        return message("trial.plot-empty")
    faults = []
    for theirs, right in _readings(got, expected):
        faults.append(_of_marks(theirs, right, close))
        if not faults[-1]:
            break
    else:
        return faults[0]
    for axis, scale, wanted in zip("xy", got.scales, expected.scales, strict=True):
        if scale != wanted:
            return message("trial.plot-scale", axis=axis, got=_quoted(scale), expected=wanted)
    return None


def _readings(got: Panel, expected: Panel) -> Iterator[tuple[list[Mark], list[Mark]]]:
    """The marks by what their places stand for; then by place, unless their names disagree."""

    def named(panel: Panel) -> list[list[Mark]]:
        x, y = panel.names
        return [
            _named(panel.marks, names, y) for names in (x, panel.period_ends) if names is x or names
        ]

    yield from product(named(got), named(expected))
    pairs = list(zip(got.names, expected.names, strict=True))
    agree = all(a[place] == b[place] for a, b in pairs for place in a.keys() & b.keys())
    # Numbers written at the ticks are data, which bars at 0, 1, 2 with no such ticks lack.
    loses_numbers = any(
        not a and any(name != place for place, name in b.items() if not isinstance(name, str))
        for a, b in pairs
    )
    if agree and not loses_numbers and any(a or b for a, b in pairs):
        yield got.marks, expected.marks


def _named(marks: list[Mark], x: Names, y: Names) -> list[Mark]:
    def name(place: Any, names: Names, is_bar: bool) -> Any:
        if is_bar and place not in names and isinstance(place, float) and math.isfinite(place):
            nearest = round(place)  # bars that stand side by side share a category
            return names[nearest] if names.get(nearest, nearest) != nearest else place
        return names.get(place, place)

    def rows_of(kind: str, rows: Rows) -> Rows:
        if kind in ("image", "boxes", "pie"):
            return rows
        is_bar, is_lying = kind == "bars", kind == "lying-bars"
        return [
            [a if is_lying else name(a, x, is_bar), b if is_bar else name(b, y, is_lying), *rest]
            for a, b, *rest in rows
        ]

    return [(kind, rows_of(kind, rows)) for kind, rows in marks] if x or y else marks


def _of_marks(got: list[Mark], expected: list[Mark], close: Close) -> Message | None:
    got, expected = _as_rules(got, expected), _as_rules(expected, got)
    spare = _GUIDES - {kind for kind, _ in expected}
    got = [mark for mark in got if mark[0] not in spare] or got
    theirs, right = (Counter(kind for kind, _ in marks) for marks in (got, expected))
    if theirs != right:
        return message("trial.plot-kind", got=_kinds(theirs), expected=_kinds(right))

    def fits(a: Mark, b: Mark) -> bool:
        return a[0] == b[0] and not _of_rows(a[0], a[1], b[1], close)

    for place, (kind, rows) in zip(matched(got, expected, fits), expected, strict=True):
        if not fits(got[place], (kind, rows)):
            unused = [mark for mark in got if mark[0] == kind]
            unused.sort(key=lambda mark: any(fits(mark, other) for other in expected))
            own = got[place] if got[place][0] == kind else unused[0]
            return _of_rows(kind, own[1], rows, close) or message("trial.plot-series")
    return None


def _as_rules(marks: list[Mark], others: list[Mark]) -> list[Mark]:
    """A flat line stands for an `axhline` of the other plot, however long it is."""
    read = list(marks)
    for rule, along in _ALONG.items():
        wanted = sum(kind == rule for kind, _ in others) - sum(kind == rule for kind, _ in marks)
        for n, (kind, rows) in enumerate(marks):
            if wanted > 0 and kind == "line" and len({row[along] for row in rows}) == 1:
                read[n] = rule, [[rows[0][0], 0.0] if along == 0 else [0.0, rows[0][1]]]
                wanted -= 1
    return read


def _kinds(counts: Counter[str]) -> list[Message]:
    listed = [message(_DRAWN[kind], count=n) for kind, n in sorted(counts.items())]
    return listed or [message("trial.plot-nothing")]


def _of_rows(kind: str, got: Rows, expected: Rows, close: Close) -> Message | None:
    what = message(_DRAWN[kind], count=1)
    if kind in _ALONG:
        got, expected = ([[rows[0][_ALONG[kind]]]] for rows in (got, expected))
    if len(got) != len(expected):
        return message("trial.plot-length", what=what, got=len(got), expected=len(expected))
    if close(got, expected) or (kind == "line" and close(got[::-1], expected)):
        return None
    if kind in _UNORDERED:
        got = [got[n] for n in matched(got, expected, close)]
    for theirs, right in zip(got, expected, strict=True):
        if not close(theirs, right):
            if close([row[::-1] for row in got], expected):
                return message("trial.plot-swapped")
            if kind == "image":
                return message("trial.plot-row", at=int(right[0]))
            digits = next((n for n in (6, 12) if _shown(theirs, n) != _shown(right, n)), 17)
            sides = {"got": _shown(theirs, digits), "expected": _shown(right, digits)}
            return message("trial.plot-data", what=what, **sides)
    return None


def _shown(row: list[Any], digits: int) -> str:
    cells = [repr(x[:30]) if isinstance(x, str) else f"{x:.{digits}g}" for x in row[:4]]
    return _quoted(cells[0] if len(cells) == 1 else f"({', '.join(cells)})")


def _quoted(text: str) -> str:
    return text.replace("`", "'")
