"""The cells that check and answer what a notebook's own blocks declare. Nothing is run here."""

import ast
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from nbformat import NotebookNode

from graders.judge.exercise import DeclarationError, FormOnly
from graders.kit.trial import Task
from graders.notebook import syntax
from graders.notebook.master import grade_id, is_code_answer, is_test
from graders.notebook.self_checks import SelfChecks


@dataclass
class OwnChecks:
    tests: dict[str, list[str]] = field(default_factory=dict)
    """The names that each graded cell checks, by its grade id."""
    lines: set[str] = field(default_factory=set)
    """The text of those checks."""
    answers: dict[str, NotebookNode] = field(default_factory=dict)
    """The cell in which students define each name. A module's function has none."""
    modules: dict[str, str] = field(default_factory=dict)
    """For a module's function or class, the path of that module."""
    forms: dict[str, FormOnly] = field(default_factory=dict)
    """For each name, as much of its exercise as the text tells."""


def own_checks(
    master: NotebookNode, blocks: str, apart: Container[str], modules: Mapping[str, str]
) -> OwnChecks:
    """`blocks` is the text of the notebook's blocks, and `apart` what `exercises/` declares."""
    found, checks = OwnChecks(), SelfChecks(master, declared=True)
    definers: dict[str, tuple[NotebookNode, ast.stmt]] = {}
    for cell in master.cells if blocks else ():
        parsed = syntax.statements(cell.source) if cell.cell_type == "code" else ()
        if is_code_answer(cell):
            definers |= {name: (cell, s) for s in parsed for name in syntax.bound(s)}
        calls = {s: name for s in parsed if (name := checks.checked_in(s)) is not None}
        if not is_test(cell) or all(name in apart for name in calls.values()):
            continue
        _require_plain_checks(cell, calls, checks, apart)
        found.tests[grade_id(cell) or ""] = list(dict.fromkeys(calls.values()))
        found.lines |= {syntax.text_of(cell.source, [call]) for call in calls}
        for name in (name for name in calls.values() if name not in found.forms):
            answer, definition = definers.get(name, (None, None))
            if home := _module_defining(name, definition, modules):
                found.modules[name], definition = home, None
            elif answer:
                found.answers[name] = answer
            found.forms[name] = _form(name, definition, blocks)
    return found


def _require_plain_checks(
    cell: NotebookNode, calls: dict[ast.stmt, str], checks: SelfChecks, apart: Container[str]
) -> None:
    """The self-check does nothing at grading, so one that is not seen here would not count."""
    rest = [s for s in syntax.statements(cell.source) if s not in calls]
    is_alone = all(s.lineno != c.lineno and s.end_lineno != c.lineno for s in rest for c in calls)
    code = syntax.without(cell.source, calls)
    if not is_alone or checks.used_in(code):
        raise DeclarationError(
            f'In the graded cell {grade_id(cell)}, put each check("NAME") on a line of its own, '
            "outside any loop or function."
        )
    for name in (name for name in calls.values() if name in apart):
        raise DeclarationError(
            f"exercises/ declares {name}, so it needs a graded cell of its own, test_{name}."
        )
    for name in sorted(checks.shadowed):
        raise DeclarationError(
            f"The notebook imports the self-check as `{name}`, and also defines a `{name}` of its "
            "own. Rename yours, or import `verifier` instead."
        )


def _module_defining(name: str, in_cell: ast.stmt | None, modules: Mapping[str, str]) -> str:
    homes = [
        path
        for path, source in modules.items()
        if in_cell is None or isinstance(in_cell, syntax.IMPORTS)
        if any(
            isinstance(s, syntax.FUNCTIONS) and s.name == name for s in syntax.statements(source)
        )
    ]
    if len(homes) > 1:
        raise DeclarationError(f"{' and '.join(homes)} both define {name}: rename one of the two.")
    return "".join(homes)


def _form(name: str, definition: ast.stmt | None, blocks: str) -> FormOnly:
    if re.search(rf"""\bQuestion\(\s*(name\s*=\s*)?["']{re.escape(name)}["']""", blocks):
        return FormOnly(name)
    is_lambda = isinstance(getattr(definition, "value", None), ast.Lambda)
    is_function = definition is None or is_lambda or isinstance(definition, syntax.FUNCTIONS)
    return FormOnly(name, task=Task(name, is_variable=not is_function))
