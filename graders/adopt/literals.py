"""The arguments of a call, as code and as a digest."""

import ast
import hashlib
from typing import Any

from graders.kit.plain import count, identity
from graders.kit.tables import is_array

_LONGEST = 400
_USUAL_DTYPES = ("int64", "float64", "bool")


def literal(args: tuple[Any, ...]) -> str:
    """Code that gives these arguments, with numpy as `np`; nothing if they need more than that."""
    try:
        text = _written(args) if count(args) < _LONGEST else ""
    except (ValueError, SyntaxError, RecursionError):
        return ""
    return text if len(text) <= _LONGEST else ""


def _written(value: Any) -> str:
    kind = type(value)
    if kind in (list, tuple):
        items = ", ".join(map(_written, value))
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if kind is dict:
        return f"{{{', '.join(f'{_written(k)}: {_written(v)}' for k, v in value.items())}}}"
    if kind is set and value:
        return f"{{{', '.join(sorted(map(_written, value)))}}}"
    if is_array(value) and value.size and value.dtype.kind in "biufU":
        is_usual = value.dtype.kind == "U" or str(value.dtype) in _USUAL_DTYPES
        dtype = "" if is_usual else f', dtype="{value.dtype}"'
        return f"np.array({_written(value.tolist())}{dtype})"
    if kind.__module__ == "numpy" and value.shape == () and value.dtype.kind in "biufU":
        return _written(value.item())
    if isinstance(value, float) and repr(value) in ("nan", "inf", "-inf"):
        return f'float("{value}")'
    if type(ast.literal_eval(repr(value))) is not kind:
        raise ValueError(kind)
    return repr(value)


def digest(value: Any) -> str:
    """The same for the same data in any process. A function is known only by its name."""
    return hashlib.sha256(identity(_comparable(value)).encode()).hexdigest()[:16]


def _comparable(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return list(map(_comparable, value))
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    return getattr(value, "__name__", "") if callable(value) else value
