"""Simpler arrays, series and frames: fewer rows and columns, rounder values, the same dtypes."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from graders.kit.plain import tables_in, with_tables
from graders.kit.tables import is_array, is_frame

K = TypeVar("K", bound=Hashable)
_ONE_BY_ONE = 24
_FEW_ROWS = 12


def smaller(tables: Mapping[K, Any]) -> Iterator[dict[K, Any]]:
    """Axes of one length are cut together, as the rows of `X` are with `y`. None is emptied."""
    axes = [(key, axis, n) for key, table in tables.items() for axis, n in enumerate(_shape(table))]
    for length in sorted({n for *_, n in axes if n > 1}, reverse=True):
        alike = [(key, axis) for key, axis, n in axes if n == length]
        rows = [(key, axis) for key, axis in alike if axis == 0]
        columns = [(key, axis) for key, axis in alike if axis == len(_shape(tables[key])) - 1]
        groups = [alike, rows, columns, *([one] for one in alike[:4])]
        for group in dict.fromkeys(map(tuple, filter(None, groups))):
            for kept in _kept(length):
                edits = {key: tables[key] for key, _ in group}
                for key, axis in group:
                    edits[key] = taken(edits[key], kept, axis)
                yield edits


def _shape(table: Any) -> Sequence[int]:
    return (len(table),) if isinstance(table, list) else table.shape


def _kept(length: int) -> Iterator[Sequence[int]]:
    """The first few, which is cheap and usually enough; then all but a half, a quarter, one."""
    few = 2
    while few < length // 2:
        yield range(few)
        few *= 4
    width = length // 2
    while width and length // width <= 16:
        for start in reversed(range(0, length, width)):
            yield [*range(start), *range(start + width, length)]
        width //= 2


def taken(table: Any, places: Sequence[int], axis: int) -> Any:
    if isinstance(table, list):
        return [table[place] for place in places]
    cut = table.take(places, axis)
    if axis == 0 and not is_array(table) and table.index.equals(_numbers(len(table))):
        return cut.set_axis(_numbers(len(cut)).rename(table.index.name))
    return cut


def first_rows(args: Any) -> Any:
    most = max(map(len, tables_in(args)), default=0)
    rows = range(min(_FEW_ROWS, most))
    return with_tables(args, lambda table: taken(table, rows, 0) if len(table) == most else table)


def _numbers(length: int) -> Any:
    return sys.modules["pandas"].RangeIndex(length)


def rounder(table: Any) -> Iterator[Any]:
    if is_array(table):
        yield from _rounder_numbers(table)
        return
    for place in range(table.shape[1] if is_frame(table) else 1):
        column = table.iloc[:, place] if is_frame(table) else table
        if isinstance(column.dtype, sys.modules["numpy"].dtype):
            for values in _rounder_numbers(column.to_numpy()):
                simpler = table.copy()
                simpler.iloc[(slice(None), place) if is_frame(table) else slice(None)] = values
                yield simpler


def _rounder_numbers(array: Any) -> Iterator[Any]:
    np = sys.modules["numpy"]
    if array.dtype.kind not in "iuf":
        return
    finite = np.isfinite(array)
    ranks = np.unique(array, return_inverse=True)[1].reshape(array.shape)
    wholes = [ranks + 1, ranks, *(array.round(digits) + 0 for digits in (0, 1, 2, 4))]
    for values in wholes:
        yield np.where(finite, values, array).astype(array.dtype)
    for place in range(array.size if array.size <= _ONE_BY_ONE else 0):
        for number in (0, 1, 2, array.flat[place].round() + 0, array.flat[place].round(1)):
            simpler = array.copy()
            simpler.flat[place] = number
            yield simpler
