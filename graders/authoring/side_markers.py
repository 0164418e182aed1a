"""Markers in the files beside the notebooks, from which nbgrader removes nothing."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions
from traitlets.config import Config

from graders.course.folder import Course
from graders.errors import ArbresError

# A comment that holds nothing but a marker is taken for one, whatever its case or its language.
_COMMENTED = (
    r"(?i:(?:#|=|//|%|--)[ \t]*(?:begin|debut|début|dÉbut)[ _]*"
    r"(?:solution|hidden[ _]*tests?|mark[ _]*scheme)[ \t#=>-]*\r?$)"
).encode()


def refuse_marked_side_files(course: Course, assignment: str, step: str) -> None:
    """`step` is "source", or "release" for a release that was made without this check."""
    folder, marker = course.folder(step, assignment), _marker(course)
    for path in _side_files(folder, course.directory.ignore):
        if found := marker.search(path.read_bytes().replace(b"\0", b"")):  # UTF-16 has those
            name, said = path.relative_to(folder).as_posix(), found[0].decode(errors="replace")
            outcome = "was not released" if step == "source" else "cannot be handed out"
            raise ArbresError(
                f"{assignment} {outcome}: {name} has the marker {said.strip()!r}, and only the "
                "assignment's own notebooks are cleared of what is marked. Move that part into a "
                f"notebook, or the file out of {course.folder('source', assignment)}, then run "
                f"`arbres release {assignment}`."
            )


def copied_files(folder: Path, ignored: Sequence[str]) -> Iterator[Path]:
    """Yield the files that nbgrader's `find_all_files` finds, but list each folder only once."""

    def kept(names: list[str]) -> list[str]:
        return sorted(name for name in names if not any(fnmatch(name, glob) for glob in ignored))

    for parent, folders, files in os.walk(folder):
        folders[:] = kept(folders)
        yield from (Path(parent, name) for name in kept(files))


def _side_files(folder: Path, ignored: list[str]) -> Iterable[Path]:
    paths = copied_files(folder, ignored)
    return (path for path in paths if path.parent != folder or path.suffix != ".ipynb")


def _marker(course: Course) -> re.Pattern[bytes]:
    """nbgrader's own markers, and those that the course has set in their place."""
    delimiters = {
        getattr(step(config=config), f"begin_{name}_delimeter")
        for config in (course.config, Config())
        for step, name in (
            (ClearSolutions, "solution"),
            (ClearHiddenTests, "test"),
            (ClearMarkScheme, "mark_scheme"),
        )
    }
    exact = (re.escape(delimiter.encode()) for delimiter in sorted(delimiters))
    return re.compile(b"|".join([*exact, _COMMENTED]), re.MULTILINE)
