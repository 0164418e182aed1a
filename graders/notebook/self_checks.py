"""Where a master notebook uses the kit, read from its code."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from nbformat import NotebookNode

from graders.notebook import syntax

KIT = "arbres_kit"
VERIFIER = "verifier"
CHECK = "check"
"""The same function, under its English name."""


def statements_of(notebook: NotebookNode) -> list[ast.stmt]:
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [statement for cell in cells for statement in syntax.statements(cell.source)]


def kit_imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each module or name that is taken from the kit, with the name that it is given."""
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(str(module), aliases, 0) if module.partition(".")[0] == KIT:
                inside = module.partition(".")[2]
                for alias in aliases:
                    yield inside or alias.name, alias.asname or alias.name
            case ast.alias(name, given) if name.partition(".")[0] == KIT:
                yield name.partition(".")[2], given or KIT
            case ast.Attribute(ast.Name(name), attribute) if name == KIT:
                yield attribute, ""


def assignment_code(notebooks: list[NotebookNode], source: Path) -> list[str]:
    """The text of the notebooks' code cells, and of the modules beside them in `source`."""
    cells = [cell.source for nb in notebooks for cell in nb.cells if cell.cell_type == "code"]
    return cells + [path.read_text("utf-8-sig", "replace") for path in source.rglob("*.py")]


def taken_from_kit(code: Iterable[str]) -> set[str]:
    """The modules and names that any of these pieces of code takes from the kit."""
    statements = (s for text in code if KIT in text for s in syntax.statements(text))
    return {taken for statement in statements for taken, _ in kit_imports(statement)}


class SelfChecks:
    """A notebook's calls of the kit's self-check. A course may have a function of either name."""

    def __init__(self, notebook: NotebookNode, declared: bool) -> None:
        code = statements_of(notebook)
        imported = [pair for statement in code for pair in kit_imports(statement)]
        self._names = {name for taken, name in imported if taken in (VERIFIER, CHECK) and name}
        self._packages = {name for taken, name in imported if taken in ("", "selfcheck")} | {KIT}
        own = {name for s in code if not any(kit_imports(s)) for name in syntax.bound(s)}
        if (imported or declared) and VERIFIER not in own:
            self._names.add(VERIFIER)
        if ("*", "*") in imported and CHECK not in own:
            self._names.add(CHECK)
        self.shadowed = self._names & own - {VERIFIER}
        """The names of the self-check that the notebook also gives to something else."""
        self._wrappers: set[str] = set()
        code = [s for s in code if not isinstance(s, ast.For)]  # its variable is only a name
        while more := {n for s in code if self._uses(s) for n in syntax.bound(s)} - self._wrappers:
            self._wrappers |= more

    def _is_verifier(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name, ast.Load()):
                return name in self._names
            case ast.Attribute(ast.Name(package) | ast.Attribute(ast.Name(package)), attribute):
                return attribute in (VERIFIER, CHECK) and package in self._packages
        return False

    def _uses(self, statement: ast.stmt) -> bool:
        if not self._wrappers.isdisjoint(syntax.mentioned(statement)):
            return True
        return any(map(self._is_verifier, ast.walk(statement)))

    def used_in(self, source: str) -> bool:
        """Whether a cell reaches the self-check, even through a function or a magic."""
        parsed = syntax.statements(source)
        lines = [line.strip() for line in source.splitlines()]
        unread = [line for line in lines if not parsed or line.startswith("%")]
        in_magic = any(f"{name}(" in line for line in unread for name in self._names)
        return in_magic or any(map(self._uses, parsed))

    def checked_by(self, source: str) -> str | None:
        """The name in a cell that is one `verifier("name")` and, imports aside, nothing else."""
        others = [s for s in syntax.statements(source) if not isinstance(s, syntax.IMPORTS)]
        return self.checked_in(others[0]) if len(others) == 1 else None

    def checked_in(self, statement: ast.stmt) -> str | None:
        """The name, if the statement is `check("name")`."""
        match statement:
            case ast.Expr(ast.Call(function, args, keywords)) if self._is_verifier(function):
                match [*args, *(keyword.value for keyword in keywords)]:
                    case [ast.Constant(str(name))]:
                        return name
        return None
