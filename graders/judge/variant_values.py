"""A variant's values as Python that defines them, and as they read in a statement."""

import math
from fractions import Fraction
from typing import Any

from graders.kit.tables import is_a

_WIDTH = 88
_KINDS = "numbers, text, lists, tuples, sets, dicts, numpy arrays and pandas tables"


class Unwritable(Exception):
    """A value has no literal that would give it back."""


def as_code(values: dict[str, Any]) -> str:
    """The imports that the values need, and an assignment for each."""
    imports: set[str] = set()
    lines = []
    for name, value in values.items():
        try:
            lines.append(f"{name} = {_wrapped(value, imports, _WIDTH - len(name) - 3)}")
        except Unwritable as error:
            raise Unwritable(f"{name} holds {error}. A variant can hold {_KINDS}") from None
        except RecursionError:
            raise Unwritable(f"{name} holds itself") from None
    return "\n".join([*sorted(imports), *lines])


def _wrapped(value: Any, imports: set[str], room: int) -> str:
    """Long rows of data get a line each."""
    whole = _literal(value, imports)
    if len(whole) <= room or type(value) not in (list, dict):
        return whole
    if isinstance(value, dict):
        rows = [f"{_literal(k, imports)}: {_literal(v, imports)}," for k, v in value.items()]
    else:
        rows = [f"{_literal(each, imports)}," for each in value]
    lines = rows[:1]
    is_flat = isinstance(value, list) and not any(isinstance(v, (list, tuple, dict)) for v in value)
    for row in rows[1:]:
        if is_flat and len(lines[-1]) + len(row) < _WIDTH - 4:
            lines[-1] += f" {row}"
        else:
            lines.append(row)
    return "\n    ".join([whole[0], *lines]) + f"\n{whole[-1]}"


def _literal(value: Any, imports: set[str]) -> str:
    if is_a(value, "numpy", "number", "bool_", "str_"):
        value = value.item()
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    if type(value) is complex:
        return f"complex({_literal(value.real, imports)}, {_literal(value.imag, imports)})"
    if type(value) is Fraction:
        imports.add("from fractions import Fraction")
        return repr(value)
    if type(value) is dict:
        pairs = (f"{_literal(k, imports)}: {_literal(v, imports)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if type(value) in (list, tuple, set):
        items = [_literal(each, imports) for each in value]
        if isinstance(value, set):
            return f"{{{', '.join(sorted(items))}}}" if items else "set()"
        inside = ", ".join(items)
        return f"[{inside}]" if isinstance(value, list) else f"({inside}{',' * (len(items) == 1)})"
    return _table(value, imports)


def _table(value: Any, imports: set[str]) -> str:
    if is_a(value, "numpy", "ndarray") and type(value).__name__ == "ndarray":
        if value.dtype.kind not in "biufcU":
            raise Unwritable(f"an array of {value.dtype}")
        imports.add("import numpy")
        shape = "" if value.size else f".reshape({value.shape})"
        return f"numpy.array({_wrapped(value.tolist(), imports, 60)}, dtype='{value.dtype}'){shape}"
    if not is_a(value, "pandas", "DataFrame", "Series"):
        raise Unwritable(f"a {type(value).__name__}")
    imports.add("import pandas")
    labels = value.index.tolist()
    index = "" if labels == list(range(len(value))) else f", index={_literal(labels, imports)}"
    if value.ndim == 1:
        name = "" if value.name is None else f", name={_literal(value.name, imports)}"
        items = _literal(value.tolist(), imports)
        code = f"pandas.Series({items}{index}{name}, dtype='{value.dtype}')"
    else:
        columns = _wrapped({name: own.tolist() for name, own in value.items()}, imports, 60)
        code = f"pandas.DataFrame({columns}{index})"
        made = _made(code, imports).dtypes
        if kinds := {n: str(kind) for n, kind in value.dtypes.items() if made[n] != kind}:
            code += f".astype({_literal(kinds, imports)})"
    if value.index.name is not None:
        code += f".rename_axis({_literal(value.index.name, imports)})"
    if not _made(code, imports).equals(value):
        raise Unwritable("a table whose labels or types are too unusual to be written out")
    return code


def _made(code: str, imports: set[str]) -> Any:
    scope: dict[str, Any] = {}
    exec("\n".join([*imports, f"made = {code}"]), scope)
    return scope["made"]


def as_text(value: Any) -> str:
    """Text is itself, a table is one of Markdown, and all else is as Python writes it."""
    if is_a(value, "pandas", "DataFrame"):
        table = value if value.index.tolist() == list(range(len(value))) else value.reset_index()
        rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
        cells = ([str(each).replace("|", "\\|") for each in row] for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    if isinstance(value, float):
        return str(float(f"{value:.15g}"))  # 6 * 0.1 reads 0.6
    return str(value.tolist() if hasattr(value, "tolist") else value)
