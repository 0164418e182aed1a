"""Which asserts of a source could move to the judge, as far as its code tells."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode

from graders.adopt.comparisons import Comparison, called_name, comparisons, is_assertion
from graders.notebook import syntax
from graders.notebook.blocks import blocks_in, parts_of
from graders.notebook.master import SKIP, grade_id, is_code_answer, is_test
from graders.notebook.self_checks import KIT
from graders.notebook.solutions import Markers

_SHOWING = ("print", "display")
_CLOCKS = {"time", "timeit", "perf_counter", "process_time", "monotonic", "default_timer"}


@dataclass(frozen=True)
class Result:
    """What an expression of a test stands for: a call's result, or one item of it."""

    call: ast.Call
    part: int = 0
    parts: int = 0
    """Into how many names the result is unpacked, if it is."""

    @property
    def function(self) -> str:
        return called_name(self.call)


@dataclass(eq=False)
class Assertion:
    statement: ast.stmt
    compared: list[tuple[Comparison, Result]] = field(default_factory=list)
    reason: str = ""
    """Why it stays an assert."""

    @property
    def functions(self) -> list[str]:
        return [result.function for _, result in self.compared]


@dataclass(eq=False)
class Tests:
    """A graded cell of tests."""

    place: int
    name: str
    source: str
    body: list[ast.stmt]
    hidden: set[int]
    """The numbers of its hidden lines, from 1."""
    theirs: set[str]
    """The names whose value rests on a student's answer at some point of the cell."""
    assertions: list[Assertion] = field(default_factory=list)
    reason: str = ""
    """Why the whole cell stays as it is."""


def lines_of(pattern: re.Pattern[str], source: str) -> set[int]:
    spans = (match.span() for match in pattern.finditer(source))
    return {
        line + 1
        for start, end in spans
        for line in range(source.count("\n", 0, start), source.count("\n", 0, end - 1) + 1)
    }


def _lines_of_blocks(source: str) -> set[int]:
    blocks = (text.split("\n") for is_block, text in parts_of(source) if is_block)
    return {number for lines in blocks for number, line in enumerate(lines, 1) if line}


def blanked(source: str, lines: set[int]) -> str:
    """The other lines keep their numbers."""
    return "\n".join("" if n in lines else text for n, text in enumerate(source.split("\n"), 1))


def parsed(source: str) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except (SyntaxError, ValueError):
        return None


def changed(statement: ast.stmt) -> set[str]:
    """The names that a statement sets, or whose value it may change in place."""
    names = set(syntax.bound(statement))
    for node in () if isinstance(statement, syntax.FUNCTIONS) else ast.walk(statement):
        match node:
            case (
                ast.Subscript(target, _, ast.Store())
                | ast.Attribute(target, _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(target)))
            ) if not is_assertion(node):
                while isinstance(target, (ast.Attribute, ast.Subscript)):
                    target = target.value
                names |= {target.id} if isinstance(target, ast.Name) else set()
    return names


def reads(node: ast.AST) -> set[str]:
    """The names that it takes from the notebook, the locals of its functions aside."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in reads(child)}
    match node:
        case ast.AugAssign(ast.Name(name)) | ast.Delete([ast.Name(name)]):
            names.add(name)
        case ast.FunctionDef() | ast.Lambda():
            inner = node.body if isinstance(node.body, list) else []
            own = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
            own.update(*map(syntax.bound, inner))
            shared = {n for g in ast.walk(node) if isinstance(g, ast.Global) for n in g.names}
            names = (names - own) | shared | reads(node.args)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            names -= {name for loop in node.generators for name in syntax.bound(loop.target)}
            names |= reads(node.generators[0].iter)
    return names


class Source:
    """One notebook of the source, with the assertions of its tests."""

    def __init__(
        self, notebook: NotebookNode, concealed: re.Pattern[str], markers: Markers
    ) -> None:
        self.code = {
            place: blanked(cell.source, _lines_of_blocks(cell.source))
            for place, cell in enumerate(notebook.cells)
            if cell.cell_type == "code" and SKIP not in cell.metadata.get("tags", ())
        }
        self.hidden = {place: lines_of(concealed, text) for place, text in self.code.items()}
        self.functions: dict[str, ast.FunctionDef] = {}
        """Those that students write."""
        self.tests: list[Tests] = []
        self._unreleased: set[str] = set()
        self._definitions: Counter[str] = Counter()
        self._imported: set[str] = set()
        self._theirs: set[str] = set()
        self._declared = blocks_in(notebook)
        for place, text in self.code.items():
            cell = notebook.cells[place]
            if is_test(cell):
                self._read_tests(place, cell)
            else:
                self._read_code(text, markers.written_lines(text) if is_code_answer(cell) else ())
        for assertion in (a for tests in self.tests for a in tests.assertions):
            for name in (name for name in assertion.functions if self._definitions[name] > 1):
                assertion.reason = f"several cells define {name}"

    def _read_code(self, text: str, written: Collection[int]) -> None:
        statements = syntax.statements(text)
        self._definitions.update({name for s in statements for name in syntax.bound(s)})
        for statement in statements:
            lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
            is_written = any(line in written for line in lines)
            self._follow(statement, is_written)
            if is_written and isinstance(statement, ast.FunctionDef):
                self.functions[statement.name] = statement
                if statement.lineno in written:
                    self._unreleased.add(statement.name)

    def _follow(self, statement: ast.stmt, is_written: bool = False) -> None:
        """Note which names rest on a student's answer once this statement has run."""
        if isinstance(statement, syntax.IMPORTS):
            self._imported |= syntax.bound(statement)
        elif is_written or reads(statement) & self._theirs:
            self._theirs |= changed(statement) - self._imported
        elif isinstance(statement, (ast.Assign, *syntax.FUNCTIONS)):
            self._theirs -= syntax.bound(statement)

    def _read_tests(self, place: int, cell: NotebookNode) -> None:
        body = parsed(self.code[place])
        name, hidden = str(grade_id(cell)), self.hidden[place]
        tests = Tests(place, name, cell.source, body or [], hidden, set(self._theirs))
        self.tests.append(tests)
        tests.assertions = list(self._walk(tests, tests.body, {}))
        _keep_calls_whose_arguments_are_tested(tests)
        calls = {called_name(node) for statement in tests.body for node in ast.walk(statement)}
        if body is None:
            tests.reason = "it uses IPython's own syntax"
        elif calls & _CLOCKS:
            tests.reason = "it measures time"
        elif KIT in cell.source or self.code[place] != cell.source or "verifier" in calls:
            tests.reason = "it has its checks already"

    def _walk(
        self, tests: Tests, body: list[ast.stmt], held: dict[str, Result]
    ) -> Iterator[Assertion]:
        """`held` has the variables that hold a result as the function returned it."""
        for statement in body:
            if is_assertion(statement):
                yield self._assertion(tests, statement, held)
                continue
            if self._hands_over(statement):
                yield (assertion := self._assertion(tests, statement, held))
                if not assertion.compared:  # it may change what it is given
                    held = {name: own for name, own in held.items() if name not in reads(statement)}
            for name in changed(statement):
                held.pop(name, None)
            match statement:
                case ast.For(target, items, inner, []):
                    self._follow(ast.Assign([target], items))
                    for line in inner:  # a turn sees what the one before it has left
                        self._follow(line)
                    yield from self._walk(tests, inner, dict(held))
                case ast.FunctionDef(_, args, inner, []) if not ast.unparse(args):
                    before = set(self._theirs)
                    yield from self._walk(tests, inner, {})
                    self._theirs = before
                    self._follow(statement)
                case _:
                    yield from _enclosed(statement)
                    held |= self._results_set_by(statement)
                    self._follow(statement)
            tests.theirs |= self._theirs

    def _hands_over(self, statement: ast.stmt) -> bool:
        """Whether it gives the student's work to a function, which may test it under any name."""
        match statement:
            case ast.Expr(ast.Call(ast.Name(name), args)) if name not in (
                *_SHOWING,
                *self.functions,
            ):
                return any(reads(arg) & self._theirs for arg in args)
        return False

    def _results_set_by(self, statement: ast.stmt) -> dict[str, Result]:
        match statement:
            case ast.Assign([target], ast.Call() as call) if self._is_own_call(call):
                if isinstance(target, ast.Name):
                    return {target.id: Result(call)}
                items = getattr(target, "elts", [])
                if all(isinstance(item, ast.Name) for item in items):
                    return {item.id: Result(call, n, len(items)) for n, item in enumerate(items)}
        return {}

    def _is_own_call(self, node: ast.expr) -> bool:
        """Whether it calls a student's function on arguments that are the same for everyone."""
        match node:
            case ast.Call(ast.Name(name), args, keywords) if name in self.functions:
                given: list[ast.AST] = [*args, *keywords]
                return not any(reads(arg) & self._theirs for arg in given)
        return False

    def _assertion(self, tests: Tests, statement: ast.stmt, held: dict[str, Result]) -> Assertion:
        def result(node: ast.expr) -> Result | None:
            if isinstance(node, ast.Call):
                return Result(node) if self._is_own_call(node) else None
            return held.get(node.id) if isinstance(node, ast.Name) else None

        found = comparisons(statement, lambda node: bool(result(node)))
        compared = [(each, known) for each in found if (known := result(each.got))]
        assertion = Assertion(statement, compared)
        if not compared:
            assertion.reason = self._why_no_comparison(statement, held)
        elif any(reads(node) & self._theirs for each in found for node in each.given):
            assertion.reason = "what it expects comes from the student's own code"
        elif not owns_its_lines(tests.source, statement):
            assertion.reason = "it shares its line with other code"
        for _, known in compared:
            if re.search(rf"Exercise\(\s*{known.function}\b", self._declared):
                assertion.reason = f"{known.function} has its checks already"
            elif known.call.keywords and known.function in self._unreleased:
                assertion.reason = "it passes arguments by name, and students write the def line"
        return assertion

    def _why_no_comparison(self, statement: ast.stmt, held: dict[str, Result]) -> str:
        calls = [n for n in ast.walk(statement) if isinstance(n, ast.Call)]
        own = [call for call in calls if called_name(call) in self.functions]
        if any("raises" in called_name(call).lower() for call in calls):
            return "it expects an exception"
        if not all(map(self._is_own_call, own)):
            return "the call's arguments come from the student's own code"
        if not (own or reads(statement) & {*held}):
            return "it does not compare the result of a function that students write"
        found = comparisons(statement, lambda node: not isinstance(node, (ast.Compare, ast.BoolOp)))
        if any(each.expected for each in found):
            return "it looks at a part, a summary or a property of the result"
        return "it is not a test of equality or closeness"


def _keep_calls_whose_arguments_are_tested(tests: Tests) -> None:
    """Without the call, an assert that its argument is unchanged could no longer fail."""
    others = [a.statement for a in tests.assertions if not reads(a.statement) & tests.theirs]
    for assertion in tests.assertions:
        for call in (result.call for _, result in assertion.compared):
            given = [*call.args, *(keyword.value for keyword in call.keywords)]
            names = {arg.id for arg in given if isinstance(arg, ast.Name)}
            if any(other.lineno > call.lineno and reads(other) & names for other in others):
                assertion.reason = "another assert tests what the call does to its argument"


def _enclosed(statement: ast.stmt) -> Iterator[Assertion]:
    """The tests inside a statement that decides whether and how they run."""
    inner = [node for node in ast.walk(statement) if is_assertion(node)]
    text = ast.unparse(statement)
    if isinstance(statement, ast.Try) or (isinstance(statement, ast.With) and "aises" in text):
        yield Assertion(statement, reason="it expects or catches an exception")
    elif isinstance(statement, ast.With) and inner:
        yield Assertion(statement, reason="it runs under `with`, as for a mock or printed text")
    elif inner or any(isinstance(node, ast.Raise) for node in ast.walk(statement)):
        yield Assertion(statement, reason="it runs under a condition, or in a helper function")


def owns_its_lines(source: str, statement: ast.stmt) -> bool:
    lines = [line.encode() for line in source.split("\n")]
    before = lines[statement.lineno - 1][: statement.col_offset]
    after = lines[(statement.end_lineno or 0) - 1][statement.end_col_offset :]
    return not before.strip() and after.strip(b"; \t\r")[:1] in (b"", b"#")
