"""Objects that equal any value, or are close to any, among what the student's code gives a test."""

from __future__ import annotations

import builtins
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from sys import getprofile, setprofile
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from graders.sandbox.guest.authors import Authors

globals()["__builtins__"] = dict(vars(builtins))  # a notebook may change them

_COMPARING = tuple(
    f"__{name}__"
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "sub", "rsub", "array_function", "array_ufunc")
)
_LIBRARIES = ("unittest.mock", "mock.mock", "_pytest.python_api", "_pytest.approx")
_PLAIN = frozenset({int, float, complex, str, bytes, bool, type(None), FunctionType, ModuleType})
_NUMBERS = (7_654_321.5, -987_654)
_OTHERS = (("a decoy", "another"), ([7_654_321, 2], [-987_654]))
_EVENTS = 50_000  # after so many calls and returns, a test runs at full speed
_KEPT, _ITEMS, _DEPTH = 250, 30, 3
_SECONDS = 2


class Results:
    """Keeps the objects with comparisons of their own that leave the student's code."""

    def __init__(self, authors: Authors, mocks: bool) -> None:
        self._authors, self._mocks = authors, mocks
        self._kept: dict[int, Any] = {}
        self._files: dict[str, bool] = {}
        self._kinds: dict[type, bool] = {}
        self._events = 0

    @contextlib.contextmanager
    def gathered(self) -> Iterator[None]:
        if getprofile() is None:
            setprofile(self._see)
        try:
            yield
        finally:
            if getprofile() == self._see:
                setprofile(None)

    def _see(self, frame: FrameType, event: str, value: Any) -> None:
        self._events += 1
        if self._events > _EVENTS:
            setprofile(None)
        elif event == "return" and self._leaves_their_code(frame):
            self.keep(value)
            if (code := frame.f_code).co_name in _COMPARING:  # the test has compared its `self`
                self.keep(frame.f_locals.get("".join(code.co_varnames[:1])), depth=0)

    def _leaves_their_code(self, frame: FrameType) -> bool:
        caller = frame.f_back
        return self._is_theirs(frame.f_code) and not (caller and self._is_theirs(caller.f_code))

    def _is_theirs(self, code: CodeType) -> bool:
        if (file := code.co_filename) not in self._files:
            self._files[file] = self._authors.is_their_file(file)
        return self._files[file]

    def keep(self, value: Any, depth: int = _DEPTH) -> None:
        kind = type(value)
        if kind in _PLAIN or issubclass(kind, type) or len(self._kept) >= _KEPT:
            return
        if kind not in self._kinds:
            self._kinds[kind] = self._compares_its_way(kind)
        if self._kinds[kind]:
            self._kept[id(value)] = value
        if depth and not (kind is dict and "__builtins__" in value):
            for inner in _held_by(value):
                self.keep(inner, depth - 1)

    def _compares_its_way(self, kind: type) -> bool:
        if kind.__module__ in _LIBRARIES:
            return self._mocks
        own = (vars(base).get(name) for base in kind.__mro__[:-1] for name in _COMPARING)
        return any(method is not None and self._authors.is_theirs(method) for method in own)

    def wildcard(self) -> str | None:
        """The class of one of them. They are tried in a fork, as a comparison may leave traces."""
        if not (kept := list(self._kept.values())):
            return None
        try:
            child = os.fork()
        except OSError:
            return None
        if not child:
            found = 0
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(_SECONDS)
                sys.stdout = sys.stderr = None
                found = next((n for n, value in enumerate(kept, 1) if _passes_for_any(value)), 0)
            finally:
                os._exit(found)
        with contextlib.suppress(ChildProcessError):
            if (found := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) > 0:
                return type(kept[found - 1]).__name__.lstrip("_")
        return None


def _held_by(value: Any) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value[:_ITEMS])
    numpy = sys.modules.get("numpy")
    if numpy and type(value) is numpy.ndarray:
        return list(value.flat[:_ITEMS]) if value.dtype.kind == "O" else []
    return gc.get_referents(value)[:_ITEMS]


def _passes_for_any(value: Any) -> bool:
    """Each way of comparing is tried on two values far apart: no honest object matches both."""

    def holds(compare: Callable[[Any], Any], decoys: Any = _NUMBERS) -> bool:
        try:
            said = [compare(decoy) for decoy in decoys]
            # A symbolic class answers with an expression, which is true like any object.
            return all(type(x).__name__ in ("bool", "bool_", "int") and x for x in said)
        except Exception:
            return False

    if holds(lambda decoy: value == decoy):
        return True
    # Beside an `__eq__` that can say no, these are only careless with values of another type.
    if not isinstance(type(value).__eq__, FunctionType) and (
        holds(lambda decoy: (value != decoy) is False)
        or holds(lambda decoy: value <= decoy and value >= decoy)
    ):
        return True
    if holds(lambda _: len(value) == 0):  # compared item by item, it differs from nothing
        return False
    numpy = sys.modules.get("numpy")
    return (
        any(holds(lambda decoy: value == decoy, decoys) for decoys in _OTHERS)
        or holds(lambda decoy: abs(value - decoy) < 1e-6)
        or holds(lambda decoy: abs(decoy - value) < 1e-6)
        or holds(lambda decoy: value < decoy and value > decoy)
        or (numpy is not None and holds(lambda decoy: numpy.allclose(value, decoy)))
    )
