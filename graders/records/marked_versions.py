"""Which version of an answer each manual mark and comment was given to."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

from graders.course.backups import ACCEPT
from graders.course.folder import Course
from graders.course.gradebook_summary import COMMENTS, GRADES, reading
from graders.course.layout import MARKED
from graders.course.state import read_state, write_state
from graders.files import write_atomically
from graders.records.results import Result, read_result

_Seen = dict[str, tuple[str, float | str | None]]
"""By the id of a row: the answer's version, and the mark, or comment's digest, it outdated."""

_GRADES = f"""SELECT a.name, s.student_id, k.name, c.name, t.id, t.manual_score,
    t.needs_manual_grade {GRADES}
    JOIN notebook k ON k.id = n.notebook_id JOIN base_cell c ON c.id = t.cell_id"""
_COMMENTS = f"""SELECT a.name, s.student_id, k.name, c.name, t.id, t.manual_comment,
    (SELECT MAX(g.needs_manual_grade AND g.manual_score IS NOT NULL) FROM grade g
        JOIN base_cell b ON b.id = g.cell_id
        WHERE g.notebook_id = t.notebook_id AND b.name IN (c.name, 'test_' || c.name))
    {COMMENTS}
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
        outdated = mark is not None and (_has_changed(before, version) or unconfirmed)
        self._seen[grade["id"]] = version, mark if outdated else None
        return outdated

    def is_earlier(self, comment: dict[str, Any], version: str, mark_outdated: bool) -> bool:
        """A comment is about the answer that it was written beside, until it is edited.

        One of which nothing was recorded is taken to be as old as its cell's mark.
        """
        said = _digest(comment["manual_comment"]) if comment["manual_comment"] else None
        before, doubted = self._seen.get(comment["id"], (version, said if mark_outdated else None))
        earlier = said is not None and (_has_changed(before, version) or doubted == said)
        self._seen[comment["id"]] = version, said if earlier else None
        return earlier

    def pass_on(self, row: str, other: str) -> None:
        """A mark or a comment that is copied to another row is still about the same answer."""
        if row in self._seen:
            self._seen[other] = self._seen[row]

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
        grades, comments = query(_GRADES), query(_COMMENTS)
    comments = [(*row, _digest(said), doubted) for *row, said, doubted in comments]
    seen: _Seen = {
        row: (version_of(result, notebook, cell), mark if unconfirmed else None)
        for name, student, notebook, cell, row, mark, unconfirmed in (*grades, *comments)
        if name == assignment and (result := results.get(student))
    }
    write_atomically(_path(course, assignment), msgspec.json.encode(seen))


def version_of(result: Result, notebook: str, cell: str) -> str:
    """The work that a cell is about, as closely as that is known: `TEXT:EXTRAS:HAND-IN`."""
    cells = result.notebooks.get(notebook, {})
    answers = {name: c for name, c in cells.items() if c.answer}
    own = answers.get(cell) or answers.get(cell.removeprefix("test_"))
    text = own.answer if own else [c.answer for c in answers.values()] or result.submission_digest
    extras = [c.extras for c in ([own] if own else cells.values()) if c.extras]
    return f"{_digest(text)}:{_digest(extras) if extras else ''}:{result.submission_digest[:12]}"


def _has_changed(before: str, now: str) -> bool:
    """Which cells count as added depends on the master too, so they change only with the hand-in.

    A version that was recorded as its text alone is compared by that.
    """
    if before == now:
        return False
    text, *rest = (old != new for old, new in zip(before.split(":"), now.split(":"), strict=False))
    return text or (bool(rest) and all(rest))


def _digest(work: object) -> str:
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:16]
