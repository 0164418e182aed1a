"""A failed trial as a person would tell it: a sentence or two, and a line to try."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from .compare import Difference, difference, same, same_cell
from .drives import quoted
from .made import setups
from .messages import Message, Words, languages, message
from .places import Path, Place, first_difference, is_tree, subscripts
from .plain import Opaque, count, leaves, tables_in
from .plot_faults import plot_fault
from .plots import Plot
from .showing import brief, literal, outline, show, summarised
from .tables import is_array, is_frame, is_table
from .trial import BARRED, CRASH, MISSING, TIMEOUT, Args, Outcome, Task, Trial

_ENDINGS = {TIMEOUT: "trial.hangs", CRASH: "trial.crashes", "MemoryError": "trial.exhausts-memory"}
_FAILURES = {TIMEOUT: "trial.never-ends", CRASH: "trial.stops", "MemoryError": "trial.too-large"}
_DIFFERENCES = {
    "type": "trial.other-type",
    "shape": "trial.other-shape",
    "missing-column": "trial.missing-column",
    "extra-column": "trial.extra-column",
    "column-order": "trial.column-order",
    "index": "trial.other-index",
    "label": "trial.other-label",
    "cell": "trial.other-cell",
    "not-a-number": "trial.not-a-number",
}
_PASTED_CELLS = 2000
LONGEST = 400
_WIDTHS = (160, 120, 90, 70, 50, 35, 20, 10)
_AT_A_GLANCE = 70


def call_text(task: Task, *calls: Args) -> str:
    """The calls as Python, after what they need; nothing if their tables are too large."""
    if tables_in(calls) and count(calls) > _PASTED_CELLS:
        return ""
    definitions, _, drive = task.drive.rpartition("\n")
    if drive:
        texts = [f"{drive}({', '.join([task.name, *map(literal, args)])})" for args in calls]
    elif task.is_variable:
        texts = [task.name]
    else:
        texts = [f"{task.name}({', '.join(_written(task, args))})" for args in calls]
    definitions = "\n".join(filter(None, [*setups(calls), definitions]))
    line = f"from {task.module} import {task.name}; " * bool(task.module) + "; ".join(texts)
    return "\n".join(filter(None, [definitions, imports_for(line, definitions) + line]))


def _written(task: Task, args: Args) -> list[str]:
    named = (f"{name}={literal(arg)}" for name, arg in task.named(args).items())
    return [*map(literal, args[: task.positional]), *named]


def imports_for(line: str, done: str = "") -> str:
    usual = {
        "np.": "import numpy as np",
        "pd.": "import pandas as pd",
        "plt.": "import matplotlib.pyplot as plt",
        "datetime.": "import datetime",
    }
    needed = (made for name, made in usual.items() if re.search(rf"\b{re.escape(name)}", line))
    return "".join(f"{made}; " for made in needed if made not in done)


def describe(trial: Trial, task: Task, after_another: bool = False) -> Message:
    """Its values are abridged until it takes at most LONGEST characters, in any language."""
    for width in _WIDTHS:
        told = _described(trial, task, width)
        told = message("trial.after-another", failure=told) if after_another else told
        if all(len(Words(language)(told)) <= LONGEST for language in languages()):
            break
    return told


def _described(trial: Trial, task: Task, width: int) -> Message:
    outcome, case = trial.outcome, trial.case
    if outcome.error == MISSING:
        usual = not (task.drive or task.is_variable)
        return message("trial.missing") if usual else message("trial.undefined", name=task.name)
    if outcome.error == BARRED:
        return message("trial.barred", name=outcome.message)
    if task.is_variable and outcome.error == "NotImplementedError":
        return message("trial.blank", name=task.name)
    function = _subject(trial, task, width)
    if trial.right:
        return message("trial.mutates", function=function)
    is_read = task.is_variable and not task.drive
    if outcome.error is None and (detail := _detail(trial, width) or _inner(trial, width)):
        if case.ignore and any(found.at for *_, found in wrong_tables(trial)):
            detail = message("trial.rearranged", detail=detail)
        if is_read:
            return message("trial.variable-differs", name=task.name, detail=detail)
        return message("trial.differs", function=function, detail=detail)
    raised = f"{outcome.error}: {outcome.message}" if outcome.message else outcome.error
    got = _quotable(_cut(raised, 2 * width) if raised else brief(outcome.value, width))
    if outcome.drive_line and outcome.error not in _FAILURES:
        return message("trial.differs", function=function, detail=in_drive(outcome, task, width))
    if outcome.error and (case.form is not None or _is_bulky(case.accepted[0])):
        return message(_FAILURES.get(outcome.error, "trial.fails"), function=function, got=got)
    expected = brief(case.accepted[0], width)
    if is_read:
        told = message("trial.variable-is", name=task.name, got=got, expected=expected)
    else:
        said = _ENDINGS.get(outcome.error, "trial.raises") if outcome.error else "trial.returns"
        told = message(said, function=function, got=got, expected=expected)
    return told if outcome.error else _told_apart(told, outcome.value, case.accepted[0])


def _told_apart(told: Message, got: Any, expected: Any) -> Message:
    """Where two values read alike, add what tells them apart: a type, or a later character."""
    while isinstance(got, (list, tuple)) and isinstance(expected, (list, tuple)):
        pairs = zip(got, expected, strict=False)
        if not (pair := next((pair for pair in pairs if not same_cell(*pair)), None)):
            return told
        got, expected = pair
    look_alike = told.values["got"] == _quotable(told.values["expected"])
    kinds = [_kind_of(side) for side in (got, expected)]
    texts = [str(_plain(side)) for side in (got, expected)]
    if kinds[0] != kinds[1] and (look_alike or len({t.removesuffix(".0") for t in texts}) == 1):
        more = message("trial.other-kind", got=kinds[0], expected=kinds[1])
    elif look_alike and texts[0] != texts[1]:
        start = max(0, next(n for n, (a, b) in enumerate(zip_longest(*texts)) if a != b) - 10)
        theirs, right = (_quotable("…" * bool(start) + _cut(t[start:], 30)) for t in texts)
        more = message("trial.differs-at", got=theirs, expected=right)
    else:
        return told
    return message("text.then", first=told, last=more)


def _kind_of(value: Any) -> Message | str:
    value = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, str):
        return Message("text.a-text")
    if isinstance(value, datetime.datetime):
        return Message("text.a-zoned-time" if value.tzinfo else "text.a-time")
    if isinstance(value, datetime.date):
        return Message("text.a-day")
    is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
    return Message("text.a-number") if is_number else f"`{_quotable(_type_name(value))}`"


def _other_value(got: Any, expected: Any, width: int) -> Message:
    sides = {"got": _quotable(brief(got, width)), "expected": brief(expected, width)}
    return _told_apart(message("trial.other-value", **sides), got, expected)


def in_drive(outcome: Outcome, task: Task, width: int = _WIDTHS[0]) -> Message:
    """An error that the student's code did not raise, with the line of the drive that did."""
    raised = f"{outcome.error}: {outcome.message}".removesuffix(": ")
    line = _quotable(_cut(quoted(task.drive, outcome.drive_line), width))
    return message("trial.fails", function=f"`{line}`", got=_quotable(_cut(raised, 2 * width)))


def _quotable(text: str) -> str:
    return text.replace("`", "'")


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _subject(trial: Trial, task: Task, width: int) -> Message:
    def given(name: str, arg: Any) -> Message | str:
        if is_tree(arg):
            return message("trial.drawn", name=name)
        whole = repr(summarised(arg))
        return f"`{name} = {whole if len(whole) <= width else brief(arg, width, 17)}`"

    inputs = list(map(given, task.parameters, trial.case.args))
    if task.drive or task.is_variable:
        return message("trial.code-with", inputs=inputs) if inputs else message("trial.code")
    return message("trial.with", inputs=inputs) if inputs else message("trial.without")


def place_of(trial: Trial) -> Place | None:
    """Where a result that was compared, and holds no table, first differs."""
    case = trial.case
    if trial.right or trial.outcome.error or case.form is not None or _is_bulky(case.accepted[0]):
        return None
    return first_difference(trial.outcome.value, case.accepted[0], case.scale)


def _inner(trial: Trial, width: int) -> Message | None:
    """Results that are too long to compare by eye are told by their first difference."""
    if not (place := place_of(trial)):
        return None
    got, expected = trial.outcome.value, trial.case.accepted[0]
    if place.branch is None:  # go no deeper than it takes to compare at a glance
        for depth, (theirs, right) in enumerate(_along(place.path, got, expected)):
            if _fits(theirs, right, width):
                if not depth:
                    return None
                place = Place(place.path[:depth], theirs, right)
                break
    told = _at(place, width)
    if place.path:
        told = message("trial.in-part", place=_cut(subscripts(place.path), width), detail=told)
        if len(got) != len(expected):
            return message("text.then", first=_lengths(got, expected), last=told)
    return None if told.id == "trial.other-value" else told


def _fits(got: Any, expected: Any, width: int) -> bool:
    return max(len(show(got)), len(show(expected))) <= min(width, _AT_A_GLANCE)


def _along(path: Path, got: Any, expected: Any) -> Iterator[tuple[Any, Any]]:
    yield got, expected
    for key in path:
        got, expected = got[key], expected[key]
        yield got, expected


def _at(place: Place, width: int) -> Message:
    got, expected = place.nodes
    if place.branch is not None:
        theirs, right = (_quotable(_cut(outline(node), width)) for node in (got, expected))
        way = "".join(f" → {key}" for key in place.branch)
        way = way if len(way) <= 3 * width else " → …" + way[way.find(" → ", -3 * width) :]
        return message("trial.other-node", way=way, got=theirs, expected=right)
    if _fits(got, expected, width):
        return _other_value(got, expected, width)
    if isinstance(got, dict) and isinstance(expected, dict):
        for key in (key for key in expected if key not in got):
            return message("trial.missing-key", key=brief(key, width))
        for key in (key for key in got if key not in expected):
            return message("trial.extra-key", key=_quotable(brief(key, width)))
    if isinstance(got, (list, tuple)) and isinstance(expected, (list, tuple)):
        n = min(len(got), len(expected))
        if n and len(got) > n:
            return message("trial.extra-item", at=n, item=_quotable(brief(got[n], width)))
        if n and len(expected) > n:
            return message("trial.missing-item", at=n, item=brief(expected[n], width))
    return _other_value(got, expected, width)


def _lengths(got: Any, expected: Any) -> Message:
    return message("trial.other-length", count=len(got), expected=len(expected))


def _detail(trial: Trial, width: int) -> Message | None:
    if isinstance(trial.findings, Difference):
        told, part = _told(trial.findings, None, width), trial.findings.part
        return message("trial.in-part", place=part, detail=told) if part else told
    for measure in (measure for measure in trial.findings if not measure):
        return measure.told
    return _of_parts(trial, width)


def _of_parts(trial: Trial, width: int) -> Message | None:
    for place, got, expected in _parts(trial):
        if isinstance(expected, Plot) and isinstance(got, Plot):
            told = plot_fault(got, expected, lambda a, b: same(a, b, trial.case.scale))
        elif isinstance(expected, Plot):
            told = message("trial.not-a-plot", got=_quotable(_type_name(got)))
        elif is_table(expected):
            found = difference(got, expected, trial.case.scale)
            told = _told(found, expected, width) if found else None
        elif place and not same(got, expected, trial.case.scale):
            told = _other_value(got, expected, width)
        else:
            continue
        if told:
            return message("trial.in-part", place=place, detail=told) if place else told
    return None


def wrong_tables(trial: Trial) -> Iterator[tuple[str, Any, Any, Difference]]:
    """Each table of the right result that was not matched: its place, as `[0]`, and how."""
    for place, got, expected in _parts(trial):
        if is_table(expected) and (found := difference(got, expected, trial.case.scale)):
            yield place, got, expected, found


def _is_bulky(value: Any) -> bool:
    return bool(tables_in(value)) or Plot in map(type, leaves(value))


def _parts(trial: Trial) -> Iterator[tuple[str, Any, Any]]:
    """A right result that holds tables or plots, taken apart beside the answer's."""

    def walk(got: Any, expected: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
        sequences = isinstance(expected, (list, tuple)) and isinstance(got, (list, tuple))
        if sequences and len(got) == len(expected) and _is_bulky(expected):
            for n, item in enumerate(expected):
                yield from walk(got[n], item, f"{place}[{n}]")
        elif isinstance(expected, dict) and isinstance(got, dict) and got.keys() == expected.keys():
            for key, item in expected.items():
                yield from walk(got[key], item, f"{place}[{key!r}]")
        else:
            yield place, got, expected

    case = trial.case
    if case.form is None and not trial.outcome.error and _is_bulky(case.accepted[0]):
        yield from walk(trial.outcome.value, case.accepted[0], "")


def _told(found: Difference, table: Any, width: int) -> Message:
    if found.kind == "length":
        return message("trial.other-length", count=found.got, expected=found.expected)
    if found.kind == "shape" and any(isinstance(n, Opaque) for n in found.expected):
        return message("trial.other-dimensions", got=repr(found.got), expected=len(found.expected))
    sides: Sequence[Any] = found.got, found.expected
    if all(isinstance(side, float) for side in sides):  # beside the other, 1e-17 is a 0
        sides = tuple(
            0.0 if abs(a) < 1e-9 * abs(b) and abs(a) < 1e-12 else a for a, b in (sides, sides[::-1])
        )
    if found.kind == "type":
        got, expected = map(_type_name, sides)
    elif found.kind == "shape":
        got, expected = map(repr, sides)
    else:
        # As few digits as tell the two apart.
        digits = 6 if found.kind != "cell" or not same(sides[0], sides[1], 0, 1e-5) else 12
        got, expected = (brief(_plain(side), width, digits) for side in sides)
    where = _where(table, found.at) if found.kind == "cell" else "".join(map(str, found.at))
    shown = {"got": _quotable(got), "expected": _quotable(expected), "where": _quotable(where)}
    told = message(_DIFFERENCES[found.kind], **shown)
    return told if found.kind in ("type", "shape") else _told_apart(told, *sides)


def _plain(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)(map(_plain, value))
    value = value.item() if getattr(value, "shape", None) == () else value
    return value if type(value).__module__ == "builtins" else str(value).removesuffix(" 00:00:00")


def _type_name(value: Any) -> str:
    return (
        value.kind
        if isinstance(value, Opaque)
        else "None"
        if value is None
        else type(value).__name__
    )


def _where(table: Any, at: Sequence[int]) -> str:
    if is_array(table):
        return str(list(at))
    labels = [table.index[at[0]], *([table.columns[at[1]]] if is_frame(table) else [])]
    return f".loc{_plain(labels)}"
