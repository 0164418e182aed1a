"""A drive, or a function that is an argument, as source code that runs without the course."""

import ast
import builtins
import dis
import inspect
import re
import sys
from collections.abc import Callable, Collection
from types import FunctionType, ModuleType
from typing import Any

from graders.kit.plain import Opaque, count, decode, encode, leaves
from graders.kit.showing import literal
from graders.kit.telling import imports_for

_LARGEST_CONSTANT = 2000
_SOLUTION = re.compile(r"^\s*#+ *(BEGIN|END) SOLUTION", re.MULTILINE)
_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")


class NotPortable(Exception):
    """Its message ends a sentence that begins "the drive"."""


def source_of(drive: Callable[..., Any], private: Collection[Any]) -> str:
    """Imports, constants and functions, then a last line that is the drive itself."""
    if not isinstance(drive, FunctionType):
        raise NotPortable("must be a lambda or a function made with def")
    gathered = _Gathered(private)
    node = gathered.read(drive)
    is_def = isinstance(node, ast.FunctionDef)
    last = [ast.unparse(node), drive.__name__] if is_def else [f"({ast.unparse(node)})"]
    lines = sorted(
        gathered.lines.values(), key=lambda line: not line.startswith(("import", "from"))
    )
    return "\n".join([*lines, *last])


def expression_of(function: Any, private: Collection[Any]) -> tuple[str, str]:
    """For a function that is an argument: its name or its lambda, and what must come before."""
    name = function.__name__
    if getattr(getattr(function, "__objclass__", None), "__module__", "") == "builtins":
        return function.__qualname__, ""
    if getattr(builtins, name, None) is function:
        return name, ""
    module = getattr(function, "__module__", None) or type(function).__module__
    if _is_library(module) and (home := _home_of(function, module)):
        return f"{home}.{name}", f"import {home}"
    if any(function is hidden for hidden in private):
        raise NotPortable(f"is {name}, a model answer, which students must not see")
    setup, _, last = source_of(function, private).rpartition("\n")
    return last.removeprefix("(").removesuffix(")"), setup


class _Gathered:
    def __init__(self, private: Collection[Any]) -> None:
        self._private = private
        self._seen: set[str] = set()
        self.lines: dict[str, str] = {}

    def read(self, function: FunctionType) -> ast.AST:
        node = _node_of(function)
        self._seen.add(function.__name__)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        codes, outer = [compile(ast.unparse(node), "", "exec", dont_inherit=True)], set()
        for code in codes:
            codes += filter(inspect.iscode, code.co_consts)
            outer |= {step.argval for step in dis.get_instructions(code) if step.opname in _GLOBAL}
        for inner in ast.walk(node):
            if isinstance(inner, (ast.Import, ast.ImportFrom)):
                modules = [getattr(inner, "module", None) or alias.name for alias in inner.names]
                if getattr(inner, "level", 0) or not all(map(_is_library, modules)):
                    raise NotPortable(f"imports {modules[0]}, which students do not have")
            elif isinstance(inner, ast.Name) and inner.id in outer and inner.id not in self._seen:
                self._seen.add(inner.id)
                if inner.id in scope:
                    self.lines[inner.id] = self._definition(inner.id, scope[inner.id])
                elif not hasattr(builtins, inner.id):
                    raise NotPortable(f"uses {inner.id}, which is not defined before the Exercise")
        return node

    def _definition(self, name: str, value: Any) -> str:
        module = getattr(value, "__module__", None) or ""
        if any(value is hidden for hidden in self._private) and not _is_library(module):
            raise NotPortable(f"uses {name}, the reference, which students must not see")
        if isinstance(value, ModuleType) and _is_library(value.__name__):
            return f"import {value.__name__}{f' as {name}' * (name != value.__name__)}"
        if callable(value) and _is_library(module) and (home := _home_of(value, module)):
            return f"from {home} import {value.__name__}{f' as {name}' * (name != value.__name__)}"
        if isinstance(value, FunctionType) and not module.startswith("arbres_ref"):
            node = self.read(value)
            if isinstance(node, ast.Lambda):
                return f"{name} = {ast.unparse(node)}"
            return ast.unparse(node) + f"\n{name} = {value.__name__}" * (name != value.__name__)
        plain = decode(encode(value))
        if count(plain) > _LARGEST_CONSTANT or any(isinstance(x, Opaque) for x in leaves(plain)):
            raise NotPortable(
                f"uses {name}, which cannot be shipped to students. It may use libraries, plain "
                "functions and small constants: give it the rest as arguments"
            )
        return f"{imports_for(text := literal(plain))}{name} = {text}"


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package in ("graders", "arbres_ref", "__main__"):
        return False
    loaded = sys.modules.get(package)
    place = getattr(loaded, "__file__", None) or ""
    return (
        package in sys.stdlib_module_names or "-packages" in place or (not loaded and bool(package))
    )


def _home_of(value: Any, module: str) -> str | None:
    """The shortest path that offers it, as private ones change from version to version."""
    parts, name = module.split("."), getattr(value, "__name__", "")
    paths = (".".join(parts[: n + 1]) for n in range(len(parts)))
    return next((p for p in paths if vars(sys.modules.get(p, sys)).get(name) is value), None)


def _node_of(function: FunctionType) -> ast.FunctionDef | ast.Lambda:
    code = function.__code__
    try:
        lines, _ = inspect.findsource(code)
    except OSError as error:
        raise NotPortable("must be written in a file") from error
    kind = ast.Lambda if code.co_name == "<lambda>" else ast.FunctionDef
    places = [(line, column) for line, _, column, end in code.co_positions() if line and end]
    around = [
        node
        for node in ast.walk(ast.parse("".join(lines)))
        if isinstance(node, kind) and node.lineno == code.co_firstlineno
        if kind is ast.FunctionDef or all(_holds(node, *place) for place in places)
    ]
    if not around:
        raise NotPortable(
            f"uses {function.__name__}, whose source cannot be shipped: remove its decorator"
        )
    node: Any = around[-1]
    marks = _SOLUTION.findall("".join(lines[: node.lineno]))
    if marks[-1:] == ["BEGIN"] or _SOLUTION.search("".join(lines[node.lineno : node.end_lineno])):
        raise NotPortable(f"uses {function.__name__}, a model answer, which students must not see")
    node.returns = None
    for parameter in (inner for inner in ast.walk(node) if isinstance(inner, ast.arg)):
        parameter.annotation = None
    return node  # type: ignore[no-any-return]


def _holds(node: Any, line: int, column: int | None) -> bool:
    body = node.body
    return bool(
        (body.lineno, body.col_offset) <= (line, column) <= (body.end_lineno, body.end_col_offset)
    )
