"""The folder that travels with a released notebook: a copy of `graders.student`, and its checks."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from nbformat import NotebookNode

import graders.kit
import graders.student
from graders.judge.public import public_checks
from graders.kit.selfcheck import CHECKS_FILE
from graders.notebook.bindings import bound_items
from graders.notebook.master import ours, read_master

KIT = "arbres_kit"
CHECKS = f"{KIT}/{CHECKS_FILE}"
_REQUIREMENTS = {"ipywidgets": "ipywidgets", "sklearn": "scikit-learn"}


def kit_code(notebooks: Iterable[NotebookNode]) -> dict[str, bytes]:
    """The kit's Python files; none if no cell is bound. A `tpN.py` goes with its own TP only."""
    bindings = [ours(cell, "exercise") for notebook in notebooks for cell in notebook.cells]
    modules = {binding.partition(":")[0] for binding in bindings if binding}
    return {
        f"{KIT}/{path.name}": path.read_bytes()
        for path in [
            p
            for k in (graders.student, graders.kit)
            for p in sorted(Path(k.__path__[0]).glob("*.py"))
        ]
        if modules and (path.stem in modules or not re.fullmatch(r"tp\d+", path.stem))
    }


def kit_files(source: Path, root: Path) -> dict[str, bytes]:
    """All that a release of the assignment in `source` gains, by relative path."""
    notebooks = [read_master(path) for path in sorted(source.glob("[!.]*.ipynb"))]
    if not (files := kit_code(notebooks)):
        return {}
    items = [item for notebook in notebooks for item in bound_items(notebook, root).values()]
    files[CHECKS] = json.dumps(public_checks(items), ensure_ascii=False).encode() + b"\n"
    if not (source / "requirements.txt").exists():
        code = "\n".join(c.source for nb in notebooks for c in nb.cells if c.cell_type == "code")
        code += "".join(content.decode() for name, content in files.items() if "/tp" in name)
        extra = [v for k, v in _REQUIREMENTS.items() if re.search(rf"(import|from) {k}\b", code)]
        files["requirements.txt"] = "\n".join(
            ["jupyterlab", "matplotlib", "numpy", *extra, ""]
        ).encode()
    return files
