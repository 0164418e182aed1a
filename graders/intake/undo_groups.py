"""The right sheet undoes a wrong one.

When the staff split a group of their making under which nothing was saved or handed in, its members
are first put back as they were before it. An event of the kind "undo" names the facts that came
with the group, which `by_student` then leaves out.

A group that has been marked may well have done its work together beforehand. A member who would
lose their submission with it keeps that instead, and is held: see `records.loans`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.intake.members import Member, Step, member_with, members_now
from graders.intake.regroup import going_on, shared_reads
from graders.records.history import History
from graders.store import journal
from graders.store.drafts import saves_of
from graders.store.facts import Event, Submission, event
from graders.store.groups import Group, Membership, groups_of, memberships
from graders.store.inbox import Inbox
from graders.store.kept_marks import KeptMarks, forget_grades, marks_of, put_back
from graders.store.ledger import reading, writing
from graders.store.registered import find_registered


@dataclass(frozen=True)
class _Back:
    """A student, one change earlier."""

    member: Member
    steps: list[Step]
    keys: set[str]
    """Those of the facts that came with the change."""

    @property
    def giver(self) -> str:
        return next((step.giver for step in reversed(self.steps) if step.gifts), "")


def _one_back(db: Connection, assignment: str, member: Member) -> _Back | None:
    """None unless the staff made their last change of group, and nothing was done since."""
    facts = member.history.facts
    changes = [each for each in facts.events if each.kind == "group"]
    if not changes or not (last := changes[-1].data.get("step")):
        return None
    made = [e for e in changes if e.data.get("step", {}).get("change") == last["change"]]
    steps = [msgspec.convert(each.data["step"], Step) for each in made]
    rows, since = facts.submissions[steps[0].rows :], facts.events[facts.events.index(made[0]) :]
    gifts = [row for row in rows if row.route != "hook"]
    if len(gifts) != sum(step.gifts for step in steps) or any(
        each.kind == "withdrawal" or (each.kind == "group" and _was_saved(db, each))
        for each in since
    ):
        return None
    keys = {e.key for e in since if e.kind == "group" or (gifts and e.kind == "choice")}
    keys |= {row.key for row in rows if row.id in (gift.id for gift in gifts)}
    keys |= {key for step in steps for key in step.deals}
    keys |= {e.key for e in since if e.kind == "loan" and e.data["work"] in (g.work for g in gifts)}
    history = History(facts.without(keys))
    saves = saves_of(db, assignment, Member(member.id, history, None).draft)
    earlier = member_with(db, assignment, member.id, history, max(saves, default=None))
    return _Back(earlier, steps, keys)


def _gains(member: Member, earlier: Member) -> list[str]:
    """What a student has, and did not have earlier."""
    had = {
        "submission": (member.work, earlier.work),
        "draft": (member.typed, earlier.typed),
        "variant": (member.variant, earlier.variant),
    }
    return [name for name, (now, then) in had.items() if now not in (None, then)]


def _is_renaming(one: Group, other: Group) -> bool:
    return len(one.members) > 1 and one.members == other.members


def _was_saved(db: Connection, change: Event) -> bool:
    own = msgspec.convert(change.data, Membership)
    saves = saves_of(db, change.assignment, own.group.draft)
    return bool(saves) and (not own.seed or len(saves) > 1 or saves[-1] > change.time)


class Undoing:
    """`wanted` gives the name of the group that each student is to be in, or nothing. The caller
    holds the course's lock, and makes those groups between `undo` and `finish`."""

    def __init__(
        self, course: Course, assignment: str, wanted: Mapping[str, str], who: str
    ) -> None:
        self._course, self._assignment, self._wanted, self._who = course, assignment, wanted, who
        self._released = find_registered(course, assignment)
        self._teams: dict[str, set[str]] = defaultdict(set)
        for student, name in wanted.items():
            self._teams[name].add(student)
        self._were: dict[str, Member] = {}
        self._backs: dict[str, list[_Back]] = {}
        self._marks: dict[str, KeptMarks] = {}

    def _is_split(self, group: Group) -> bool:
        names = {self._wanted.get(member, "") for member in group.members}
        stays_together = len(names) == 1 and "" not in names and len(group.members) > 1
        return names != {group.name} and not stays_together

    def _joiners(self, group: Group) -> set[str]:
        """For a group that is not split."""
        name = self._wanted.get(group.members[0]) if group.name else ""
        return self._teams[name] - {*group.members} if name else set()

    def _now(self, student: str) -> Member:
        return self._backs[student][-1].member if student in self._backs else self._were[student]

    @property
    def students(self) -> list[str]:
        """Those who were put back."""
        return sorted(self._backs)

    def undo(self) -> list[str]:
        """Returns what the staff should know of it."""
        course, assignment = self._course, self._assignment
        with reading(course) as db:
            groups = {own.group for own in memberships(db, assignment).values()}
        changing = (group for group in groups if self._is_split(group) or self._joiners(group))
        ids = sorted({member for group in changing for member in group.members})
        with (inbox := Inbox(course, assignment)).lock(*ids):
            inbox.take(ids)
            with writing(course) as db:
                journal.catch_up(course, db)
                self._were = {m.id: m for m in members_now(db, assignment, ids)} if ids else {}
                self._marks = {s: marks_of(db, self._released, s) for s in ids}
                while sum(self._go_back(db, team) for team in self._together(ids)):
                    pass
                self._backs = {s: moves for s in self._backs if (moves := self._moves(s))}
                if self._backs:
                    latest = {s: _shown(self._now(s)) for s in self._backs if self._had_gifts(s)}
                    inbox.take_back(latest, [*self._undos(), *self._regrouping(db)])
                    journal.catch_up(course, db)
                    self._put_marks_back(db)
        return [*self._remarks()]

    def _moves(self, student: str) -> list[_Back]:
        """A change that only renamed a group is undone only on the way to an earlier one."""
        backs = [*self._backs[student]]
        states = [self._were[student], *(back.member for back in backs)]
        while backs and _is_renaming(states[len(backs) - 1].group, backs[-1].member.group):
            backs.pop()
        return backs

    def _together(self, students: list[str]) -> list[list[Member]]:
        teams = defaultdict(list)
        for member in map(self._now, students):
            teams[member.group].append(member)
        return [*teams.values()]

    def _go_back(self, db: Connection, team: list[Member]) -> bool:
        """A group that only gains members stays, unless the same sheet misplaced them."""
        backs = [back for m in team if (back := _one_back(db, self._assignment, m))]
        if len(backs) < len(team):
            return False
        joiners = self._joiners(group := team[0].group) & self._backs.keys()
        undone = {back.steps[0].change for student in joiners for back in self._moves(student)}
        if not (self._is_split(group) or backs[0].steps[0].change in undone):
            return False
        if any(map(self._was_mended, team, backs)) or self._goes_on(team, backs):
            return False
        before = {mark for back in backs for mark in back.steps[0].marks.given}
        is_marked = any(self._marks[member.id].given - before for member in team)
        if is_marked and self._would_deprive(db, team):
            return False
        for back in backs:
            self._backs.setdefault(back.member.id, []).append(back)
        return True

    def _goes_on(self, team: list[Member], backs: list[_Back]) -> bool:
        """Whether it only loses some of its hosts, and keeps all who got something by joining."""
        guests = {m.id for m, back in zip(team, backs, strict=True) if _gains(m, back.member)}
        staying = {m.id for m in team if self._wanted.get(m.id) == m.group.name != ""}
        return bool(guests) and guests < staying < {m.id for m in team}

    def _was_mended(self, member: Member, back: _Back) -> bool:
        """Whether their last change took them back to former partners, from a group in which they
        are not wanted again. That change was then the right one."""
        changes = (e.data for e in back.member.history.facts.events if e.kind == "group")
        former = {partner for each in changes for partner in each["group"]["members"]}
        left, name = {*back.member.group.members}, self._wanted.get(member.id)
        wanted = self._teams[name] if name else {member.id}
        return wanted != left and not (former - left).isdisjoint(member.group.members)

    def _would_deprive(self, db: Connection, team: list[Member]) -> bool:
        """Whether a member would be left without the submission that they were given."""
        for member in team:
            back = _one_back(db, self._assignment, member)
            while back and not back.giver:
                back = _one_back(db, self._assignment, back.member)
            name = self._wanted.get(member.id)
            partners = self._teams[name] if name else set()
            if back and back.giver not in partners:
                others = sorted(partners - {each.id for each in team})
                if not (others and any(m.work for m in members_now(db, self._assignment, others))):
                    return True
        return False

    def _had_gifts(self, student: str) -> bool:
        return any(back.giver for back in self._backs[student])

    def _undos(self) -> Iterator[Event]:
        for student, backs in self._backs.items():
            keys = sorted(key for back in backs for key in back.keys)
            said, own = "is as before their last change of group", self._now(student).before
            left = {"marks": self._marks[student], "work": self._were[student].work}
            data = {"keys": keys, "membership": own, "step": left}
            yield event("undo", self._assignment, student, self._who, said, **data)

    def _regrouping(self, db: Connection) -> Iterator[Event]:
        """A former group is not back as it was if it lacks members, or if its name is taken."""
        groups = groups_of(db, self._assignment)
        taken = {group.name for student, group in groups.items() if student not in self._backs}
        teams = self._together(self.students)
        for team in sorted(teams, key=lambda t: self._wanted.get(t[0].id) != t[0].group.name):
            if (name := team[0].group.name) in taken:
                for member in team:
                    yield from going_on(self._assignment, [member], "", self._who)
                continue
            if len(team) < len(team[0].group.members):
                yield from going_on(self._assignment, team, name, self._who)
            yield from shared_reads(self._assignment, team)
            taken |= {name} - {""}

    def _put_marks_back(self, db: Connection) -> None:
        for student, backs in self._backs.items():
            if self._released and (given := [back for back in backs if back.giver]):
                put_back(db, self._released, student, given[-1].steps[0].marks)

    def _remarks(self) -> Iterator[str]:
        for student in self.students:
            was, now = self._were[student], self._now(student)
            if lost := _gains(was, now):
                yield (
                    f"{student} is first put back as before their last change of group, since "
                    f"which nothing was saved or handed in. They lose what came with it "
                    f"({', '.join(lost)}), but may have looked."
                )
            events = was.history.facts.events
            if self._had_gifts(student) and any(each.kind == "read" for each in events):
                yield f"{student} still counts as having read the feedback."

    def finish(self) -> None:
        if not (self._released and (given := [*filter(self._had_gifts, self.students)])):
            return
        with writing(self._course) as db:
            for member in members_now(db, self._assignment, given):
                if not member.history.rows:
                    forget_grades(db, self._released, member.id)
                elif member.work == self._were[member.id].work:
                    put_back(db, self._released, member.id, self._marks[member.id])


def _shown(member: Member) -> Submission | None:
    history = member.history
    return history.rows[-1] if history.rows and not history.is_withdrawn else None
