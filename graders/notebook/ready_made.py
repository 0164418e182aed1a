"""The ready-made content that is installed beside the platform, and which of it a course uses.

That content is declarations, their reference, and modules that a kit can carry. This module only
finds and reads its files. An assignment that asks for none of them does not depend on them.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from nbformat import NotebookNode

from graders.notebook.self_checks import KIT

DECLARATIONS = "graders.exercises"
REFERENCE = "arbres_ref"
_KIT_MODULES = "graders.student"

_INSTALLED = Path(__file__).parents[2]
_NAME = "|".join(map(re.escape, (DECLARATIONS, REFERENCE, _KIT_MODULES)))
_DOTTED = re.compile(rf"\b(?:{_NAME})\b(?:\.\w+)*")
_FROM_IMPORT = re.compile(r"\bfrom +([\w.]+) +import\b *(\([^)]*\)|(?:\\\n|.)*)")


def _folder(package: str) -> Path:
    return _INSTALLED.joinpath(*package.split("."))


@cache
def _modules(package: str) -> dict[str, Path]:
    return {path.stem: path for path in _folder(package).glob("[!_]*.py")}


def kit_modules() -> dict[str, Path]:
    """The modules that an assignment may import from its kit besides the self-check, by name."""
    return _modules(_KIT_MODULES)


def declaration(name: str) -> Path | None:
    """The file of the ready-made declaration called `name`, if there is one."""
    return _modules(DECLARATIONS).get(name)


def is_adopted(name: str, root: Path, notebook: NotebookNode | None) -> bool:
    """Whether `name` is a ready-made assignment in this course, and not just a namesake of one.

    A ready-made notebook imports the kit module of its own name. That import is looked for in
    `notebook`, and in the course's assignment `name`, from which a cell may have been copied.
    """
    if not declaration(name):
        return False
    imports_it = re.compile(rf"\b{KIT}(\.| import [\w, (]*)\b{name}\b").search
    cells = notebook.cells if notebook else ()
    if any(imports_it(cell.source) for cell in cells if cell.cell_type == "code"):
        return True
    sources = (root / "source" / name).glob("*.ipynb")
    return any(imports_it(path.read_text("utf-8", "replace")) for path in sources)


def with_imports(files: Iterable[Path], other_code: Iterable[str] = ()) -> set[Path]:
    """These ready-made files, and all those that they or `other_code` import, however deep."""
    pending = [*files, *(path for code in other_code for path in _named_in(code, package=""))]
    found: set[Path] = set()
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += _imported_by(path)
    return found


def reference_files(used: Iterable[Path]) -> list[Path]:
    """The whole ready-made reference if any part of it is among the `used` files, else nothing."""
    folder = _folder(REFERENCE)
    return sorted(folder.glob("*.py")) if any(folder in path.parents for path in used) else []


@cache
def _imported_by(path: Path) -> list[Path]:
    package = ".".join(path.parent.relative_to(_INSTALLED).parts)
    return [*_files_of(package), *_named_in(path.read_text("utf-8"), package)]


def _named_in(code: str, package: str) -> Iterator[Path]:
    """The text is searched, which is far quicker than parsing it and finds dynamic imports too."""
    names = _DOTTED.findall(code)
    for module, imported in _FROM_IMPORT.findall(code):
        if dots := len(module) - len(module.lstrip(".")):
            module = f"{package.rsplit('.', dots - 1)[0]}.{module[dots:]}".rstrip(".")
        names += (f"{module}.{word}" for word in ("__init__", *re.findall(r"\w+", imported)))
    for name in filter(_DOTTED.match, names):
        yield from _files_of(name)


@cache
def _files_of(name: str) -> list[Path]:
    """The ready-made files that run when the dotted `name` is imported: its packages and itself."""
    if not _DOTTED.match(name):
        return []
    own = (_folder(name) / "__init__.py", _folder(name).with_suffix(".py"))
    return [*_files_of(name.rpartition(".")[0]), *filter(Path.is_file, own)]
