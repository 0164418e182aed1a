"""Which result nbgrader's tables show for each student, and the one way to change that."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, select

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files
from graders.store.archive import Archive, Lost
from graders.store.changed_points import follow_points
from graders.store.connection import Students, by_students
from graders.store.deadlines import Deadlines
from graders.store.extensions import settle_extensions
from graders.store.facts import StoredResult, Submission, new_key, selection
from graders.store.gradebook import GradeRows, penalise
from graders.store.ledger import writing
from graders.store.registered import registered, roster
from graders.store.results import Result, read_result
from graders.store.schema import RECORDED, RESULT
from graders.store.shared_marks import adopt

_OURS = RECORDED.c.assignment, RECORDED.c.student
_RESULTS = by_students(
    selection(StoredResult).join(RECORDED, RECORDED.c.result == RESULT.c.key), *_OURS
)
recorded_rows = by_students(select(RECORDED), *_OURS)


def recorded(db: Connection, assignment: str, only: Students = None) -> dict[str, StoredResult]:
    """By student, whether or not they are still true."""
    return {row.student: StoredResult(*row) for row in _RESULTS(db, assignment, only)}


def students_with_news(db: Connection, assignment: str) -> set[str]:
    """Those of whom a fact has come since they were recorded, or whose hook is still to call."""
    theirs = select(RECORDED.c.student).filter_by(assignment=assignment)
    return set(db.scalars(theirs.where(RECORDED.c.has_news | RECORDED.c.owes_hook)))


def update_recorded(db: Connection, assignment: str, rows: Mapping[str, dict[str, Any]]) -> None:
    """`rows` gives each student the values of the same columns."""
    if rows:
        theirs = RECORDED.update().filter_by(assignment=assignment, student=bindparam("key"))
        db.execute(theirs, [{"key": student} | values for student, values in rows.items()])


def stored_result(
    course: Course, submission: Submission, result: Result, notebooks: Files, compared: str | None
) -> StoredResult:
    """Put a result and its graded notebooks in the archive, and return the fact to add."""
    archive = Archive(course)
    as_read = msgspec.json.decode(result.to_json(), type=Result)  # where a 0 has become 0.0
    return StoredResult(
        *(new_key(), submission.assignment, submission.student, submission.key),
        checks=result.checks_digest,
        fingerprint=msgspec.json.encode(result.basis).decode(),
        body=archive.add(_as_graded(as_read).to_json()),
        cause=result.cause.kind if result.cause else "",
        compared=compared,
        points=result.points,
        files={name: archive.add(content) for name, content in notebooks.items()},
    )


def result_of(course: Course, stored: StoredResult) -> Result | None:
    """None if it is lost, and must be made again."""
    with suppress(Lost):
        return msgspec.json.decode(Archive(course).path(stored.body).read_bytes(), type=Result)
    shown = read_result(course.folder("autograded", stored.assignment, stored.student))
    return _as_graded(shown) if shown and is_shown(stored, shown) else None


def is_shown(stored: StoredResult, shown: Result) -> bool:
    """Whether `shown`, the content of a results.json, is this result."""
    return hashlib.sha256(_as_graded(shown).to_json()).hexdigest() == stored.body


def _as_graded(result: Result) -> Result:
    """Without what results.json adds about how its submission came to count."""
    return msgspec.structs.replace(result, attempts=[], is_chosen=False)


def graded_notebook(course: Course, stored: StoredResult, name: str) -> bytes:
    """Nothing if it is lost."""
    spare = course.folder("autograded", stored.assignment, stored.student) / name
    with suppress(Lost, KeyError):
        return Archive(course).path(stored.files[name], spare).read_bytes()
    return b""


def record(
    course: Course,
    assignment: str,
    results: Collection[tuple[StoredResult, Result]],
    slip_days: Mapping[str, int],
) -> set[str]:
    """Enter results and today's penalties in nbgrader's tables. Doing it again changes nothing.

    `autograded/` must show them already: a mark given there meanwhile is then held, not misplaced.
    Returns the students who have a manual mark that was given to an earlier version of their work.
    """
    if not (students := [result.student for _, result in results]):
        return set()
    with writing(course) as db:
        creates = course.config.Autograde.get("create_student", True)
        if not creates and (unknown := sorted({*students} - {*roster(course, students)})):
            raise ArbresError(
                f"No student {unknown[0]!r} in the gradebook, and create_student is off."
            )
        follow_points(db, entry := registered(course, assignment))
        settle_extensions(db, entry)
        rows, deadlines = GradeRows(db, entry, students), Deadlines.of(course, entry, students)
        deadlines = replace(deadlines, slip_days=slip_days)
        entries = {result.student: rows.enter(result) for _, result in results}
        for _, result in results:
            penalise(entries[result.student], result, deadlines)
        rows.save()
        shown = recorded(db, assignment, students)
        new = [stored for stored, _ in results if shown.get(stored.student) != stored]
        adopt(db, entry, {stored.student for stored in new})
        update_recorded(db, assignment, {stored.student: {"result": stored.key} for stored in new})
    return {student for student, own in entries.items() if own.outdated}
