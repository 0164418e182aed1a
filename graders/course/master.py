"""Reading a master notebook, and the exercises to which its metadata binds cells."""

import importlib
import importlib.util
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import nbformat
from nbformat import NotebookNode

from graders.errors import ArbresError
from graders.judge.exercise import DeclarationError, Exercise, Item, Question

DISPLAY_ONLY = "display-only"
EXERCISES_FOLDER = "exercises"
_KEYS = ("exercise", "stub", "supplies")
_SELF_CHECK = re.compile(r"""^verifier\(["'](.*)["']\)""", re.MULTILINE)


def read_master(path: Path) -> NotebookNode:
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text("utf-8-sig"), 4)
    except Exception as error:  # nbformat raises whatever the damage leads to
        raise ArbresError(f"{path} is not a readable notebook: {error!s:.80}") from error
    return notebook


def ours(cell: NotebookNode, key: str) -> Any:
    """One of our own keys in a cell's metadata."""
    return cell.metadata.get("arbres", {}).get(key)


def grade_id(cell: NotebookNode) -> str | None:
    name: str | None = cell.metadata.get("nbgrader", {}).get("grade_id")
    return name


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
            declared = _declarations(module, root)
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


def _declarations(name: str, root: Path) -> dict[str, Item]:
    """The course's own `exercises/NAME.py` if there is one, else the package's."""
    path = root / EXERCISES_FOLDER / f"{name}.py"
    if path.is_file():
        module = _course_module(path)
    elif name.isidentifier() and importlib.util.find_spec(f"graders.exercises.{name}"):
        module = importlib.import_module(f"graders.exercises.{name}")
    else:
        raise DeclarationError(f"No exercises are declared for {name!r}: write {path}.")
    items = getattr(module, "EXERCISES", None)
    if not isinstance(items, list) or not all(isinstance(i, (Exercise, Question)) for i in items):
        raise DeclarationError(f"End {path} with EXERCISES = [...], its Exercises and Questions.")
    return {item.name: item for item in items}


def _course_module(path: Path) -> ModuleType:
    # The folder is loaded as a package, so that a declaration can import its reference beside it.
    # Its name changes with the files, so that a long-lived Lab server sees the instructor's edits.
    stamps = tuple((file, file.stat().st_mtime_ns) for file in sorted(path.parent.rglob("*.py")))
    package = f"course_exercises_{abs(hash(stamps)):x}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
    try:
        return importlib.import_module(f"{package}.{path.stem}")
    except DeclarationError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        where = f"{path}, line {frames[-1].lineno}" if frames else path
        raise DeclarationError(f"{where}: {type(error).__name__}: {error}") from error
