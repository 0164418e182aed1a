"""What nbgrader's tables say of a released assignment, and of the roster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nbgrader import api
from sqlalchemy import bindparam, func, select, type_coerce
from sqlalchemy.orm import Session

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.connection import Students
from graders.store.ledger import reading
from graders.store.schema import Moment

ASSIGNMENT, NOTEBOOK, CELL, SOURCE_CELL, STUDENT = (
    model.__table__
    for model in (api.Assignment, api.Notebook, api.BaseCell, api.SourceCell, api.Student)
)
ENTRY, ENTRY_NOTEBOOK, GRADE, COMMENT = (
    model.__table__
    for model in (api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment)
)
"""nbgrader has one entry for a student and an assignment, however many submissions there are."""
_GRADED, _TASK = api.GradeCell.__table__, api.TaskCell.__table__
_CELLS = (
    select(
        ASSIGNMENT.c.id,
        type_coerce(ASSIGNMENT.c.duedate, Moment),
        *(NOTEBOOK.c.id, NOTEBOOK.c.name, CELL.c.id, CELL.c.name, CELL.c.type),
        func.coalesce(_GRADED.c.max_score, _TASK.c.max_score),
        _GRADED.c.cell_type,
    )
    .select_from(ASSIGNMENT.outerjoin(NOTEBOOK).outerjoin(CELL).outerjoin(_GRADED).outerjoin(_TASK))
    .where(ASSIGNMENT.c.name == bindparam("name"))
    .order_by(NOTEBOOK.c.name, CELL.c.name)
)

CellKey = tuple[str, str]
"""A notebook's name and a grade id."""


@dataclass
class Registered:
    id: str
    name: str
    due: datetime | None
    notebooks: dict[str, str] = field(default_factory=dict)
    """nbgrader's id of each notebook, by name."""
    graded: dict[CellKey, str] = field(default_factory=dict)
    """nbgrader's id of each cell that has points."""
    commented: dict[CellKey, str] = field(default_factory=dict)
    """nbgrader's id of each answer and task."""
    points: dict[CellKey, float] = field(default_factory=dict)
    kinds: dict[CellKey, str] = field(default_factory=dict)
    """Whether Formgrader counts a cell's points as code, written or task."""

    @property
    def max_score(self) -> float:
        return sum(self.points.values())


def find_registered(course: Course, assignment: str) -> Registered | None:
    with reading(course) as db:
        if not (rows := db.execute(_CELLS, {"name": assignment}).all()):
            return None
    found = Registered(rows[0][0], assignment, rows[0][1])
    for _, _, notebook_id, notebook, id, name, role, points, cell_type in rows:
        if notebook_id:
            found.notebooks[notebook] = notebook_id
        if role in ("SolutionCell", "TaskCell"):
            found.commented[notebook, name] = id
        if points is not None:
            found.graded[notebook, name], found.points[notebook, name] = id, points
            found.kinds[notebook, name] = {"code": "code", None: "task"}.get(cell_type, "written")
    return found


def registered(course: Course, assignment: str) -> Registered:
    if not (found := find_registered(course, assignment)):
        raise ArbresError(
            f"{assignment} is not in the gradebook: run `arbres release {assignment}` first."
        )
    return found


_ROSTER = select(STUDENT.c.id, STUDENT.c.first_name, STUDENT.c.last_name, STUDENT.c.email)
_OF_SOME = _ROSTER.where(STUDENT.c.id.in_(bindparam("ids", expanding=True)))
_FEW = 500


def roster(course: Course, only: Students = None) -> dict[str, tuple[str, str]]:
    """The name, or else the id, and the email of at least those students whom nbgrader knows."""
    with reading(course) as db:
        are_few = only is not None and len(only) <= _FEW
        rows = db.execute(_OF_SOME if are_few else _ROSTER, {"ids": only}).all()
        return {
            id: (" ".join(filter(None, (first, last))) or id, email or "")
            for id, first, last, email in rows
        }


def students_of(course: Course) -> list[str]:
    """One who has handed in is a student, even before the roster has them."""
    handed_in = (course.in_sight("submitted", name) for name in course.assignments())
    return sorted(set(roster(course)).union(*handed_in))


@contextmanager
def released(course: Course, assignment: str) -> Iterator[Any]:
    """The assignment as nbgrader's object, to read the texts of its cells."""
    with reading(course) as db, Session(db) as session:
        yield session.get(api.Assignment, registered(course, assignment).id)
