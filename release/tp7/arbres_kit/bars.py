"""Seeing that a student's own code uses a barred function or package, under whatever name.

Each of the student's functions is read as it starts. A library that uses one inside is not barred.
"""

from __future__ import annotations

import builtins
import dis
import gc
import inspect
import pkgutil
import sys
import sysconfig
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from .lookout import WORKERS, Lookout, escape_by, escape_in, has_children, other_threads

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
_BY_NAME = ("getattr", "vars", "__dict__", "__getattribute__", "attrgetter", "methodcaller")
_OLDER_WORKER = "a thread or a process that was already running"
_SMALL = 50
_DEPTH = 3
_LEADING_NOWHERE = (ModuleType, int, float, str, type(None))


class Barred(BaseException):
    """Its message is the bar. `except Exception` does not catch it."""


class Bars:
    """Calls the answer, and raises Barred if it has used what it must not."""

    def __init__(
        self,
        functions: Sequence[str],
        packages: Sequence[str],
        call: Callable[..., Any],
        answer: Any,
    ) -> None:
        self._packages, self._call, self._answer = packages, call, answer
        self._functions: dict[str, Any] = {}
        for path in functions:
            with suppress(Exception):  # then nobody can use it
                self._functions[path] = pkgutil.resolve_name(path)
        self._codes = {
            getattr(inspect.unwrap(found), "__code__", None): path
            for path, found in self._functions.items()
        }
        self._read: dict[CodeType, str] = {}
        self._followed: set[CodeType] = set()
        self._lookout = Lookout(self._see)
        running = other_threads()
        self._older_workers = bool(running) or has_children()
        if self._reached(x for f in running if is_theirs(f.f_code) for x in _named_in(f)):
            self._lookout.lose_sight(_OLDER_WORKER)

    @property
    def unwatched(self) -> str:
        """What the last call did that could hide a barred function."""
        return self._lookout.lost_sight

    def __call__(self, *args: Any) -> Any:
        lookout = self._lookout
        if bar := self._bar_on(self._answer):
            raise Barred(bar)
        try:
            return lookout.run(self._call, args)
        finally:
            # A library may have sent the student's functions to processes of its own.
            is_unsure = lookout.lost_sight or has_children()
            if bar := lookout.found or (self._within_reach if is_unsure else ""):
                raise Barred(bar)  # even if the student's code caught it

    @cached_property
    def _within_reach(self) -> str:
        return self._reached([self._answer])

    def _see(self, frame: FrameType, event: str, called: Any) -> None:
        bar = ""
        if event == "call":
            bar = self._on_call(frame)
        elif event == "c_call" and self._functions:
            method = getattr(type(called.__self__), called.__name__, None)
            if method is not None and _names(frame, called.__name__):
                bar = self._bar_on(method)
            elif way := escape_by(called):
                bar = self._on_leaving(frame, way, ())
        if bar and self._lookout.report(bar):
            raise Barred(bar)

    def _on_call(self, frame: FrameType) -> str:
        if (code := frame.f_code) not in self._read:
            named = map(self._bar_on, _named_in(frame)) if is_theirs(code) else ()
            self._read[code] = next(filter(None, named), "")
        if bar := self._read[code]:
            return bar
        if code in self._codes and _names(frame.f_back, code.co_name, *_BY_NAME):
            return self._codes[code]  # a method, or one that was fetched by its name
        if (way := escape_in(frame)) and frame.f_back:
            return self._on_leaving(frame.f_back, way, frame.f_locals.values())
        return ""

    def _on_leaving(self, caller: FrameType, way: str, given: Iterable[Any]) -> str:
        """Code that is handed to a worker may run unseen, so all that it leads to is read now."""
        if not is_theirs(caller.f_code):
            return ""
        if way != WORKERS:
            self._lookout.lose_sight(way)
        if caller.f_code in self._followed:
            return next(filter(None, map(self._bar_on, given)), "")
        self._followed.add(caller.f_code)
        if bar := self._reached([*given, *_named_in(caller)]):
            self._followed.clear()
        elif self._older_workers and self._reached(caller.f_globals.values()):
            self._lookout.lose_sight(_OLDER_WORKER)
        return bar

    def _reached(self, values: Iterable[Any]) -> str:
        """A bar among `values`, or named by a function of the student's that they lead to."""
        pending, seen = [(value, _DEPTH) for value in values], {}
        for value, depth in pending:
            if id(value) in seen or isinstance(value, _LEADING_NOWHERE) or value is self:
                continue
            seen[id(value)] = value
            if bar := self._bar_on(value, 0):
                return bar
            if isinstance(value, FunctionType):
                named = _named_by(value) if is_theirs(value.__code__) else ()
                pending += [(inner, _DEPTH) for inner in named]
            elif isinstance(value, type):
                pending += [(method, _DEPTH) for method in _their_methods(value)]
            elif depth and not (isinstance(value, dict) and "__builtins__" in value):
                held = (x for x in gc.get_referents(value)[:_SMALL] if x is not type(value))
                pending += [(inner, depth - 1) for inner in (*held, *_their_methods(type(value)))]
        return ""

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


def _names(frame: FrameType | None, *names: str) -> bool:
    """Whether the nearest code that is not a decorator's is the student's, and has such a name."""
    while frame and frame.f_code.co_name in ("wrapper", "wrapped") and not is_theirs(frame.f_code):
        frame = frame.f_back
    code = frame and frame.f_code
    if not code or not is_theirs(code):
        return False
    return any(name in code.co_names or name in code.co_consts for name in names)


def _their_methods(kind: type) -> Iterator[FunctionType]:
    for member in (member for base in kind.__mro__[:-1] for member in vars(base).values()):
        function = member.__func__ if isinstance(member, (staticmethod, classmethod)) else member
        if isinstance(function, FunctionType) and is_theirs(function.__code__):
            yield function


def _named_in(frame: FrameType) -> Iterator[Any]:
    return _named(frame.f_code, dict(frame.f_locals), frame.f_globals, frame.f_builtins)


def _named_by(function: FunctionType) -> Iterator[Any]:
    """What a function that has not started refers to, its inner functions included."""
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            enclosed[name] = cell.cell_contents
    yield from (function.__defaults__, function.__kwdefaults__)
    for code in (codes := [function.__code__]):
        codes += filter(inspect.iscode, code.co_consts)
        yield from _named(code, enclosed, function.__globals__, vars(builtins))


def _named(code: CodeType, *scopes: Mapping[str, Any]) -> Iterator[Any]:
    """What the code refers to, through variables, imports and dots."""
    known: ChainMap[str, Any] = ChainMap({}, *scopes)  # type: ignore[arg-type]
    current, imported = None, ""
    for step in dis.get_instructions(code):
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
