"""Whether an ordinary test rests on the clock, read from the notebook's code and its modules.

A name is timed if its value was computed from a reading of the clock, or if it is a function that
reads it. What libraries do inside is not followed.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from graders.notebook import syntax
from graders.sandbox.host.wire import Error

_READERS = {
    "time": r"(time|perf_counter|monotonic|process_time|thread_time|clock_gettime)(_ns)?",
    "timeit": r"timeit|repeat|Timer|default_timer",
    "datetime": r"(datetime\.)?(now|utcnow)",
    "pandas": r"Timestamp\.now",
    "os": r"times",
    "resource": r"getrusage",
    "cProfile": r"Profile|run",
    "signal": r"alarm|setitimer",
    "threading": r"Timer",
    "asyncio": r"wait_for|timeout",
}
_CLOCK = re.compile("|".join(rf"{module}\.({names})" for module, names in _READERS.items()))
_ALARM = re.compile(r"\b(alarm|setitimer|interrupt_main)\b")
_MENTION = re.compile(
    r"time|_counter|monotonic|clock|now|getrusage|Profile|alarm|wait_for|join", re.IGNORECASE
)
_TIMEIT = re.compile(r"^([ \t]*\w+\s*=\s*)%timeit\b.*$", re.MULTILINE)
_TEST_LINE = re.compile(r'File "<ipython-input-[^"]*", line (\d+), in <module>')
_UNANSWERED = ("NotImplementedError", "NameError", "SyntaxError", "IndentationError")


def timed_since(
    cells: Sequence[str], files: Mapping[str, bytes], error: Error | None
) -> int | None:
    """The first of `cells` whose timing the last one's failure may rest on, if any."""
    if error and error.name in _UNANSWERED:
        return None
    modules = [
        content.decode(errors="replace") for name, content in files.items() if name.endswith(".py")
    ]
    if not any(map(_MENTION.search, [*cells, *modules])):
        return None
    names = _Names()
    for module in modules:
        names.read(syntax.statements(module), 0)
    names.of_modules = {*names.timed, *names.functions}
    found = _TEST_LINE.search("\n".join(error.traceback)) if error else None
    line, last = int(found[1]) if found else 0, len(cells) - 1
    for index, cell in enumerate(cells[:last]):
        names.read(_statements(cell), index)
    verdicts = names.read(_statements(cells[last]), last)
    failing = [v for v in verdicts if v.first <= line <= v.last] or verdicts
    origins = [verdict.origin for verdict in failing if verdict.origin is not None]
    return min([*origins, *[last] * bool(_ALARM.search(cells[last]))], default=None)


def _statements(cell: str) -> Sequence[ast.stmt]:
    return syntax.statements(_TIMEIT.sub(r"\1timeit.timeit()", cell))


@dataclass(frozen=True)
class _Lines:
    first: int
    last: int
    origin: int | None
    """The first cell whose readings of the clock these lines use."""


@dataclass
class _Names:
    timed: dict[str, int] = field(default_factory=dict)
    """Each with the first cell whose readings it holds."""
    functions: dict[str, ast.AST] = field(default_factory=dict)
    """What a function reads is only known when it is called."""
    imported: dict[str, str] = field(default_factory=dict)
    of_modules: set[str] = field(default_factory=set)

    def read(self, body: Sequence[ast.stmt], cell: int, under: int | None = None) -> list[_Lines]:
        """`under` is the origin of the conditions under which `body` runs."""
        lines = []
        for statement in body:
            if isinstance(statement, syntax.IMPORTS):
                self._import(statement)
            elif isinstance(statement, syntax.FUNCTIONS):
                self.functions[statement.name] = statement
            elif blocks := list(_blocks(statement)):
                # Twice, as a turn of a loop may use what the turn before has measured.
                for _ in range(1 + isinstance(statement, (ast.For, ast.While))):
                    heads = [self._assign(head, cell, under) for head in _heads(statement)]
                    origin = _earliest(under, *heads)
                    if origin is not None and isinstance(statement, ast.For):
                        self.timed |= dict.fromkeys(syntax.bound(statement.target), origin)
                    lines.append(_Lines(statement.lineno, statement.lineno, origin))
                    lines += [each for block in blocks for each in self.read(block, cell, origin)]
            else:
                origin = self._assign(statement, cell, under)
                lines.append(_Lines(statement.lineno, statement.end_lineno or 0, origin))
        return lines

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        for alias in statement.names:
            self.imported[alias.asname or alias.name] = prefix + alias.name

    def _assign(self, code: ast.AST, cell: int, under: int | None) -> int | None:
        reached = self._reached(code)
        origin = _earliest(
            under, *(self._origin(node, cell) for part in reached for node in ast.walk(part))
        )
        if origin is not None:
            changed = {name for part in reached for name in _changed(part)} - {*self.imported}
            self.timed |= dict.fromkeys(changed | syntax.bound(code), origin)
        elif isinstance(code, ast.Assign):
            for name in syntax.bound(code):
                self.timed.pop(name, None)
        return origin

    def _reached(self, code: ast.AST) -> list[ast.AST]:
        """The code, and the functions that it may call."""
        reached = [code]
        for part in reached:
            for node in ast.walk(part):
                if isinstance(node, syntax.IMPORTS):
                    self._import(node)
                elif (called := self.functions.get(self._name(node))) and called not in reached:
                    reached.append(called)
        return reached

    def _name(self, node: ast.AST) -> str:
        """The name that it reads, in the notebook or in a module beside it."""
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            original = self.imported.get(node.id, "").rpartition(".")[2]
            return original if original in self.of_modules else node.id
        is_modules = isinstance(node, ast.Attribute) and node.attr in self.of_modules
        return node.attr if is_modules else ""  # type: ignore[attr-defined]

    def _origin(self, node: ast.AST, cell: int) -> int | None:
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            return self.timed.get(node.target.id)
        if (origin := self.timed.get(self._name(node))) is not None:
            return origin
        is_clock = any(map(_CLOCK.fullmatch, self._paths(node)))
        return cell if is_clock or _waits_a_while(node) else None

    def _paths(self, node: ast.AST) -> list[str]:
        """The dotted paths that it may stand for."""
        if isinstance(node, ast.Attribute):
            return [f"{path}.{node.attr}" for path in self._paths(node.value)]
        if not isinstance(node, ast.Name):
            return []
        starred = self.imported.get("*", "").removesuffix("*")
        return [self.imported.get(node.id, node.id), starred + node.id]


def _earliest(*origins: int | None) -> int | None:
    return min((origin for origin in origins if origin is not None), default=None)


def _waits_a_while(node: ast.AST) -> bool:
    """As `future.result(timeout=1)` and `thread.join(1)` do."""
    match node:
        case ast.keyword("timeout"):
            return True
        case ast.Call(ast.Attribute(_, "join"), [ast.Constant(int() | float())]):
            return True
    return False


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for part in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield from filter(None, (getattr(part, b, None) for b in ("body", "orelse", "finalbody")))


def _heads(statement: ast.stmt) -> list[ast.AST]:
    """What decides whether its blocks run."""
    inner = ast.iter_child_nodes(statement)
    return [node for node in inner if isinstance(node, (ast.expr, ast.withitem))]


def _changed(code: ast.AST) -> Iterator[str]:
    """The names of what it may change in place, as by `times.append(…)` or `times[n] = …`."""
    for node in ast.walk(code):
        match node:
            case ast.Global(names):
                yield from names
            case (
                ast.Expr(ast.Call(ast.Attribute(owner)))
                | ast.Subscript(owner, _, ast.Store())
                | ast.Attribute(owner, _, ast.Store())
            ):
                while isinstance(owner, (ast.Attribute, ast.Subscript)):
                    owner = owner.value
                if isinstance(owner, ast.Name):
                    yield owner.id
