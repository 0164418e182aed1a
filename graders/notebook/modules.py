"""The modules that students complete: the source's `.py` files that have solution markers."""

import ast
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from graders.course.folder import Course
from graders.course.settings import uses_arbres
from graders.errors import ArbresError
from graders.files import copied_files
from graders.notebook import syntax
from graders.notebook.notices import NeedsReview
from graders.notebook.solutions import Markers


def model_modules(course: Course, assignment: str) -> dict[str, str]:
    """The text of each, by its path in the assignment's folder."""
    folder = course.folder("source", assignment)
    paths = (p for p in copied_files(folder, course.directory.ignore) if p.suffix == ".py")
    return modules_among(course, folder, (p.relative_to(folder).as_posix() for p in paths))


def modules_among(course: Course, folder: Path, names: Iterable[str]) -> dict[str, str]:
    """nbgrader by itself would release them whole, so only a course that uses arbres has any."""
    begin, modules = Markers.of(course.config).begin, {}
    for name in names if uses_arbres(course.config) else ():
        if name.endswith(".py") and (folder / name).is_file():
            found = (folder / name).stat()
            modules[name] = _if_marked(folder / name, begin, found.st_ctime_ns, found.st_size)
    return {name: text for name, text in modules.items() if text}


@lru_cache(maxsize=4096)
def _if_marked(path: Path, begin: str, *state: int) -> str:
    if begin.encode() not in (content := path.read_bytes()):
        return ""
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError) as error:
        raise ArbresError(f"{path} cannot be read as Python: save it as UTF-8.") from error


def released_modules(course: Course, assignment: str) -> dict[str, bytes]:
    """Their stubs, as students were given them."""
    paths = {n: course.folder("release", assignment) / n for n in model_modules(course, assignment)}
    return {name: path.read_bytes() if path.is_file() else b"" for name, path in paths.items()}


def import_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def file_for(expected: str, sent: Iterable[str]) -> list[str]:
    """The names that may be that file's, as browsers, editors and Canvas change them."""
    if expected in (names := list(sent)):
        return [expected]
    own = PurePosixPath(expected)
    stem, suffix = re.escape(own.stem), re.escape(own.suffix)
    renamed = re.compile(rf"(.*/)?{stem}( ?\(\d+\)|-\d+)?{suffix}(\.txt)?", re.IGNORECASE)
    found = list(filter(renamed.fullmatch, names))
    return [name for name in found if name.endswith(f"/{expected}")] or found


def with_modules(modules: Iterable[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A student's files, with each module at its place. One that is missing is not a zero."""
    placed = dict(files)
    for module in modules:
        if not (names := file_for(module, files)):
            raise NeedsReview("no-module", module)
        if len({files[name] for name in names}) > 1:
            raise NeedsReview("several-modules", ", ".join(names))
        placed[module] = files[names[0]]
    return placed


def is_untouched(stub: bytes, content: bytes, name: str | None = None) -> bool:
    """Whether nothing is filled in: in the whole module, or in the gaps of one definition."""

    def code(module: bytes) -> list[ast.stmt]:
        parsed = syntax.statements(module.decode("utf-8-sig", "replace"))
        return [s for s in parsed if name is None or name in syntax.bound(s)]

    given = code(stub)
    has_gap = name is None or any(map(syntax.has_gap, given))
    return has_gap and syntax.fills_nothing(given, code(content))
