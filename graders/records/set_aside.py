"""The groups whose submission may be poorer than one that a move by the staff has set aside."""

from sqlalchemy import Connection

from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.facts import Submission
from graders.store.groups import STAFF, memberships, with_partners


def set_aside(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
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
    for student, history in histories_having(db, assignment, joiners, "group").items():
        if own := _in_doubt(history):
            found |= dict.fromkeys(
                history.members,
                f"{student} had handed in {own.id} before joining, and it may be better than the "
                f"group's: choose one with `arbres submissions {assignment} {student} --count ID`, "
                f"or on the page of {student}",
            )
    return found


def _in_doubt(history: History) -> Submission | None:
    """Their own that may be newer than the group's, unless the staff passed it over."""
    if not (current := history.current):
        return None
    works = {each.work for each in history.of_the_group}
    for each in reversed(history.submissions):
        is_theirs = {*(history.senders_of(each) or [each.student])} & {*history.members}
        is_older = each.time and current.time and each.time <= current.time
        if is_theirs and not (is_older or each.work in works or each.id in history.passed_over):
            return each
    return None
