"""The exams whose draft may be someone else's work, after a change of group.

Nothing tells who typed what in a shared draft. So all who part during an exam are held, on both
sides, unless the change that had brought them together could be undone.
"""

from datetime import datetime

import msgspec
from sqlalchemy import Connection

from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.drafts import saves_of
from graders.store.facts import Event, facts_of
from graders.store.groups import Membership
from graders.store.windows import WindowSettings


def former_drafts(db: Connection, history: History) -> dict[str, datetime]:
    """By owner, when each draft that a change of group ended was last saved, the oldest first."""
    changes = (each for each in history.facts.events if each.kind == "group")
    ended = ((each.assignment, each.data["drafts"][-1]) for each in changes)
    return {owner: saves[-1] for name, owner in ended if (saves := saves_of(db, name, owner))}


def _in_doubt_since(db: Connection, history: History) -> datetime | None:
    """When they last parted from someone with whom they had work, or lost their draft to none."""
    written, since, before = former_drafts(db, history), None, set[str]()
    for change in (each for each in history.facts.events if each.kind == "group"):
        own = msgspec.convert(change.data, Membership)
        has_draft, has_parted = own.drafts[-1] in written, before - {*own.group.members}
        if (has_parted and (has_draft or own.handed_in_with)) or (has_draft and not own.seed):
            since = change.time
        before = {*own.group.members}
    return since


def regrouped(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held."""
    if not WindowSettings.after(facts_of(db, assignment, [""], [Event])[""].events).is_exam:
        return {}
    return {
        student: (
            "their group changed after the exam was begun, so their draft may hold others' work, "
            "or lack their own. Their page has their earlier drafts: hand in the right one there, "
            f"or confirm a submission with `arbres submissions {assignment} {student} --count ID` "
            "or the button Count this one"
        )
        for student, history in histories_having(db, assignment, only, "group").items()
        if (since := _in_doubt_since(db, history)) and not _is_settled(history, since)
    }


def _is_settled(history: History, since: datetime) -> bool:
    """Whether the staff have handed in their submission, or have chosen it since."""
    if not (current := history.current):
        return False
    is_decided = any(e.kind == "choice" and e.time > since for e in history.facts.events)
    return current.route == "staff" or (is_decided and history.chosen == current.id)
