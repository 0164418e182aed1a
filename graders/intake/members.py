"""A student as they are before a change of group, and what is kept of that to go back to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from graders.records.history import History
from graders.store.drafts import Drafts
from graders.store.facts import Event, Submission, facts_of
from graders.store.groups import Group, Membership
from graders.store.kept_marks import KeptMarks
from graders.store.typists import typists_of
from graders.store.variants import dealt_in

_RECENT = timedelta(days=2)


class Step(Struct, frozen=True):
    """What `undo_groups` needs to know of a student's part in a change by the staff."""

    change: str
    """The same for all that one sheet does."""
    rows: int
    """How many submissions they had."""
    gifts: int = 0
    giver: str = ""
    deals: list[str] = []
    """The keys of the events that gave them the group's variants."""
    marks: KeptMarks = KeptMarks()
    work: str | None = None
    """That to which the marks were given."""


def marks_left_with(history: History, work: str) -> KeptMarks | None:
    """A student's marks as they were when the staff last changed their group with this work."""
    changes = (e.data for e in reversed(history.facts.events) if e.kind in ("group", "undo"))
    steps = (each["step"] for each in changes if each.get("step", {}).get("work") == work)
    return next((msgspec.convert(step["marks"], KeptMarks) for step in steps), None)


@dataclass(frozen=True)
class Member:
    """A student, as they are before the change."""

    id: str
    history: History
    typed: datetime | None
    """When their draft was last changed."""
    typists: frozenset[str] = frozenset()
    """Those who are known to have written in it."""

    @cached_property
    def before(self) -> Membership | None:
        return Membership.after(self.history.facts.events)

    @property
    def group(self) -> Group:
        return self.before.group if self.before else Group(self.id, (self.id,))

    @property
    def draft(self) -> str:
        return self.before.group.draft if self.before else self.id

    @property
    def variant(self) -> int | None:
        return dealt_in(self.history.facts.events)

    @property
    def has_started(self) -> bool:
        return any(each.kind == "start" for each in self.history.facts.events)

    @property
    def typed_with(self) -> set[str]:
        earlier = self.before.typed_with if self.before else []
        return {*earlier, *(self.group.members if self.typed else ())}

    @property
    def handed_in_with(self) -> set[str]:
        earlier = self.before.handed_in_with if self.before else []
        return {*earlier, *(self.group.members if self.history.current else ())}

    @property
    def has_had_partners(self) -> bool:
        return len({*self.group.members, *self.typed_with, *self.handed_in_with}) > 1

    @property
    def work(self) -> str | None:
        return current.work if (current := self.history.current) else None

    @property
    def sources(self) -> list[set[str]]:
        """As far as they are known, who handed in their submission, and who wrote in its draft."""
        if not (current := self.history.current):
            return []
        typists = self.typists if current.is_draft else ()
        return [{*each} for each in (self.history.senders_of(current), typists) if each]

    @property
    def is_author(self) -> bool:
        return bool(self.sources) and all(self.id in each for each in self.sources)

    @property
    def attempts(self) -> dict[str, datetime]:
        since = datetime.now(UTC) - _RECENT
        return {id: time for id, time in self.history.attempts.items() if time > since}


def member_with(
    db: Connection, assignment: str, student: str, history: History, typed: datetime | None
) -> Member:
    own = Membership.after(history.facts.events)
    typists = typists_of(db, assignment, student, own) if typed else ()
    return Member(student, history, typed, frozenset(typists))


def members_now(db: Connection, assignment: str, students: Sequence[str]) -> list[Member]:
    facts = facts_of(db, assignment, students, [Submission, Event])
    typed = {s: max(Drafts(db, assignment, s).changed().values(), default=None) for s in students}
    return [member_with(db, assignment, s, History(facts[s]), typed[s]) for s in students]
