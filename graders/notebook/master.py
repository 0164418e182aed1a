"""Reading a master notebook and its cells' metadata."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.notebook.blocks import remove_blocks

DISPLAY_ONLY, SKIP = "display-only", "skip-execution"


def read_master(path: Path) -> NotebookNode:
    """Without its blocks of checks, so that no reader can pass them on."""
    return remove_blocks(read_source(path))


def read_source(path: Path) -> NotebookNode:
    """The notebook as its author wrote it."""
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text("utf-8-sig"), 4)
    except Exception as error:  # nbformat raises whatever the damage leads to
        raise ArbresError(f"{path} is not a readable notebook: {error!s:.80}") from error
    return notebook


def read_whole(course: Course, assignment: str, path: Path) -> NotebookNode:
    """The master, between the header and the footer that nbgrader gave its release.

    Those can be named on nbgrader's command line, so only the release tells of them.
    """
    master = read_master(path)
    with suppress(ArbresError):  # it has no release here
        released = read_master(course.folder("release", assignment) / path.name).cells
        own = {mark for cell in master.cells for mark in _marks(cell)}
        places = [place for place, cell in enumerate(released) if own & _marks(cell)]
        if places and len(released) > len(master.cells):
            master.cells = [*released[: places[0]], *master.cells, *released[places[-1] + 1 :]]
    return master


def _marks(cell: NotebookNode) -> set[tuple[str, str]]:
    """Those by which a cell of the master is known in the release."""
    marks = {"label": grade_id(cell), "id": cell.get("id"), "text": cell.source.strip()}
    return {(kind, mark) for kind, mark in marks.items() if mark}


def without_hidden(notebook: NotebookNode, concealed: re.Pattern[str]) -> NotebookNode:
    """Take out a master's hidden tests and marking guides. Its model answers stay."""
    for cell in notebook.cells:
        cell.source = concealed.sub("", cell.source)
    return notebook


def other_language(masters: Iterable[NotebookNode]) -> str:
    """The language of a notebook that is not in Python, if there is one."""
    named = (own.metadata.get("kernelspec", {}).get("language", "python") for own in masters)
    return next((name for name in named if not name.lower().startswith("python")), "")


def ours(cell: NotebookNode, key: str) -> Any:
    """Return the value of `key` in the cell's `arbres` metadata, or None."""
    return cell.metadata.get("arbres", {}).get(key)


def grade_id(cell: NotebookNode) -> str | None:
    name: str | None = cell.metadata.get("nbgrader", {}).get("grade_id")
    return name


def is_test(cell: NotebookNode) -> bool:
    labels = cell.metadata.get("nbgrader", {})
    return bool(cell.cell_type == "code" and labels.get("grade") and not labels.get("solution"))


def is_code_answer(cell: NotebookNode) -> bool:
    return bool(cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"))
