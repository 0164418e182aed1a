"""What a gradebook holds that cannot be recomputed. It is read without being made or changed."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct
from sqlalchemy import NullPool, create_engine, inspect, text

from graders.course.layout import Layout

Query = Callable[[str], list[tuple[Any, ...]]]

_OF_ASSIGNMENT = """
    JOIN submitted_notebook n ON n.id = t.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id
    JOIN assignment a ON a.id = s.assignment_id"""
GRADES = f"FROM grade t {_OF_ASSIGNMENT}"
COMMENTS = f"FROM comment t {_OF_ASSIGNMENT}"
_MARKS = f"""SELECT a.name, t.id, t.manual_score, t.extra_credit, t.needs_manual_grade {GRADES}
    WHERE t.manual_score IS NOT NULL OR t.extra_credit IS NOT NULL"""
_COMMENTS = f"""SELECT a.name, t.id, t.manual_comment {COMMENTS}
    WHERE t.manual_comment <> ''"""
_DUE_DATES = "SELECT name, duedate FROM assignment WHERE duedate IS NOT NULL"
_EXTENSIONS = """SELECT a.name, s.student_id, s.extension FROM submitted_assignment s
    JOIN assignment a ON a.id = s.assignment_id WHERE s.extension IS NOT NULL"""
_ROSTER = "SELECT id, first_name, last_name, email, lms_user_id FROM student"
_CELLS = """SELECT a.name, n.name, c.name, c.checksum FROM source_cell c
    JOIN notebook n ON n.id = c.notebook_id JOIN assignment a ON a.id = n.assignment_id"""


class Summary(Struct, frozen=True):
    ids: dict[str, str] = {}
    """Each assignment's, drawn when it was first released: no other gradebook has it."""
    cells: dict[str, str] = {}
    """A digest of each assignment's released cells."""
    marks: dict[str, int] = {}
    comments: dict[str, int] = {}
    deadlines: dict[str, int] = {}
    students: int = 0
    digest: str = ""

    def has_entries(self, assignment: str) -> bool:
        return any(assignment in kind for kind in (self.marks, self.comments, self.deadlines))


@contextmanager
def reading(course: Layout) -> Iterator[Query]:
    """Where there is no gradebook, every query finds nothing."""
    if course.gradebook_file and not course.gradebook_file.exists():
        yield lambda _: []
        return
    with create_engine(course.directory.db_url, poolclass=NullPool).connect() as db:
        made = inspect(db).has_table("assignment")
        yield lambda sql: [tuple(row) for row in db.execute(text(sql))] if made else []


def assignment_ids(query: Query) -> dict[str, str]:
    return dict(query("SELECT name, id FROM assignment"))


def summarise(course: Layout, query: Query) -> Summary:
    ids, cells = assignment_ids(query), query(_CELLS)
    marks, comments = query(_MARKS), query(_COMMENTS)
    deadlines = query(_DUE_DATES) + query(_EXTENSIONS)
    everyone = query(_ROSTER)
    # A bare id that has a folder in submitted/ comes back by itself.
    bare = {row[0] for row in everyone if not any(row[1:])}
    for assignment in course.assignments():
        bare = bare and bare - course.in_sight("submitted", assignment)
    roster = [row for row in everyone if any(row[1:]) or row[0] in bare]
    if not ids and not roster:
        return Summary()
    marked, commented, dated = (
        dict(Counter(row[0] for row in rows)) for rows in (marks, comments, deadlines)
    )
    digest = _digest([*ids.items(), *cells, *marks, *comments, *deadlines, *roster])
    released = {name: _digest([cell for cell in cells if cell[0] == name]) for name in ids}
    return Summary(ids, released, marked, commented, dated, len(roster), digest)


def writes_to(course: Layout) -> int:
    """SQLite counts a file's transactions in its header, so an earlier copy has a lower count."""
    if not course.gradebook_file or not course.gradebook_file.is_file():
        return 0
    with course.gradebook_file.open("rb") as file:
        return int.from_bytes(file.read(28)[24:])


def _digest(rows: list[tuple[Any, ...]]) -> str:
    return hashlib.sha256("".join(sorted(map(ascii, rows))).encode()).hexdigest()[:16]
