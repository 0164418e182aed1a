"""Putting collected files into `submitted/`: whole, only when they have changed, losing nothing."""

import json
import shutil
from datetime import datetime
from typing import Literal, Self

from graders.course.folder import Course
from graders.files import fill, write_atomically
from graders.notebook.notices import NeedsReview
from graders.records.submitted_files import RESERVED, TIMESTAMP, digest, read_files

State = Literal["new", "replaced", "unchanged"]


class Inbox:
    """Remembers what it last put in each folder, so that a repair made by hand is not undone."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._record = course.private / "collected" / f"{assignment}.json"
        self._saved = self._record.read_bytes() if self._record.exists() else b"{}"
        self._digests: dict[str, str] = json.loads(self._saved)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if (content := json.dumps(self._digests).encode()) != self._saved:
            write_atomically(self._record, content)

    def put(
        self, student: str, files: dict[str, bytes], time: datetime | None
    ) -> tuple[State, bool]:
        """What became of the submission, and whether its hand-in time is known."""
        folder = self._course.folder("submitted", self._assignment, student)
        try:
            before = read_files(folder, []) if folder.is_dir() else None
        except NeedsReview:
            before = {}
        handed = digest(files)
        theirs = {name: data for name, data in (before or {}).items() if name not in RESERVED}
        if before and (theirs == files or self._digests.get(student) == handed):
            files = before
        if time:
            files = files | {TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S} UTC".encode()}
        if files != before:
            draft = folder.with_name(f".{folder.name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            fill(draft, files)
            self._set_aside(student)
            draft.rename(folder)
        self._digests[student] = handed
        state: State = "unchanged" if files == before else "new" if before is None else "replaced"
        return state, TIMESTAMP in files

    def withdraw(self, student: str) -> None:
        self._set_aside(student)
        self._digests.pop(student, None)

    def _set_aside(self, student: str) -> None:
        folder = self._course.folder("submitted", self._assignment, student)
        if folder.is_dir():
            attic = self._course.private / "replaced" / self._assignment / student
            attic.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, attic / str(len(list(attic.iterdir())) + 1))
