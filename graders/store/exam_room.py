"""Whether anyone is still writing an exam, without reading every clock for each student's page."""

from pathlib import Path
from typing import get_args

from sqlalchemy import ColumnElement, Connection, case, func, select

from graders.course.folder import Course
from graders.store.deadlines import Deadlines
from graders.store.facts import ExamEvent
from graders.store.registered import Registered
from graders.store.schema import EVENT

_MOVING = ("window", *get_args(ExamEvent))
_found: dict[tuple[Path, str], tuple[str | None, bool]] = {}
"""By exam: the key of the last event that could move a clock, and the answer after it."""


def is_being_sat(course: Course, db: Connection, assignment: str) -> bool:
    """Until each draft has been dealt with at its last bell. A change of the window or of an
    accommodation can open a paper again, which only its clock tells."""
    if _has_time_since_bell(db, assignment):
        return True
    moves = EVENT.c.assignment.in_(("", assignment)), EVENT.c.kind.in_(_MOVING)
    last = db.scalar(select(EVENT.c.key).where(*moves).order_by(EVENT.c.number.desc()).limit(1))
    after, is_sat = _found.get((course.root, assignment), (None, False))
    if after != last:
        sittings = Deadlines.of(course, Registered("", assignment, None)).sittings
        is_sat = not all(each.is_rung for each in sittings.values())
        _found[course.root, assignment] = last, is_sat
    return is_sat


def _has_time_since_bell(db: Connection, assignment: str) -> bool:
    def latest(*kinds: str) -> ColumnElement[int]:
        return func.max(case((EVENT.c.kind.in_(kinds), EVENT.c.number), else_=0))

    students = select(EVENT.c.student).filter_by(assignment=assignment).group_by(EVENT.c.student)
    writing = students.having(latest("start") > 0, latest("start", "time") > latest("bell"))
    return db.scalar(writing.limit(1)) is not None
