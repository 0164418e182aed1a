"""Adding an upload to a student's submissions, and choosing the one that counts."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.history import History, history_of
from graders.store import events, journal
from graders.store.archive import Lost
from graders.store.facts import Event, Route
from graders.store.groups import Membership
from graders.store.inbox import Inbox, timestamp
from graders.store.ledger import writing
from graders.store.variants import deals_for, dealt_in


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
        return inbox.put(whole, route, facts, durably=True)[student].id


def choose(course: Course, assignment: str, student: str, id: str | None, who: str) -> None:
    """For their whole group. With None, the course's rule decides again. Work that was withdrawn
    comes back."""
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
        members = history.members or (student,)
        if id and history.members:
            _give_to_group(course, assignment, history, id)
        with writing(course) as db:
            journal.catch_up(course, db)
            histories = [history_of(course, assignment, member) for member in members]
            among = [*dict.fromkeys(each.id for own in histories for each in own.submissions)]
            for member in members:
                events.choose(db, assignment, member, id, among, who)


def _give_to_group(course: Course, assignment: str, history: History, id: str) -> None:
    """Those for whom this submission could not count as it does in `history` get it."""
    if not (chosen := history.as_sent(id)):
        return
    number, gifts = dealt_in(history.facts.events, chosen), {}
    deals: list[Event] = []
    # Members who had handouts of their own have worked on one of them, and go on with it.
    is_from_lms = (joined := Membership.after(history.facts.events)) and joined.group.is_from_lms
    for member in history.members:
        own = history_of(course, assignment, member)
        could_count = own.current and id in (each.id for each in own.eligible)
        then = number if is_from_lms else dealt_in(own.facts.events)
        deals += deals_for(assignment, member, own.facts, {id: number}, then)
        if could_count and dealt_in(own.facts.events, chosen) == number:
            continue
        if chosen.cause:
            raise ArbresError(f"{member} cannot be given {id}, whose files could not be read.")
        latest = own.current and own.as_sent(own.eligible[-1].id)
        gifts[member] = [chosen, latest] if latest and latest.id != id else [chosen]
    if gifts or deals:
        Inbox(course, assignment).give(gifts, deals)
