"""Who is excused from which assignment. Only the term's total heeds it."""

from sqlalchemy import select

from graders.course.folder import Course
from graders.store.ledger import reading, writing
from graders.store.schema import EXCUSE


def excused(course: Course, assignment: str) -> set[str]:
    with reading(course) as db:
        return set(db.scalars(select(EXCUSE.c.student).filter_by(assignment=assignment)))


def set_excused(course: Course, assignment: str, student: str, is_excused: bool) -> None:
    with writing(course) as db:
        db.execute(EXCUSE.delete().filter_by(assignment=assignment, student=student))
        if is_excused:
            db.execute(EXCUSE.insert().values(assignment=assignment, student=student))
