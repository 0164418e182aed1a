"""nbgrader's rows for some students, with results entered in them.

Manual marks and comments are never changed here. A query works on the rows in memory, and only the
recording saves them.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, RowMapping, Table, bindparam, select

from graders.store.changed_points import HeldMarks
from graders.store.connection import Students, by_students, snapshot
from graders.store.deadlines import Deadlines
from graders.store.marked_versions import (
    comment_is_earlier,
    likeness_of,
    mark_is_outdated,
    version_of,
)
from graders.store.marks import Cell
from graders.store.registered import (
    COMMENT,
    ENTRY,
    ENTRY_NOTEBOOK,
    GRADE,
    STUDENT,
    CellKey,
    Registered,
)
from graders.store.results import CellResult, Result
from graders.store.schema import MARKED_VERSION

Row = dict[str, Any]


def _of_entries(table: Table, *joins: Any) -> Any:
    query = select(table).select_from(ENTRY)
    for target, *condition in joins:
        query = query.join(target, *condition)
    return by_students(query, ENTRY.c.assignment_id, ENTRY.c.student_id)


_ENTRIES, _NOTEBOOKS = _of_entries(ENTRY), _of_entries(ENTRY_NOTEBOOK, [ENTRY_NOTEBOOK])
_CELLS = {table: _of_entries(table, [ENTRY_NOTEBOOK], [table]) for table in (GRADE, COMMENT)}
_VERSIONS = [
    _of_entries(
        MARKED_VERSION, [ENTRY_NOTEBOOK], [t], [MARKED_VERSION, MARKED_VERSION.c.id == t.c.id]
    )
    for t in (GRADE, COMMENT)
]


class Rows:
    """Some rows of one table, changed in memory and saved in bulk."""

    def __init__(self, table: Table, found: Iterable[RowMapping], *key: str) -> None:
        self._table, self._key, names = table, key, table.columns.keys()
        rows: list[Row] = [dict(zip(names, row.values(), strict=True)) for row in found]
        self._before = {row["id"]: row.copy() for row in rows}
        self.rows = {tuple(map(row.__getitem__, key)): row for row in rows}

    def row(self, *key: Any) -> Row:
        """The row with this key, which is made if need be."""
        if key not in self.rows:
            blank = dict.fromkeys(self._table.columns.keys()) | {"id": api.new_uuid()}
            self.rows[key] = blank | dict(zip(self._key, key, strict=True))
        return self.rows[key]

    def save(self, db: Connection, *columns: str) -> None:
        """Insert the new rows, and update `columns` where they have changed."""
        if new := [row for row in self.rows.values() if row["id"] not in self._before]:
            db.execute(self._table.insert(), new)
        changed = [
            {"key": row["id"], **{column: row[column] for column in columns}}
            for row in self.rows.values()
            if self._before.get(row["id"], row) != row
        ]
        if changed:
            db.execute(self._table.update().where(self._table.c.id == bindparam("key")), changed)


@dataclass
class Entry:
    """The rows of one student."""

    row: Row
    notebooks: dict[str, Row] = field(default_factory=dict)
    grades: dict[CellKey, Row] = field(default_factory=dict)
    comments: dict[CellKey, Row] = field(default_factory=dict)
    outdated: bool = False
    """Whether a manual mark was given to an earlier version of the work."""
    earlier_comments: set[CellKey] = field(default_factory=set)
    """The comments that were written about an earlier version."""


class GradeRows:
    def __init__(self, db: Connection, assignment: Registered, only: Students) -> None:
        self._db, self._assignment, asked = db, assignment, (db, assignment.id, only)
        with snapshot(db):
            self._entries = Rows(ENTRY, _ENTRIES(*asked).mappings(), "student_id", "assignment_id")
            found = _NOTEBOOKS(*asked).mappings()
            self._notebooks = Rows(ENTRY_NOTEBOOK, found, "assignment_id", "notebook_id")
            self._grades, self._comments = (
                Rows(table, query(*asked).mappings(), "notebook_id", "cell_id")
                for table, query in _CELLS.items()
            )
            found = (row for query in _VERSIONS for row in query(*asked).mappings())
            self._versions = Rows(MARKED_VERSION, found, "id")
            self._held = HeldMarks(db, assignment)

    def entry(self, student: str) -> Entry:
        """Their rows, which are made if need be."""
        entry = Entry(self._entries.row(student, self._assignment.id))
        for name, id in self._assignment.notebooks.items():
            entry.notebooks[name] = row = self._notebooks.row(entry.row["id"], id)
            row["flagged"] = bool(row["flagged"])
        for key, id in self._assignment.graded.items():
            entry.grades[key] = row = self._grades.row(entry.notebooks[key[0]]["id"], id)
            row["needs_manual_grade"] = row["needs_manual_grade"] is not False
        for key, id in self._assignment.commented.items():
            entry.comments[key] = self._comments.row(entry.notebooks[key[0]]["id"], id)
        return entry

    def version(self, row: Row) -> Row:
        """What is recorded of the answer that a grade or a comment is about."""
        return self._versions.row(row["id"])

    def enter(self, result: Result) -> Entry:
        entry, marks = self.entry(result.student), {}
        before, time = entry.row["timestamp"], result.submitted_at
        entry.row["timestamp"] = time and time.replace(tzinfo=None)
        is_another = before and time and abs(before - entry.row["timestamp"]).total_seconds() >= 1
        cells = {
            name: defaultdict(CellResult, result.notebooks.get(name, {}))
            for name in entry.notebooks
        }
        for (notebook, name), grade in entry.grades.items():
            grade["auto_score"] = cells[notebook][name].score
            marks[notebook, name.removeprefix("test_")] = record = self.version(grade)
            if is_another and not record["version"]:  # nbgrader by itself graded the one before
                record["version"] = "unknown"
            record["likeness"] = likeness_of(result, notebook, name)
            is_outdated = mark_is_outdated(record, grade, version_of(result, notebook, name))
            cell = Cell(
                self._assignment.name, notebook, name, self._assignment.points[notebook, name]
            )
            is_awaited = is_outdated or self._held.holds(cell, grade) or mark_of(grade) is None
            grade["needs_manual_grade"] = is_awaited
            entry.outdated |= is_outdated
        for key, comment in entry.comments.items():
            comment["auto_comment"] = "No response." if cells[key[0]][key[1]].untouched else None
            version = version_of(result, *key)
            if comment_is_earlier(self.version(comment), comment, version, marks.get(key)):
                entry.earlier_comments.add(key)
        return entry

    def save(self) -> None:
        db = self._db
        students = {student for student, _ in self._entries.rows}
        if unknown := students - set(db.scalars(select(STUDENT.c.id))):
            db.execute(STUDENT.insert(), [{"id": student} for student in sorted(unknown)])
        self._entries.save(db, "timestamp")
        self._notebooks.save(db, "late_submission_penalty")
        self._grades.save(db, "auto_score", "needs_manual_grade")
        self._comments.save(db, "auto_comment")
        self._versions.save(db, "version", "likeness", "outdated", "given_to")


def penalise(entry: Entry, result: Result, deadlines: Deadlines) -> float:
    """Enter the late penalty of each notebook, and return their sum."""
    for name, row in entry.notebooks.items():
        marks = (grade for key, grade in entry.grades.items() if key[0] == name)
        points = sum(mark_of(grade) or 0 for grade in marks if not grade["needs_manual_grade"])
        row["late_submission_penalty"] = deadlines.penalty(
            result.student, result.submitted_at, points
        )
    return sum(row["late_submission_penalty"] or 0 for row in entry.notebooks.values())


def mark_of(grade: Row) -> float | None:
    """A cell's points, by nbgrader's rule; None while it has neither score."""
    score = grade["auto_score"] if grade["manual_score"] is None else grade["manual_score"]
    return None if score is None else float(score + (grade["extra_credit"] or 0))
