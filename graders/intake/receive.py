"""Adding an upload to a student's submissions."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from graders.course.folder import Course
from graders.records.history import History, history_of
from graders.records.loans import sending
from graders.store import journal
from graders.store.archive import Lost
from graders.store.facts import Route
from graders.store.inbox import Inbox, timestamp


def receive(
    course: Course,
    assignment: str,
    student: str,
    files: Mapping[str, bytes | Path],
    time: datetime | None,
    expected: Collection[str] = (),
    history: History | None = None,
    route: Route = "upload",
    is_draft: bool = False,
) -> str:
    """Returns its id, once it would outlast a power cut. With a `history`, it needs no database.

    It is the submission of every member of their group. Those of the `expected` files that it
    lacks are carried over from the `current` one.
    """
    inbox, carried = Inbox(course, assignment), {}
    with inbox.lock(student):
        if not history:
            inbox.take([student])
            history = history_of(course, assignment, student)
        if current := history.current:
            for name in {*expected} & {*current.files} - {*files}:
                with suppress(Lost):  # grading then finds it missing after real work
                    carried[name] = inbox.path(current, name)
        whole = {**carried, **files, **timestamp(time)}
        facts = {student: history.facts}
        if partners := [member for member in history.members if member != student]:
            theirs = inbox.facts(partners)
            facts |= {partner: theirs[partner] for partner in partners}
        new = inbox.put(whole, route, facts, durably=True)
        is_draft |= new[student].is_draft
        if sources := [e for m in new for e in sending(new[m], student, facts[m], is_draft)]:
            with suppress(OSError):  # it is received all the same
                journal.append(course, sources)
        return new[student].id
