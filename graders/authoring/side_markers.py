"""Markers in the files beside the notebooks, from which nbgrader removes nothing."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions
from traitlets.config import Config

from graders.authoring.stubs import Stubs
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import copied_files
from graders.notebook.modules import import_name, model_modules
from graders.notebook.solutions import Markers

# A comment that holds nothing but a marker is taken for one, whatever its case or its language.
_COMMENTED = (
    r"(?i:(?:#|=|//|%|--)[ \t]*(?:begin|debut|début|dÉbut)[ _]*"
    r"(?:solution|hidden[ _]*tests?|mark[ _]*scheme)[ \t#=>-]*\r?$)"
).encode()
_CODING = re.compile(r"\A((?:.*\n)?[ \t]*#.*?coding[:=][ \t]*)[-\w.]+")


def refuse_marked_side_files(course: Course, assignment: str, step: str) -> None:
    """`step` is "source", or "release" for a release that was made without this check."""
    folder, marker = course.folder(step, assignment), _marker(course)
    cleared = model_modules(course, assignment) if step == "source" else {}
    for path in _side_files(folder, course.directory.ignore):
        if path.relative_to(folder).as_posix() in cleared:
            continue
        if found := marker.search(path.read_bytes().replace(b"\0", b"")):  # UTF-16 has those
            name, said = path.relative_to(folder).as_posix(), found[0].decode(errors="replace")
            outcome = "was not released" if step == "source" else "cannot be handed out"
            raise ArbresError(
                f"{assignment} {outcome}: {name} has the marker {said.strip()!r}, and only the "
                "assignment's own notebooks, and under use_arbres(c) the solutions of its .py "
                "files, are cleared of what is marked. Move that part into a "
                f"notebook, or the file out of {course.folder('source', assignment)}, then run "
                f"`arbres release {assignment}`."
            )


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


def stubs_of_modules(course: Course, assignment: str) -> dict[str, bytes]:
    """What a release has in the place of each module that students complete."""
    markers, stubs = Markers.of(course.config), {}
    for name, source in model_modules(course, assignment).items():
        stub_for = partial(Stubs(course.words).in_module, source, import_name(name))
        try:
            text = markers.hollowed(source, stub_for)
        except ValueError as error:
            raise ArbresError(f"Mend the solution markers of {name}: {error}.") from error
        stubs[name] = _CODING.sub(r"\1utf-8", text, 1).encode()
        if found := _marker(course).search(stubs[name]):
            raise ArbresError(
                f"{assignment} was not released: {name} has the marker "
                f"{found[0].decode().strip()!r}, and only its solutions are cleared. Move that "
                "part into a notebook."
            )
    return stubs
