"""All that a result rests on, beside the student's work, and whether it has changed since.

It is read from files and from the gradebook alone, so that any system can tell.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from nbformat import NotebookNode
from sqlalchemy import bindparam, select

from graders.course.access import readable_state
from graders.course.folder import Course
from graders.course.stock_settings import EXECUTE, given, ignored_stderr
from graders.engine import engine_digest
from graders.errors import ArbresError
from graders.notebook.bindings import named_modules
from graders.notebook.declarations import declaration_files
from graders.notebook.master import other_language, read_master, read_source
from graders.notebook.used_content import content_digest
from graders.store.connection import snapshot
from graders.store.documents import Document
from graders.store.folders import Folders, file_digest, short_digest
from graders.store.ledger import reading
from graders.store.libraries import LIBRARIES
from graders.store.registered import SOURCE_CELL, registered
from graders.store.results import Fingerprint
from graders.store.secret import known_secret
from graders.store.variants import edition_of

_CODE = select(SOURCE_CELL.c.name, SOURCE_CELL.c.source).filter_by(
    notebook_id=bindparam("notebook"), cell_type="code"
)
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
UNDONE_RELEASE = Document("undone release", dict[str, str])
"""The digest of the `cells` that a restore has brought back, while students have later ones."""


def changes_between(then: Fingerprint, now: Fingerprint) -> list[str]:
    changed = (said for part, said in _CHANGED.items() if getattr(then, part) != getattr(now, part))
    return list(dict.fromkeys(changed))


@dataclass(frozen=True)
class Today:
    """What an assignment would be graded on now."""

    course: Course
    assignment: str

    @cached_property
    def folders(self) -> Folders:
        return Folders(self.course, self.assignment)

    @cached_property
    def cells(self) -> str:
        """As registered. Of the master, only what says how to run it counts, and no prose."""
        with reading(self.course) as db, snapshot(db):
            entry = registered(self.course, self.assignment)
            facts = [
                (
                    notebook,
                    sorted(map(tuple, db.execute(_CODE, {"notebook": id}))),
                    sorted((name, own) for (n, name), own in entry.points.items() if n == notebook),
                )
                for notebook, id in entry.notebooks.items()
            ]
        return short_digest(sorted(facts))

    @cached_property
    def _masters(self) -> list[NotebookNode]:
        return list(map(read_master, self.course.sources(self.assignment)))

    @cached_property
    def other_language(self) -> str:
        return other_language(self._masters)

    @cached_property
    def declared_in(self) -> dict[str, Path]:
        modules = [self.assignment, *(name for nb in self._masters for name in named_modules(nb))]
        return declaration_files(modules, self.course.root)

    @property
    def _declaring_code(self) -> list[str]:
        """All the code of a source that has blocks, as its model answers are then the reference."""
        paths = self.course.sources(self.assignment)
        if not any(b"BEGIN CHECKS" in path.read_bytes() for path in paths):
            return []
        cells = (cell for path in paths for cell in read_source(path).cells)
        code = [cell.source for cell in cells if cell.cell_type == "code"]
        return [*code, *self.folders.modules.values()]

    @cached_property
    def _course_parts(self) -> dict[str, str]:
        config, masters = self.course.config, self._masters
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
                *self._declaring_code,
                *edition_of(self.course, self.assignment).values,
            ),
            "files": self.folders.side_digest(),
            "settings": short_digest(
                self.course.limits,
                ignored_stderr(config),
                sorted(config.LimitOutput.items()),
                given(config, EXECUTE, "kernel_name") or kernels,
                self.course.partial_credit,
            ),
        }

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """But for the libraries and the secret, which the grader adds."""
        if self._undone_release:
            raise ArbresError(f"Nothing is graded, as {self._undone_release}.")
        readable = short_digest(readable_state(self.course))
        return Fingerprint(**self._course_parts, readable=readable, libraries="", secret="")

    @cached_property
    def _undone_release(self) -> str:
        if UNDONE_RELEASE.read(self.course, self.assignment).get("cells") != self.cells:
            return ""
        return f"a restore has undone a release: run `arbres release {self.assignment}` first"

    def change_since(self, fingerprint: str) -> str:
        """Why a result with this fingerprint, given as JSON, is out of date; or nothing."""
        if fingerprint not in self._changes:
            then = msgspec.json.decode(fingerprint, type=Fingerprint)
            self._changes[fingerprint] = self._undone_release or "; ".join(
                self._changes_since(then)
            )
        return self._changes[fingerprint]

    @cached_property
    def _changes(self) -> dict[str, str]:
        return {}

    def _changes_since(self, then: Fingerprint) -> Iterator[str]:
        libraries = LIBRARIES.read(self.course, "").get(then.libraries)
        here = libraries is not None and libraries.are_here
        now = Fingerprint(
            **self._course_parts,
            readable=self.fingerprint.readable if here else then.readable,
            libraries=then.libraries,
            secret=then.secret and short_digest(known_secret(self.course)),
        )
        yield from changes_between(then, now)
        if then.libraries and libraries is None:
            yield "the record of the libraries that it used is lost"
        elif libraries and here and (changes := libraries.changes()):
            yield f"{_CHANGED['libraries']} ({changes})"
