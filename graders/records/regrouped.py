"""The exams whose draft may be someone else's work, after a change of group.

Nothing tells who typed what part of a draft. So all who part during an exam are held, on both
sides, unless the change that had brought them together could be undone. So are all who come
together with work of their own, as what goes on may be the poorer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.drafts import saves_of
from graders.store.groups import Membership, with_partners
from graders.store.windows import window_settings


@dataclass(frozen=True)
class FormerDraft:
    owner: str
    members: tuple[str, ...]
    """Those who could write in it."""
    saved: datetime


def _changes(
    db: Connection, history: History
) -> Iterator[tuple[datetime, Membership, set[str], FormerDraft | None]]:
    """Each change of group, with the partners whom it takes away and the draft that it ends."""
    before: tuple[str, ...] = ()
    for change in (each for each in history.facts.events if each.kind == "group"):
        own, members = msgspec.convert(change.data, Membership), before or (change.student,)
        saves, before = saves_of(db, change.assignment, own.drafts[-1]), own.group.members
        ended = FormerDraft(own.drafts[-1], members, saves[-1]) if saves else None
        yield change.time, own, {*members} - {*own.group.members}, ended


def former_drafts(db: Connection, history: History) -> list[FormerDraft]:
    """The oldest first."""
    return [ended for *_, ended in _changes(db, history) if ended]


def _in_doubt_since(db: Connection, history: History) -> datetime | None:
    """When they last parted from someone with whom they had work, or met other work."""
    doubts = (
        time
        for time, own, gone, ended in _changes(db, history)
        if (gone and (ended or own.handed_in_with))
        or own.is_merger
        or (ended and own.seed != ended.owner)
    )
    return max(doubts, default=None)


def regrouped(
    course: Course, db: Connection, assignment: str, only: Students = None
) -> dict[str, str]:
    """Why each is held. Whoever has joined them since shares their work, and so the doubt."""
    if not window_settings(course, assignment).is_exam:
        return {}
    everyone = None if only is None else with_partners(db, assignment, only)
    return {
        student: (
            "their group changed after the exam was begun, so their draft may hold others' work, "
            "or lack their own. Each member's page has their earlier drafts: after the bell, hand "
            "in the right one there, or confirm a submission with the button Count this one, or "
            f"with `arbres submissions {assignment} {student} --count ID`"
        )
        for first, history in histories_having(db, assignment, everyone, "group").items()
        if (since := _in_doubt_since(db, history)) and not _is_settled(history, since)
        for student in history.members or [first]
    }


def _is_settled(history: History, since: datetime) -> bool:
    """Whether the staff have since chosen their submission or withdrawn it, or they were absent."""
    events = history.facts.events
    if not history.current:
        return history.is_withdrawn or not (history.rows or any(e.kind == "start" for e in events))
    return history.is_confirmed_since(since)
