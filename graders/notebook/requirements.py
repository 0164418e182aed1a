"""The `requirements.txt` of a release: what a student must install to run it."""

import ast
import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.metadata import packages_distributions
from typing import Any

from graders.notebook import syntax

REQUIREMENTS = "requirements.txt"

# These do not depend on what is installed here: the course's kernel may be another Python.
_DISTRIBUTIONS = {
    **{name: name for name in ("ipywidgets", "matplotlib", "numpy", "pandas", "scipy")},
    "Bio": "biopython",
    "IPython": "ipython",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "imblearn": "imbalanced-learn",
    "mpl_toolkits": "matplotlib",
    "pylab": "matplotlib",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
# Colab and JupyterLite bring these, and a notebook imports them only there.
_OF_A_PLATFORM = re.compile(r"(google\.colab|js|micropip|piplite|pyodide)\b")
# A magic, or pandas's plots, need matplotlib with no import.
_DRAWS = re.compile(r"^\s*%matplotlib\b|\.(plot|hist|boxplot)[(.]", re.MULTILINE)
# How a case holds a table, or the form of one.
_IN_CASES = {
    "numpy": r'{"array": |\["ndarray", \[',
    "pandas": r'{"(frame|series|missing|interval|period)": |\["(DataFrame|Series)", \[',
}

_installed = cache(packages_distributions)


def requirements(code: Iterable[str], local: Collection[str], checks: dict[str, Any]) -> bytes:
    """List one distribution a line, for these cells and modules and the self-check's `checks`.
    The `local` modules lie beside them."""
    exercises = [check for check in checks.values() if "task" in check]
    sources = [*code, *(check["task"]["drive"] for check in exercises)]
    modules = {name for source in sources for name in _imports(syntax.statements(source))}
    packages = {name.partition(".")[0] for name in modules if not _OF_A_PLATFORM.match(name)}
    packages -= {*sys.stdlib_module_names, "__main__", *local}
    written = json.dumps([check["cases"] for check in exercises])
    packages |= {package for package, mark in _IN_CASES.items() if re.search(mark, written)}
    if any(map(_DRAWS.search, sources)):
        packages.add("matplotlib")
    names = sorted({*map(_distribution, packages)} - {"jupyterlab"})
    return "\n".join(["jupyterlab", *names, ""]).encode()


def _imports(statements: Iterable[ast.stmt]) -> Iterator[str]:
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(str(module), aliases, 0):
                yield from (f"{module}.{alias.name}" for alias in aliases)


def _distribution(package: str) -> str:
    name = _DISTRIBUTIONS.get(package) or min(_installed().get(package, [package]))
    return name.lower().replace("_", "-")
