"""What each statement of a cell defines and reads, whatever its comments and layout."""

from __future__ import annotations

import ast
import re
import symtable
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from .spaces import with_plain_spaces

_DEFINES = re.compile(r"^[ \t]*(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=(?!=)", re.MULTILINE)
_PYTHON_MAGIC = re.compile(r"\A\s*%%(?:time|capture)\b.*|(?<![^\s=])%time +")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*_FUNCTIONS, ast.ClassDef)
_ADDING = {"append", "extend", "insert", "pop", "remove", "reverse"}
_SETTING = {"add", "clear", "fit", "set_params", "sort", "update"}
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_NONE = frozenset[str]()


@dataclass(frozen=True)
class Statement:
    text: str
    """The same for two statements that do the same, after the same statements of their cell."""
    binds: frozenset[str]
    last_line: int = 0
    reads: frozenset[str] = frozenset()
    """The names that it reads when it is run."""
    reads_later: frozenset[str] = frozenset()
    """The names that its functions read when they are called."""
    needs: frozenset[str] = frozenset()
    """The names without which the cell would stop before it."""
    is_function: bool = False
    is_stub: bool = False
    is_repeatable: bool = False
    """Whether it changes an object in a way that a second run leaves as it is."""


def guessed_names(code: str) -> set[str]:
    """Return the names that a cell with a syntax error was meant to define."""
    return {function or variable for function, variable in _DEFINES.findall(code)}


@lru_cache(maxsize=2048)
def statements(cell: str) -> tuple[Statement, ...] | None:
    """Return the statements that define or change a name, or None for a syntax error."""
    code = _PYTHON_MAGIC.sub("", with_plain_spaces(cell))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if transformers := sys.modules.get("IPython.core.inputtransformer2"):
                code = transformers.TransformerManager().transform_cell(code)
            return tuple(s for s in _statements(ast.parse(code)) if s.binds)
    except _UNPARSABLE:
        return None


def _statements(module: ast.Module) -> Iterator[Statement]:
    for scope in ast.walk(module):
        if isinstance(scope, _SCOPES) and ast.get_docstring(scope) is not None:
            scope.body = scope.body[1:] or [ast.Pass()]
    before, needs = "", _NONE
    for node in module.body:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        text, line, parts = ast.unparse(node), node.end_lineno or 0, list(_run_at_once(node))
        table = symtable.symtable(text, "", "exec")
        own = {s.get_name() for s in table.get_symbols() if s.is_referenced()}
        inner = frozenset(_globals_read(table))
        value = node.value if isinstance(node, ast.Assign) else None
        defers = isinstance(node, _SCOPES) or isinstance(value, ast.Lambda)
        changed = {name for part in parts if (name := _changed(part))}
        reads = frozenset(own | changed | (set() if defers else inner))
        yield from (s for part in parts for s in _imports(part, line))
        assigned = {s.get_name() for s in table.get_symbols() if s.is_assigned()}
        declared = {
            n for part in ast.walk(node) if isinstance(part, ast.Global) for n in part.names
        }
        yield Statement(
            before + text,
            frozenset(changed | assigned | declared),
            line,
            reads,
            inner if defers or any(isinstance(p, (*_SCOPES, ast.Lambda)) for p in parts) else _NONE,
            needs,
            is_function=defers or isinstance(value, ast.Name),
            is_stub=_is_stub(node),
            is_repeatable=bool(changed) and not any(map(_adds, parts)),
        )
        if not isinstance(node, _FUNCTIONS):
            before, needs = f"{before}{text}\n", needs | reads


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*_SCOPES, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from _run_at_once(child)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for child in table.get_children():
        yield from (s.get_name() for s in child.get_symbols() if s.is_global())
        yield from _globals_read(child)


def _imports(node: ast.AST, line: int) -> Iterator[Statement]:
    """An import gives the same object wherever it is written."""
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            text = f"from {getattr(node, 'module', '')} import {alias.asname and alias.name} {name}"
            yield Statement(text, frozenset({name}), line)


def _changed(node: ast.AST) -> str | None:
    """Return the name of the object that this code plainly changes in place."""
    if isinstance(node, ast.AugAssign):
        node = node.target
    elif isinstance(node, ast.Expr) and _method(node.value) in _ADDING | _SETTING:
        node = getattr(node.value, "func", node)
    elif not isinstance(node, (ast.Subscript, ast.Attribute)) or isinstance(node.ctx, ast.Load):
        return None
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _method(node: ast.AST) -> str:
    return getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""


def _adds(node: ast.AST) -> bool:
    return isinstance(node, ast.AugAssign) or _method(node) in _ADDING


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, _FUNCTIONS):
        return all(map(_is_stub, node.body))
    if isinstance(node, (ast.Assign, ast.Expr)):
        return isinstance(node.value, ast.Constant) and node.value.value in (None, ...)
    return isinstance(node, ast.Pass) or ast.unparse(node).startswith("raise NotImplementedError")
