"""Seeing that a student's own code uses a barred function or package, under whatever name.

Each of the student's functions is read as it starts. A library that uses one inside is not barred.
"""

from __future__ import annotations

import dis
import gc
import inspect
import pkgutil
import sys
import sysconfig
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

DRIVE_FILE = "<drive>"
_NOT_THEIRS = (
    sysconfig.get_path("stdlib"),
    __file__.removesuffix("bars.py"),
    __file__.replace("kit/bars.py", "sandbox/"),  # a stand-in holds all of the notebook's names
    __file__.replace("kit/bars.py", "student/"),  # in a release, they share the kit's folder
    "<frozen",
    DRIVE_FILE,
)
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FAST", "LOAD_DEREF")
_SMALL = 50


class Barred(BaseException):
    """Its message is the bar. `except Exception` does not catch it."""


class Bars:
    def __init__(self, functions: Sequence[str], packages: Sequence[str]) -> None:
        self._packages = packages
        self._functions: dict[str, Any] = {}
        for path in functions:
            with suppress(ImportError, AttributeError):  # then nobody can use it
                self._functions[path] = pkgutil.resolve_name(path)
        self._codes = {
            getattr(inspect.unwrap(found), "__code__", None): path
            for path, found in self._functions.items()
        }
        self._read: dict[CodeType, str] = {}
        self._used = ""

    def around(self, call: Callable[..., Any], answer: Any) -> Callable[..., Any]:
        def watched(*args: Any) -> Any:
            self._used, before = self._bar_on(answer), sys.getprofile()
            sys.setprofile(self._see)
            try:
                return None if self._used else call(*args)
            finally:
                sys.setprofile(before)
                if self._used:  # even if the student's code caught it
                    raise Barred(self._used)

        return watched

    def _see(self, frame: FrameType, event: str, called: Any) -> None:
        bar = ""
        if event == "call":
            if (code := frame.f_code) not in self._read:
                named = map(self._bar_on, _named(frame)) if is_theirs(code) else ()
                self._read[code] = next(filter(None, named), "")
            bar = self._read[code]
            if not bar and code in self._codes and _names(frame.f_back, code.co_name):
                bar = self._codes[code]  # a method, or one that was fetched by its name
        elif event == "c_call" and self._functions:
            method = getattr(type(called.__self__), called.__name__, None)
            if method is not None and _names(frame, called.__name__):
                bar = self._bar_on(method)
        if bar:
            self._used = bar
            raise Barred(bar)

    def _bar_on(self, value: Any, depth: int = 2) -> str:
        for path, function in self._functions.items():
            if value is function or (isinstance(value, type) and function in value.__mro__):
                return path
        module = getattr(value, "__module__", None) if callable(value) else None
        if isinstance(value, (ModuleType, _Import)):
            module = value.__name__
        for package in self._packages:
            if f"{module}.".startswith(f"{package}."):
                return package
        if depth and not isinstance(value, (ModuleType, type, FunctionType)):
            held = gc.get_referents(value)  # as by a partial, a list or a dictionary
            inner = (self._bar_on(x, depth - 1) for x in held[:_SMALL] if x is not type(value))
            return next(filter(None, inner), "")
        return ""


class _Import:
    def __init__(self, name: str) -> None:
        self.__name__ = name


def is_theirs(code: CodeType) -> bool:
    return "-packages" not in code.co_filename and not code.co_filename.startswith(_NOT_THEIRS)


def _names(frame: FrameType | None, name: str) -> bool:
    """Whether the nearest code that is not a decorator's is the student's, and has that name."""
    while frame and frame.f_code.co_name in ("wrapper", "wrapped") and not is_theirs(frame.f_code):
        frame = frame.f_back
    code = frame and frame.f_code
    return bool(code and is_theirs(code) and name in (*code.co_names, *code.co_consts))


def _named(frame: FrameType) -> Iterator[Any]:
    """What its code refers to, through variables, imports and dots."""
    known: ChainMap[str, Any] = ChainMap(
        {}, dict(frame.f_locals), frame.f_globals, frame.f_builtins
    )
    current, imported = None, ""
    for step in dis.get_instructions(frame.f_code):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if step.opname.startswith("STORE_FAST"):
            known[names[0]] = current
        if step.opname.startswith(_LOADS) or step.opname == "STORE_FAST_LOAD_FAST":
            yield from map(known.get, names[:-1])
            current = known.get(names[-1])
        elif step.opname == "IMPORT_NAME":
            yield _Import(imported := step.argval)
            current = sys.modules.get(imported.partition(".")[0])
        elif step.opname == "IMPORT_FROM":
            yield _Import(f"{imported}.{step.argval}")
            module = sys.modules.get(imported)
            current = _attribute(module, step.argval) or _attribute(current, step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            current = _attribute(current, step.argval)
        elif step.opname not in ("EXTENDED_ARG", "PUSH_NULL", "SWAP", "POP_TOP"):
            current = None
        yield current


def _attribute(owner: Any, name: str) -> Any:
    """Without running any code of the owner's. Only what could be barred, or lead to it."""
    found = inspect.getattr_static(owner, name, None)
    return found if callable(found) or isinstance(found, (ModuleType, dict, list)) else None
