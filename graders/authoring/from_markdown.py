"""Master notebooks from jupytext Markdown, whose short cell headers become nbgrader metadata.

`python -m graders.authoring.from_markdown [TP...]` rebuilds `source/` from `notebooks/`.
"""

import hashlib
import re
import sys
from pathlib import Path
from typing import Any

import jupytext
import nbformat

from graders.notebook.blocks import blocks_in
from graders.notebook.master import DISPLAY_ONLY, is_test
from graders.notebook.self_checks import CHECK, KIT, VERIFIER

_IMPORT = re.compile(rf"from {KIT} import ({VERIFIER}|{CHECK})\b")
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook_from_text(text: str, module: str) -> str:
    """The .ipynb for `text`, whose exercises are declared in its blocks, or else in `module`."""
    read = jupytext.reads(text, "md")
    imported = _IMPORT.search("\n".join(c.source for c in read.cells if c.cell_type == "code"))
    home = "" if blocks_in(read) else module
    for cell in read.cells:
        cell.metadata = nbformat.from_dict(_metadata(dict(cell.metadata), home))
        # Ids that depend on the content alone keep rebuilds out of git's diffs.
        named = cell.metadata.get("nbgrader", {}).get("grade_id")
        cell.id = named or hashlib.sha256(cell.source.encode()).hexdigest()[:10]
        if imported and KIT not in cell.source:
            cell.source = _kit_import(cell, imported[0]) + cell.source
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    return (
        str(nbformat.writes(nbformat.v4.new_notebook(cells=read.cells, metadata=metadata))) + "\n"
    )


def _kit_import(cell: nbformat.NotebookNode, import_line: str) -> str:
    """After a restart, only a cell that loads the kit can say which cells to run again."""
    if is_test(cell):
        return f"{import_line}\n"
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
            return graded | {"arbres": {"exercise": f"{module}:{name}"}} if module else graded
        case {"written": name, "points": points}:
            return _nbgrader(name, grade=True, solution=True, points=points)
        case {"display": True}:
            return {"tags": [DISPLAY_ONLY]}
    if header:
        raise ValueError(
            f"a cell has the header {header}: give one of locked=, answer=, question=, "
            "check= with points=, written= with points=, or display=true"
        )
    return {}


def _nbgrader(grade_id: str, **set_: object) -> dict[str, Any]:
    unset = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    return {"nbgrader": {"grade_id": grade_id, "schema_version": 3, **unset, **set_}}


def main() -> None:
    for name in sys.argv[1:] or [path.stem for path in Path("notebooks").glob("*.md")]:
        try:
            built = notebook_from_text(Path("notebooks", f"{name}.md").read_text("utf-8-sig"), name)
        except (OSError, ValueError) as error:
            sys.exit(f"notebooks/{name}.md was not built: {error}.")
        Path("source", name).mkdir(parents=True, exist_ok=True)
        Path("source", name, f"{name}.ipynb").write_text(built, "utf-8")


if __name__ == "__main__":
    main()
