"""An exam's draft that a group's replaced, for a student who has since left that group.

The move was then most likely a mistake, and the student's submission is the work of its hosts.
"""

from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import Connection

from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.drafts import saves_of
from graders.store.facts import Event, facts_of
from graders.store.groups import Membership
from graders.store.windows import WindowSettings


@dataclass(frozen=True)
class Displaced:
    draft: str
    """The owner under which their own draft is kept."""
    hosts: list[str]
    parted: datetime


def displaced_of(db: Connection, history: History) -> Displaced | None:
    """None while they work with one of the hosts, or if they had written nothing of their own."""
    draft, hosts, parted = "", set[str](), None
    before: set[str] = set()
    for change in (each for each in history.facts.events if each.kind == "group"):
        own = msgspec.convert(change.data, Membership)
        members, earlier = {*own.group.members} - {change.student}, own.drafts[-1]
        if members - before and own.seed != earlier:
            has_work = own.aside or saves_of(db, change.assignment, earlier)
            draft = draft if hosts else earlier  # after two wrong moves, the first is their own
            hosts = members - before if has_work else set()
        parted = (parted or change.time) if hosts and hosts.isdisjoint(members) else None
        before = members
    return Displaced(draft, sorted(hosts), parted) if parted else None


def displaced(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held."""
    if not WindowSettings.after(facts_of(db, assignment, [""], [Event])[""].events).is_exam:
        return {}
    return {
        student: (
            f"they were moved to the group of {', '.join(found.hosts)} and out again, and kept its "
            "draft in place of their own, which is on their page. Hand that in there, or choose a "
            f"submission with `arbres submissions {assignment} {student}` or the button Count this "
            "one"
        )
        for student, history in histories_having(db, assignment, only, "group").items()
        if (found := displaced_of(db, history)) and not _is_settled(history, found.parted)
    }


def _is_settled(history: History, parted: datetime) -> bool:
    """Whether the staff have decided since, or the student has sent a file of their own."""
    if not (current := history.current) or current.route == "staff":
        return True
    is_decided = any(e.kind == "choice" and e.time > parted for e in history.facts.events)
    is_own = current.route == "upload" and current.time and current.time > parted
    return bool(is_own or (is_decided and history.chosen == current.id))
