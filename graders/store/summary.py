"""What a gradebook holds that cannot be recomputed. It need not have been migrated."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, inspect, text

from graders.course.folder import Course
from graders.store.connection import connected, is_missing

_OF_ASSIGNMENT = """
    JOIN submitted_notebook n ON n.id = t.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id
    JOIN assignment a ON a.id = s.assignment_id"""
_MARKS = f"""SELECT a.name, t.id, t.manual_score, t.extra_credit, t.needs_manual_grade
    FROM grade t {_OF_ASSIGNMENT} WHERE t.manual_score IS NOT NULL OR t.extra_credit IS NOT NULL"""
_COMMENTS = f"""SELECT a.name, t.id, t.manual_comment FROM comment t {_OF_ASSIGNMENT}
    WHERE t.manual_comment <> ''"""
_DUE_DATES = "SELECT name, duedate FROM assignment WHERE duedate IS NOT NULL"
_EXTENSIONS = """SELECT a.name, s.student_id, s.extension FROM submitted_assignment s
    JOIN assignment a ON a.id = s.assignment_id WHERE s.extension IS NOT NULL"""
_ROSTER = "SELECT id, first_name, last_name, email, lms_user_id FROM student"
_CELLS = """SELECT a.name, n.name, c.name, c.checksum FROM source_cell c
    JOIN notebook n ON n.id = c.notebook_id JOIN assignment a ON a.id = n.assignment_id"""
# What a person has done, by the name under which its loss is told: a table, and a query.
_OURS = {
    "rubric items": ("arbres_rubric_item", "SELECT * FROM {}"),
    "second looks": ("arbres_second_look", "SELECT * FROM {}"),
    "excuses": ("arbres_excuse", "SELECT * FROM {}"),
    "adjustments of one member": ("arbres_adjusted", "SELECT * FROM {}"),
    "students' sections": ("arbres_section", "SELECT * FROM {}"),
    "sections' due dates": ("arbres_section_due", "SELECT * FROM {}"),
    "LMS accounts": ("arbres_lti_account", "SELECT * FROM {}"),
    "choices of a submission": ("arbres_event", "SELECT key FROM {} WHERE kind = 'choice'"),
}
_ALSO_KEPT = {
    "arbres_rubric_direction": "SELECT * FROM {}",
    "arbres_member": "SELECT assignment, student, draft FROM {}",
    "arbres_lti_activity": "SELECT * FROM {}",
    "arbres_draft": "SELECT assignment, student, max(version) FROM {} GROUP BY 1, 2",
    "arbres_document": "SELECT * FROM {} WHERE kind NOT IN ('reported', 'libraries')",
}
_REPLAYED = {
    "arbres_recorded": "SELECT assignment, student, result FROM {}",
    "arbres_state": "SELECT line FROM {}",
}


class Summary(Struct, frozen=True):
    ids: dict[str, str] = {}
    """Each assignment's id, drawn when it was first released: no other gradebook has it."""
    cells: dict[str, str] = {}
    """A digest of each assignment's released cells."""
    marks: dict[str, int] = {}
    comments: dict[str, int] = {}
    deadlines: dict[str, int] = {}
    students: int = 0
    digest: str = ""
    others: dict[str, int] = {}
    """How many rubric items, second looks and so on there are."""
    replayed: str = ""
    """A digest of what the journal and `grade` would bring back, which `digest` leaves out."""

    def has_entries(self, assignment: str) -> bool:
        return any(assignment in kind for kind in (self.marks, self.comments, self.deadlines))


class Query:
    """Runs SQL on a gradebook. A table that it lacks has no rows."""

    def __init__(self, db: Connection | None) -> None:
        self._db, self._tables = db, inspect(db).get_table_names() if db else []

    def __call__(self, sql: str, table: str = "assignment", **values: str) -> list[tuple[Any, ...]]:
        if not self._db or table not in self._tables:
            return []
        return [tuple(row) for row in self._db.execute(text(sql.format(table)), values)]


@contextmanager
def querying(course: Course) -> Iterator[Query]:
    """A gradebook that is missing is not made."""
    with nullcontext() if is_missing(course) else connected(course) as db:
        yield Query(db)


def contents(course: Course, query: Query) -> dict[str, list[tuple[Any, ...]]]:
    """The rows that people have entered, by what they are called."""
    everyone = query(_ROSTER)
    # A bare id that has a folder in submitted/ comes back by itself.
    bare = {row[0] for row in everyone if not any(row[1:])}
    for assignment in course.assignments():
        bare = bare and bare - course.in_sight("submitted", assignment)
    return {
        "marks": query(_MARKS),
        "comments": query(_COMMENTS),
        "deadlines": query(_DUE_DATES) + query(_EXTENSIONS),
        "students": [row for row in everyone if any(row[1:]) or row[0] in bare],
        **{name: query(sql, table) for name, (table, sql) in _OURS.items()},
    }


def summarise(course: Course, query: Query) -> Summary:
    ids, cells = dict(query("SELECT name, id FROM assignment")), query(_CELLS)
    if not any((entered := contents(course, query)).values()) and not ids:
        return Summary()
    counts = (
        dict(Counter(row[0] for row in entered[k])) for k in ("marks", "comments", "deadlines")
    )
    marks, comments, deadlines = counts
    kept = [*entered.values(), *(query(sql, table) for table, sql in _ALSO_KEPT.items())]
    return Summary(
        ids,
        {name: _digest([cell for cell in cells if cell[0] == name]) for name in ids},
        *(marks, comments, deadlines),
        students=len(entered["students"]),
        digest=_digest([*ids.items(), *cells, *(row for rows in kept for row in rows)]),
        others={name: len(entered[name]) for name in _OURS},
        replayed=_digest([row for table, sql in _REPLAYED.items() for row in query(sql, table)]),
    )


def _digest(rows: list[tuple[Any, ...]]) -> str:
    return hashlib.sha256("".join(sorted(map(ascii, rows))).encode()).hexdigest()[:16]
