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


class _Record(msgspec.Struct, array_like=True, frozen=True):
    """What was true of a mark or a comment when its student's result was last stored."""

    version: str
    """The version of the answer in that result."""
    outdated: float | str | None
    """The mark, or the comment's digest, if it was given to another version."""
    given_to: str | None = None
    """That other version, if it is known. Format 2 did not keep it."""


_Seen = dict[str, _Record]
"""By the id of a row of the gradebook."""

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
    """A mark outlives a resubmission, but waits until it is confirmed or its answer is back."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._path = _path(course, assignment)
        remedy = f"{ACCEPT} rebuilds it, taking each mark to be for the answer last graded"
        self._seen = read_state(self._path, _Seen, remedy)
        self._saved = dict(self._seen)
        self._returned: _Seen = {}

    def is_outdated(self, grade: dict[str, Any], version: str) -> bool:
        """Formgrader confirms a mark by clearing `needs_manual_grade`; a new mark does as well."""
        row, mark = grade["id"], grade["manual_score"]
        last = self._seen.get(row, _Record(version, None))
        is_unconfirmed = last.outdated == mark and bool(grade["needs_manual_grade"])
        given_to = last.given_to if is_unconfirmed else last.version
        is_outdated = self._compare(row, mark, given_to, version)
        if is_unconfirmed and mark is not None and not is_outdated:
            self._returned[row] = self._seen[row]
        return is_outdated

    def is_earlier(self, comment: dict[str, Any], version: str, mark_id: str | None) -> bool:
        """A comment is about the answer that it was written beside, until it is edited.

        One of which nothing was recorded is taken to be as old as its cell's mark.
        """
        said = _digest(comment["manual_comment"]) if comment["manual_comment"] else None
        given_to: str | None = version
        if last := self._seen.get(comment["id"]):
            given_to = last.given_to if last.outdated == said else last.version
        elif mark_id and (mark := self._seen[mark_id]).outdated is not None:
            given_to = mark.given_to
        return self._compare(comment["id"], said, given_to, version)

    def _compare(self, row: str, given: float | str | None, given_to: str | None, now: str) -> bool:
        """Record and return whether a mark or a comment was given to another version than `now`."""
        is_outdated = given is not None and (given_to is None or _has_changed(given_to, now))
        self._seen[row] = _Record(now, given, given_to) if is_outdated else _Record(now, None)
        return is_outdated

    def pass_on(self, row: str, other: str) -> None:
        """A mark or a comment that is copied to another row is still about the same answer."""
        if row in self._seen:
            self._seen[other] = self._seen[row]

    def save_returns(self) -> None:
        """Call it before the gradebook lets the marks whose answers are back count again.

        Otherwise, after a crash, they would seem to have been confirmed for the other answer.
        """
        if self._returned:
            write_state(self._path, self._saved | self._returned)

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
        row: _Record(version_of(result, notebook, cell), mark if unconfirmed else None)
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
