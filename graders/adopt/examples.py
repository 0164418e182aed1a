"""Running a source to learn which asserts can move, and the examples that they give."""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from graders.adopt import observer
from graders.adopt.observer import MOST_CALLS, Call, Observed, Passed
from graders.adopt.reading import Assertion, Source, Tests, blanked, parsed
from graders.adopt.tolerances import loosest
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.kit.compare import Tolerance

_SLOWER_ANSWERS = 200
"""The judge makes dozens of calls, and a right answer may well be ten times slower."""


@dataclass
class Examples:
    """The calls that one place in a test makes."""

    tests: Tests
    site: ast.Call
    calls: list[Call]
    shown: set[str]
    """The digests of the arguments whose result the released tests show."""


@dataclass
class Candidate:
    """A function whose asserts can move."""

    name: str
    examples: list[Examples] = field(default_factory=list)
    tolerance: Tolerance | None = None

    def digests(self, hidden: bool) -> set[str]:
        shown = {args for examples in self.examples for args in examples.shown}
        every = {call.args for examples in self.examples for call in examples.calls}
        return every - shown if hidden else shown


def _place(node: ast.AST) -> tuple[object, ...]:
    """It is the same once the hidden lines have been blanked."""
    where = ("lineno", "col_offset", "end_lineno", "end_col_offset")
    return type(node), *(getattr(node, name, None) for name in where)


def _asking(method: str, *args: object) -> ast.Call:
    given = [
        arg if isinstance(arg, ast.expr) else ast.parse(repr(arg), mode="eval").body for arg in args
    ]
    return ast.Call(ast.Attribute(ast.Name(observer.NAME), method), given, [])


class _Observing(ast.NodeTransformer):
    """Makes a cell of tests report to the observer."""

    def __init__(self, assertions: list[Assertion], numbers: dict[object, int]) -> None:
        self._sites: dict[object, int] = {}
        self._roles: dict[object, str] = {}
        self._after: dict[object, list[ast.stmt]] = defaultdict(list)
        for assertion in assertions:
            for each, result in assertion.compared:
                number, site = numbers[each], numbers[result.call]
                self._sites[_place(result.call)] = site
                roles = {"got": each.got, "expected": each.expected, "helper": each.helper}
                for role, node in (roles | each.options).items():
                    if node is not None and hasattr(node, "lineno"):
                        self._roles[_place(node)] = f"{number} {role}"
                    elif node is not None:  # a default, which the test does not spell out
                        noted = _asking("note", f"{number} {role}", node)
                        self._after[_place(assertion.statement)].append(ast.Expr(noted))
                part = result.part if result.parts else None
                passed = _asking("passed", number, site, part, each.is_listed)
                self._after[_place(assertion.statement)].append(ast.Expr(passed))

    def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
        place = _place(node)
        node = self.generic_visit(node)
        if isinstance(node, ast.Call) and place in self._sites:
            node.func = _asking("calling", self._sites[place], node.func)
        if place in self._roles:
            return _asking("note", self._roles[place], node)
        return [node, *self._after[place]] if place in self._after else node


def _is_series(calls: list[Call]) -> bool:
    """Whether three arguments follow from each other, as the rows of Pascal's triangle do. A right
    answer may rely on that, and a drawn argument would not be one of the series."""
    following = {call.args: call.next_args for call in calls if call.is_changeable}
    return any(
        following.get(second) in following.keys() - {first, second}
        for first, second in following.items()
    )


class Trace:
    """What the tests of a notebook do with its model answers.

    The notebook is run twice, which tells what is left to chance, and once more without its hidden
    tests, which tells what students may see: a visible loop can run over hidden cases.
    """

    def __init__(self, source: Source, path: Path, course: Course) -> None:
        self._source, self._path, self._limits = source, path, course.limits
        self._numbers: dict[object, int] = {}
        for _, assertion in self._pending():
            for each, result in assertion.compared:
                self._numbers[each] = len(self._numbers)
                self._numbers.setdefault(result.call, len(self._numbers))
        self._first = self._second = self._visible = Observed()
        if self._numbers:
            self._first, self._second = self._run(seed=1), self._run(seed=2)
            has_hidden = any(source.hidden.values())
            self._visible = self._run(seed=1, hidden=False) if has_hidden else self._first
        self.names = set(self._first.names)
        """Those that the notebook defines."""

    def _pending(self) -> Iterator[tuple[Tests, Assertion]]:
        for tests in self._source.tests:
            yield from ((tests, a) for a in tests.assertions if not (a.reason or tests.reason))

    def _run(self, seed: int, hidden: bool = True) -> Observed:
        source = self._source
        cells = {n: t if hidden else blanked(t, source.hidden[n]) for n, t in source.code.items()}
        for tests in source.tests:
            movable = [a for own, a in self._pending() if own is tests]
            if movable and (body := parsed(cells[tests.place])):
                tree = _Observing(movable, self._numbers).visit(ast.Module(body, []))
                assert isinstance(tree, ast.AST)
                cells[tests.place] = ast.unparse(ast.fix_missing_locations(tree))
        with tempfile.TemporaryDirectory() as scratch:
            (job := Path(scratch, "job.json")).write_bytes(msgspec.json.encode(cells))
            folder = shutil.copytree(self._path.parent, Path(scratch, "source"))
            settings = {"PYTHONHASHSEED": str(seed), "MPLBACKEND": "agg", "IPYTHONDIR": scratch}
            settings |= {"NBGRADER_EXECUTION": "autograde"}
            try:
                subprocess.run(
                    [sys.executable, "-B", "-P", "-m", observer.__name__, job, str(seed)],
                    cwd=folder,
                    env=os.environ | settings,
                    input=b"",
                    capture_output=True,
                    timeout=self._limits.notebook_seconds,
                    check=True,
                )
            except subprocess.SubprocessError as error:
                raise ArbresError(
                    f"{self._path} does not run to its end: it kills Python, or takes longer than "
                    "c.Limits.notebook_seconds. Mend that, then run this again."
                ) from error
            return msgspec.json.decode(job.read_bytes(), type=Observed)

    def _passed(self, run: Observed, assertion: Assertion) -> list[Passed]:
        return [
            p for each, _ in assertion.compared for p in run.passed.get(self._numbers[each], [])
        ]

    def candidates(self) -> list[Candidate]:
        """Give each assertion that cannot move its reason, and gather the others by function."""
        faults: dict[str, str] = {}
        calls: dict[str, list[Call]] = defaultdict(list)
        for _, assertion in self._pending():
            for each, result in assertion.compared:
                for passed in self._first.passed.get(self._numbers[each], []):
                    calls[result.function].append(passed.call)
                    if passed.call.fault:
                        faults[result.function] = f"{result.function} {passed.call.fault}"
        for name in (name for name, own in calls.items() if _is_series(own)):
            faults.setdefault(name, f"{name} is given its own results, and may take nothing else")
        for tests, assertion in list(self._pending()):
            own = (faults[name] for name in assertion.functions if name in faults)
            assertion.reason = next(own, "") or self._reason(tests, assertion)
        while self._keep_incomplete():
            pass
        return list(self._gathered())

    def _reason(self, tests: Tests, assertion: Assertion) -> str:
        first, second = (self._passed(run, assertion) for run in (self._first, self._second))
        slowest = max(
            (min(a.call.seconds, b.call.seconds) for a, b in zip(first, second, strict=False)),
            default=0,
        )
        if error := self._first.errors.get(tests.place):
            return f"the model answer fails this cell here, with {error}"
        if tests.place in self._first.partial:
            return "its cell gives partial credit"
        if not first:
            return "it is never run"
        if reason := next((passed.reason for passed in first if passed.reason), ""):
            return reason
        if [(p.call.args, p.call.result) for p in first] != [
            (p.call.args, p.call.result) for p in second
        ]:
            return "it involves chance"
        if any(passed.call.literal == "()" for passed in first):
            return "the call has no argument, so there is no case to draw"
        if slowest * _SLOWER_ANSWERS > self._limits.exercise_seconds:
            return "the call is slow, so it may be a test of speed"
        return f"it makes more than {MOST_CALLS} calls" * (len(first) > MOST_CALLS)

    def _keep_incomplete(self) -> bool:
        """Keep the assertions that together still say too little. Returns whether there are any."""
        parts: dict[ast.Call, set[int]] = defaultdict(set)
        returning = set()
        for _, assertion in (pending := list(self._pending())):
            for each, result in assertion.compared:
                parts[result.call].add(result.part)
                if not all(p.call.is_none for p in self._first.passed[self._numbers[each]]):
                    returning.add(result.function)
        for _, assertion in pending:
            for _, result in assertion.compared:
                if len(parts[result.call]) < result.parts:
                    assertion.reason = "it looks at a part, a summary or a property of the result"
                elif result.function not in returning:
                    assertion.reason = f"{result.function} returns nothing"
        return any(assertion.reason for _, assertion in pending)

    def _gathered(self) -> Iterator[Candidate]:
        sites: dict[ast.Call, Examples] = {}
        shown: dict[ast.Call, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        found: dict[str, Candidate] = {}
        passes: dict[str, list[Passed]] = defaultdict(list)
        for tests, assertion in self._pending():
            for each, result in assertion.compared:
                number, name = self._numbers[each], result.function
                if result.call not in sites:
                    sites[result.call] = Examples(tests, result.call, [], set())
                    found.setdefault(name, Candidate(name)).examples.append(sites[result.call])
                passes[name] += self._first.passed[number]
                sites[result.call].calls += (passed.call for passed in self._first.passed[number])
                seen = self._visible.passed.get(number, [])
                shown[result.call][result.part] |= {passed.call.args for passed in seen}
        for site, examples in sites.items():
            examples.shown = {call.args for call in examples.calls}.intersection(
                *shown[site].values()
            )
        for name, candidate in found.items():
            candidate.tolerance = loosest(
                [passed.tolerance for passed in passes[name]],
                max(passed.call.size for passed in passes[name]),
                all(passed.call.is_whole for passed in passes[name]),
            )
            yield candidate
