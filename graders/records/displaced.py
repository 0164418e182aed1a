"""An exam's draft that a change of group replaced, with a blank one or with that of a group which
the student has since left. The change was then most likely a mistake."""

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
    since: datetime
    """When they left the group whose draft they have, or got the blank one."""


def displaced_of(db: Connection, history: History) -> Displaced | None:
    """None while they work with someone whose draft they got, or if they had written nothing."""
    draft, since = "", None
    hosts, before = set[str](), set[str]()
    for change in (each for each in history.facts.events if each.kind == "group"):
        own = msgspec.convert(change.data, Membership)
        members, earlier = {*own.group.members} - {change.student}, own.drafts[-1]
        if members - before and own.seed != earlier:
            saves = saves_of(db, change.assignment, earlier)
            has_gone_on_alone = since and not before and saves and saves[-1] > since
            if (saves and not draft) or has_gone_on_alone:
                draft = earlier
            hosts, since = members - before if own.seed else set(), None
        since = (since or change.time) if draft and hosts.isdisjoint(members) else None
        before = members
    return Displaced(draft, since) if since else None


def displaced(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held."""
    if not WindowSettings.after(facts_of(db, assignment, [""], [Event])[""].events).is_exam:
        return {}
    return {
        student: (
            "a change of group replaced their draft, which their page still has. If they have not "
            "restored it or written it again, hand it in there. Otherwise confirm their submission "
            f"with `arbres submissions {assignment} {student}` or the button Count this one"
        )
        for student, history in histories_having(db, assignment, only, "group").items()
        if (found := displaced_of(db, history)) and not _is_settled(history, found.since)
    }


def _is_settled(history: History, since: datetime) -> bool:
    """Whether the staff have decided since, or the student has sent a file of their own."""
    if not (current := history.current) or current.route == "staff":
        return bool(current)
    is_decided = any(e.kind == "choice" and e.time > since for e in history.facts.events)
    is_own = current.route == "upload" and current.time and current.time > since
    return bool(is_own or (is_decided and history.chosen == current.id))
