"""What can be seen in a wrong array or table, beside the right one. Each is a fact, not a cause.

The hint of each id is the message `hint.ID`.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .compare import as_array, difference, same
from .messages import Message, message
from .plain import count, tables_in
from .showing import brief
from .tables import is_array, is_frame, is_table
from .telling import wrong_tables
from .trial import Trial

TABLE_FACTS = (
    *("other-names", "column-order", "missing-columns", "extra-columns", "other-columns"),
    *("other-parts", "other-type", "row-order", "missing-rows", "other-rows"),
    *("reshaped", "one-slice", "other-dimensions"),
    *("too-short", "too-long", "other-size", "missing-values", "complement", "lost-decimals"),
    *("not-proportions", "negative-cells", "zeros-left", "equal-rows", "only-column"),
    *("only-holes", "only-part", "only-key", "values-too-high", "values-too-low", "near"),
)
"""The most telling first."""

_MOST_CELLS = 50_000
_NEAR = 0.15


def table_facts(trial: Trial) -> list[Message]:
    """All that is true of the first table of the result that is wrong."""
    if not (wrong := next(wrong_tables(trial), None)):
        return list(_of_tuple(trial))
    _, got, expected, found = wrong
    facts = list(_of_parts(trial))
    if found.kind == "type":
        return [message("hint.other-type", expected=type(expected).__name__), *facts]
    if any(map(_is_large, (got, expected))) or (values := as_array(got)) is None:
        return facts
    scale = trial.case.scale
    if found.kind == "cell":
        return [*_of_cells(trial, values, expected), *facts]
    if is_frame(got) and is_frame(expected):
        seen = [*_of_columns(got, expected, scale), *_of_rows(got.index, expected.index)]
    elif found.kind == "shape":
        seen = list(_of_shapes(values, as_array(expected), scale))
    else:
        seen = list(_of_rows(got.index, expected.index)) if hasattr(got, "iloc") else []
    if trial.case.ignore:  # the labels of the rows may be none of the fault
        seen = [fact for fact in seen if fact not in ("row-order", "other-rows")]
    return [*(Message(f"hint.{fact}") for fact in seen), *facts]


def _is_large(table: Any) -> bool:
    sizes = (table.size, *table.shape) if is_table(table) else (count(table),)
    return bool(max(sizes) > _MOST_CELLS)


def _of_tuple(trial: Trial) -> Iterator[Message]:
    got, expected = trial.outcome.value, trial.case.accepted[0]
    if not (isinstance(expected, tuple) and len(expected) > 1 and tables_in(expected)):
        return
    if not isinstance(got, (list, tuple)) or len(got) != len(expected):
        yield message("hint.other-parts", expected=len(expected))


def _of_parts(trial: Trial) -> Iterator[Message]:
    got, expected = trial.outcome.value, trial.case.accepted[0]
    if isinstance(expected, (dict, tuple)) and len(expected) > 1:
        keys = list(expected) if isinstance(expected, dict) else range(len(expected))
        wrong = [key for key in keys if not same(got[key], expected[key], trial.case.scale)]
        if len(wrong) == 1 and isinstance(expected, dict):
            yield message("hint.only-key", key=brief(wrong[0], 40))
        elif len(wrong) == 1:
            yield message("hint.only-part", at=wrong[0])


def _of_columns(got: Any, expected: Any, scale: Any) -> Iterator[str]:
    theirs, right = ([repr(title) for title in frame.columns] for frame in (got, expected))
    if sorted(theirs) == sorted(right):
        if theirs != right:
            yield "column-order"
        return
    if not difference(as_array(got), as_array(expected), scale):
        yield "other-names"
    if set(theirs) < set(right):
        yield "missing-columns"
    if set(theirs) >= set(right):
        yield "extra-columns"
    yield "other-columns"


def _of_rows(got: Any, expected: Any) -> Iterator[str]:
    theirs, right = ([repr(label) for label in index] for index in (got, expected))
    if theirs != right and sorted(theirs) == sorted(right):
        yield "row-order"
    if len(theirs) < len(right) and set(theirs) < set(right):
        yield "missing-rows"
    if theirs != right:
        yield "other-rows"


def _of_shapes(got: Any, expected: Any, scale: Any) -> Iterator[str]:
    if got.size == expected.size and not difference(got.reshape(expected.shape), expected, scale):
        yield "reshaped"
    if (got.ndim, expected.ndim) == (1, 2) and max(expected.shape) <= 1000:
        lines = (line for line in (*expected, *expected.T) if line.shape == got.shape)
        if any(not difference(got, line, scale) for line in lines):
            yield "one-slice"
    if got.ndim != expected.ndim:
        yield "other-dimensions"
        return
    gaps = [theirs - right for theirs, right in zip(got.shape, expected.shape, strict=True)]
    if max(gaps) <= 0:
        yield "too-short"
    if min(gaps) >= 0:
        yield "too-long"
    yield "other-size"


def _of_cells(trial: Trial, values: Any, table: Any) -> Iterator[Message]:
    np, scale = sys.modules["numpy"], trial.case.scale
    try:
        got, expected = (_numbers(cells) for cells in (values, as_array(table)))
    except (TypeError, ValueError, OverflowError):
        return
    with np.errstate(all="ignore"):
        wrong = ~np.isclose(got, expected, *_tolerances(scale), equal_nan=True)
        if not wrong.any():
            return
        seen = _of_numbers(got, expected, wrong, scale, is_frame(table))
    yield from (Message(f"hint.{fact}") for fact, holds in seen.items() if holds)
    if got.ndim == 2 and got.shape[1] > 1 and wrong.any(axis=0).sum() == 1:
        place = int(wrong.any(axis=0).argmax())
        title = place if is_array(table) else table.columns.tolist()[place]
        yield message("hint.only-column", column=brief(title, 40).replace("`", "'"))
    if is_frame(table) and any(_fills_holes(arg, table, wrong) for arg in trial.case.args):
        yield Message("hint.only-holes")


def _numbers(cells: Any) -> Any:
    """As floats. Text that spells a number is still text."""
    if cells.dtype.kind not in "biufO" or (
        cells.dtype.kind == "O" and any(isinstance(cell, (str, bytes)) for cell in cells.flat)
    ):
        raise TypeError("not numbers")
    return cells.astype(float)


def _tolerances(scale: Any) -> tuple[float, float]:
    return getattr(scale, "rtol", 1e-9), getattr(scale, "atol", 1e-9)


def _of_numbers(got: Any, expected: Any, wrong: Any, scale: Any, by_column: bool) -> dict[str, Any]:
    """Each fact, and whether it holds. A frame has a type `by_column`, an array only one."""
    np = sys.modules["numpy"]
    theirs, right = got[wrong], expected[wrong]
    has_rows = got.ndim == 2 and got.shape[1] > 1
    is_whole = not (got[:, wrong.any(axis=0)] % 1 if by_column else got % 1).any()

    def are_proportions(rows: Any) -> Any:
        return (rows >= 0).all() and np.allclose(rows.sum(axis=1), 1)

    def are_equal(rows: Any) -> Any:
        return np.allclose(rows, rows[:1])

    return {
        "missing-values": np.isnan(theirs).any(),
        "complement": not difference(1 - got, expected, scale),
        "lost-decimals": (theirs == np.trunc(right)).all() and (right % 1).all() and is_whole,
        "not-proportions": has_rows and are_proportions(expected) and not are_proportions(got),
        "negative-cells": (theirs < 0).any() and (expected >= 0).all(),
        "zeros-left": not theirs.any() and got.any(),
        "equal-rows": has_rows and are_equal(got) and not are_equal(expected),
        "values-too-high": (theirs > right).all(),
        "values-too-low": (theirs < right).all(),
        "near": len(theirs) > 3 and (abs(theirs - right) <= _NEAR * abs(right)).all(),
    }


def _fills_holes(given: Any, table: Any, wrong: Any) -> bool:
    """Whether each wrong cell of the result stands where a value of `given` is missing."""
    if not (is_frame(given) and given.index.equals(table.index) and given.columns.is_unique):
        return False
    return all(
        title in given.columns and given[title].isna().to_numpy()[cells].all()
        for title, cells in zip(table.columns, wrong.T, strict=True)
        if cells.any()
    )
