"""Arrays, series and frames as plain data, and back. numpy and pandas load only when one comes."""

from __future__ import annotations

import base64
import datetime
import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

MAX_BYTES = 2**28
MAX_ROWS = 2**25
MAX_COLUMNS = 5000
_RAW = re.compile(r"[<>|](b1|[iu][1248]|f[248]|c8|c16|[mM]8(\[\w{1,2}\])?)")
_EXTENSION = re.compile(r"U?Int\d\d?|Float\d\d|boolean|str|string|period\[[\w-]+\]|interval")
_ZONE = re.compile(r"(?!dateutil)[\w+:-]+(/[\w+-]+){0,2}")

Item = Callable[[Any], Any]


def is_a(value: Any, module: str, *kinds: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and any(isinstance(value, getattr(loaded, k, ())) for k in kinds)


def is_array(value: Any) -> bool:
    return is_a(value, "numpy", "ndarray")


def is_frame(value: Any) -> bool:
    return is_a(value, "pandas", "DataFrame")


def is_labelled(value: Any) -> bool:
    return is_a(value, "pandas", "DataFrame", "Series")


def is_table(value: Any) -> bool:
    return (is_array(value) and value.ndim > 0) or is_labelled(value)


def is_tensor(value: Any) -> bool:
    return is_a(value, "torch", "Tensor")


def untensored(tensor: Any) -> Any:
    """A tensor of torch's as an array, or as a number if it has no dimension."""
    tensor = tensor.detach().cpu()
    if tensor.ndim:
        with suppress(TypeError, RuntimeError):  # numpy lacks some of torch's types
            return tensor.numpy()
        with suppress(ImportError):
            return import_module("numpy").array(tensor.tolist())
    return tensor.tolist()


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float) and math.isnan(value)


def as_text(raw: Any) -> str:
    return base64.b64encode(raw).decode()


@dataclass(frozen=True)
class Encoder:
    item: Item
    """Encodes an object that a table holds."""
    raw: Item = as_text
    """Encodes a buffer of numbers."""

    def table(self, value: Any) -> Any:
        if is_array(value):
            return self._array(value)
        if not is_frame(value):
            return {
                "series": [self._index(value.index), self.item(value.name), self._column(value)]
            }
        if value.shape[1] > MAX_COLUMNS:
            return {"opaque": f"DataFrame {value.shape}"}
        columns = [self._column(column) for _, column in value.items()]
        return {"frame": [self._index(value.index), self._index(value.columns), columns]}

    def _array(self, array: Any) -> Any:
        np = sys.modules["numpy"]
        if array.nbytes > MAX_BYTES or max(array.shape) > MAX_ROWS:
            return {"opaque": f"array {array.shape}"}
        if hasattr(array, "mask") and np.any(array.mask):
            array = array.astype(float if array.dtype.kind in "biuf" else object).filled(np.nan)
        array = np.ascontiguousarray(array)
        if array.dtype.kind == "f" and array.itemsize > 8:
            array = array.astype(float)
        flat, shape = array.reshape(-1), list(array.shape)
        if _RAW.fullmatch(array.dtype.str):
            return {"array": [array.dtype.str, shape, self.raw(flat.view("u1").data)]}
        kind = "U" if array.dtype.kind == "U" else "O"
        return {"array": [kind, shape, list(map(self.item, flat.tolist()))]}

    def _column(self, values: Any) -> Any:
        """Of a series, or of an index with one level."""
        dtype, held = values.dtype, values.array
        if is_a(dtype, "numpy", "dtype"):
            return self._array(values.to_numpy())
        if dtype.name == "category":
            return {
                "category": [self._array(held.codes), self._index(held.categories), held.ordered]
            }
        if zone := getattr(dtype, "tz", None):
            return {"zoned": [self._array(held.tz_convert(None).to_numpy()), str(zone)]}
        name = "interval" if dtype.name.startswith("interval") else dtype.name
        return {"extension": [self._array(values.to_numpy(dtype=object)), name]}

    def _index(self, index: Any) -> Any:
        names = list(map(self.item, index.names))
        if is_a(index, "pandas", "RangeIndex"):
            return {"range": [names, index.start, index.stop, index.step]}
        levels = [self._column(index.get_level_values(n)) for n in range(index.nlevels)]
        return {"levels": [names, levels, getattr(index, "freqstr", None)]}


def encode_scalar(value: Any, item: Item) -> Any:
    """The dates, spans and missing values that tables hold. None for any other value."""
    if is_a(value, "numpy", "datetime64", "timedelta64"):
        return item(value.astype(f"{value.dtype.kind}8[us]").item())
    if is_missing(value):
        return {"missing": "NA" if type(value).__name__ == "NAType" else "NaT"}
    if isinstance(value, datetime.datetime):
        return {"datetime": value.isoformat(timespec="microseconds")}
    if isinstance(value, datetime.date):
        return {"date": value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"timedelta": [value.days, value.seconds, value.microseconds]}
    if is_a(value, "pandas", "Interval"):
        return {"interval": [item(value.left), item(value.right), value.closed]}
    if is_a(value, "pandas", "Period"):
        return {"period": [value.ordinal, value.freqstr]}
    return None


@dataclass(frozen=True)
class Decoder:
    """What it reads may be anything at all. What it builds is about as large as that."""

    item: Item

    def value(self, data: Any) -> Any:
        try:
            return self._value(data)
        except ImportError:
            raise
        except Exception as error:  # numpy and pandas refuse in many ways
            raise ValueError("not plain data") from error

    def _value(self, data: Any) -> Any:
        match data:
            case {"array": _}:
                return self._array(data)
            case {"datetime": str(text)}:
                return datetime.datetime.fromisoformat(text)
            case {"date": str(text)}:
                return datetime.date.fromisoformat(text)
            case {"timedelta": [int(days), int(seconds), int(microseconds)]}:
                return datetime.timedelta(days, seconds, microseconds)
            case {"missing": "NA" | "NaT" as name}:
                return getattr(_pandas(), name)
            case {"interval": [left, right, str(closed)]}:
                ends = [self.item(left), self.item(right)]
                dated = isinstance(ends[0], datetime.datetime)
                return _pandas().Interval(
                    *(map(_pandas().Timestamp, ends) if dated else ends), closed
                )
            case {"period": [int(ordinal), str(frequency)]} if abs(ordinal) < 2**40:
                return _pandas().Period(ordinal=ordinal, freq=frequency[:20])
            case {"series": [index, name, column]}:
                return self._series(column, self._index(index)).rename(self.item(name))
            case {"frame": [index, titles, list(columns)]} if len(columns) <= MAX_COLUMNS:
                rows = self._index(index)
                places = _pandas().RangeIndex(len(rows))
                held = {n: self._series(column, places) for n, column in enumerate(columns)}
                frame = _pandas().DataFrame(held, index=places)
                frame.index, frame.columns = rows, self._index(titles)
                return frame
        raise ValueError

    def _array(self, data: Any) -> Any:
        np = import_module("numpy")
        kind, shape, content = data["array"]
        if not 0 < len(shape) <= 32 or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError
        if math.prod(max(n, 1) for n in shape) > (MAX_BYTES if all(shape) else 2**16):
            raise ValueError
        if kind in ("O", "U") and isinstance(content, list):
            flat = np.fromiter(map(self.item, content), object, len(content))
            # Each text takes the room of the longest.
            if kind == "U" and 4 * len(flat) * max(map(len, flat), default=0) <= MAX_BYTES // 16:
                flat = flat.astype(str)
        elif _RAW.fullmatch(kind):
            raw = base64.b64decode(content) if isinstance(content, str) else memoryview(content)
            flat = np.frombuffer(raw, "u1") != 0 if "b" in kind else np.frombuffer(raw, kind).copy()
        return flat.reshape(shape)

    def _column(self, data: Any) -> Any:
        pd = _pandas()
        match data:
            case {"category": [codes, categories, bool(ordered)]}:
                return pd.Categorical.from_codes(
                    self._array(codes), self._index(categories), ordered
                )
            case {"zoned": [moments, str(zone)]}:
                in_utc = pd.DatetimeIndex(self._array(moments), tz="UTC")
                return (in_utc.tz_convert(zone) if _ZONE.fullmatch(zone) else in_utc).array
            case {"extension": [items, str(name)]}:
                known = _EXTENSION.fullmatch(name) and (name != "str" or pd.__version__[:2] != "2.")
                return pd.array(self._array(items), dtype=name) if known else self._array(items)
        return self._array(data)

    def _series(self, column: Any, index: Any) -> Any:
        values = self._column(column)
        if values.shape != index.shape:
            raise ValueError
        return _pandas().Series(values, index, dtype=values.dtype, copy=False)

    def _index(self, data: Any) -> Any:
        pd = _pandas()
        match data:
            case {"range": [[name], int(start), int(stop), int(step)]}:
                if len(range(start, stop, step)) <= MAX_ROWS and max(abs(start), abs(stop)) < 2**62:
                    return pd.RangeIndex(start, stop, step, name=self.item(name))
            case {"levels": [list(names), list(levels), frequency]} if len(levels) <= 32:
                built = [pd.Index(c, dtype=c.dtype) for c in map(self._column, levels)]
                index = built[0] if len(built) == 1 else pd.MultiIndex.from_arrays(built)
                if isinstance(frequency, str) and is_a(index, "pandas", "DatetimeIndex"):
                    with suppress(ValueError):  # a calendar of one's own has no name
                        index = pd.DatetimeIndex(index, freq=frequency[:20])
                return index.set_names(list(map(self.item, names)))
        raise ValueError


def _pandas() -> Any:
    return import_module("pandas")
