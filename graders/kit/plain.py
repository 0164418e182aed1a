"""Plain data: what is left of a result once it is only numbers, text, sequences and dicts."""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Mapping, MappingView, Set
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from json import JSONEncoder
from numbers import Integral, Real
from typing import Any

TOLERANCE = 1e-9
MAX_DEPTH = 100
MAX_ITEMS = 100_000
_MAX_INT = 10**300
_AS_IS = frozenset({float, str, bool, type(None)})
_SCALARS = _AS_IS | {int}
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


def encode(value: Any, depth: int = 0, other: Callable[[Any], Any] = _kind) -> Any:
    """Any value as JSON data. Arrays become lists; fractions and numpy scalars become numbers."""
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
        return {"tuple": [encode(item, depth + 1, other) for item in value]}
    if isinstance(value, (list, range, deque, MappingView, Iterator)):
        return [encode(item, depth + 1, other) for item in islice(value, MAX_ITEMS)]  # type: ignore[arg-type]
    if isinstance(value, Mapping):
        pairs = value.items()
        return {
            "dict": [[encode(k, depth + 1, other), encode(v, depth + 1, other)] for k, v in pairs]
        }
    if hasattr(kind, "tolist"):
        return encode(value.tolist(), depth + 1, other)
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
    return _to_json(encode(value, 0, _content))


def _content(value: Any) -> Any:
    """An argument need not be plain data: it reaches the sandbox as a pickle."""
    if isinstance(value, Set):
        return sorted(map(identity, value))
    return value.kind if type(value) is Opaque else pickle.dumps(value, 5).hex()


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
            case {"opaque": str(name)}:
                return Opaque(decode(name[:40]))
    raise ValueError("not plain data")


def same(got: Any, expected: Any, scale: Any = 1.0, tolerance: float = TOLERANCE) -> bool:
    """Whether two plain values agree, within `tolerance` of the larger of `expected` and `scale`.

    Lists and tuples are alike. `scale` is a number, or a sequence with one scale per item.
    """
    if got == expected:
        return True
    if isinstance(expected, (int, float)):
        return isinstance(got, (int, float)) and (
            abs(got - expected) / tolerance < max(abs(expected), _least(scale))
        )
    if isinstance(expected, (list, tuple)):
        if not isinstance(got, (list, tuple)) or len(got) != len(expected):
            return False
        if not isinstance(scale, (list, tuple)) or len(scale) != len(expected):
            scale = [_least(scale)] * len(expected)
        return all(map(same, got, expected, scale, [tolerance] * len(expected)))
    if isinstance(expected, dict):
        return (
            isinstance(got, dict)
            and got.keys() == expected.keys()
            and all(same(got[key], item, scale, tolerance) for key, item in expected.items())
        )
    return False


def _least(scale: Any) -> Any:
    return min(map(_least, scale), default=1.0) if isinstance(scale, (list, tuple)) else scale


def leaves(value: Any) -> list[Any]:
    """The scalars in a plain value, in order."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=repr)]
    if not isinstance(value, (list, tuple)):
        return [value]
    if _SCALARS.issuperset(map(type, value)):
        return list(value)
    return [leaf for item in value for leaf in leaves(item)]


def rounded(value: Any, digits: int) -> Any:
    """A plain value whose floats keep `digits` significant digits."""
    if isinstance(value, float):
        return float(f"{value:.{digits}g}")
    if isinstance(value, (list, tuple)):
        return type(value)(rounded(item, digits) for item in value)
    if isinstance(value, dict):
        return {key: rounded(item, digits) for key, item in value.items()}
    return value
