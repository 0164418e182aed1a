"""Sending a course's own functions to a process that cannot import them."""

import functools
import io
import marshal
import sys
from types import CodeType
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # with its file's name, by which its source is found
            return marshal.loads, (marshal.dumps(value),)
        # A cached function is otherwise looked up by its name.
        if hasattr(type(value), "cache_info") and _is_the_courses(value.__module__):
            return functools.cache, (value.__wrapped__,)
        return super().reducer_override(value)


def _is_the_courses(module: str) -> bool:
    by_value = cloudpickle.list_registry_pickle_by_value()
    return module in ("__main__", *by_value) or module not in sys.modules


def with_its_code(value: object) -> bytes:
    """A pickle, which holds the code of a notebook and of the modules registered to go by value."""
    _Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()
