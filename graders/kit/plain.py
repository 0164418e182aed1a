"""Plain data: what is left of a result once it is only numbers, text, sequences, dicts, plots and
tables, which are arrays, series and frames."""

from __future__ import annotations

import hashlib
import io
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Mapping, MappingView, Set
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from json import JSONEncoder
from numbers import Integral, Real
from typing import Any

from .plot_reading import axes_of, read_plot
from .plots import Plot, plot_from
from .tables import (
    Decoder,
    Encoder,
    Item,
    as_text,
    encode_scalar,
    is_array,
    is_frame,
    is_table,
    is_tensor,
    untensored,
)

TOLERANCE = 1e-9
MAX_DEPTH = 100
MAX_ITEMS = 100_000
_DENSE_ITEMS = 10**7
_MAX_INT = 10**300
_AS_IS = frozenset({float, str, bool, type(None)})
SCALARS = _AS_IS | {int}
_NUMBERS = frozenset({int, float})
_to_json = JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not plain data. No expected result is ever opaque."""

    kind: str

    def __repr__(self) -> str:
        return f"<{self.kind}>"


def _only_numbers(items: list[Any]) -> bool:
    """Most lists are, and then they need no look at each item."""
    return _NUMBERS.issuperset(map(type, items)) and max(map(abs, items), default=0) < _MAX_INT


def _kind(value: Any) -> Any:
    return value.kind if type(value) is Opaque else type(value).__name__


def encode(value: Any, depth: int = 0, other: Item = _kind, raw: Item = as_text) -> Any:
    """Any value as JSON data. Fractions and numpy scalars become numbers.

    `other` names what is not plain data, and `raw` writes the bytes of a table.
    """
    kind = type(value)
    if kind in _AS_IS:
        return value
    if kind is int:
        return value if abs(value) < _MAX_INT else {"opaque": "int"}
    if depth >= MAX_DEPTH:
        return {"opaque": "…"}
    if kind is list and _only_numbers(value):
        return value[:MAX_ITEMS]
    if isinstance(value, tuple):
        return {"tuple": [encode(item, depth + 1, other, raw) for item in value]}
    if isinstance(value, (list, range, deque, MappingView, Iterator)):
        return [encode(item, depth + 1, other, raw) for item in islice(value, MAX_ITEMS)]  # type: ignore[arg-type]
    if isinstance(value, Mapping):
        pairs = value.items()
        return {
            "dict": [
                [encode(k, depth + 1, other, raw), encode(v, depth + 1, other, raw)]
                for k, v in pairs
            ]
        }

    def item(inner: Any) -> Any:
        return encode(inner, depth + 1, other, raw)

    if kind is Plot:
        return {"plot": item(value.as_data())}
    if (axes := axes_of(value)) is not None:
        return item(read_plot(axes))
    if is_tensor(value):
        return item(untensored(value))
    if is_table(value):
        return Encoder(item, raw).table(value)
    if hasattr(kind, "toarray") and value.shape[0] * value.shape[-1] <= _DENSE_ITEMS:
        return item(value.toarray())
    if scalar := encode_scalar(value, item):
        return scalar
    if hasattr(kind, "tolist"):
        return encode(value.tolist(), depth + 1, other, raw)
    if isinstance(value, Integral):
        return encode(int(value))
    if isinstance(value, (Real, Decimal)):
        return float(value)
    if isinstance(value, str):
        return "".join(value)
    return {"opaque": other(value)}


def identity(value: Any) -> str:
    """Text that two values share if they encode alike, however they print.

    A `repr` would not do: an array's leaves out its middle, and an object's holds its address.
    """
    return _to_json(encode(value, 0, _content, _fingerprint))


def _fingerprint(raw: Any) -> str:
    return hashlib.sha1(raw, usedforsecurity=False).hexdigest()


def _content(value: Any) -> Any:
    """An argument need not be plain data: it reaches the sandbox as a pickle."""
    if isinstance(value, Set):
        return sorted(map(identity, value))
    return value.kind if type(value) is Opaque else pickle.dumps(value, 5).hex()


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if is_table(value):
            return decode, (Encoder(encode, pickle.PickleBuffer).table(value),)
        return NotImplemented


def packed(args: Any) -> bytes:
    """For the sandbox to unpickle. Tables go as plain data: its pandas may be another version."""
    _Packer(stream := io.BytesIO(), 5).dump(args)
    return stream.getvalue()


def decode(data: Any, depth: int = 0) -> Any:
    """The value that `encode` described. Any other JSON data raises ValueError."""
    kind = type(data)
    if kind is str:
        return data.encode(errors="replace").decode()
    if kind in _AS_IS or (kind is int and abs(data) < _MAX_INT):
        return data
    if depth <= MAX_DEPTH:
        if kind is list:
            return data if _only_numbers(data) else [decode(item, depth + 1) for item in data]
        match data:
            case {"tuple": list(items)}:
                return tuple(decode(item, depth + 1) for item in items)
            case {"dict": list(pairs)}:
                try:
                    return {decode(k, depth + 1): decode(v, depth + 1) for k, v in pairs}
                except TypeError as error:
                    raise ValueError("malformed dict") from error
            case {"plot": content}:
                return plot_from(decode(content, depth + 1))
            case {"opaque": str(name)}:
                return Opaque(decode(name[:40]))
            case dict():
                return Decoder(lambda item: decode(item, depth + 1)).value(data)
    raise ValueError("not plain data")


def leaves(value: Any) -> list[Any]:
    """The scalars and the tables in a plain value, in order."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=repr)]
    if not isinstance(value, (list, tuple)):
        return [value]
    if SCALARS.issuperset(map(type, value)):
        return list(value)
    return [leaf for item in value for leaf in leaves(item)]


def tables_in(value: Any) -> list[Any]:
    parts = leaves(value)
    return [] if SCALARS.issuperset(map(type, parts)) else list(filter(is_table, parts))


def count(value: Any) -> int:
    """How many scalars it holds, in its tables too."""
    parts = leaves(value)
    if SCALARS.issuperset(map(type, parts)):
        return len(parts)
    return sum(int(part.size) if is_table(part) else 1 for part in parts)


def scalars(value: Any, most: int = 1000) -> list[Any]:
    """Its leaves, with the first `most` cells of each table in its place."""
    parts = leaves(value)
    if SCALARS.issuperset(map(type, parts)):
        return parts
    return [x for part in parts for x in (_cells(part, most) if is_table(part) else [part])]


def _cells(table: Any, most: int) -> Any:
    return (table if is_array(table) else table.iloc[:most].to_numpy(object)).flat[:most].tolist()


def with_tables(value: Any, changed: Callable[[Any], Any]) -> Any:
    """A copy in which each table is `changed`."""
    if type(value) in (list, tuple):
        return type(value)(with_tables(item, changed) for item in value)
    if type(value) is dict:
        return {key: with_tables(item, changed) for key, item in value.items()}
    return changed(value) if is_table(value) else value


def listed(value: Any) -> Any:
    """With lists in the place of its arrays and series."""
    return with_tables(value, lambda table: table if is_frame(table) else table.tolist())


def rounded(value: Any, digits: int) -> Any:
    """A plain value whose floats keep `digits` significant digits."""
    if isinstance(value, float):
        return float(f"{value:.{digits}g}")
    if isinstance(value, (list, tuple)):
        return type(value)(rounded(item, digits) for item in value)
    if isinstance(value, dict):
        return {key: rounded(item, digits) for key, item in value.items()}
    return value
