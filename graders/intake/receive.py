"""Adding an upload to a student's submissions, and choosing the one that counts."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.history import History, history_of
from graders.store import events
from graders.store.archive import Lost
from graders.store.facts import Route
from graders.store.inbox import Inbox, timestamp
from graders.store.ledger import writing


def receive(
    course: Course,
    assignment: str,
    student: str,
    files: Mapping[str, bytes | Path],
    time: datetime | None,
    expected: Collection[str] = (),
    history: History | None = None,
    route: Route = "upload",
) -> str:
    """Returns its id, once it would outlast a power cut. With a `history`, it needs no database.

    Those of the `expected` files that it lacks are carried over from the `current` one.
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
        return inbox.put(student, whole, route, history.facts, durably=True).id


def choose(course: Course, assignment: str, student: str, id: str | None, who: str) -> None:
    """With None, the course's rule decides again. Work that was withdrawn comes back."""
    with (inbox := Inbox(course, assignment)).lock(student):
        inbox.take([student])
        history = history_of(course, assignment, student)
        if id not in (None, *(among := [each.id for each in history.submissions])):
            raise ArbresError(
                f"{student} has no submission {id!r}: "
                f"`arbres submissions {assignment} {student}` lists them."
            )
        if among and not inbox.folder(student).is_dir():
            inbox.bring_back(history.rows[-1])
            inbox.take([student])  # so that the choice comes after the end of the withdrawal
        with writing(course) as db:
            events.choose(db, assignment, student, id, among, who)
