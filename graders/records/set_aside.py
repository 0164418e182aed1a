"""The groups whose submission may be poorer than one that a move by the staff has set aside."""

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.facts import Submission
from graders.store.groups import STAFF, memberships, with_partners
from graders.store.windows import window_settings


def set_aside(
    course: Course, db: Connection, assignment: str, only: Students = None
) -> dict[str, str]:
    """Why each member is held."""
    everyone = None if only is None else with_partners(db, assignment, only)
    joiners = [
        student
        for student, own in memberships(db, assignment, everyone).items()
        if own.aside and own.group.name and own.group.origin == STAFF
    ]
    if not joiners:
        return {}
    found: dict[str, str] = {}
    is_exam = window_settings(course, assignment).is_exam
    for student, history in histories_having(db, assignment, joiners, "group").items():
        if own := _in_doubt(history, is_exam):
            found |= dict.fromkeys(
                history.members,
                f"{student} had handed in {own.id} before joining, and it may be better than the "
                f"group's: choose one with `arbres submissions {assignment} {student} --count ID`, "
                f"or on the page of {student}",
            )
    return found


def _in_doubt(history: History, is_exam: bool) -> Submission | None:
    """Their own that is not known to be older than the group's, unless the staff passed it over.
    In an exam, a later one need not build on it."""
    if not history.current:
        return None
    works = {each.work for each in history.of_the_group}
    latest = max(filter(None, (each.time for each in history.of_the_group)), default=None)
    for each in reversed(history.submissions):
        is_theirs = {*(history.senders_of(each) or [each.student])} & {*history.members}
        is_older = each.time and latest and each.time <= latest and not is_exam
        if is_theirs and not (is_older or each.work in works or each.id in history.passed_over):
            return each
    return None
