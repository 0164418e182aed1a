"""Loading the module that declares an assignment's exercises."""

import importlib
import re
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from nbformat import NotebookNode

from graders.course.moved_paths import refuse_moved_paths
from graders.judge.exercise import DeclarationError, Exercise, Item, Question
from graders.notebook import ready_made

EXERCISES_FOLDER = "exercises"
PACKAGE_PREFIX = "course_exercises_"


def own_declarations(name: str, root: Path) -> Path:
    return root / EXERCISES_FOLDER / f"{name}.py"


def is_ready_made(name: str, root: Path, notebook: NotebookNode | None = None) -> bool:
    """Whether the declaration `name` is the ready-made one. The course's own file comes first."""
    is_own = own_declarations(name, root).is_file()
    return not is_own and ready_made.is_adopted(name, root, notebook)


def is_declared(name: str, root: Path, notebook: NotebookNode | None = None) -> bool:
    return own_declarations(name, root).is_file() or is_ready_made(name, root, notebook)


def declarations(name: str, root: Path, notebook: NotebookNode | None = None) -> dict[str, Item]:
    """The exercises and questions of the declaration `name`, to which `notebook` is bound."""
    path = own_declarations(name, root)
    if path.is_file():
        module = _course_module(path)
    elif is_ready_made(name, root, notebook):
        module = importlib.import_module(f"{ready_made.DECLARATIONS}.{name}")
    else:
        raise DeclarationError(f"No exercises are declared for {name!r}: write {path}.")
    items = getattr(module, "EXERCISES", None)
    if not isinstance(items, list) or not all(isinstance(i, (Exercise, Question)) for i in items):
        raise DeclarationError(f"End {path} with EXERCISES = [...], its Exercises and Questions.")
    return {item.name: item for item in items}


def declaration_files(names: Iterable[str], root: Path) -> dict[str, Path]:
    """The course's files on which these declarations may depend, by relative path.

    A module counts as soon as one that counts has its name among its words. All data counts.
    """
    folder = root / EXERCISES_FOLDER
    packages = (path.parent for path in root.glob("*/__init__.py") if path.parent != folder)
    others = [*folder.glob("*"), *root.glob("*.py"), *packages]
    pending = [path for name in names if (path := own_declarations(name, root)).is_file()]
    if pending:
        pending += [path for path in folder.glob("*") if path.suffix != ".py"]
    found: set[Path] = set()
    while pending:
        if (path := pending.pop()) in found or path.name.startswith((".", "__pycache__")):
            continue
        found.add(path)
        if path.is_dir():
            pending += path.iterdir()
        elif path.suffix == ".py":
            words = {*re.findall(r"\w+", path.read_text("utf-8", "replace"))}
            pending += [other for other in others if other.stem in words]
    return dict(sorted((p.relative_to(root).as_posix(), p) for p in found if p.is_file()))


def _course_module(path: Path) -> ModuleType:
    # The folder is loaded as a package, so that a declaration can import its reference beside it.
    # Its name changes with the files, so that a long-lived Lab server sees the instructor's edits.
    stamps = tuple((file, file.stat().st_mtime_ns) for file in sorted(path.parent.rglob("*.py")))
    package = f"{PACKAGE_PREFIX}{abs(hash(stamps)):x}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
    # Cached bytecode would hide an edit of the same length made within the same second.
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(f"{package}.{path.stem}")
    except DeclarationError:
        raise
    except Exception as error:
        stack = traceback.extract_tb(error.__traceback__)
        if isinstance(error, ImportError) and (importer := Path(stack[-1].filename)).is_file():
            refuse_moved_paths(importer)
        frames = [frame for frame in stack if frame.filename == str(path)]
        where = f"{path}, line {frames[-1].lineno}" if frames else path
        raise DeclarationError(f"{where}: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = caching
