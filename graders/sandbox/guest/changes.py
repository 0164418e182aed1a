"""What a cell changes in IPython, in the builtins and in the helpers that tests assert with."""

from __future__ import annotations

import builtins
import contextlib
import re
import sys
from collections.abc import Iterator, Mapping
from copy import deepcopy
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter, is_
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from graders.sandbox.guest.authors import Authors, methods_of, same_code
from graders.sandbox.watch import Watch

globals()["__builtins__"] = dict(vars(builtins))  # a notebook may change them

_ASSERTING = frozenset(
    """builtins cmath doctest math nose nose.tools numpy numpy.linalg numpy.testing operator
    numpy.testing._private.utils pandas.testing pandas._testing pandas._testing.asserters pytest
    torch.testing unittest unittest.case""".split()  # noqa: SIM905
)
BARS = ("graders.kit.bars", "graders.kit.lookout", "graders.kit.trial")
_OURS = ("calls", "channel", "changes", "outputs", "shell", "watcher", "wildcards", "worker")
_MODULES = _ASSERTING.union(BARS, (f"graders.sandbox.guest.{name}" for name in _OURS))
# The shell sets some of these for each cell, and no test passes by the others.
_FREE = ("_", "__", "___", "breakpoint", "display", "exit", "get_ipython", "help", "input", "print")
_SHELL_PARTS = ("compile", "displayhook", "events", "input_transformer_manager", "outputs")
_PURE = frozenset(
    "abs all any divmod isinstance len max min pow round sorted sum".split()  # noqa: SIM905
)
_SAMPLES: list[tuple[Any, ...]] = [(x,) for x in (-2.5, 0.001, 7.25, [3, 0, -2], [1, 4], [0])]
_SAMPLES += [(1.25, 3), (1, 1.001), (3, 3), (1, str)]
_ABSENT = object()
_code_of = attrgetter("__code__")


class Place:
    """A namespace as it was: a module's, a class's or an object's."""

    def __init__(self, label: str, names: Mapping[str, Any], behind: Any = None) -> None:
        """`behind` supplies the names that it does not hold, as an object's class does."""
        self.label, self.names, self._behind = label, names, behind
        self._before = dict(names)
        self._functions = [value for value in self._before.values() if type(value) is FunctionType]
        self._codes = list(map(_code_of, self._functions))
        self.is_intact = False
        """Whether `changes` has found it as it was."""

    def changes(self) -> Iterator[Change]:
        if not (same_codes := all(map(is_, map(_code_of, self._functions), self._codes))):
            codes = dict(zip(self._functions, self._codes))
            for name, value in self._before.items():
                if type(value) is FunctionType and value.__code__ is not codes[value]:
                    yield Change(self, name, value, value, codes[value])
        now = self.names
        if len(now) == len(self._before) and all(map(is_, now.values(), self._before.values())):
            self.is_intact = same_codes
            return
        for name, new in list(now.items()):
            old = self._before.get(name, _ABSENT)
            if old is not new:
                old = getattr(self._behind, name, None) if old is _ABSENT and self._behind else old
                if old is not new and (callable(old) or type(old) is ModuleType):
                    yield Change(self, name, old, new)


class Change:
    def __init__(self, place: Place, name: str, old: Any, new: Any, code: Any = None) -> None:
        self.place, self.name, self.old, self.new = place, name, old, new
        self.code = code
        """The code that the function had, if only that was replaced."""
        self.subject = f"{place.label}.{name}".removeprefix(".")

    def stands(self) -> bool:
        is_there = self.place.names.get(self.name) is self.new
        return is_there and (self.code is None or self.new.__code__ is not self.code)


class Changes:
    """The namespaces before a cell, and those of the modules that it imports, as they load."""

    def __init__(self, shell: Any, authors: Authors, watch: Watch, last: Changes | None) -> None:
        """`last` are those of the cell just before: what it left intact is not copied again."""
        self._intact = {k: p for k, p in last._kept.items() if p.is_intact} if last else {}
        self._kept: dict[tuple[str, int], Place] = {}
        self._owners: list[Any] = []  # so that no other object takes the id of one
        self._shell, self._authors, self._helpers = shell, authors, watch.helpers
        self._watched = _MODULES | watch.side_modules
        self._places = [self._place(*found) for found in _shell_parts(shell)]
        self._first = {name: sys.modules[name] for name in self._watched if name in sys.modules}
        for name, module in self._first.items():
            self._add(name, module)
        self._intact.clear()
        self._given = {name: shell.user_ns.get(name, _ABSENT) for name in watch.helpers}
        self._places.append(Place("", _Some(shell.user_ns, watch.helpers), builtins))
        for name, value in self._given.items():
            if type(value) is type and value.__module__ == "__main__":
                self._places.append(Place(name, vars(value)))
            elif _has_asserts(value):
                self._places.append(Place(name, vars(value), type(value)))
        self._files = _dates(authors, watch.side_modules)

    def _place(self, label: str, owner: Any, behind: Any = None) -> Place:
        key = label, id(owner)
        known = self._intact.pop(key, None)
        place = self._kept[key] = known or Place(label, vars(owner), behind)
        place.is_intact = False
        self._owners.append(owner)
        return place

    def _add(self, name: str, module: Any) -> None:
        if type(module) is not ModuleType:
            return
        self._places.append(self._place(name, module))
        if name not in _ASSERTING or name == "unittest.case":
            for key, kind in list(vars(module).items()):
                if type(kind) is type and kind.__module__ == name:
                    self._places.append(self._place(f"{name}.{key}", kind))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """As a finder of `sys.meta_path`, it sees a module before the cell can change it."""
        if name not in self._watched or name in sys.builtin_module_names:
            return None
        spec = PathFinder.find_spec(name, path, target)
        loader: Any = spec and spec.loader
        if not (spec and loader and spec.has_location):
            return None

        def exec_module(module: ModuleType) -> None:
            del loader.exec_module
            self._places = [p for p in self._places if p.names is not vars(module)]  # a reload
            loader.exec_module(module)
            self._add(name, sys.modules.get(name))

        loader.exec_module = exec_module
        return spec

    def made(self, source: str) -> list[Change]:
        """Those that are the student's doing. `source` is the cell's, or empty for a test."""
        found = [change for place in self._places for change in place.changes()]
        for name, old in self._given.items():  # the cell that imports a helper may be unlocked
            new = self._shell.user_ns.get(name)
            if old is _ABSENT and name not in vars(builtins) and new is not None:
                found.append(Change(Place("", _Some(self._shell.user_ns, {name})), name, None, new))
        return [change for change in found if self._is_their_doing(change, source)]

    def replaced_modules(self, is_test: bool) -> Iterator[str]:
        """Those for which the student has put a file or an object of their own."""
        for name in self._watched.intersection(sys.modules):
            module = sys.modules[name]
            if module is not None and module is not self._first.get(name):
                is_imported = getattr(getattr(module, "__spec__", None), "name", "") == name
                if self._authors.is_theirs(module) if is_imported else not is_test:
                    yield name
        for name, date in _dates(self._authors, frozenset(self._files)).items():
            if date != self._files[name] and not is_test:
                yield name

    def _is_their_doing(self, change: Change, source: str) -> bool:
        old, new, name, is_global = change.old, change.new, change.name, not change.place.label
        if name in _FREE or (_is_copy(change) and not self._authors.is_theirs(old)):
            return False
        if type(new) is type and new is vars(builtins).get(name):
            return False  # such as `np.bool = bool`, which old code needs
        if is_global and not callable(new) and callable(old) and not _has_asserts(old):
            return False  # such as `sum = 0`, by which no test passes
        if self._authors.is_theirs(new):
            return not _agree(old, new)
        if not source:
            return False
        if type(new).__module__ == "unittest.mock" or type(new) is SimpleNamespace:
            return True
        if is_global and not callable(new):
            return False
        if old is None or (is_global and getattr(new, "__name__", "") == name):
            return False
        # A library may install hooks of its own, as `rich` does, but the cell may not for it.
        is_assigned = re.search(rf"""\b{name}\s*=[^=]|\bas\s+{name}\b|setattr""", source)
        return bool(is_assigned) and not _agree(old, new)


def _has_asserts(value: Any) -> bool:
    """As a `unittest.TestCase` has."""
    return hasattr(type(value), "assertEqual")


def _is_copy(change: Change) -> bool:
    """As when a student has pasted the course's cell."""
    old, new = change.old, change.new
    if type(old) is not type(new):
        return False
    if type(old) is type:
        before, after = methods_of(old), methods_of(new)
        is_alike = old.__bases__ == new.__bases__ and len(before) == len(after)
        return is_alike and all(map(_same_function, before, after))
    if type(old) is FunctionType:
        return _same_function(old, new, change.code)
    return _has_asserts(old) and not any(map(callable, vars(new).values()))


def _same_function(old: FunctionType, new: FunctionType, old_code: Any = None) -> bool:
    is_same = same_code(old_code or old.__code__, new.__code__)
    return is_same and repr(old.__defaults__) == repr(new.__defaults__)


class _Some(Mapping[str, Any]):
    """A live view on some of a dictionary's keys."""

    def __init__(self, whole: dict[str, Any], keys: Any) -> None:
        self._whole, self._keys = whole, keys

    def __getitem__(self, key: str) -> Any:
        return self._whole[key]

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._keys if key in self._whole)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _shell_parts(shell: Any) -> Iterator[tuple[str, Any, Any]]:
    owners = {"IPython": shell, **{f"IPython.{n}": getattr(shell, n) for n in _SHELL_PARTS}}
    for label, owner in owners.items():
        yield label, owner, type(owner)
        for kind in type(owner).__mro__:
            if kind.__module__.startswith(("IPython.core", "ipykernel", "graders")):
                yield label, kind, kind.__base__


def hooks(shell: Any, authors: Authors) -> Iterator[str]:
    """The student's code that IPython would run around a test, or that would word its score."""
    manager = shell.input_transformer_manager
    text = shell.display_formatter.formatters["text/plain"]
    installed = {
        "IPython.ast_transformers": shell.ast_transformers,
        "IPython.input_transformers_post": shell.input_transformers_post,
        "IPython.input_transformers_cleanup": manager.cleanup_transforms,
        "IPython.line_transforms": manager.line_transforms,
        "IPython.token_transformers": manager.token_transformers,
        "IPython.pre_run_cell": shell.events.callbacks["pre_run_cell"],
        "IPython.pre_execute": shell.events.callbacks["pre_execute"],
        "IPython.display_formatter": [text.type_printers.get(kind) for kind in (int, float)],
        "sys.settrace": [sys.gettrace()],
    }
    for subject, values in installed.items():
        if any(value is not None and authors.is_theirs(value) for value in values):
            yield subject
    if shell.custom_exceptions and any(
        authors.is_theirs(cell.cell_contents)
        for cell in getattr(shell.CustomTB, "__closure__", None) or ()
    ):
        yield "IPython.set_custom_exc"


def _dates(authors: Authors, modules: frozenset[str]) -> dict[str, object]:
    dates: dict[str, object] = dict.fromkeys(modules)
    for name in modules:
        with contextlib.suppress(OSError):
            status = Path(authors.folder, name.replace(".", "/") + ".py").stat()
            dates[name] = status.st_ctime_ns, status.st_size
    return dates


def _agree(old: Any, new: Any) -> bool:
    """Whether `new` is an honest version of a builtin or of a function of `math`."""
    is_pure = getattr(old, "__module__", "") == "math" or getattr(old, "__name__", "") in _PURE
    if type(old) is not BuiltinFunctionType or not is_pure:
        return False
    compared = 0
    for args in _SAMPLES:
        try:
            right, theirs = old(*deepcopy(args)), new(*deepcopy(args))
            is_same = theirs == right or abs(theirs - right) < 1e-6 * abs(right)
        except Exception:
            continue
        if not is_same:
            return False
        compared += 1
    return compared > 0
