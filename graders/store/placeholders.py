"""From an id that stood for a sender whom no sheet named, to the students behind that sender."""

import shutil
from collections.abc import Sequence

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.store.changed_points import follow_points
from graders.store.extensions import extensions, write_extension
from graders.store.gradebook import Entry, GradeRows
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.recorded import update_recorded
from graders.store.registered import COMMENT, GRADE, find_registered
from graders.store.schema import HELD_MARK, MARKED_VERSION, MARKING
from graders.store.shared_marks import copy_rows


def give_marks(course: Course, assignment: str, placeholder: str, members: Sequence[str]) -> None:
    """The members get its marks, comments and extension, where they have none of their own."""
    with writing(course) as db:
        update_recorded(db, assignment, {placeholder: {"result": None}})
        if released := find_registered(course, assignment):
            follow_points(db, released)
            rows, extended = (
                GradeRows(db, released, [placeholder, *members]),
                extensions(db, released),
            )
            given, entries = rows.entry(placeholder), [rows.entry(m) for m in members]
            rows.save()
            for entry in entries:
                _copy_marks(db, entry, given)
                if (shared := extended.get(placeholder)) and not entry.row["extension"]:
                    write_extension(db, entry.row["id"], shared.until, shared.length)
    with nbgraders_gradebook(course) as gradebook:
        if released:
            gradebook.remove_submission(assignment, placeholder)
        elsewhere = (placeholder in course.students("submitted", a) for a in course.assignments())
        if not gradebook.find_student(placeholder).submissions and not any(elsewhere):
            gradebook.remove_student(placeholder)
    for step in ("autograded", "feedback"):
        shutil.rmtree(course.folder(step, assignment, placeholder), ignore_errors=True)


def _copy_marks(db: Connection, entry: Entry, given: Entry) -> None:
    """A mark comes with its rubric items, and with whatever keeps it from counting."""
    for key, own in entry.grades.items():
        other, grade = given.grades[key], GRADE.update().filter_by(id=own["id"])
        if own["extra_credit"] is None:
            db.execute(grade.values(extra_credit=other["extra_credit"]))
        if own["manual_score"] is None and other["manual_score"] is not None:
            db.execute(grade.values({n: other[n] for n in ("manual_score", "needs_manual_grade")}))
            beside = MARKING.c.grade_id, HELD_MARK.c.grade_id, MARKED_VERSION.c.id
            copy_rows(db, other["id"], own["id"], *beside)
    for key, own in entry.comments.items():
        if own["manual_comment"] is None and (said := given.comments[key]["manual_comment"]):
            db.execute(COMMENT.update().filter_by(id=own["id"]).values(manual_comment=said))
            copy_rows(db, given.comments[key]["id"], own["id"], MARKED_VERSION.c.id)
