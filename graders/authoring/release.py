"""`source/` to `release/`, through nbgrader's own converter."""

import copy
import json
import logging
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.converters import GenerateAssignment
from nbgrader.converters.base import NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.utils.importstring import import_item

from graders.authoring.release_steps import AddKitAndRefuseLeaks
from graders.authoring.side_markers import stubs_of_modules
from graders.authoring.variants import SeenVariants, drawn_variants, seen_warning
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files, fill
from graders.kit.compare import same
from graders.kit.plain import decode
from graders.notebook.blocks import mistyped_markers
from graders.notebook.master import read_master
from graders.notebook.self_checks import KIT
from graders.notebook.shipped_kit import CHECKS
from graders.records.refresh import refresh_penalties
from graders.store.changed_cells import make_room
from graders.store.changed_points import follow_points
from graders.store.fingerprint import UNDONE_RELEASE
from graders.store.folders import read_files
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.registered import find_registered
from graders.store.supplies import supplied_by
from graders.store.variants import note_release

_CELL_ID = re.compile(rb'^   "id": "[0-9a-f]{8}",', re.MULTILINE)


class _Converter(GenerateAssignment):  # type: ignore[misc]
    """nbgrader's own. In Formgrader, its base class would give the one that calls `release`."""


class _FirstFailure(logging.Handler):
    """nbgrader logs the cause of a failure while handling it, then raises something vaguer."""

    error: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self.error = self.error or sys.exception()


def render(course: Course, assignment: str, register: bool = False) -> dict[str, bytes]:
    """The files of a release. With `register`, its cells are saved in the gradebook instead of
    being checked for leaks."""
    for path in course.sources(assignment):
        for line in mistyped_markers(read_master(path)):
            raise ArbresError(
                f"{assignment} was not released: {line!r} looks like a mistyped marker. A block "
                "goes from ### BEGIN CHECKS to ### END CHECKS."
            )
    config = copy.deepcopy(course.config)
    config.SaveCells.enabled = register
    failure = _FirstFailure()
    log = logging.Logger("release")
    log.addHandler(failure)
    with tempfile.TemporaryDirectory() as target:
        directory = CourseDirectory(config=config, root=str(course.root), log=log)
        directory.assignment_id, directory.release_directory = assignment, target
        converter = _Converter(directory, config=config, log=log, no_database=not register)
        steps = [step for step in converter.preprocessors if not _is_leak_check(step)]
        converter.preprocessors = steps if register else [*steps, AddKitAndRefuseLeaks]
        try:
            converter.start()
        except NbGraderException as error:
            cause = failure.error or error
            if isinstance(cause, (ArbresError, OSError)):
                raise cause from None
            said = str(getattr(cause, "orig", cause)).strip().splitlines()[0]
            raise ArbresError(f"{assignment} was not released: {said}") from cause
        files = read_files(Path(directory.format_path(target, ".", assignment)), [])
    return files | stubs_of_modules(course, assignment) if register else files


def _is_leak_check(step: object) -> bool:
    return (import_item(step) if isinstance(step, str) else step) is AddKitAndRefuseLeaks


Ask = Callable[[str], None]
"""Puts a warning to the instructor, and raises unless they agree to go on."""


def release(course: Course, assignment: str, ask: Ask | None = None) -> list[str]:
    """Write and register the release; a refusal changes neither. Returns the earlier assignments
    whose answers it gives away."""
    files, variants = render(course, assignment), drawn_variants(course, assignment)
    if warning := seen_warning(course, assignment, variants):
        if not ask:
            raise SeenVariants(f"{warning} To go on, run `arbres release {assignment} --yes`.")
        ask(warning)
    with course.locked():
        with marks_following_points(course, assignment):
            _make_room(course, assignment, files)
            render(course, assignment, register=True)
        note_release(course, assignment, variants)  # first, as the service watches the folder
        folder = course.folder("release", assignment)
        if folder.exists():
            shutil.rmtree(folder)
        fill(folder, files)
        course.share(folder)
    return supplied_by(course, assignment)


@contextmanager
def marks_following_points(course: Course, assignment: str) -> Iterator[None]:
    """Make marks follow a change of the registered cells. The caller holds the course's lock."""

    def follow() -> list[str]:
        with writing(course) as db:
            released = find_registered(course, assignment)
            return follow_points(db, released) if released else []

    follow()  # the points that the marks rest on may never have been recorded
    yield
    UNDONE_RELEASE.write(course, assignment, {})
    if follow():  # points that have come back make the earlier results count again
        refresh_penalties(course, assignment)


def _make_room(course: Course, assignment: str, files: Files) -> None:
    with nbgraders_gradebook(course) as gradebook:
        for saved in gradebook.assignments:
            if saved.name == assignment and saved.submissions:
                texts = {p.stem: files[p.name].decode() for p in course.sources(assignment)}
                make_room(gradebook.db, saved, {n: nbformat.reads(t, 4) for n, t in texts.items()})


def restore_kit(course: Course, assignment: str, rendered: Files) -> None:
    """Write the kit of a release that lacks nothing else, as is the case in a clone."""
    kit = {name: content for name, content in rendered.items() if name.startswith(f"{KIT}/")}
    if kit and {*stale_files(course, assignment, rendered)} == {*kit}:
        folder = course.folder("release", assignment)
        if not any((folder / name).exists() for name in kit):
            fill(folder, kit)
            course.share(folder)


def stale_files(course: Course, assignment: str, rendered: Files | None = None) -> list[str]:
    """The files of `release/` that differ from what releasing now would write."""
    folder = course.folder("release", assignment)
    present = read_files(folder, course.directory.ignore) if folder.is_dir() else {}
    wanted = rendered or render(course, assignment)
    return [
        name
        for name in sorted({*present, *wanted})
        if not (name in present and name in wanted and _same(name, present[name], wanted[name]))
    ]


def _same(name: str, present: bytes, wanted: bytes) -> bool:
    if present == wanted:
        return True
    if name.endswith(".ipynb"):  # nbformat draws an id for a cell that has none of its own
        return _CELL_ID.sub(b"", present) == _CELL_ID.sub(b"", wanted)
    return name == CHECKS and _same_checks(present, wanted)


def _same_checks(present: bytes, wanted: bytes) -> bool:
    """Last digits, and so the way a wrong formula breaks a tie, vary between Python versions."""

    def stable(content: bytes) -> Any:
        checks = json.loads(content)
        for check in checks.values():
            for known in check.get("lookalikes", ()):
                del known["outcomes"]
            check["cases"] = decode(check.get("cases"))
        return checks

    try:
        return same(stable(present), stable(wanted), 0)
    except (ValueError, AttributeError, KeyError, TypeError, ImportError):
        return False
