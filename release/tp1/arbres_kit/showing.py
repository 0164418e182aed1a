"""Values as text, as Python to paste, and as small tables."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .compare import objects
from .plain import SCALARS, rounded, tables_in, with_tables
from .tables import is_array, is_frame, is_missing, is_table

_INLINE = 12
_SIDE = 8
_RECORDS = 16
_ABRIDGEMENTS = [
    *((3, n) for n in (12, 8, 6, 4, 3, 2)),
    (2, 3),
    (3, 1),
    (2, 1),
    (1, 4),
    (1, 1),
    (0, 0),
]


@dataclass(frozen=True)
class _Code:
    text: str

    def __repr__(self) -> str:
        return self.text


def show(value: Any, digits: int = 12, width: int = 600) -> str:
    """A result as Python text, without floating-point dust."""
    text = repr(rounded(summarised(value, digits), digits))
    return text if len(text) <= width else text[:width] + "…"


def brief(value: Any, width: int, digits: int = 12) -> str:
    """As `show`. To fit, it leaves out last items and inner ones, and closes its brackets."""
    value = rounded(summarised(value, digits), digits)
    text = repr(value)
    for depth, items in _ABRIDGEMENTS:
        if len(text) <= width:
            return text
        text = repr(_abridged(value, depth, items))
    return text if len(text) <= width else text[: width - 1] + "…"


def outline(node: dict[Any, Any]) -> str:
    """A dict without what its own containers hold."""
    return repr(_abridged(rounded(summarised(node), 12), 1, 8))


def _abridged(value: Any, depth: int, items: int) -> Any:
    if not isinstance(value, (list, tuple, dict)) or not value:
        return value
    kept = min(len(value), items if isinstance(value, list) else max(items, 4)) if depth else 0
    if isinstance(value, dict):
        pairs = islice(value.items(), kept)
        parts = [f"{key!r}: {_abridged(item, depth - 1, items)!r}" for key, item in pairs]
    else:
        parts = [repr(_abridged(item, depth - 1, items)) for item in value[:kept]]
    inside = ", ".join(parts + ["…"] * (kept < len(value)))
    if isinstance(value, tuple):
        return _Code(f"({inside}{',' * (len(value) == kept == 1)})")
    return _Code(f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}")


def summarised(value: Any, digits: int = 17) -> Any:
    """With a few words in the place of each table, unless it is a very small array."""

    def summary(table: Any) -> _Code:
        if is_array(table) and 0 < table.size <= _INLINE:
            cells = objects(table).tolist()
            return _Code(f"array({rounded(cells, 7 if table.dtype == 'f4' else digits)!r})")
        return _Code(f"<{'array' if is_array(table) else type(table).__name__} {table.shape}>")

    return with_tables(value, summary) if tables_in(value) else value


def literal(value: Any) -> str:
    """Python that makes the value, given `np` and `pd`."""
    if is_array(value):
        cells = value.astype(str) if value.dtype.kind in "mM" else value
        usual = value.size and (value.dtype.kind == "U" or value.dtype in ("f8", "i8", "?"))
        made = f"np.array({literal(cells.tolist())}{'' if usual else f', {str(value.dtype)!r}'})"
        return made if value.size else f"{made}.reshape({value.shape})"
    if is_table(value):
        usual = value.index.nlevels == 1 and list(map(repr, value.index)) == list(
            map(repr, range(len(value)))
        )
        labels = "" if usual and value.index.name is None else f".set_axis({_index(value.index)})"
        if not is_frame(value):
            return f"pd.Series({_column(value)}, name={value.name!r}){labels}"
        columns = ", ".join(f"{title!r}: {_column(column)}" for title, column in value.items())
        return f"pd.DataFrame({{{columns}}}){labels}"
    if type(value) in (list, tuple):
        return repr(type(value)(_Code(literal(item)) for item in value))
    if type(value) is dict:
        return repr({key: _Code(literal(item)) for key, item in value.items()})
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    kind = type(value).__module__.partition(".")[0]
    if kind == "pandas":
        return "None" if is_missing(value) else f"pd.{value!r}"
    return repr(value)


def _column(values: Any) -> str:
    dtype = values.dtype
    dated = dtype.kind in "mM"
    items = literal([str(x) for x in values] if dated else values.tolist())
    if dtype.name == "category":
        return f"pd.Categorical({items}, {literal(dtype.categories.tolist())}, {dtype.ordered})"
    usual = len(values) and dtype.name in ("float64", "int64", "bool", "str", "object")
    return items if usual else f"pd.array({items}, {str(dtype)!r})"


def _index(index: Any) -> str:
    levels = [_column(index.get_level_values(n)) for n in range(index.nlevels)]
    if len(levels) == 1:
        return f"pd.Index({levels[0]}, name={index.name!r})"
    return f"pd.MultiIndex.from_arrays([{', '.join(levels)}], names={list(index.names)})"


@dataclass(frozen=True)
class Grid:
    """A corner of a table, as text. Its first row and its first column are labels."""

    title: str
    """An argument's name or, with a `role`, a place in the result."""
    role: str
    """Nothing, "expected" or "got"."""
    shape: str
    rows: list[list[str]]
    marked: list[int]
    """The row and the column of the cell to look at, if there is one."""


def grid(table: Any, title: str, role: str = "", at: tuple[int, ...] = ()) -> Grid | None:
    """Around the cell `at`. None for what has no cell, or over two dimensions."""
    if table.ndim > 2 or not table.size:
        return None
    row, column = (*at, 0, 0)[:2] if len(at) == table.ndim else (0, 0)
    height, width = (*table.shape, 1)[:2]
    down, across = _window(row, height), _window(column, width)

    def cell(r: int, c: int) -> Any:
        place = (r, c)[: table.ndim]
        return table[place] if is_array(table) else table.iat[place if is_frame(table) else r]

    def line(label: Any, text: Any) -> list[str]:
        return [_text(label), *("…" if c is None else _text(text(c)) for c in across)]

    titles = table.columns if is_frame(table) else range(width) if table.ndim == 2 else [""]
    labels = range(height) if is_array(table) else table.index
    rows = [line("", titles.__getitem__)]
    for r in down:
        rows.append(
            line("…", lambda c: "…") if r is None else line(labels[r], lambda c, r=r: cell(r, c))
        )
    marked = [down.index(row) + 1, across.index(column) + 1] if len(at) == table.ndim else []
    return Grid(title, role, str(table.shape), rows, marked)


def records(rows: Any, title: str) -> Grid | None:
    """A list of rows of one shape, such as `((2.5, 1), 0)`: features, then a label."""
    if not isinstance(rows, list) or len(rows) < 2:
        return None
    cells = list(map(_cells, rows))
    titles = list(cells[0])
    if not 1 < len(titles) <= _SIDE or any(list(row) != titles for row in cells):
        return None
    lines = [[str(n), *map(_exact, row.values())] for n, row in enumerate(cells[:_RECORDS])]
    lines += [["…"] * (len(titles) + 1)] * (len(rows) > _RECORDS)
    return Grid(title, "", "", [["", *titles], *lines], [])


def _cells(row: Any) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    match row:
        case [[*features], label]:
            cells = {f"x[{j}]": value for j, value in enumerate(features)} | {"y": label}
        case [*values]:
            cells = {f"[{j}]": value for j, value in enumerate(values)}
    return cells if SCALARS.issuperset(map(type, cells.values())) else {}


def _exact(value: Any) -> str:
    return brief(value, 30, 17)


def _window(place: int, length: int) -> list[int | None]:
    """None stands for what is left out."""
    start = 0 if place < _SIDE else min(place - _SIDE // 2, length - _SIDE)
    shown = range(start, min(start + _SIDE, length))
    return [*[None] * (start > 0), *shown, *[None] * (shown.stop < length)]


def _text(value: Any) -> str:
    if isinstance(value, float) or getattr(getattr(value, "dtype", None), "kind", "") == "f":
        return "≈ 0" if 0 < abs(value) < 1e-14 else f"{value:.6g}"
    return str(value).removesuffix(" 00:00:00")[:30]
