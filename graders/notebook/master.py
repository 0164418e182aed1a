"""Reading a master notebook and its cells' metadata."""

import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from graders.errors import ArbresError

DISPLAY_ONLY = "display-only"


def read_master(path: Path) -> NotebookNode:
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text("utf-8-sig"), 4)
    except Exception as error:  # nbformat raises whatever the damage leads to
        raise ArbresError(f"{path} is not a readable notebook: {error!s:.80}") from error
    return notebook


def read_visible(path: Path, concealed: re.Pattern[str]) -> NotebookNode:
    """The master without its hidden tests and marking guides. Its model answers stay."""
    notebook = read_master(path)
    for cell in notebook.cells:
        cell.source = concealed.sub("", cell.source)
    return notebook


def ours(cell: NotebookNode, key: str) -> Any:
    """Return the value of `key` in the cell's `arbres` metadata, or None."""
    return cell.metadata.get("arbres", {}).get(key)


def grade_id(cell: NotebookNode) -> str | None:
    name: str | None = cell.metadata.get("nbgrader", {}).get("grade_id")
    return name
