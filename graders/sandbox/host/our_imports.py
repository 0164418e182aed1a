"""The libraries that the judge's own calls load in the sandbox, at no cost to the student."""

import ast
from collections.abc import Iterable

from graders.kit.plain import tables_in
from graders.kit.plots import Plot
from graders.kit.tables import is_labelled
from graders.kit.trial import Case, Task


def modules_for(task: Task, cases: Iterable[Case]) -> list[str]:
    """Dotted paths. Importing one that names a function loads the module that holds it."""
    cases = list(cases)
    draws = any(Plot in map(type, (*case.args, *case.accepted[:1])) for case in cases[:1])
    held = ([case.args, case.accepted[:1]] for case in cases if case.table_bytes)
    has_frames = any(is_labelled(table) for values in held for table in tables_in(values))
    libraries = ["pandas"] * has_frames + ["matplotlib.pyplot"] * draws
    return [*task.barred_functions, *imported_by(ast.parse(task.drive)), *libraries]


def imported_by(code: ast.AST) -> list[str]:
    modules = []
    for node in ast.walk(code):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return modules
