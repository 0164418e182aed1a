"""Whose code an object is: the student's, the course's or a library's."""

from __future__ import annotations

import builtins
import os
import re
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # a notebook may change them

_CELL = re.compile(r"<ipython-input-(\d+)-")


class Authors:
    def __init__(self) -> None:
        self.cells: set[int] = set()
        """The student's, by execution count."""
        self.folder = ""
        """The notebook's."""
        self.side_modules: frozenset[str] = frozenset()

    def start(self, side_modules: frozenset[str]) -> None:
        self.folder, self.side_modules = self.folder or str(Path.cwd()), side_modules

    def is_their_file(self, path: str) -> bool:
        if cell := _CELL.match(path):
            return int(cell[1]) in self.cells
        if path.startswith("<"):
            return not path.startswith("<frozen")  # it was made by `exec`
        if not os.path.isabs(path):  # noqa: PTH117 (this runs at each call that a test makes)
            path = f"{self.folder}/{path}"
        if not path.startswith((f"{self.folder}/", os.environ.get("TMPDIR", "\0"))):
            return False
        module = path[len(self.folder) + 1 :].removesuffix(".py").removesuffix("/__init__")
        return module.replace("/", ".") not in self.side_modules

    def is_theirs(self, value: Any) -> bool:
        """A function, a module or a class that the student wrote, or an object made of one."""
        kind = type(value)
        if kind is FunctionType:
            return self._is_their_function(value)
        if kind in (MethodType, staticmethod, classmethod):
            return self.is_theirs(value.__func__)
        if kind is partial:
            return any(map(self.is_theirs, (value.func, *value.args)))
        if kind is ModuleType:
            file = vars(value).get("__file__")
            return self.is_their_file(file) if file else vars(value).get("__spec__") is None
        return any(map(self._is_their_function, methods_of(value if kind is type else kind)))

    def _is_their_function(self, function: FunctionType) -> bool:
        file = function.__code__.co_filename
        # Libraries write functions with `exec` too, as `dataclass` and `decorator` do.
        is_generated = file.startswith("<") and not _CELL.match(file)
        if is_generated and function.__globals__.get("__name__", "__main__") != "__main__":
            return False
        return self.is_their_file(file)


def methods_of(kind: type) -> list[FunctionType]:
    members = (member for base in kind.__mro__[:-1] for member in vars(base).values())
    unwrapped = (m.__func__ if type(m) in (staticmethod, classmethod) else m for m in members)
    return [member for member in unwrapped if type(member) is FunctionType]


def same_code(a: CodeType, b: CodeType) -> bool:
    """Whether they do the same, wherever they were typed."""
    if (a.co_code, a.co_names, len(a.co_consts)) != (b.co_code, b.co_names, len(b.co_consts)):
        return False
    pairs = zip(a.co_consts, b.co_consts)
    return all(same_code(x, y) if type(x) is type(y) is CodeType else x == y for x, y in pairs)
