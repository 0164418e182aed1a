"""The cells that open a notebook in every submission, and so can be run once for all."""

import ast
import re
from collections.abc import Sequence
from itertools import takewhile

from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton, Slot

# What differs from one submission to the next, and what students must not be given.
_PERSONAL = re.compile(r"ipynb|timestamp\.txt|submission_secret|BEGIN SOLUTION")
# Code that may use a name without spelling it, and the names of nbgrader's usual header.
_ANY_NAME = re.compile(r"import \*|%(run|pylab|store)|\b(exec|eval|globals|locals|vars)\(")
_HEADER = {"NAME", "COLLABORATORS"}
_CLOCK = re.compile(r"time\(|perf_counter|monotonic|default_timer|now\(|getpid")


def opening_of(skeleton: Skeleton) -> list[str]:
    def is_shared(slot: Slot) -> bool:
        own = slot.is_answer or slot.points is not None or slot.hidden or slot is skeleton.values
        return not own and not _PERSONAL.search(slot.source)

    code = [s for s in skeleton.slots if s.kind == "code" and not s.display_only]
    cells = [slot.source for slot in takewhile(is_shared, code)]
    later = [slot.source for slot in code[len(cells) :]]
    if _times_the_notebook(cells, later):
        return []
    return [c for i, c in enumerate(cells) if not _is_aside(c, cells[:i] + cells[i + 1 :])]


def opening_in(cells: Sequence[str], opening: Sequence[str]) -> list[int]:
    """Where a submission has the opening cells, unless it changed them or ran code first."""
    places: list[int] = []
    for index, cell in enumerate(cells):
        if len(places) == len(opening):
            break
        if cell.strip() == opening[len(places)].strip():
            places.append(index)
        elif not _is_aside(cell, opening):
            break
    return places if len(places) == len(opening) else []


def _is_aside(cell: str, others: Sequence[str]) -> bool:
    """Comments, or constants that the others do not name, such as the student's own name."""
    parsed = syntax.statements(cell)
    if not parsed:
        return all(line.strip()[:1] in ("", "#") for line in cell.splitlines())
    constants = all(
        isinstance(s, ast.Assign)
        and isinstance(s.value, ast.Constant)
        and all(isinstance(target, ast.Name) for target in s.targets)
        for s in parsed
    )
    names = {name for statement in parsed for name in syntax.bound(statement)}
    text = "\n".join(others)
    if not constants or (_ANY_NAME.search(text) and not names <= _HEADER):
        return False
    return not any(re.search(rf"\b{name}\b", text) for name in names)


def _times_the_notebook(cells: Sequence[str], later: Sequence[str]) -> bool:
    """A moment noted at the start, and compared with a later one, must be each student's own."""
    parsed = (s for cell in cells for s in syntax.statements(cell))
    assigned = (s for s in parsed if isinstance(s, syntax.ASSIGNMENTS))
    moments = {name for s in assigned if _CLOCK.search(ast.unparse(s)) for name in syntax.bound(s)}
    timing = (s for cell in later if _CLOCK.search(cell) for s in syntax.statements(cell))
    return any(moments & syntax.mentioned(statement) for statement in timing)
