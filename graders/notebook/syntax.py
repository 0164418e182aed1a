"""What a cell's code defines, read without running it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache

MAX_CHARACTERS = 200_000
_MAGIC = re.compile(r"^([ \t]*)(?:[%!?].*|\w+\s*=\s*[%!].*|[\w.]+\?+)$", re.MULTILINE)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)


@lru_cache(maxsize=1024)
def statements(source: str) -> tuple[ast.stmt, ...]:
    """A cell's top-level statements, IPython's own lines aside; none if it is not Python."""
    if len(source) <= MAX_CHARACTERS:
        for text in (source, _without_magics(source)):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return tuple(ast.parse(text).body)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
    return ()


def _without_magics(source: str) -> str:
    return textwrap.dedent(_MAGIC.sub(r"\1pass", source))


def as_python(source: str) -> str:
    """A cell that Python itself can read, with its lines in their places."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError:
        return _without_magics(source)
    return source


@lru_cache(maxsize=1024)
def bound(statement: ast.AST) -> frozenset[str]:
    """The global names that a statement sets."""
    names, pending = set(), [statement]
    while pending:
        match pending.pop():
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
            case ast.Name(name, ast.Store() | ast.Del()):
                names.add(name)
            case ast.comprehension() | ast.Lambda():
                pass
            case node:
                pending += ast.iter_child_nodes(node)
    return frozenset(names)


@lru_cache(maxsize=1024)
def is_in(statement: ast.stmt, source: str) -> bool:
    return any(alike(statement, own) for own in statements(source))


def alike(a: object, b: object) -> bool:
    """Whether two trees are the same code, layout and comments aside."""
    if type(a) is not type(b):
        return False
    if isinstance(a, ast.AST):
        return all(alike(value, getattr(b, name)) for name, value in ast.iter_fields(a))
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(alike, a, b))
    return a == b


@lru_cache(maxsize=1024)
def mentioned(statement: ast.stmt) -> frozenset[str]:
    """The names that a statement reads."""
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Load))


@lru_cache(maxsize=1024)
def free_in(function: ast.stmt) -> frozenset[str]:
    """The names that a function or a class reads, and does not set anywhere."""
    nodes = list(ast.walk(function))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return mentioned(function) - own


def asserts(source: str) -> bool:
    return any(isinstance(node, ast.Assert) for s in statements(source) for node in ast.walk(s))


def is_hollow(statement: ast.stmt) -> bool:
    """Whether a function has only a docstring, `pass` or `raise NotImplementedError` for a body."""
    return isinstance(statement, ast.FunctionDef) and all(map(_is_placeholder, statement.body))


def _is_placeholder(line: object) -> bool:
    return (
        isinstance(line, ast.Pass)
        or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        or (isinstance(line, ast.Raise) and "NotImplementedError" in mentioned(line))
    )


def has_gap(statement: ast.stmt) -> bool:
    return "NotImplementedError" in mentioned(statement)


def is_idle(statement: ast.stmt) -> bool:
    """Whether it can neither test nor set anything, an import aside."""
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, (ast.Pass, *IMPORTS))


def fills_nothing(a: object, b: object) -> bool:
    """Whether two trees are the same code, once their placeholders and docstrings are removed."""
    if type(a) is not type(b):
        return False
    if isinstance(a, ast.AST):
        return all(fills_nothing(value, getattr(b, name)) for name, value in ast.iter_fields(a))
    if isinstance(a, list) and isinstance(b, list):
        ours, theirs = ([line for line in side if not _is_placeholder(line)] for side in (a, b))
        return len(ours) == len(theirs) and all(map(fills_nothing, ours, theirs))
    return a == b


def _lines(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first - 1, statement.end_lineno or first)


def text_of(source: str, kept: Iterable[ast.stmt]) -> str:
    """The lines of `source` that hold the `kept` statements."""
    lines = source.split("\n")
    return "\n".join(lines[i] for i in sorted({i for s in kept for i in _lines(s)}))


def without(source: str, removed: Iterable[ast.stmt]) -> str:
    gone = {i for statement in removed for i in _lines(statement)}
    return "\n".join(line for i, line in enumerate(source.split("\n")) if i not in gone)


def definitions_only(source: str, avoid: Collection[str] | None) -> str:
    """A cell's imports, functions and assignments, each of which may fail on its own.

    Assignments that mention a name in `avoid` are left out; with None, all of them are.
    """
    kept = [
        statement
        for statement in statements(source)
        if isinstance(statement, FUNCTIONS + IMPORTS)
        or (
            isinstance(statement, ASSIGNMENTS)
            and avoid is not None
            and mentioned(statement).isdisjoint(avoid)
        )
    ]
    guard = [ast.ExceptHandler(None, None, [ast.Pass()])]
    return "\n".join(ast.unparse(ast.Try([statement], guard, [], [])) for statement in kept)
