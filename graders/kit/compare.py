"""Whether two values agree and, for tables, where they first do not."""

from __future__ import annotations

import math
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .plain import SCALARS, TOLERANCE, listed
from .plot_faults import plot_fault
from .plots import Plot
from .tables import is_array, is_frame, is_labelled, is_missing, is_table, is_tensor, untensored

_LABELS_SHOWN = 8


@dataclass(frozen=True)
class Tolerance:
    """As in `numpy.isclose`. It takes the place of a scale."""

    rtol: float = 1e-5
    atol: float = 1e-8


@dataclass(frozen=True)
class Difference:
    kind: str
    """Among type, length, shape, missing-column, extra-column, column-order, index, label
    and cell."""
    got: Any = None
    expected: Any = None
    at: tuple[int, ...] = ()
    """The place of a cell."""
    part: str = ""
    """The item of the result in which it lies, as `[0]`, if a form was asked of several."""


def same(got: Any, expected: Any, scale: Any = 1.0, tolerance: float = TOLERANCE) -> bool:
    """Whether two plain values agree, within `tolerance` of the larger of `expected` and `scale`.

    Lists, tuples and arrays are alike, and NaN is the same as NaN. `scale` is a number, a sequence
    with one scale per item, or a Tolerance.
    """
    if isinstance(expected, (int, float)):
        if not isinstance(got, (int, float)):
            return False
        if got == expected or not math.isfinite(expected):
            return bool(got == expected or (got != got and expected != expected))
        if isinstance(scale, Tolerance):
            return bool(abs(got - expected) <= scale.atol + scale.rtol * abs(expected))
        return bool(abs(got - expected) / tolerance < max(abs(expected), _least(scale)))
    if isinstance(expected, (list, tuple)):
        got = got if isinstance(got, (list, tuple)) else listed(got)
        if not isinstance(got, (list, tuple)) or len(got) != len(expected):
            return False
        if SCALARS.issuperset(map(type, (*got, *expected))) and got == expected:
            return True
        if not isinstance(scale, (list, tuple)) or len(scale) != len(expected):
            scale = [_least(scale)] * len(expected)
        return all(map(same, got, expected, scale, [tolerance] * len(expected)))
    if isinstance(expected, dict):
        return (
            isinstance(got, dict)
            and got.keys() == expected.keys()
            and all(same(got[key], item, scale, tolerance) for key, item in expected.items())
        )
    if is_table(expected):
        return difference(got, expected, scale, tolerance) is None
    if isinstance(expected, Plot):
        return isinstance(got, Plot) and not plot_fault(
            got, expected, lambda a, b: same(a, b, _least(scale), tolerance)
        )
    if is_missing(got) or is_missing(expected):
        return type(got) is type(expected)
    return not is_table(got) and (got == expected) is True


def _least(scale: Any) -> Any:
    return min(map(_least, scale), default=1.0) if isinstance(scale, (list, tuple)) else scale


def as_array(value: Any) -> Any:
    """None if it is not a table, a number, or rows of one length."""
    np = sys.modules["numpy"]
    if is_table(value):
        return np.asarray(value)
    if isinstance(value, (list, tuple, int, float)):
        with suppress(ValueError, TypeError, OverflowError):
            array = np.array(value)
            return array if array.dtype.kind in "biuf" else np.array(value, dtype=object)
    return None


def difference(
    got: Any, expected: Any, scale: Any = 1.0, tolerance: float = TOLERANCE
) -> Difference | None:
    """The first that a person would see. `expected` is a table; dtypes and names do not count."""
    if is_frame(expected):
        return _of_frames(got, expected, scale, tolerance)
    if (values := as_array(got)) is None or (is_frame(got) and is_labelled(expected)):
        return Difference("type", got, expected)
    if values.shape != expected.shape:
        return Difference("shape", values.shape, expected.shape)
    if is_labelled(expected):
        labels = got.index if is_labelled(got) else range(len(values))
        if found := _of_indexes(labels, expected.index):
            return found
    return _of_cells(
        values, expected if is_array(expected) else expected.to_numpy(), scale, tolerance
    )


def _of_frames(got: Any, expected: Any, scale: Any, tolerance: float) -> Difference | None:
    if not is_frame(got):
        return Difference("type", got, expected)
    if got.equals(expected):  # which is quick, and usual
        return None
    theirs, wanted = got.columns.tolist(), expected.columns.tolist()
    if _of_indexes(got.columns, expected.columns):
        for title in (title for title in wanted if not any(same_cell(t, title) for t in theirs)):
            return Difference("missing-column", expected=title)
        for title in (title for title in theirs if not any(same_cell(title, t) for t in wanted)):
            return Difference("extra-column", title)
        if len(theirs) == len(wanted):
            return Difference("column-order", theirs, wanted)
    if got.shape != expected.shape:
        return Difference("shape", got.shape, expected.shape)
    if found := _of_indexes(got.index, expected.index):
        return found
    wrong = [
        Difference("cell", cell.got, cell.expected, (*cell.at, place))
        for place, ((_, a), (_, b)) in enumerate(zip(got.items(), expected.items(), strict=True))
        if (cell := _of_cells(a.to_numpy(), b.to_numpy(), scale, tolerance))
    ]
    return min(wrong, key=lambda cell: cell.at, default=None)


def _of_indexes(got: Any, expected: Any) -> Difference | None:
    with suppress(TypeError, ValueError):
        if expected.equals(got):
            return None
    if len(got) == len(expected) and all(map(same_cell, got, expected)):
        return None
    first = next((n for n, fits in enumerate(map(same_cell, got, expected)) if not fits), None)
    if first is not None and first >= _LABELS_SHOWN:
        return Difference("label", got[first], expected[first], (first,))
    return Difference("index", list(got[:20]), list(expected[:20]))


def _of_cells(got: Any, expected: Any, scale: Any, tolerance: float) -> Difference | None:
    np = sys.modules["numpy"]
    if got.dtype.kind in "biufc" and expected.dtype.kind in "biufc":
        if np.array_equal(got, expected):
            return None
        with np.errstate(all="ignore"):
            a, b = (
                x if x.dtype.kind == "c" else x.astype(float, copy=False) for x in (got, expected)
            )
            if isinstance(scale := _least(scale), Tolerance):
                margin = scale.atol + scale.rtol * abs(b)
            else:
                margin = tolerance * np.maximum(abs(b), scale)
            right = (
                (a == b) | (np.isnan(a) & np.isnan(b)) | (np.isfinite(b) & (abs(a - b) <= margin))
            )
        first = None if right.all() else int(np.argmin(right))
    else:
        got, expected = objects(got), objects(expected)
        pairs = enumerate(zip(got.flat, expected.flat, strict=True))
        first = next((n for n, (a, b) in pairs if not same_cell(a, b, scale, tolerance)), None)
    if first is None:
        return None
    at = tuple(map(int, np.unravel_index(first, expected.shape)))
    return Difference("cell", got.item(first), expected.item(first), at)


def objects(array: Any) -> Any:
    """Its cells as Python's own values. numpy alone would give nanoseconds as integers."""
    dated = array.dtype.kind in "mM"
    return (array.astype(f"{array.dtype.kind}8[us]") if dated else array).astype(object)


def same_cell(got: Any, expected: Any, scale: Any = 1.0, tolerance: float = TOLERANCE) -> bool:
    """In a table, all the ways to say that a value is missing are alike."""
    if is_missing(got) or is_missing(expected):
        return is_missing(got) and is_missing(expected)
    got, expected = (x.item() if getattr(x, "shape", None) == () else x for x in (got, expected))
    return same(got, expected, _least(scale), tolerance)


def is_changed(value: Any, pristine: Any) -> bool:
    """Whether an argument is no longer what it was."""
    if is_tensor(pristine):
        return not is_tensor(value) or is_changed(untensored(value), untensored(pristine))
    if is_table(pristine):
        if type(value) is not type(pristine) or value.shape != pristine.shape:
            return True
        if is_labelled(pristine):
            return not (value.equals(pristine) and value.index.names == pristine.index.names)
        return value.dtype != pristine.dtype or difference(value, pristine, _EXACT) is not None
    if isinstance(pristine, (list, tuple)) and isinstance(value, type(pristine)):
        return len(value) != len(pristine) or any(map(is_changed, value, pristine))
    if isinstance(pristine, dict) and isinstance(value, dict):
        return value.keys() != pristine.keys() or any(
            is_changed(value[k], pristine[k]) for k in value
        )
    return not (is_missing(value) and is_missing(pristine)) and bool(value != pristine)


_EXACT = Tolerance(0, 0)
