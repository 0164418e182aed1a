"""Master notebooks from jupytext Markdown, whose short cell headers become nbgrader metadata.

`python -m graders.authoring.from_markdown [TP...]` rebuilds `source/` from `notebooks/`.
"""

import hashlib
import sys
from pathlib import Path
from typing import Any

import jupytext
import nbformat

from graders.notebook.master import DISPLAY_ONLY, ours
from graders.notebook.self_checks import KIT, VERIFIER

_IMPORT = f"from {KIT} import {VERIFIER}"
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook_from_text(text: str, module: str) -> str:
    """The .ipynb for `text`, whose exercises are declared in `module`."""
    read = jupytext.reads(text, "md")
    has_kit = any(_IMPORT in cell.source for cell in read.cells if cell.cell_type == "code")
    for cell in read.cells:
        cell.metadata = nbformat.from_dict(_metadata(dict(cell.metadata), module))
        # Ids that depend on the content alone keep rebuilds out of git's diffs.
        named = cell.metadata.get("nbgrader", {}).get("grade_id")
        cell.id = named or hashlib.sha256(cell.source.encode()).hexdigest()[:10]
        if has_kit and KIT not in cell.source:
            cell.source = _kit_import(cell) + cell.source
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    return (
        str(nbformat.writes(nbformat.v4.new_notebook(cells=read.cells, metadata=metadata))) + "\n"
    )


def _kit_import(cell: nbformat.NotebookNode) -> str:
    """After a restart, only a cell that loads the kit can say which cells to run again."""
    if ours(cell, "exercise"):
        return f"{_IMPORT}\n"
    is_shown = DISPLAY_ONLY in cell.metadata.get("tags", ()) and not cell.source.startswith("%%")
    return f"import {KIT}\n" if is_shown else ""


def _metadata(header: dict[str, Any], module: str) -> dict[str, Any]:
    match header:
        case {"locked": name, "supplies": earlier}:
            return _nbgrader(name, locked=True) | {"arbres": {"supplies": earlier}}
        case {"locked": name}:
            return _nbgrader(name, locked=True)
        case {"answer": name} | {"question": name}:
            return _nbgrader(name, solution=True)
        case {"check": name, "points": points}:
            graded = _nbgrader(f"test_{name}", grade=True, locked=True, points=points)
            return graded | {"arbres": {"exercise": f"{module}:{name}"}}
        case {"written": name, "points": points}:
            return _nbgrader(name, grade=True, solution=True, points=points)
        case {"display": True}:
            return {"tags": [DISPLAY_ONLY]}
    if header:
        raise ValueError(f"unknown cell header {header}")
    return {}


def _nbgrader(grade_id: str, **set_: object) -> dict[str, Any]:
    unset = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    return {"nbgrader": {"grade_id": grade_id, "schema_version": 3, **unset, **set_}}


def main() -> None:
    for name in sys.argv[1:] or [path.stem for path in Path("notebooks").glob("*.md")]:
        Path("source", name).mkdir(parents=True, exist_ok=True)
        built = notebook_from_text(Path("notebooks", f"{name}.md").read_text("utf-8"), name)
        Path("source", name, f"{name}.ipynb").write_text(built, "utf-8")


if __name__ == "__main__":
    main()
