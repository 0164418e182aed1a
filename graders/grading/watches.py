"""Which cells the sandbox watches, and for what."""

import ast
import builtins
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton
from graders.notebook.repair import Piece, Rebuilt
from graders.sandbox.host.our_imports import imported_by
from graders.sandbox.watch import Watch

_ASSERTING = ("cmath", "math", "nose", "numpy", "pandas", "pytest", "unittest")
_HELPER = re.compile(r"assert|isclose|allclose|array_equal|approx")
_MOCKS = re.compile(r"mock|Mock|ANY|approx")
# Without one of these, code makes no object with comparisons of its own.
_OWN_OBJECTS = re.compile(
    r"\b(class|exec|eval|getattr|__import__|importlib|pickle|new_class|make_dataclass)\b"
    r"|\btype\s*\(.*,|__\w+__\s*['\"=]"
)


@dataclass(frozen=True)
class Watches:
    skeleton: Skeleton
    rebuilt: Rebuilt
    support: Mapping[str, bytes]
    own_files: Mapping[str, bytes]
    has_bars: bool

    def of(self, piece: Piece) -> Watch | None:
        if not (self._tests or self.has_bars):
            return None
        if not (piece.slot and piece.slot.is_test):
            return None if piece.is_masters else Watch(False, self._helpers, self._side_modules)
        mocks = bool(_MOCKS.search(self._work))
        results = mocks or bool(_OWN_OBJECTS.search(self._work))
        variables = _read(piece.source) - _bound(piece.source) - self.skeleton.supplied
        helpers = self._helpers & self._reached_from(piece.source) - _bound(piece.source)
        return Watch(True, helpers, self._side_modules, results, variables, mocks)

    @cached_property
    def _tests(self) -> list[str]:
        return [slot.asserts for slot in self.skeleton.slots if slot.is_test and slot.asserts]

    @cached_property
    def _work(self) -> str:
        modules = (data for name, data in self.own_files.items() if name.endswith(".py"))
        return "\n".join([*self.rebuilt.work, *(data.decode(errors="replace") for data in modules)])

    @cached_property
    def _side_modules(self) -> frozenset[str]:
        paths = (name.removesuffix(".py") for name in self.support if name.endswith(".py"))
        return frozenset(path.removesuffix("/__init__").replace("/", ".") for path in paths)

    @cached_property
    def _given(self) -> dict[str, ast.stmt]:
        """The functions and imports of the locked cells, and the helpers that the others import."""
        return {
            name: statement
            for slot in self.skeleton.slots
            if slot.kind == "code" and not slot.is_answer
            for statement in syntax.statements(slot.source)
            if (slot.is_fixed and _defines(statement)) or self._imports_helper(statement)
            for name in syntax.bound(statement)
        }

    def _imports_helper(self, statement: ast.stmt) -> bool:
        modules = imported_by(statement) if isinstance(statement, syntax.IMPORTS) else []
        return any(m in self._side_modules or m.partition(".")[0] in _ASSERTING for m in modules)

    def _may_be_starred(self, name: str) -> bool:
        is_in_module = any(
            f"def {name}(".encode() in content
            for path, content in self.support.items()
            if path.endswith(".py")
        )
        return is_in_module or bool(_HELPER.match(name))

    @cached_property
    def _helpers(self) -> frozenset[str]:
        used = frozenset().union(*map(self._reached_from, self._tests))
        asked = {name for slot in self.skeleton.slots if slot.is_answer for name in slot.names}
        starred = {name for name in used if "*" in self._given and self._may_be_starred(name)}
        return (used & {*self._given, *vars(builtins), *starred}) - asked

    def _reached_from(self, test: str) -> frozenset[str]:
        """The names that a test reads, itself or through the course's functions."""
        names = list(_read(test))
        for name in names:
            if isinstance(statement := self._given.get(name), syntax.FUNCTIONS):
                names += syntax.mentioned(statement).difference(names)
        return frozenset(names)


def _defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):  # as `close = np.testing.assert_allclose`
        is_case = isinstance(statement.value, ast.Call) and "TestCase" in ast.unparse(statement)
        return is_case or isinstance(statement.value, (ast.Lambda, ast.Attribute))
    return isinstance(statement, syntax.FUNCTIONS + syntax.IMPORTS)


@lru_cache(maxsize=256)
def _read(source: str) -> frozenset[str]:
    return _union(map(syntax.mentioned, syntax.statements(source)))


def _bound(source: str) -> frozenset[str]:
    return _union(map(syntax.bound, syntax.statements(source)))


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*sets)
