"""Which version of an answer each manual mark was given to."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

from graders.course.backups import ACCEPT
from graders.course.folder import Course
from graders.course.gradebook_summary import GRADES, reading
from graders.course.layout import MARKED
from graders.course.state import read_state, write_state
from graders.files import write_atomically
from graders.records.results import Result, read_result

_Seen = dict[str, tuple[str, float | None]]
"""By the id of a grade's row: the answer's version, and the mark that it outdated, if any."""

_GRADES = f"""SELECT a.name, s.student_id, k.name, c.name, t.id, t.manual_score,
    t.needs_manual_grade {GRADES}
    JOIN notebook k ON k.id = n.notebook_id JOIN base_cell c ON c.id = t.cell_id"""


class MarkedVersions:
    """A mark outlives a resubmission, but counts again only once a human has confirmed it."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._path = _path(course, assignment)
        remedy = f"{ACCEPT} rebuilds it, taking each mark to be for the answer last graded"
        self._seen = read_state(self._path, _Seen, remedy)

    def is_outdated(self, grade: dict[str, Any], version: str) -> bool:
        """Formgrader confirms a mark by clearing `needs_manual_grade`; a new mark does as well."""
        mark = grade["manual_score"]
        before, doubted = self._seen.get(grade["id"], (version, None))
        unconfirmed = doubted == mark and bool(grade["needs_manual_grade"])
        outdated = mark is not None and (before != version or unconfirmed)
        self._seen[grade["id"]] = version, mark if outdated else None
        return outdated

    def save(self) -> None:
        write_state(self._path, self._seen)


def _path(course: Course, assignment: str) -> Path:
    return course.root / MARKED / f"{assignment}.json"


def rebuild(course: Course, assignment: str) -> None:
    """From the stored results. A mark that awaited confirmation still does."""
    results = {
        student: read_result(course.folder("autograded", assignment, student))
        for student in course.students("autograded", assignment)
    }
    with reading(course) as query:
        grades = query(_GRADES)
    seen: _Seen = {
        row: (version_of(result, notebook, cell), mark if unconfirmed else None)
        for name, student, notebook, cell, row, mark, unconfirmed in grades
        if name == assignment and (result := results.get(student))
    }
    write_atomically(_path(course, assignment), msgspec.json.encode(seen))


def version_of(result: Result, notebook: str, cell: str) -> str:
    """A digest of the work that a graded cell is about, as closely as that is known."""
    answers = {name: c.answer for name, c in result.notebooks.get(notebook, {}).items() if c.answer}
    own = answers.get(cell) or answers.get(cell.removeprefix("test_"))
    work = own or list(answers.values()) or result.submission_digest
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:16]
