"""The ready-made files on which one assignment's results rest. None of them is imported here."""

from pathlib import Path

from nbformat import NotebookNode

from graders.course.folder import Course
from graders.engine import code_digest
from graders.notebook import ready_made
from graders.notebook.bindings import named_modules, ready_made_modules
from graders.notebook.declarations import declaration_files
from graders.notebook.self_checks import assignment_code, taken_from_kit


def used_content(course: Course, assignment: str, notebooks: list[NotebookNode]) -> set[Path]:
    """The ready-made declarations and kit modules of an assignment, with all that they import
    and all that the course's own declarations import."""
    adopted = {name for nb in notebooks for name in ready_made_modules(nb, course.root, assignment)}
    taken = taken_from_kit(assignment_code(notebooks, course.folder("source", assignment)))
    files = [path for name in adopted if (path := ready_made.declaration(name))]
    files += [path for name, path in ready_made.kit_modules().items() if name in taken | adopted]
    modules = [assignment, *(name for nb in notebooks for name in named_modules(nb))]
    own = [p for p in declaration_files(modules, course.root).values() if p.suffix == ".py"]
    return ready_made.with_imports(files, (path.read_text("utf-8", "replace") for path in own))


def content_digest(course: Course, assignment: str, notebooks: list[NotebookNode]) -> str:
    """The part of an assignment's fingerprint that stands for the ready-made files that it uses."""
    return code_digest(used_content(course, assignment, notebooks))
