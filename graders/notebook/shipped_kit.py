"""The folder that travels with a released notebook: `graders.kit`, the public checks, and those
ready-made modules that the assignment imports from it."""

import json
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

import graders.kit
from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.errors import ArbresError
from graders.judge.exercise import Item
from graders.judge.public import public_checks
from graders.kit.cells_to_run import CELLS_FILE
from graders.kit.selfcheck import CHECKS_FILE
from graders.notebook import syntax
from graders.notebook.bindings import ready_made_modules
from graders.notebook.judged_cells import judged_cells
from graders.notebook.kit_code import CORE, EXTRAS, extras, kit_code
from graders.notebook.master import DISPLAY_ONLY, read_master, without_hidden
from graders.notebook.requirements import REQUIREMENTS, requirements
from graders.notebook.self_checks import KIT, assignment_code, taken_from_kit
from graders.notebook.variant_cells import has_values

CHECKS = f"{KIT}/{CHECKS_FILE}"
# The first kits all had these, so a notebook that a student already holds may use them.
_ONCE_IN_EVERY_KIT = ("data", "figures", "trees")


def kit_files(course: Course, assignment: str, runs_source: bool = True) -> dict[str, bytes]:
    """Return the files that a release of the assignment gains, by relative path.

    Unless the source is run, the checks lack what its blocks declare.
    """
    concealed = concealed_regions(course.config)
    masters = {path: read_master(path) for path in course.sources(assignment)}
    judged = (judged_cells(course, path, own, runs_source) for path, own in masters.items())
    items = [item for cells in judged for item in cells.declared]
    notebooks = [without_hidden(master, concealed) for master in masters.values()]
    imported = taken_from_kit(assignment_code(notebooks, course.folder("source", assignment)))
    if not items and not imported:
        return {}
    source = course.folder("source", assignment)
    modules = (path.stem for folder in (CORE, source / KIT) for path in folder.glob("*.py"))
    own = {"", "*", *graders.kit.__all__, *modules}
    if unknown := sorted(imported - own - {*EXTRAS}):
        raise ArbresError(
            f"{assignment} imports {unknown[0]} from {KIT}, which offers check, verifier, "
            f"{', '.join(sorted(EXTRAS))}. Put a module of your own beside the notebook."
        )
    files = kit_code(course.words.language, imported)
    checks = public_checks(items)
    # With variants, each has checks of its own.
    files[CHECKS] = checks_file({} if any(map(has_values, notebooks)) else checks).encode()
    cells = _defining_cells(notebooks, items)
    files[f"{KIT}/{CELLS_FILE}"] = json.dumps(cells, ensure_ascii=False).encode() + b"\n"
    if not (source / REQUIREMENTS).exists():
        code = [*assignment_code(notebooks, source), *map(bytes.decode, extras(imported).values())]
        helpers = (path.relative_to(source).with_suffix("") for path in source.rglob("*.py"))
        local = {part for helper in helpers for part in helper.parts}
        files[REQUIREMENTS] = requirements(code, {KIT, *local}, checks)
    return files


def checks_file(checks: dict[str, Any]) -> str:
    return json.dumps(checks, ensure_ascii=False) + "\n"


def grading_kit(
    course: Course, assignment: str, notebooks: list[NotebookNode], is_judged: bool
) -> dict[str, bytes]:
    """Return the sandbox's kit, which has no checks and also fits any earlier release."""
    imported = taken_from_kit(assignment_code(notebooks, course.folder("source", assignment)))
    if not is_judged and not imported:
        return {}
    named = (name for nb in notebooks for name in ready_made_modules(nb, course.root, assignment))
    return kit_code(course.words.language, [*imported, *named, *_ONCE_IN_EVERY_KIT])


def _defining_cells(notebooks: list[NotebookNode], items: list[Item]) -> dict[str, str]:
    """Nothing is read from an answer or a test, whose text may be private."""
    lines: list[dict[str, str]] = []
    for notebook in notebooks:
        lines.append({})
        for cell in notebook.cells:
            is_shown = DISPLAY_ONLY in cell.metadata.get("tags", ())
            if cell.cell_type == "code" and not (is_solution(cell) or is_grade(cell) or is_shown):
                names = (n for s in syntax.statements(cell.source) for n in sorted(syntax.bound(s)))
                for name in names:
                    lines[-1].setdefault(name, _first_line(cell.source))
    # The kit cannot tell which notebook of several is running.
    agreed = {
        n: line for own in lines for n, line in own.items() if all(o.get(n) == line for o in lines)
    }
    return agreed | {item.name: "" for item in items}


def _first_line(source: str) -> str:
    return source.strip().partition("\n")[0][:60]
