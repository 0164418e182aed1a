"""A change of group, which loses no work and shows nobody what is not theirs.

Whoever leaves keeps the draft and the submissions as they are then. Whoever joins gets the group's
draft as it is then, and the submissions that can count; their own are kept, and set aside. A group
that has none starts from those of a member, unless they hold the work of someone outside it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.intake.members import Member, Step, marks_left_with, members_now
from graders.intake.starting_point import StartingPoint
from graders.records.history import History, Rule
from graders.records.left_out import unsettled
from graders.records.loans import WITHDRAW, lending
from graders.records.windows import window_of
from graders.store import events, journal
from graders.store.facts import Event, Facts, Submission, event, new_key
from graders.store.groups import STAFF, STUDENTS, Group, Membership, groups_of, with_partners
from graders.store.inbox import Inbox
from graders.store.kept_marks import KeptMarks, leave_behind, marks_of, return_with
from graders.store.ledger import writing
from graders.store.registered import Registered, find_registered
from graders.store.schema import INVITATION
from graders.store.shared_marks import adopt, keep_differences
from graders.store.variants import deals_for, dealt_in


def regroup(
    course: Course,
    assignment: str,
    students: Collection[str],
    name: str,
    who: str,
    origin: str = STAFF,
    host: str = "",
    allow: Callable[[Connection], None] | None = None,
    part_of: str = "",
) -> list[str]:
    """Make these students a group, or with no `name` let one work alone. Their former partners
    stay together. Returns what the staff should know of it.

    The work of a `host` comes first. `allow` may refuse, at a time when nothing can change.
    What is `part_of` a change by the staff can be undone.
    """
    inbox, ids = Inbox(course, assignment), tuple(sorted(students))
    with inbox.lock(*ids):
        inbox.take(ids)
        with writing(course) as db:
            journal.catch_up(course, db)
            if allow:
                allow(db)
            everyone = members_now(db, assignment, with_partners(db, assignment, ids))
            members = [each for each in everyone if each.id in ids]
            if all((m.group.members, m.group.name) == (ids, name) for m in members) and (
                origin in (STAFF, members[0].group.origin)
            ):
                return []
            change = _Change(course, assignment, members, name, origin, host)
            gifts = {member.id: change.gifts(member) for member in members}
            facts = [fact for m in members for fact in change.facts(m, gifts[m.id], who)]
            facts += shared_reads(assignment, members)
            facts += _left_behind(assignment, [m for m in everyone if m.id not in ids], who)
            released = find_registered(course, assignment)
            marks = {m.id: marks_of(db, released, m.id) for m in everyone}
            for m in everyone if part_of else ():
                own = [fact for fact in facts if fact.student == m.id]
                deals, count = [e.key for e in own if e.kind == "deal"], len(gifts.get(m.id, ()))
                rows = len(m.history.rows)
                step = Step(part_of, rows, count, change.giver, deals, marks[m.id], m.work)
                own[0].data["step"] = msgspec.to_builtins(step)
            inbox.give(gifts, facts)
            journal.catch_up(course, db)
            works = {student: own[-1].work for student, own in gifts.items() if own}
            for m in (m for m in members if works.get(m.id, m.work) != m.work):
                leave_behind(db, marks[m.id], with_comments=bool(part_of))  # its step has them
            change.settle(db, who)
            replaced = [m.id for m in members if m.work and works.get(m.id, m.work) != m.work]
            ended = [*_return_marks(db, released, members, works, marks)] if released else []
    marked = (
        f"What {s} had handed in was marked: it no longer counts."
        for s in replaced
        if marks[s].given
    )
    return [*change.remarks(gifts), *marked, *ended]


def _return_marks(
    db: Connection,
    assignment: Registered,
    members: list[Member],
    works: Mapping[str, str],
    marks: Mapping[str, KeptMarks],
) -> Iterator[str]:
    """Those who are given `works` that they once had get their marks of then. It names the members
    who had adjusted `marks` before the change, and have none now."""
    others = [marks[member.id] for member in members if member.id not in works]
    for member in members:
        if member.id in works and (kept := marks_left_with(member.history, works[member.id])):
            return_with(db, assignment, member.id, kept, others)
        if marks[member.id].adjusted and not marks_of(db, assignment, member.id).adjusted:
            yield f"The marks that were for {member.id} only now follow their group's."


class _Change:
    def __init__(
        self,
        course: Course,
        assignment: str,
        members: list[Member],
        name: str,
        origin: str,
        host: str,
    ) -> None:
        self._course, self._assignment, self._members = course, assignment, members
        self._is_by_staff = origin == STAFF
        self._host, ids = host, tuple(member.id for member in members)
        start = StartingPoint(members, name, host)
        self._stayers, self._giver = start.stayers, start.giver
        self._variant, self._typist = start.variant, start.typist
        was = self._stayers[0].group if self._stayers else None
        keeps_sender = was and was.name == name and was.is_from_lms and origin == STAFF
        self._group = Group(new_key(), ids, name, was.origin if was and keeps_sender else origin)

    @property
    def giver(self) -> str:
        return self._giver.id if self._giver else ""

    def _takes(self, member: Member) -> bool:
        """Whether they get the group's submissions from another member."""
        is_kept = member is self._giver or (member in self._stayers and member.work)
        return bool(self._giver and not is_kept)

    def gifts(self, member: Member) -> list[Submission]:
        """The group's submissions that can count for them, if they lack one, the latest last."""
        if not self._giver or not self._takes(member):
            return []
        given = self._giver.history
        as_theirs = [structs.replace(row, student=member.id) for row in given.rows]
        deadlines = window_of(self._course, self._assignment, self._group.members).deadlines
        rivals = Rule(deadlines, 0).rivals(History(Facts(as_theirs, given.facts.events)))
        ids = dict.fromkeys(each.id for each in (*rivals, given.eligible[-1]))
        *earlier, latest = filter(None, map(given.as_sent, ids))
        held = {each.work for each in member.history.eligible}
        lacking = [each for each in earlier if each.work not in held]
        gifts = [*lacking, latest] if lacking or member.work != latest.work else []
        return [] if any(each.cause for each in gifts) else gifts

    def _aside(self, member: Member) -> list[str]:
        if self._takes(member) and self._giver:
            given = self._giver.history
            works = {sent.work for each in given.eligible if (sent := given.as_sent(each.id))}
            shared = {row.id for row in member.history.rows if row.work in works}
            return [row.key for row in member.history.rows if row.id not in shared]
        if self._giver or len(self._members) == 1:
            return _aside_as_before(member, len(self._members) == 1)
        return [row.key for row in member.history.rows]

    def facts(self, member: Member, gifts: list[Submission], who: str) -> Iterator[Event]:
        spent = {id: time for each in self._members for id, time in each.attempts.items()}
        own = _membership(member, self._group, self._typist, self._aside(member), spent)
        if gifts and self._giver:
            others = {*own.handed_in_with, *self._giver.handed_in_with} - {member.id}
            own = structs.replace(own, handed_in_with=sorted(others))
        met = self._strangers_to(member)
        hosts = [] if own.seed == member.draft else met
        own = structs.replace(own, strangers=own.strangers + met, hosts=own.hosts + hosts)
        begun = {each.group for each in self._members if each.typed or each.work}
        read = {each.variant for each in self._members if each.has_started} - {None, self._variant}
        own = structs.replace(own, is_merger=len(begun) > 1 or bool(read))
        yield _event(self._assignment, member, own, who)
        yield from self._going_with(gifts, member)

    def _strangers_to(self, member: Member) -> list[str]:
        """First partners are no strangers to one who has handed in nothing, nor are chosen ones."""
        has_begun = member.work or member.has_had_partners
        new = (m for m in self._members if self._is_by_staff and m.id not in member.group.members)
        return [other.id for other in new if has_begun or other.has_had_partners]

    def _going_with(self, gifts: list[Submission], member: Member) -> Iterator[Event]:
        """Whose the gifts are, what holds them, and their variants."""
        source = self._giver.history.facts.events if self._giver else []
        histories = {each.id: each.history for each in self._members}
        for work in dict.fromkeys(each.work for each in gifts):
            yield from lending(self._assignment, work, member.id, histories)
        numbers = {each.id: dealt_in(source, each) for each in gifts}
        for each in unsettled(self._giver.history) if self._giver and gifts else ():
            yield event(each.kind, self._assignment, member.id, **each.data)
        yield from deals_for(
            self._assignment, member.id, member.history.facts, numbers, self._variant
        )

    def settle(self, db: Connection, who: str) -> None:
        """Follow the change in what does not pass through the journal."""
        moved = [m.id for m in self._members if m not in self._stayers or not self._group.name]
        theirs = INVITATION.c.host.in_({*moved} - {self._host}) | INVITATION.c.guest.in_(moved)
        db.execute(INVITATION.delete().filter_by(assignment=self._assignment).where(theirs))
        for member in filter(self._takes, self._members):
            given = self._giver.history if self._giver else member.history
            if given.chosen or member.history.chosen:
                choice = given.chosen, given.passed_over
                events.choose(db, self._assignment, member.id, *choice, who, is_inherited=True)
        if self._group.name and (released := find_registered(self._course, self._assignment)):
            if not self._stayers and self._group.is_from_lms:
                keep_differences(db, released, groups_of(db, self._assignment, moved))
            else:
                adopt(db, released, moved)

    def remarks(self, gifts: Mapping[str, list[Submission]]) -> Iterator[str]:
        listing = f"`arbres submissions {self._assignment} {{}}`"
        for member in self._members:
            if member.variant not in (None, self._variant):
                yield (
                    f"{member.id} had seen another variant, and now has that of their group. If "
                    "you send handouts, write them again and send them theirs."
                )
            theirs = self._typist.typed if self._typist else None
            newer = ", which is newer," * bool(theirs and member.typed and member.typed > theirs)
            kept = f" Their last one{newer} stays among their earlier versions." * bool(
                member.typed
            )
            if self._typist and self._typist.draft != member.draft:
                yield f"{member.id} gets the draft of {self._typist.id}.{kept}"
            elif member.typed and not self._typist:
                yield f"{member.id} gets their group's blank draft.{kept}"
            elif not self._group.name and member.typed_with - {member.id}:
                yield (
                    f"{member.id} keeps the draft of their former group. One that they had before "
                    "it is among their earlier versions."
                )
            if member.work and not self._group.name and member.handed_in_with - {member.id}:
                doubt = f" If they had no part in it, {WITHDRAW}." * (not member.is_author)
                yield f"{member.id} keeps the submission of their former group.{doubt}"
                if member.before and member.before.aside:
                    yield f"An earlier one stays set aside: see {listing.format(member.id)}."
            elif member.work and self._group.name and not self._giver:
                yield (
                    f"The submission of {member.id} is not their group's. Their grade is held "
                    f"until the group hands in, or you choose one with {listing.format(member.id)}."
                )
            elif gifts[member.id] and self._giver:
                kept = f" Their own is kept: see {listing.format(member.id)}." * bool(member.work)
                yield f"{member.id} gets the submission of {self._giver.id}.{kept}"


def shared_reads(assignment: str, members: list[Member]) -> Iterator[Event]:
    """Feedback that one member has read is known to them all."""
    opening = max(map(_last_read, members))
    for member in (member for member in members if _last_read(member) < opening):
        yield event("read", assignment, member.id, opening=opening)


def _last_read(member: Member) -> int:
    reads = (e.data["opening"] for e in member.history.facts.events if e.kind == "read")
    return int(max(reads, default=-1))


def _aside_as_before(member: Member, is_alone: bool) -> list[str]:
    """One who leaves a group that has no submission has their own again."""
    return member.before.aside if member.before and (member.work or not is_alone) else []


def _membership(
    member: Member,
    group: Group,
    typist: Member | None,
    aside: list[str],
    spent: dict[str, datetime],
) -> Membership:
    before = member.before or Membership(member.group)
    return Membership(
        group,
        seed=typist.draft if typist else None,
        drafts=[*before.drafts, member.draft],
        aside=aside,
        spent=spent,
        typed_with=sorted((typist.typed_with if typist else set()) - {member.id}),
        typists=sorted(typist.typists) if typist else [],
        handed_in_with=sorted(member.handed_in_with - {member.id}),
        strangers=[other for other in before.strangers if other in group.members],
        hosts=[other for other in before.hosts if other in group.members],
        lenders=sorted(_lenders(typist, {*group.members})) if typist else [],
    )


def _lenders(typist: Member, members: set[str]) -> set[str]:
    before = typist.before or Membership(typist.group)
    strangers = typist.typists if {*before.hosts} - members else {*before.strangers}
    return {*before.lenders, *(typist.typists & strangers)} - members


def _event(assignment: str, member: Member, own: Membership, who: str) -> Event:
    group = own.group
    said = f"is in the group {group.name}: {', '.join(group.members)}"
    said = said if group.name else "works alone"
    return event("group", assignment, member.id, who, said, **msgspec.to_builtins(own))


def _left_behind(assignment: str, others: list[Member], who: str) -> Iterator[Event]:
    for was in dict.fromkeys(member.group for member in others):
        stayers = [member for member in others if member.group == was]
        name = "" if was.origin == STUDENTS and len(stayers) == 1 else was.name
        yield from going_on(assignment, stayers, name, who)


def going_on(assignment: str, stayers: list[Member], name: str, who: str) -> Iterator[Event]:
    """Some members of one group go on without the others, with all that they have."""
    group = Group(new_key(), tuple(m.id for m in stayers), name, stayers[0].group.origin)
    for member in stayers:
        aside = _aside_as_before(member, len(stayers) == 1)
        own = _membership(member, group, member, aside, member.attempts)
        yield _event(assignment, member, own, who)
