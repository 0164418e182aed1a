"""The staff's choice of the submission that counts, and of the variant that it answers."""

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.members import marks_left_with
from graders.records.former_variants import likely_variants
from graders.records.history import History, history_of
from graders.records.loans import lending
from graders.store import events, journal
from graders.store.facts import Event, event
from graders.store.groups import Membership
from graders.store.inbox import Inbox
from graders.store.kept_marks import put_back
from graders.store.ledger import add, writing
from graders.store.registered import registered
from graders.store.variants import deals_for, dealt_in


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
        group = _group_of(course, assignment, student, history)
        if id and Membership.after(history.facts.events):  # it may have been set aside
            _give_to_group(course, assignment, history, group, id)
        for own in group.values():  # what was set aside is seen only on its member's page
            seen = own.of_the_group if own.current else own.submissions
            among = [*dict.fromkeys((*among, *own.passed_over, *(each.id for each in seen)))]
        with writing(course) as db:
            journal.catch_up(course, db)
            for member, own in group.items():
                events.choose(db, assignment, member, id, among, who)
                _bring_marks_back(db, course, own, id or "")


def _group_of(
    course: Course, assignment: str, student: str, history: History
) -> dict[str, History]:
    return {m: history_of(course, assignment, m) for m in history.members or (student,)}


def _bring_marks_back(db: Connection, course: Course, history: History, id: str) -> None:
    """Work that a group's had replaced comes back with the marks that it had."""
    chosen, is_aside = history.as_sent(id), all(each.id != id for each in history.of_the_group)
    is_replaced = chosen and is_aside and history.current
    if chosen and is_replaced and (kept := marks_left_with(history, chosen.work)):
        put_back(db, registered(course, chosen.assignment), chosen.student, kept)


def choose_variant(
    course: Course, assignment: str, student: str, id: str, number: int, who: str
) -> None:
    """Have one submission graded on that variant, for their whole group. This can be done again."""
    with (inbox := Inbox(course, assignment)).lock(student):
        inbox.take([student])
        if not (chosen := (history := history_of(course, assignment, student)).as_sent(id)):
            raise ArbresError(f"{student} has no submission {id!r}.")
        if not (likely := likely_variants(course, chosen, history)):
            raise ArbresError(f"{assignment} has no variants.")
        if number not in likely:
            raise ArbresError(
                f"They were not given variant {number}, and grading has found no sign of it in "
                f"this work. Choose among: {', '.join(map(str, likely))}."
            )
        group = _group_of(course, assignment, student, history)
        _give_to_group(course, assignment, history, group, id, number)
        said, data = f"chose variant {number} for the submission {id}", {"id": id, "number": number}
        add(course, [event("variant-choice", assignment, m, who, said, **data) for m in group])


def _give_to_group(
    course: Course,
    assignment: str,
    history: History,
    group: dict[str, History],
    id: str,
    number: int | None = None,
) -> None:
    """Those for whom this submission could not count as it does in `history`, or else on the
    variant of that `number`, get it."""
    if not (chosen := history.as_sent(id)):
        return
    number, gifts = number or dealt_in(history.facts.events, chosen), {}
    facts: list[Event] = []
    # Members who had handouts of their own have worked on one of them, and go on with it.
    is_from_lms = (joined := Membership.after(history.facts.events)) and joined.group.is_from_lms
    for member, own in group.items():
        could_count = own.current and id in (each.id for each in own.eligible)
        then = number if is_from_lms else dealt_in(own.facts.events)
        facts += deals_for(assignment, member, own.facts, {id: number}, then)
        if could_count and dealt_in(own.facts.events, chosen) == number:
            continue
        if chosen.cause:
            raise ArbresError(f"{member} cannot be given {id}, whose files could not be read.")
        latest = own.current and own.as_sent(own.eligible[-1].id)
        gifts[member] = [chosen, latest] if latest and latest.id != id else [chosen]
        facts += lending(assignment, chosen.work, member, group)
    if gifts or facts:
        Inbox(course, assignment).give(gifts, facts)
