"""From an id that stood for a group or a blind number, to the students whom a sheet has named."""

import shutil
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from graders.course.folder import Course
from graders.records.changed_points import follow_points
from graders.records.deadlines import submission_of
from graders.records.extensions import extended_until, grant
from graders.records.marked_versions import MarkedVersions
from graders.records.own_tables import HELD_MARK, MARKING


def hand_over(course: Course, assignment: str, placeholder: str, heirs: Sequence[str]) -> None:
    """The heirs get its marks, comments and extension, where they have none of their own."""
    with course.gradebook() as gradebook:
        student = gradebook.find_student(placeholder)
        for given in [s for s in student.submissions if s.assignment.name == assignment]:
            follow_points(gradebook.db.connection(), assignment)
            gradebook.db.commit()
            versions = MarkedVersions(course, assignment)
            for heir in heirs:
                submission = submission_of(gradebook, assignment, heir)
                _inherit_extension(gradebook.db, submission, given)
                _inherit_marks(gradebook.db, versions, submission, given)
                gradebook.db.commit()
            versions.save()
            gradebook.remove_submission(assignment, placeholder)
        elsewhere = (placeholder in course.students("submitted", a) for a in course.assignments())
        if not student.submissions and not any(elsewhere):
            gradebook.remove_student(placeholder)
    for step in ("autograded", "feedback"):
        shutil.rmtree(course.folder(step, assignment, placeholder), ignore_errors=True)


def _inherit_extension(db: Any, submission: Any, given: Any) -> None:
    moments = extended_until(db, given.assignment)
    if given.id in moments and not submission.extension:
        submission.extension = given.extension  # negative, for an own due date that is earlier
        db.flush()
        grant(db, submission.id, moments[given.id], given.assignment.duedate)


def _inherit_marks(db: Any, versions: MarkedVersions, submission: Any, given: Any) -> None:
    """A mark comes with its rubric items, and with whatever keeps it from counting."""
    for own, other in _pairs("grades", submission, given):
        if own.extra_credit is None:
            own.extra_credit = other.extra_credit
        if own.manual_score is None and other.manual_score is not None:
            own.manual_score, own.needs_manual_grade = other.manual_score, other.needs_manual_grade
            versions.pass_on(other.id, own.id)
            for table in (MARKING, HELD_MARK):
                db.execute(table.delete().where(table.c.grade_id == own.id))
                for row in db.execute(select(table).where(table.c.grade_id == other.id)).all():
                    db.execute(table.insert().values(row._asdict() | {"grade_id": own.id}))
    for own, other in _pairs("comments", submission, given):
        if own.manual_comment is None and other.manual_comment is not None:
            own.manual_comment = other.manual_comment
            versions.pass_on(other.id, own.id)


def _pairs(kind: str, submission: Any, given: Any) -> list[tuple[Any, Any]]:
    """The grades, or the comments, of both submissions, cell by cell."""
    others = {row.cell_id: row for notebook in given.notebooks for row in getattr(notebook, kind)}
    rows = (row for notebook in submission.notebooks for row in getattr(notebook, kind))
    return [(row, others[row.cell_id]) for row in rows if row.cell_id in others]
