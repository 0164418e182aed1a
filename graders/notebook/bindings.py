"""Which graded cells are judged from outside, and by which exercise."""

import re
from pathlib import Path

from nbformat import NotebookNode

from graders.judge.exercise import DeclarationError, Exercise, Item
from graders.notebook.declarations import declarations
from graders.notebook.master import grade_id, ours

_KEYS = ("exercise", "stub", "supplies")
_SELF_CHECK = re.compile(r"""^verifier\(["'](.*)["']\)""", re.MULTILINE)


def bound_items(notebook: NotebookNode, root: Path) -> dict[str, Item]:
    """The exercise or question of each bound cell, by the cell's grade id, in order."""
    ids = {grade_id(cell) for cell in notebook.cells}
    items: dict[str, Item] = {}
    for cell in notebook.cells:
        if unknown := sorted({*cell.metadata.get("arbres", ())} - {*_KEYS}):
            raise DeclarationError(
                f"The metadata of the cell {grade_id(cell)} has {unknown[0]!r} under 'arbres', "
                f"which takes only: {', '.join(_KEYS)}."
            )
        if binding := ours(cell, "exercise"):
            module, _, name = str(binding).partition(":")
            declared = declarations(module, root)
            if name not in declared:
                raise DeclarationError(
                    f"A cell is bound to {binding!r}, but EXERCISES in {module}.py holds only "
                    f"{', '.join(declared)}. Add the exercise, or mend the cell's metadata."
                )
            if name not in ids or grade_id(cell) != f"test_{name}":
                raise DeclarationError(
                    f"Give the answer cell the id {name}, and its graded cell test_{name}."
                )
            if (checked := _SELF_CHECK.findall(cell.source)) and name not in checked:
                raise DeclarationError(
                    f'The cell test_{name} checks {checked[0]!r}: write verifier("{name}").'
                )
            item = declared[name]
            for needed in item.dependencies if isinstance(item, Exercise) else ():
                if needed not in items.values():
                    raise DeclarationError(f"{name} needs {needed.name}: put that exercise first.")
            items[f"test_{name}"] = item
    return items
