"""From an id that stood for a group or a blind number, to the students whom a sheet has named."""

import shutil
from collections.abc import Sequence
from typing import Any

from graders.course.folder import Course
from graders.records.deadlines import submission_of
from graders.records.extensions import settle_extensions


def hand_over(course: Course, assignment: str, placeholder: str, heirs: Sequence[str]) -> None:
    """The heirs get its marks, comments and extension, where they have none of their own."""
    with course.gradebook() as gradebook:
        student = gradebook.find_student(placeholder)
        for given in [s for s in student.submissions if s.assignment.name == assignment]:
            settle_extensions(gradebook.db, given.assignment)  # so that its length is today's
            gradebook.db.commit()
            for heir in heirs:
                _inherit(submission_of(gradebook, assignment, heir), given)
            gradebook.remove_submission(assignment, placeholder)
        elsewhere = (placeholder in course.students("submitted", a) for a in course.assignments())
        if not student.submissions and not any(elsewhere):
            gradebook.remove_student(placeholder)
    for step in ("autograded", "feedback"):
        shutil.rmtree(course.folder(step, assignment, placeholder), ignore_errors=True)


def _inherit(submission: Any, given: Any) -> None:
    submission.extension = submission.extension or given.extension
    for kind, column in (
        ("grades", "manual_score"),
        ("grades", "extra_credit"),
        ("comments", "manual_comment"),
    ):
        values = {r.cell_id: getattr(r, column) for n in given.notebooks for r in getattr(n, kind)}
        for row in (row for notebook in submission.notebooks for row in getattr(notebook, kind)):
            if getattr(row, column) is None:
                setattr(row, column, values.get(row.cell_id))
