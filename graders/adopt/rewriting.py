"""A source's cells of tests, with checks in the place of the asserts that move."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from graders.adopt.comparisons import called_name
from graders.adopt.declaring import blocks
from graders.adopt.examples import Candidate
from graders.adopt.reading import Assertion, Source, Tests, owns_its_lines, reads
from graders.notebook import syntax
from graders.notebook.self_checks import KIT, VERIFIER

# Calls that can be left out of a test without any effect on the code after it.
_HARMLESS = {
    *("range", "zip", "enumerate", "items", "len", "list", "tuple", "dict", "float", "str", "sum"),
    *("array", "asarray", "arange", "linspace", "reshape", "zeros", "ones", "eye", "sqrt"),
    *("DataFrame", "Series"),
}
_CODE_AS_TEXT = re.compile(r"^\s*[%!].*|.*(?:AUTOTEST|\beval\(|\bexec\(|globals\(\)).*", re.M)


def moving(tests: Tests, names: Collection[str]) -> list[Assertion]:
    pending = [] if tests.reason else [a for a in tests.assertions if not a.reason]
    return [a for a in pending if all(function in names for function in a.functions)]


def rewritten(source: Source, candidates: Sequence[Candidate], taken: set[str]) -> dict[int, str]:
    """The new text of each cell that changes, by its place. `taken` has the notebook's names."""
    names, declared = {candidate.name for candidate in candidates}, blocks(candidates)
    bound = {
        n for text in source.code.values() for s in syntax.statements(text) for n in syntax.bound(s)
    }
    check = VERIFIER if "check" in taken | bound else "check"
    code, cells = dict(source.code), {}
    for tests in reversed(source.tests):  # what a cell must keep depends on the later ones
        if moved := moving(tests, names):
            cell = _Cell(tests, names, _read_later(code, tests.place))
            cell.remove([assertion.statement for assertion in moved])
            checked = dict.fromkeys(name for assertion in moved for name in assertion.functions)
            calls = [f"from {KIT} import {check}", *(f'{check}("{name}")' for name in checked)]
            code[tests.place] = cell.text(calls)
            cells[tests.place] = "\n".join(
                filter(None, [declared.get(tests.place), code[tests.place]])
            )
    return cells


def _read_later(code: dict[int, str], place: int) -> set[str]:
    """The names that other cells may take from the cell at that place."""
    names: set[str] = set()
    for text in reversed([text for other, text in code.items() if other > place]):
        names = _read_by(syntax.statements(text), names)
    for text in code.values():
        names.update(
            *(
                reads(s)
                for s in syntax.statements(text)
                if isinstance(s, syntax.FUNCTIONS) and text is not code[place]
            )
        )
        names.update(*(re.findall(r"\w+", line) for line in _CODE_AS_TEXT.findall(text)))
    return names


def _read_by(body: Sequence[ast.stmt], later: set[str]) -> set[str]:
    """Before these statements, the names whose value is still to be read."""
    for statement in reversed(body):
        if isinstance(statement, ast.For):
            inner = _read_by(statement.body + statement.orelse, set())
            later = later | (inner - syntax.bound(statement.target)) | reads(statement.iter)
        else:
            is_set = isinstance(statement, ast.Assign)
            later = (later - syntax.bound(statement) if is_set else later) | reads(statement)
    return later


def _lines(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or 0) + 1)


class _Cell:
    """Statements are taken out by their lines, so that all the others keep their text."""

    def __init__(self, tests: Tests, functions: set[str], later: set[str]) -> None:
        self._tests, self._harmless, self._later = tests, _HARMLESS | functions, later
        self._gone: set[ast.stmt] = set()
        self._text = dict(enumerate(tests.source.split("\n"), 1))
        hidden = tests.hidden
        self._markers = {n for n in hidden if re.search("BEGIN|END", self._text[n], re.I)} | {
            n for n in hidden if not {n - 1, n + 1} <= hidden
        }
        self._markers = {n for n in self._markers if self._is_comment(n)}

    def remove(self, statements: Iterable[ast.stmt]) -> None:
        """Remove them, and then the set-up that only they used."""
        self._gone.update(statements)
        while spare := list(self._spare(self._tests.body)):
            self._gone.update(spare)

    def _left(self, body: Sequence[ast.stmt]) -> Iterator[ast.AST]:
        """The statements that remain, and the head of each loop that does."""
        for statement in (statement for statement in body if statement not in self._gone):
            if isinstance(statement, ast.For) and not statement.orelse:
                yield statement.iter
                yield from self._left(statement.body)
            elif isinstance(statement, ast.FunctionDef) and self._gone & {*ast.walk(statement)}:
                yield from self._left(statement.body)
            else:
                yield statement

    def _spare(self, body: Sequence[ast.stmt], is_local: bool = False) -> Iterator[ast.stmt]:
        needed = set().union(*map(reads, self._left(self._tests.body)))
        needed |= set() if is_local else self._later
        served = set().union(*map(reads, self._gone))
        for statement in (statement for statement in body if statement not in self._gone):
            if not owns_its_lines(self._tests.source, statement):
                continue
            match statement:
                case ast.Assign(targets, value) if not any(map(reads, targets)):
                    names = syntax.bound(statement)
                    if names & served and not names & needed and self._is_harmless(value):
                        yield statement
                case ast.For(target, items, inner, []):
                    yield from self._spare(inner, is_local)
                    is_empty = self._gone.issuperset(inner) and self._is_harmless(items)
                    yield from [statement] * (is_empty and not syntax.bound(target) & needed)
                case ast.FunctionDef(name, _, inner) if self._gone & {*ast.walk(statement)}:
                    yield from self._spare(inner, is_local=True)
                    if self._gone.issuperset(inner[bool(ast.get_docstring(statement)) :]):
                        yield from [statement] * (name not in needed)
                        calls = (s for s in body if ast.unparse(s) == f"{name}()")
                        own = (s for s in calls if owns_its_lines(self._tests.source, s))
                        yield from (s for s in own if s not in self._gone)

    def _is_harmless(self, value: ast.expr) -> bool:
        calls = (node for node in ast.walk(value) if isinstance(node, ast.Call))
        return all(called_name(call) in self._harmless for call in calls)

    def _is_comment(self, number: int) -> bool:
        return self._text.get(number, "").lstrip().startswith("#")

    def text(self, checks: list[str]) -> str:
        """What remains, with the checks before any closing `print("Success!")`."""
        gone = {line for statement in self._gone for line in _lines(statement)}
        gone = (gone | self._comments_of(gone)) - self._markers
        lines = {n: text for n, text in self._text.items() if n not in gone}
        lines |= dict(self._placeholders(self._tests.body))
        end = len(self._text) + 1
        for statement in reversed([s for s in self._tests.body if s not in self._gone]):
            is_print = isinstance(statement, ast.Expr) and called_name(statement.value) == "print"
            is_alone = owns_its_lines(self._tests.source, statement)
            if not (is_print and is_alone) or statement.lineno in self._tests.hidden:
                break
            end = statement.lineno
        before, after = (
            self._tidy(lines, [n for n in sorted(lines) if (n >= end) == is_after])
            for is_after in (False, True)
        )
        return "\n".join(filter(None, [before, *checks, after]))

    def _comments_of(self, gone: set[int]) -> set[int]:
        """Those that head a paragraph of which nothing remains."""
        strings = (
            s for s in ast.walk(ast.Module(self._tests.body, [])) if isinstance(s, ast.Constant)
        )
        quoted = {n for s in strings for n in range(s.lineno + 1, (s.end_lineno or 0) + 1)}
        own = {n for n in self._text if self._is_comment(n)} - self._markers - quoted
        own -= {n for n in own if "AUTOTEST" in self._text[n]}
        found = set()
        for first in (n for n in gone if n - 1 in own):
            last = first
            while last in gone:
                last += 1
            if not self._text.get(last, "").strip() or self._is_comment(last):
                while (first := first - 1) in own:
                    found.add(first)
        return found

    def _placeholders(self, body: Sequence[ast.stmt]) -> Iterator[tuple[int, str]]:
        """A `pass` for each loop or function that would be left empty, if only in the release."""
        hidden = self._tests.hidden
        for outer in (s for s in body if s not in self._gone):
            if isinstance(outer, (ast.For, ast.FunctionDef)):
                seen = [s for s in outer.body if (s.lineno in hidden) == (outer.lineno in hidden)]
                if seen and self._gone.issuperset(seen):
                    yield seen[0].lineno, f"{self._text[seen[0].lineno][: seen[0].col_offset]}pass"
                yield from self._placeholders(outer.body)

    def _tidy(self, lines: dict[int, str], numbers: list[int]) -> str:
        """Without empty hidden sections, or a second blank line where something was removed."""
        kept: list[int] = []
        for number in numbers:
            filled = [n for n in kept if lines[n].strip()]
            is_end = number in self._markers and "END" in lines[number].upper()
            if is_end and filled and filled[-1] in self._markers and "BEGIN" in lines[filled[-1]]:
                del kept[kept.index(filled[-1]) :]
            elif lines[number].strip() or (
                kept and (lines[kept[-1]].strip() or kept[-1] == number - 1)
            ):
                kept.append(number)
        return "\n".join(lines[number] for number in kept).rstrip()
