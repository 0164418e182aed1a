"""Which names the kernel holds otherwise than the notebook now defines them.

A cell that fails leaves the old definitions in place. The grader runs the notebook afresh and
never sees those, so the self-check must not judge them.
"""

from __future__ import annotations

import dis
import re
import symtable
import warnings
from collections.abc import Iterable, Mapping
from types import CodeType, FunctionType
from typing import Any

from .bars import is_theirs
from .messages import Message, message
from .statements import guessed_names

_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


class Definitions:
    """Told of each cell that is run. Only some front ends give a cell's id."""

    def __init__(self) -> None:
        self._before: dict[str, int] = {}
        self._cells: dict[str, str | None] = {}
        self._stale: dict[str, tuple[int, Message]] = {}

    def starting(self, code: str, namespace: Mapping[str, Any]) -> None:
        self._before = {name: id(value) for name, value in namespace.items()}
        for name in _defined_by(code):
            self._stale.pop(name, None)

    def ended(self, code: str, cell: str | None, error: str, namespace: Mapping[str, Any]) -> None:
        defined = _defined_by(code)
        earlier = {name for name, where in self._cells.items() if cell and where == cell}
        for name in defined | earlier:
            held = id(namespace.get(name))
            if name in namespace and self._before.get(name) != held:
                self._stale.pop(name, None)
            elif error:
                self.failed([name], error, namespace)
            elif name not in defined and name in namespace:
                self._stale[name] = held, message("check.cell-changed", name=name)
        self._cells |= dict.fromkeys(defined, cell)

    def failed(self, names: Iterable[str], error: str, namespace: Mapping[str, Any]) -> None:
        for name in names:
            why = message("check.cell-failed", name=name, error=error)
            self._stale[name] = id(namespace.get(name)), why

    def stale(self, name: str, namespace: Mapping[str, Any]) -> Message | None:
        """Why that answer, or something that it uses, is not what the notebook says."""
        for used in names_used(name, namespace):
            if used in self._stale and self._stale[used][0] == id(namespace.get(used)):
                return self._stale[used][1]
        return None


def names_used(name: str, namespace: Mapping[str, Any]) -> list[str]:
    """That name, then the global names that its code reads, directly or not."""
    names = [name]
    for each in names:
        codes = _codes(namespace.get(each))
        for code in codes:
            codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
            read = (s.argval for s in dis.get_instructions(code) if s.opname == "LOAD_GLOBAL")
            names += [new for new in dict.fromkeys(read) if new not in names]
    return names


def _codes(value: Any) -> list[CodeType]:
    members = list(vars(value).values()) if isinstance(value, type) else [value]
    members += [getattr(member, "__dict__", {}).get("__wrapped__") for member in members]
    codes = (member.__code__ for member in members if isinstance(member, FunctionType))
    return list(filter(is_theirs, codes))


def _defined_by(code: str) -> set[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            symbols = symtable.symtable(_MAGIC.sub(r"\1pass", code), "", "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return guessed_names(code)
    return {s.get_name() for s in symbols if s.is_assigned()}
