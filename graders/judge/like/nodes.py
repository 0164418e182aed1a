"""Any arguments as one kind of tree, and back: sequences, records and single values.

A frame is a sequence of records, as are a matrix and a dict whose keys vary. What cannot be taken
apart is a single value, which is only ever used whole.
"""

import sys
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from graders.kit.made import DataFile
from graders.kit.tables import is_a, is_array, is_frame, is_labelled, is_missing

Place = tuple[Hashable, ...]
"""The way from the arguments to a part: the names of fields, and EACH for any item."""

EACH, INDEX = "*", "<index>"
_WIDEST = 32


@dataclass(frozen=True)
class Node:
    items: list[Any]
    make: Callable[[list[Any]], Any]
    names: Sequence[Hashable] | None = None
    """Those of a record's fields. A sequence has none."""
    is_line: bool = False
    """Whether it is a row of a matrix."""

    def holding(self, items: list[Any]) -> "Node":
        return Node(items, self.make, self.names, self.is_line)

    def places(self, place: Place) -> list[Place]:
        """Where its items are, if it is at `place`."""
        if self.names is None:
            return [(*place, EACH)] * len(self.items)
        return [(*place, name) for name in self.names]


def is_sequence(part: Any) -> bool:
    return type(part) is Node and part.names is None


def is_record(part: Any) -> bool:
    return type(part) is Node and part.names is not None


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value - value == 0)


def built(part: Any) -> Any:
    return part.make(list(map(built, part.items))) if type(part) is Node else part


def by_place(part: Any, place: Place = ()) -> dict[Place, list[Any]]:
    """All the parts of a tree, nodes included."""
    found: dict[Place, list[Any]] = {}
    pending = [(place, part)]
    for at, inner in pending:
        found.setdefault(at, []).append(inner)
        if type(inner) is Node:
            pending += zip(inner.places(at), inner.items, strict=True)
    return found


def edited(part: Any, change: Callable[[Place, Any], Any], place: Place = ()) -> Any:
    """A copy in which each part, the inner ones first, has gone through `change`."""
    if type(part) is Node:
        pairs = zip(part.places(place), part.items, strict=True)
        part = part.holding([edited(item, change, at) for at, item in pairs])
    return change(place, part)


def tree_of(args: Sequence[Any], mappings: Collection[int] = ()) -> Node:
    """`mappings` are the positions of the dicts whose keys are data."""
    parts = [
        _mapping(arg) if n in mappings and isinstance(arg, dict) else parsed(arg)
        for n, arg in enumerate(args)
    ]
    return Node(parts, tuple, range(len(args)))


def parsed(value: Any) -> Any:
    kind = type(value)
    if kind in (list, tuple, dict) and any(branches(value)):
        return value  # its order may mean anything, as in a search tree
    if kind is list:
        return _list(value)
    if kind is tuple:
        return Node(list(map(parsed, value)), tuple, [(len(value), n) for n in range(len(value))])
    if kind is dict:
        return Node(list(map(parsed, value.values())), partial(_dict, list(value)), list(value))
    if kind in (set, frozenset):
        return Node(list(map(parsed, sorted(value, key=repr))), kind)
    if is_array(value) and value.ndim and value.size:
        return _array(value)
    if is_a(value, "torch", "Tensor") and value.ndim and value.numel():
        node = _array(value.detach().numpy())
        return replace(node, make=partial(_tensor, node.make, value))
    if is_labelled(value) and value.size:
        return _table(value)
    if isinstance(value, DataFile):
        return _file(value)
    return value.item() if is_a(value, "numpy", "number", "bool_", "str_") else value


def branches(value: Any) -> Iterator[Any]:
    """The parts of a recursive structure that are structures of the same kind."""
    kind = type(value)
    if kind is dict:
        held = [x for v in value.values() for x in (v if type(v) is list else [v])]
        yield from (x for x in held if type(x) is dict and x.keys() & value.keys())
    elif kind in (list, tuple) and any(type(x) is not kind for x in value):
        yield from (x for x in value if type(x) is kind and x and len(x) == len(value) > 2)


def _dict(keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def _mapping(value: dict[Any, Any]) -> Node:
    pairs = [Node([parsed(k), parsed(v)], tuple, ("key", "value")) for k, v in value.items()]
    return Node(pairs, dict if type(value) is dict else partial(_refilled, value))


def _refilled(model: Any, pairs: list[Any]) -> Any:
    (other := model.copy()).clear()
    other.update(dict(pairs))
    return other


def _line(cells: list[Any]) -> Node:
    return Node(cells, list, [(len(cells), n) for n in range(len(cells))], is_line=True)


def _list(items: list[Any]) -> Node:
    is_grid = len(items) > 1 and all(type(row) is list for row in items)
    if is_grid and len({*map(len, items)}) == 1 and 0 < len(items[0]) <= _WIDEST:
        return Node([_line(list(map(parsed, row))) for row in items], list)
    return Node(list(map(parsed, items)), list)


def _array(array: Any) -> Node:
    make = partial(_as_array, array.dtype)
    if array.dtype.kind not in "biufUO" or array.ndim > 2 or array[:1].size > _WIDEST:
        return Node(list(array), make)
    return Node(array.tolist() if array.ndim == 1 else list(map(_line, array.tolist())), make)


def _as_array(dtype: Any, items: list[Any]) -> Any:
    np = sys.modules["numpy"]
    if dtype.kind not in "iuU":
        return np.array(items, dtype)
    array = np.array(items)
    return array.astype(dtype) if array.dtype.kind in "iu" else array


def _tensor(make: Callable[[list[Any]], Any], model: Any, items: list[Any]) -> Any:
    return sys.modules["torch"].from_numpy(make(items)).requires_grad_(model.requires_grad)


def _table(table: Any) -> Any:
    pd = sys.modules["pandas"]
    if is_frame(table) and not table.columns.is_unique:
        return table
    columns = dict(table.items()) if is_frame(table) else {"value": table}
    dtypes = [column.dtype for column in columns.values()]
    cells = [column.tolist() for column in columns.values()]
    is_numbered = table.index.equals(pd.RangeIndex(len(table)))
    names = [*columns, *[INDEX] * (not is_numbered)]
    cells += [] if is_numbered else [table.index.tolist()]
    rows = [Node(list(row), list, names) for row in zip(*cells, strict=True)]
    return Node(rows, partial(_as_table, table.iloc[:0], dtypes))


def _as_table(model: Any, dtypes: list[Any], rows: list[Any]) -> Any:
    pd = sys.modules["pandas"]
    cells = list(map(list, zip(*rows, strict=True)))
    index = pd.RangeIndex(len(rows), name=model.index.name)
    if len(cells) > len(dtypes) and model.index.nlevels > 1:
        index = pd.MultiIndex.from_tuples(cells.pop(), names=model.index.names)
    elif len(cells) > len(dtypes):
        index = pd.Index(cells.pop(), model.index.dtype, name=model.index.name)
        if is_a(index, "pandas", "DatetimeIndex") and model.index.freq:
            index = pd.DatetimeIndex(index, freq="infer")
    columns: dict[int, Any] = {}
    for number, (values, dtype) in enumerate(zip(cells, dtypes, strict=True)):
        is_nudged = dtype.kind in "iu" and any(type(x) is float for x in values)
        if is_nudged or (dtype.kind in "biuf" and is_a(dtype, "numpy", "dtype")):
            columns[number] = sys.modules["numpy"].array(values, float if is_nudged else dtype)
        elif is_a(dtype, "pandas", "CategoricalDtype") and not all(
            is_missing(x) or x in dtype.categories for x in values
        ):
            raise ValueError("A value is not among the categories of its column.")
        else:
            columns[number] = pd.Series(values, index, dtype)
    if not is_frame(model):
        return pd.Series(columns[0], index, name=model.name)
    frame = pd.DataFrame(columns, index)
    frame.columns = model.columns
    return frame


def _file(file: DataFile) -> Any:
    """Its lines, under those that open it. What is not a line to a record is used whole."""
    lines = file.content.splitlines(keepends=True)
    is_document = file.content.lstrip()[:1] in b"[{<" and not file.name.endswith(".jsonl")
    if b"\0" in file.content or is_document or any(line.count(b'"') % 2 for line in lines):
        return file
    first = 1 + next((n for n, line in enumerate(lines) if not line.startswith(b"#")), 0)
    if len(lines) <= first + 1:
        return file
    end = lines[0][len(lines[0].rstrip(b"\r\n")) :]
    is_ended = lines[-1].endswith(end)

    def make(kept: list[bytes]) -> DataFile:
        content = b"".join(lines[:first]) + end.join(kept) + end * is_ended
        return file if content == file.content else replace(file, content=content, is_drawn=True)

    return Node([line.rstrip(b"\r\n") for line in lines[first:]], make)
