"""All that a result rests on, beside the student's work, and whether it has changed since.

It is read from files and from the gradebook alone, so that any system can tell.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graders.course.access import readable_state
from graders.course.folder import Course
from graders.course.stock_settings import EXECUTE, given, ignored_stderr
from graders.engine import engine_digest
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.notebook.bindings import named_modules
from graders.notebook.declarations import declaration_files
from graders.notebook.master import read_master
from graders.notebook.used_content import content_digest
from graders.records.libraries import known_libraries
from graders.records.results import RESULTS, Basis, Result
from graders.records.submitted_files import Submissions, file_digest, short_digest

_CHANGED = {
    "cells": "the checks have changed",
    "declarations": "the checks have changed",
    "files": "the assignment's files have changed",
    "settings": "the limits or the grading settings have changed",
    "secret": "the secret has changed",
    "readable": "the data in c.Arbres.readable has changed",
    "engine": "arbres has changed",
    "libraries": "the installed libraries have changed",
}


def changes_between(then: Basis, now: Basis) -> list[str]:
    changed = (said for part, said in _CHANGED.items() if getattr(then, part) != getattr(now, part))
    return list(dict.fromkeys(changed))


@dataclass(frozen=True)
class Today:
    """What an assignment would be graded on now."""

    course: Course
    assignment: str

    @cached_property
    def cells(self) -> str:
        """As registered. Of the master, only what says how to run it counts, and no prose."""
        with self.course.registered(self.assignment) as (_, entry):
            facts = [
                (
                    notebook.name,
                    sorted(
                        (c.name, c.source) for c in notebook.source_cells if c.cell_type == "code"
                    ),
                    sorted(
                        (c.name, c.max_score) for c in notebook.grade_cells + notebook.task_cells
                    ),
                )
                for notebook in entry.notebooks
            ]
        return short_digest(sorted(facts))

    @cached_property
    def declared_in(self) -> dict[str, Path]:
        masters = map(read_master, self.course.sources(self.assignment))
        modules = [self.assignment, *(name for nb in masters for name in named_modules(nb))]
        return declaration_files(modules, self.course.root)

    @cached_property
    def _course_parts(self) -> dict[str, str]:
        config = self.course.config
        masters = list(map(read_master, self.course.sources(self.assignment)))
        code = [cell for master in masters for cell in master.cells if cell.cell_type == "code"]
        order = [
            (labels.get("grade_id"), cell.metadata.get("tags"), cell.metadata.get("arbres"))
            for cell in code
            if (labels := cell.metadata.get("nbgrader", {})) or cell.metadata.get("tags")
        ]
        kernels = [master.metadata.get("kernelspec", {}).get("name") for master in masters]
        return {
            "engine": engine_digest(),
            "cells": short_digest(self.cells, order),
            "declarations": short_digest(
                {n: file_digest(p) for n, p in self.declared_in.items()},
                content_digest(self.course, self.assignment, masters),
            ),
            "files": Submissions(self.course, self.assignment).side_digest(),
            "settings": short_digest(
                self.course.limits,
                ignored_stderr(config),
                sorted(config.LimitOutput.items()),
                given(config, EXECUTE, "kernel_name") or kernels,
                self.course.partial_credit,
            ),
        }

    @cached_property
    def basis(self) -> Basis:
        """But for the libraries and the secret, which the grader adds."""
        readable = short_digest(readable_state(self.course))
        return Basis(**self._course_parts, readable=readable, libraries="", secret="")

    def change_since(self, result: Result) -> str:
        """Why `result` is out of date, or nothing."""
        if result.basis is None:
            return _CHANGED["cells"] if _mended(self.course, self.assignment).exists() else ""
        if result.basis not in self._changes:
            self._changes[result.basis] = "; ".join(self._changes_since(result.basis))
        return self._changes[result.basis]

    @cached_property
    def _changes(self) -> dict[Basis, str]:
        return {}

    def _changes_since(self, then: Basis) -> Iterator[str]:
        libraries = known_libraries(self.course).get(then.libraries)
        here = libraries is not None and libraries.are_here
        now = Basis(
            **self._course_parts,
            readable=self.basis.readable if here else then.readable,
            libraries=then.libraries,
            secret=then.secret and short_digest(self.course.known_secret),
        )
        yield from changes_between(then, now)
        if libraries is None:
            yield "the record of the libraries that it used is lost"
        elif here and (changes := libraries.changes()):
            yield f"{_CHANGED['libraries']} ({changes})"


def _mended(course: Course, assignment: str) -> Path:
    return course.private / "mended" / assignment


@contextmanager
def before_release(course: Course, assignment: str) -> Iterator[None]:
    """A result of format 1 has no basis. It stands until a release brings other checks."""
    before, today = None, Today(course, assignment)
    if graded := course.students("autograded", assignment):
        with suppress(ArbresError):  # it is not registered yet
            before = today.cells
    earlier = [course.folder("autograded", assignment, student) / RESULTS for student in graded]
    earlier.append(course.folder("release", assignment))
    last = max((path.stat().st_mtime for path in earlier if path.exists()), default=0)
    yield
    if before and (
        before != Today(course, assignment).cells
        or any(path.stat().st_mtime > last for path in today.declared_in.values())
    ):
        write_atomically(_mended(course, assignment), b"")
