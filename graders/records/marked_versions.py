"""Which version of an answer each manual mark was given to."""

import hashlib
from typing import Any

import msgspec

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.records.results import Result

_Seen = dict[str, tuple[str, float | None]]
"""By the id of a grade's row: the answer's version, and the mark that it outdated, if any."""


class MarkedVersions:
    """A mark outlives a resubmission, but counts again only once a human has confirmed it."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._path = course.private / "marked" / f"{assignment}.json"
        self._saved = self._path.read_bytes() if self._path.exists() else b"{}"
        try:
            self._seen = msgspec.json.decode(self._saved, type=_Seen)
        except msgspec.DecodeError as error:
            raise ArbresError(f"{self._path} is damaged: delete it.") from error

    def is_outdated(self, grade: dict[str, Any], version: str) -> bool:
        """Formgrader confirms a mark by clearing `needs_manual_grade`; a new mark does as well."""
        mark = grade["manual_score"]
        before, doubted = self._seen.get(grade["id"], (version, None))
        unconfirmed = doubted == mark and bool(grade["needs_manual_grade"])
        outdated = mark is not None and (before != version or unconfirmed)
        self._seen[grade["id"]] = version, mark if outdated else None
        return outdated

    def save(self) -> None:
        if (content := msgspec.json.encode(self._seen)) != self._saved:
            write_atomically(self._path, content)


def version_of(result: Result, notebook: str, cell: str) -> str:
    """A digest of the work that a graded cell is about, as closely as that is known."""
    answers = {name: c.answer for name, c in result.notebooks.get(notebook, {}).items() if c.answer}
    own = answers.get(cell) or answers.get(cell.removeprefix("test_"))
    work = own or list(answers.values()) or result.submission_digest
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:16]
