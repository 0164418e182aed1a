"""The notebook's file, and what would go wrong if it were handed in as it is."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .messages import Message, message
from .origins import Difference, Run, difference


@dataclass(frozen=True)
class _Cell:
    label: str | None
    code: str
    """Empty unless the grader would run the cell."""


class SavedNotebook:
    """The file for which Jupyter's server or VS Code started the kernel."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        named = namespace.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
        self._path = Path(str(named or "")).absolute()
        self._first = _status(self._path)

    def date(self) -> int | None:
        """The file's dates are only ever compared with each other, since clocks may disagree."""
        self._follow_renaming()
        status = _status(self._path)
        return status.st_mtime_ns if status else None

    def _follow_renaming(self) -> None:
        """The kernel is not told of it, but the file stays the same one."""
        for path in (self._path, *self._path.parent.glob("*.ipynb")):
            status = _status(path)
            if self._first and status and status.st_ino and os.path.samestat(status, self._first):
                self._path = path
                return

    def difference(
        self, name: str, answers: Collection[str], runs: Sequence[Run]
    ) -> Difference | None:
        """Return None also if the file cannot be read, or may not be the running notebook."""
        date, cells = self.date(), _code(self._path)
        if date is None or {run.code for run in runs}.isdisjoint(cells):
            return None
        if not (found := difference(name, answers, runs, cells, date)):
            return None
        # The kernel is not told when its notebook is saved under another name.
        for other in self._path.parent.glob("*.ipynb"):
            if not (status := _status(other)) or other.resolve() == self._path.resolve():
                continue
            is_newer = found.is_unsaved and status.st_mtime_ns > date
            if is_newer and not difference(name, answers, runs, _code(other), date):
                return None
        return found


def hand_in_warnings(name: str) -> list[Message]:
    """About the notebook's place, and the cells of that exercise."""
    if not (started_for := os.environ.get("JPY_SESSION_NAME")):  # only Jupyter's server sets it
        return []
    notebook, folder = Path(started_for), Path(__file__).parents[1]
    is_release = folder.resolve() == notebook.parent.resolve()  # a handout's kit lies elsewhere
    if is_release and notebook.suffix == ".ipynb" and not any(folder.glob("*.ipynb")):
        return [message("check.moved", folder=folder.name)]
    labels = [cell.label for cell in _cells(notebook)]
    is_doubled = labels.count(name) > 1 or labels.count(f"test_{name}") > 1
    return [message("check.duplicated", name=name)] if is_doubled else []


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def _code(notebook: Path) -> list[str]:
    return [cell.code for cell in _cells(notebook) if cell.code]


def _cells(notebook: Path) -> list[_Cell]:
    try:
        return list(map(_cell, json.loads(notebook.read_bytes())["cells"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []


def _cell(cell: dict[str, Any]) -> _Cell:
    label = cell["metadata"].get("nbgrader", {}).get("grade_id")
    is_skipped = not label and "skip-execution" in cell["metadata"].get("tags", ())
    is_run = cell["cell_type"] == "code" and not is_skipped
    return _Cell(label, "".join(cell["source"]) if is_run else "")
