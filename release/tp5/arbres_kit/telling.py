"""A failed trial as a person would tell it: a sentence, small tables, and a line to try."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from .compare import Difference, difference, same
from .messages import Message, message
from .plain import Opaque, count, tables_in
from .showing import Grid, grid, literal, show, summarised
from .tables import is_array, is_frame, is_table
from .trial import BARRED, CRASH, MISSING, TIMEOUT, Args, Task, Trial

_ENDINGS = {TIMEOUT: "trial.hangs", CRASH: "trial.crashes", "MemoryError": "trial.exhausts-memory"}
_FAILURES = {TIMEOUT: "trial.never-ends", CRASH: "trial.stops", "MemoryError": "trial.too-large"}
_DIFFERENCES = {
    "type": "trial.other-type",
    "shape": "trial.other-shape",
    "missing-column": "trial.missing-column",
    "extra-column": "trial.extra-column",
    "column-order": "trial.column-order",
    "index": "trial.other-index",
    "cell": "trial.other-cell",
    "not-a-number": "trial.not-a-number",
}
_PASTED_CELLS = 2000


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
        texts = [f"{task.name}({', '.join(map(literal, args))})" for args in calls]
    line = "; ".join(texts)
    return "\n".join(filter(None, [definitions, imports_for(line, definitions) + line]))


def imports_for(line: str, done: str = "") -> str:
    usual = {
        "np.": "import numpy as np",
        "pd.": "import pandas as pd",
        "datetime.": "import datetime",
    }
    needed = (made for name, made in usual.items() if re.search(rf"\b{re.escape(name)}", line))
    return "".join(f"{made}; " for made in needed if made not in done)


def describe(trial: Trial, task: Task) -> Message:
    outcome, case = trial.outcome, trial.case
    if outcome.error == MISSING:
        usual = not (task.drive or task.is_variable)
        return message("trial.missing") if usual else message("trial.undefined", name=task.name)
    if outcome.error == BARRED:
        return message("trial.barred", name=outcome.message)
    if task.is_variable and outcome.error == "NotImplementedError":
        return message("trial.blank", name=task.name)
    function = _subject(trial, task)
    if trial.right:
        return message("trial.mutates", function=function)
    is_read = task.is_variable and not task.drive
    if outcome.error is None and (detail := _detail(trial)):
        if is_read:
            return message("trial.variable-differs", name=task.name, detail=detail)
        return message("trial.differs", function=function, detail=detail)
    raised = f"{outcome.error}: {outcome.message}" if outcome.message else outcome.error
    got = _quotable(raised or show(outcome.value))
    if outcome.error and (case.form is not None or tables_in(case.accepted[0])):
        return message(_FAILURES.get(outcome.error, "trial.fails"), function=function, got=got)
    expected = show(case.accepted[0])
    if is_read:
        return message("trial.variable-is", name=task.name, got=got, expected=expected)
    said = _ENDINGS.get(outcome.error, "trial.raises") if outcome.error else "trial.returns"
    return message(said, function=function, got=got, expected=expected)


def _quotable(text: str) -> str:
    return text.replace("`", "'")


def _subject(trial: Trial, task: Task) -> Message:
    named = zip(task.parameters, summarised(trial.case.args), strict=False)
    inputs = [f"`{name} = {arg!r}`" for name, arg in named]
    if task.drive or task.is_variable:
        return message("trial.code-with", inputs=inputs) if inputs else message("trial.code")
    return message("trial.with", inputs=inputs) if inputs else message("trial.without")


def _detail(trial: Trial) -> Message | None:
    if isinstance(trial.findings, Difference):
        return _told(trial.findings, None)
    for measure in (measure for measure in trial.findings if not measure):
        return measure.told
    for place, got, expected in _parts(trial):
        if is_table(expected):
            told = (found := difference(got, expected, trial.case.scale)) and _told(found, expected)
        elif place and not same(got, expected, trial.case.scale):
            sides = {"got": _quotable(show(got, 12, 90)), "expected": show(expected, 12, 90)}
            told = message("trial.other-value", **sides)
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


def _parts(trial: Trial) -> Iterator[tuple[str, Any, Any]]:
    """A right result that holds tables, taken apart beside the answer's."""

    def walk(got: Any, expected: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
        sequences = isinstance(expected, (list, tuple)) and isinstance(got, (list, tuple))
        if sequences and len(got) == len(expected) and tables_in(expected):
            for n, item in enumerate(expected):
                yield from walk(got[n], item, f"{place}[{n}]")
        elif isinstance(expected, dict) and isinstance(got, dict) and got.keys() == expected.keys():
            for key, item in expected.items():
                yield from walk(got[key], item, f"{place}[{key!r}]")
        else:
            yield place, got, expected

    case = trial.case
    if case.form is None and not trial.outcome.error and tables_in(case.accepted[0]):
        yield from walk(trial.outcome.value, case.accepted[0], "")


def _told(found: Difference, table: Any) -> Message:
    sides: Sequence[Any] = found.got, found.expected
    if all(isinstance(side, float) for side in sides):  # beside the other, 1e-17 is a 0
        sides = tuple(
            0.0 if abs(a) < 1e-9 * abs(b) and abs(a) < 1e-12 else a for a, b in (sides, sides[::-1])
        )
    if found.kind == "type":
        got, expected = map(_type_name, sides)
    elif found.kind == "shape":
        got, expected = (repr(shape).replace("<n>", "n") for shape in sides)
    else:
        # As few digits as tell the two apart.
        digits = 6 if found.kind != "cell" or not same(sides[0], sides[1], 0, 1e-5) else 12
        got, expected = (show(_plain(side), digits, 90) for side in sides)
    where = _where(table, found.at) if found.at else ""
    told = _DIFFERENCES[found.kind]
    return message(told, got=_quotable(got), expected=_quotable(expected), where=_quotable(where))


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


def grids(trial: Trial, task: Task) -> list[Grid]:
    """The arguments that are tables, then the first wrong table beside the right one."""
    if trial.outcome.error in (MISSING, BARRED, "NotImplementedError"):
        return []
    named = zip(task.parameters, trial.case.args, strict=False)
    shown = [grid(arg, name) for name, arg in named if is_table(arg)]
    for place, got, expected, found in wrong_tables(trial):
        shown.append(grid(expected, place, "expected", found.at))
        shown.append(grid(got, place, "got", found.at) if is_table(got) else None)
        break
    return list(filter(None, shown))
