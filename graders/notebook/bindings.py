"""Which graded cells are judged by an exercise of `exercises/`, and by which.

The self-check does nothing at grading. So a graded cell that reaches it must be bound: as an
ordinary test, it would give any answer full marks.
"""

import re
from collections.abc import Container
from pathlib import Path

from nbformat import NotebookNode

from graders.judge.exercise import DeclarationError, Exercise, Item
from graders.notebook import syntax
from graders.notebook.declarations import (
    declarations,
    is_declared,
    is_ready_made,
    own_declarations,
)
from graders.notebook.master import grade_id, is_test, ours
from graders.notebook.self_checks import SelfChecks

_KEYS = ("exercise", "stub", "supplies")
_SELF_CHECK = re.compile(r"""^(?:verifier|check)\(["'](.*)["']\)""", re.MULTILINE)


def bound_items(
    notebook: NotebookNode, root: Path, assignment: str, others: Container[object] = ()
) -> dict[str, Item]:
    """The exercise or question of `exercises/` to which each cell is bound, by the cell's grade
    id, in order. The `others` cells check what the notebook itself declares."""
    ids = {grade_id(cell) for cell in notebook.cells}
    modules = named_modules(notebook)
    checks = _self_checks(notebook, root, assignment)
    items: dict[str, Item] = {}
    for cell in notebook.cells:
        if unknown := sorted({*cell.metadata.get("arbres", ())} - {*_KEYS}):
            raise DeclarationError(
                f"The metadata of the cell {grade_id(cell)} has {unknown[0]!r} under 'arbres', "
                f"which takes only: {', '.join(_KEYS)}."
            )
        if grade_id(cell) in others:
            continue
        if not (item := _item(cell, notebook, checks, [assignment, *modules], root)):
            continue
        name = item.name
        if name not in ids or grade_id(cell) != f"test_{name}":
            raise DeclarationError(
                f"The cell {grade_id(cell)} grades {name}. Give the answer cell the id {name}, "
                f"and its graded cell test_{name}."
            )
        if (checked := _SELF_CHECK.findall(cell.source)) and name not in checked:
            raise DeclarationError(
                f'The cell test_{name} checks {checked[0]!r}: write verifier("{name}").'
            )
        for needed in item.dependencies if isinstance(item, Exercise) else ():
            if needed not in items.values():
                raise DeclarationError(f"{name} needs {needed.name}: put that exercise first.")
        items[f"test_{name}"] = item
    return items


def refuse_idle_checks(
    notebook: NotebookNode, root: Path, assignment: str, others: Container[object] = ()
) -> None:
    """A release must hold no check that seems to count and does not. Work that was released
    with one is still graded."""
    items = bound_items(notebook, root, assignment, others)
    checks = _self_checks(notebook, root, assignment)
    for cell in filter(is_test, notebook.cells):
        if grade_id(cell) in items:
            called = _SELF_CHECK.findall(cell.source)
            if "BEGIN HIDDEN TESTS" in cell.source or any(f"test_{n}" not in items for n in called):
                raise _not_one_line(cell)
        elif grade_id(cell) not in others and checks.used_in(cell.source):
            raise _not_one_line(cell)


def _not_one_line(cell: NotebookNode) -> DeclarationError:
    return DeclarationError(
        f"The graded cell {grade_id(cell)} uses the self-check, so it must be the one line "
        'verifier("NAME"). Remove the rest, or remove the self-check.'
    )


def _self_checks(notebook: NotebookNode, root: Path, assignment: str) -> SelfChecks:
    declared = bool(named_modules(notebook)) or own_declarations(assignment, root).is_file()
    return SelfChecks(notebook, declared)


def declared_apart(notebook: NotebookNode, root: Path, assignment: str) -> set[str]:
    """The names that the notebook's modules of `exercises/` declare."""
    modules = (m for m in {assignment, *named_modules(notebook)} if is_declared(m, root, notebook))
    return {name for module in modules for name in declarations(module, root, notebook)}


def named_modules(notebook: NotebookNode) -> list[str]:
    """The declarations that the cells' metadata names."""
    bindings = filter(None, (ours(cell, "exercise") for cell in notebook.cells))
    return sorted({str(binding).partition(":")[0] for binding in bindings})


def ready_made_modules(notebook: NotebookNode, root: Path, assignment: str) -> list[str]:
    """The names of the ready-made declarations to which the notebook's cells can be bound."""
    modules = [assignment, *named_modules(notebook)]
    return [module for module in modules if is_ready_made(module, root, notebook)]


def _item(
    cell: NotebookNode, notebook: NotebookNode, checks: SelfChecks, modules: list[str], root: Path
) -> Item | None:
    called = checks.checked_by(cell.source)
    module, _, name = str(binding := ours(cell, "exercise") or "").partition(":")
    # A copied cell keeps the metadata of the original, however its id and its call are changed.
    if binding and not (called not in (None, name) and grade_id(cell) == f"test_{called}"):
        if name not in (declared := declarations(module, root, notebook)):
            raise DeclarationError(
                f"A cell is bound to {binding!r}, but EXERCISES in {module}.py holds only "
                f"{', '.join(declared)}. Add the exercise, or mend the cell's metadata."
            )
        return declared[name]
    if not is_test(cell) or not checks.used_in(cell.source):
        return None
    if called is None:
        if syntax.asserts(cell.source):
            return None
        raise _not_one_line(cell)
    return _declared_as(called, notebook, modules, root)


def _declared_as(name: str, notebook: NotebookNode, modules: list[str], root: Path) -> Item:
    present = [module for module in dict.fromkeys(modules) if is_declared(module, root, notebook)]
    tables = {module: declarations(module, root, notebook) for module in present or modules[:1]}
    holders = [module for module, declared in tables.items() if name in declared]
    if len(holders) == 1:
        return tables[holders[0]][name]
    files = " and ".join(f"{module}.py" for module in holders or tables)
    raise DeclarationError(
        f"{files} both declare {name}: rename one of the two."
        if holders
        else f'A graded cell calls verifier("{name}"), but EXERCISES in {files} holds only '
        f"{', '.join(known for declared in tables.values() for known in declared)}. "
        "Add the exercise, or mend the name."
    )
