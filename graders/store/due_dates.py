"""Changing a due date, and granting an extension."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.deadlines import Deadlines
from graders.store.extensions import extensions, length_of, settle_extensions, write_extension
from graders.store.gradebook import GradeRows
from graders.store.ledger import writing
from graders.store.registered import ASSIGNMENT, Registered, registered, roster
from graders.store.schema import SECTION_DUE
from graders.store.supplies import refuse_overlap


def set_due_date(course: Course, assignment: str, due: datetime | None) -> dict[str, datetime]:
    """Extended deadlines stay where they are. Returns those that the new date has overtaken,
    which apply again if it comes back."""
    with writing(course) as db:
        settle_extensions(db, before := registered(course, assignment))
        applied = {student for student, own in extensions(db, before).items() if own.length}
        naive = due and due.astimezone(UTC).replace(tzinfo=None)
        db.execute(ASSIGNMENT.update().filter_by(id=before.id).values(duedate=naive))
        settle_extensions(db, after := replace(before, due=due))
        refuse_overlap(assignment, Deadlines.of(course, after, [""]))
        found = extensions(db, after).items()
        return {
            student: own.until for student, own in found if student in applied and not own.length
        }


def set_section_due(course: Course, assignment: str, section: str, due: datetime | None) -> None:
    """With None, the section has the common due date again."""
    key = {"assignment": assignment, "section": section}
    with writing(course) as db:
        db.execute(SECTION_DUE.delete().filter_by(**key))
        if due:
            db.execute(SECTION_DUE.insert().values(**key, due=due))
        refuse_overlap(assignment, Deadlines.of(course, registered(course, assignment), [""]))


def extend(course: Course, assignment: str, student: str, until: datetime | None) -> None:
    """Give one student another deadline, or with None the common one."""
    with writing(course) as db:
        deadlines = Deadlines.of(course, entry := registered(course, assignment), [student])
        span, due = deadlines.span_of(student), entry.due
        usual = min(
            filter(None, (deadlines.usual_due(student), span.end if span else None)), default=None
        )
        if usual is None and not deadlines.window.is_exam:
            raise ArbresError(f"{assignment} has no due date: set one with `arbres due`.")
        if until and usual and until < usual:
            raise ArbresError(f"That is before the due date of {assignment}.")
        if student not in (*roster(course, [student]), *course.students("submitted", assignment)):
            raise ArbresError(
                f"No student {student!r}: `nbgrader db student list` shows the ids. A newcomer "
                "gets one from `arbres collect`, and can be given the extension then."
            )
        grant(db, entry, student, until, length_of(until, due))


def grant(
    db: Connection,
    assignment: Registered,
    student: str,
    until: datetime | None,
    length: timedelta | None,
) -> None:
    rows = GradeRows(db, assignment, [student])
    entry = rows.entry(student)
    rows.save()
    write_extension(db, entry.row["id"], until, length)
