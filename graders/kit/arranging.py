"""Overlooking the order of rows, the order of columns or the index of a result.

The answer's result is rearranged to look like the right one as far as those allow. It is then
compared, and its faults are told, as any other.
"""

from __future__ import annotations

import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from .compare import as_array, objects, same, same_cell
from .matching import matched
from .plain import listed, tables_in
from .tables import is_array, is_frame, is_labelled, is_missing

ROWS, COLUMNS, INDEX = ARRANGEMENTS = ("row order", "column order", "index")


def arranged(got: Any, expected: Any, ignore: Collection[str], scale: Any = 1.0) -> Any:
    """`got`, with what `ignore` names taken from `expected`. It is `got` if nothing can move."""
    if is_labelled(expected):
        # pandas refuses odd labels in many ways. Such a table is compared as it came.
        with suppress(ValueError, TypeError, LookupError, NotImplementedError):
            return _table(got, expected, ignore, scale)
    elif isinstance(expected, dict):
        if isinstance(got, dict) and got.keys() == expected.keys():
            return {key: arranged(got[key], expected[key], ignore, scale) for key in got}
    elif isinstance(expected, tuple) or (isinstance(expected, list) and tables_in(expected)):
        if isinstance(got, (list, tuple)) and len(got) == len(expected):
            each = isinstance(scale, (list, tuple)) and len(scale) == len(got)
            parts = zip(got, expected, scale if each else [scale] * len(got), strict=True)
            return type(got)(arranged(a, b, ignore, within) for a, b, within in parts)
    elif ROWS in ignore and is_array(expected):
        if (values := as_array(got)) is not None and values.shape == expected.shape:
            return values[_order(_rows(values), _rows(expected), scale)] if values.size else got
    elif ROWS in ignore and isinstance(expected, list):
        items = listed(got)
        if isinstance(items, (list, tuple)) and len(items) == len(expected):
            return [items[n] for n in matched(items, expected, lambda a, b: same(a, b, scale))]
    return got


def _table(got: Any, expected: Any, ignore: Collection[str], scale: Any) -> Any:
    if not is_labelled(got):
        if is_frame(expected) or getattr(values := as_array(got), "ndim", 0) != 1:
            return got
        got = sys.modules["pandas"].Series(values)
    if INDEX in ignore:
        got = _with_keys_as_in(expected, got)
    if is_frame(got) != is_frame(expected):
        return got
    if COLUMNS in ignore and is_frame(got):
        got = _with_columns_as_in(expected, got)
    if got.shape != expected.shape:
        return got
    if INDEX in ignore:
        by_label = _are_keys(got.index, expected.index)
    else:
        by_label = not (ROWS in ignore and _only_count_rows(got.index, expected.index))
    # Values that have lost their keys are told apart by their order alone.
    if ROWS in ignore and (by_label or not _are_group_keys(expected)):
        got = got.iloc[_order(_rows(got, by_label), _rows(expected, by_label), scale)]
    return got if by_label else got.set_axis(expected.index)


def _are_group_keys(table: Any) -> bool:
    return any(name is not None for name in table.index.names) and not is_frame(table)


def _is_numbering(index: Any) -> bool:
    return index.names == [None] and index.dtype.kind in "iu"


def _are_keys(got: Any, expected: Any) -> bool:
    """Whether both indexes say what each row is about, which is data and never overlooked."""
    if _is_numbering(got) or _is_numbering(expected):
        return False
    return any(name is not None for name in expected.names) or set(got) == set(expected)


def _only_count_rows(*indexes: Any) -> bool:
    """Whether the rows were numbered anew on one side, so that the numbers follow their order."""
    numbers = list(range(len(indexes[0])))
    are_places = all(_is_numbering(index) and sorted(index) == numbers for index in indexes)
    return are_places and any(list(index) == numbers for index in indexes)


def _with_keys_as_in(expected: Any, got: Any) -> Any:
    """The keys of a `groupby` go from the index to the columns, or back."""
    theirs, right = (list(t.columns) if is_frame(t) else [] for t in (got, expected))
    if keys := [name for name in got.index.names if name in right and name not in theirs]:
        others = [title for title in right if title not in keys]
        if not is_frame(got):  # the name of a series is not compared
            got = got.to_frame(others[0] if len(others) == 1 else got.name)
        got = got.reset_index(keys)
        titles = [title for title in got.columns if title not in keys]
        for key in sorted(keys, key=right.index):
            titles.insert(right.index(key), key)
        return got[titles]
    names = list(expected.index.names)
    if is_frame(got) and all(name in theirs and name not in right for name in names):
        got = got.set_index(names)
    elif names == [None] and not right and len(theirs) == 2 and theirs[0] == "index":
        got = got.set_index("index")
    else:
        return got
    return got.iloc[:, 0] if not is_frame(expected) and got.shape[1] == 1 else got


def _with_columns_as_in(expected: Any, got: Any) -> Any:
    places = {title: n for n, title in enumerate(expected.columns)}
    ranks = [places.get(title, len(places)) for title in got.columns]
    return got.iloc[:, sorted(range(len(ranks)), key=ranks.__getitem__)]


def _rows(table: Any, with_labels: bool = False) -> list[list[Any]]:
    cells = objects(table) if is_array(table) else table.to_numpy(object)
    rows = [[None if is_missing(x) else x for x in row.flat] for row in cells[:, None]]
    if with_labels:
        return [[label, *row] for label, row in zip(table.index, rows, strict=True)]
    return rows


def _order(got: list[list[Any]], expected: list[list[Any]], scale: Any) -> list[int]:
    def close(theirs: list[Any], right: list[Any]) -> bool:
        return all(same_cell(a, b, scale) for a, b in zip(theirs, right, strict=True))

    return matched(got, expected, close)
