"""What students type in the workspace, with its earlier versions.

A draft holds, by key, each text that differs from the release. Every save has a version. The saves
of one stretch of typing form a *period*, of which only the last state is kept.

A group has one draft. Each change of group starts another, and leaves the former as it was, among
the earlier versions of those who shared it. Versions go on rising from the one to the other.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from graders.store.connection import put
from graders.store.groups import draft_owner, memberships
from graders.store.schema import DRAFT

FILE = "file:"
"""The start of the key of a file that students edit. An assignment's notebooks share those."""
MOST_KEYS, MOST_MB = 500, 16
MOST_PERIODS, MOST_HISTORY_MB = 200, 32
_PERIOD = timedelta(minutes=2)
_WORTH_KEEPING = 40  # characters: a save that removes more starts a period

Texts = dict[str, str]
Changes = Mapping[str, str | None]
"""None takes a key out of the draft."""

_OWN = DRAFT.c.assignment == bindparam("of"), DRAFT.c.student == bindparam("by")
_CURRENT = select(DRAFT).where(*_OWN, DRAFT.c.is_current)
_SIZES = select(*(c for c in DRAFT.c if c.name != "text")).where(*_OWN, DRAFT.c.is_current)
_WITHOUT_PICTURES = ~DRAFT.c.key.startswith("picture:")
_TO_RUN = _CURRENT.where(_WITHOUT_PICTURES)


class Stale(Exception):
    """The draft has changed since the version that was edited."""


class TooLarge(Exception):
    """The draft would be over `MOST_KEYS` or `MOST_MB`."""


@dataclass(frozen=True)
class Draft:
    version: int
    texts: Texts
    origins: dict[str, str] = field(default_factory=dict)
    """Where each text's cell was in the release, for when a later one no longer has it."""
    removed: list[str] = field(default_factory=list)
    """The keys that have left the draft."""


@dataclass(frozen=True)
class Period:
    number: int
    time: datetime
    keys: list[str]
    """Those that changed in it."""


@dataclass(frozen=True)
class Drafts:
    """One student's drafts of the notebooks of one assignment, which their group shares."""

    db: Connection
    assignment: str
    student: str
    bell: datetime | None = None
    """What is saved after it stays apart from what was saved before: see `DraftsAtBell`."""
    former: str = ""
    """The owner of one of their former drafts, to read that in place of today's."""

    @cached_property
    def owner(self) -> str:
        return self.former or draft_owner(self.db, self.assignment, self.student)

    def _rows(self, query: Any, owner: str = "") -> list[Any]:
        return list(self.db.execute(query, {"of": self.assignment, "by": owner or self.owner}))

    def _owners(self) -> list[str]:
        """Those of all the drafts that the student has had, the oldest first."""
        own = memberships(self.db, self.assignment, [self.student]).get(self.student)
        return [*own.drafts, own.group.draft] if own else [self.student]

    def read(self, notebook: str) -> Draft:
        return _draft(_of(notebook, self._rows(_CURRENT)))

    def to_run(self, notebook: str) -> Draft:
        """Without its pictures."""
        version = _version(_of(notebook, self._rows(_SIZES)))
        draft = _draft(_of(notebook, self._rows(_TO_RUN)))
        return replace(draft, version=max(version, draft.version))

    def changed(self) -> dict[str, datetime]:
        """When each notebook, by its name, and each file, by its key, was last changed."""
        return _changed(self._rows(_SIZES))

    def save(
        self,
        notebook: str,
        version: int,
        changes: Changes,
        is_apart: bool = False,
        origins: Mapping[str, str] | None = None,
        time: datetime | None = None,
    ) -> int:
        """Returns the new version. With `is_apart`, the draft as it was stays in the history."""
        rows = self._rows(_SIZES)
        if version != _version(_of(notebook, rows)):
            raise Stale
        if not changes:
            return version
        _require_room(rows, notebook, changes)
        replaced = self._rows(_CURRENT.where(DRAFT.c.key.in_(changes)))
        olds = {row.key: row for row in _of(notebook, replaced)}
        last, now = max(rows, key=lambda row: row.version, default=None), time or datetime.now(UTC)
        is_apart |= bool(last and self.bell and last.time <= self.bell < now)
        is_first = not rows and self.owner != self.student
        version = (_highest(self.db, self.assignment) if is_first else _version(rows)) + 1
        removes = (_removed(old.text, changes[key]) > _WORTH_KEEPING for key, old in olds.items())
        goes_on = last and now - last.since < _PERIOD and not (is_apart or any(removes))
        period, since = (last.period, last.since) if last and goes_on else (version, now)
        for key, text in changes.items():
            place = self._place(_home(notebook, key), key)
            if key in olds and olds[key].period != period:
                self.db.execute(DRAFT.update().filter_by(**place).values(is_current=False))
            dated = {"version": version, "since": since, "time": now, "is_current": True}
            put(
                self.db,
                DRAFT,
                place | {"period": period},
                dated | {"size": _size(text), "text": text, "origin": (origins or {}).get(key)},
            )
        if not goes_on:
            self._forget_oldest()
        return version

    def _place(self, notebook: str, key: str) -> dict[str, Any]:
        names = ("assignment", "student", "notebook", "key")
        return dict(zip(names, (self.assignment, self.owner, notebook, key), strict=True))

    def periods(self, notebook: str) -> list[Period]:
        """The latest first."""
        listed = select(DRAFT.c.notebook, DRAFT.c.key, DRAFT.c.period, DRAFT.c.time).where(*_OWN)
        by_period: dict[int, list[Any]] = {}
        for owner in self._owners():
            for row in _of(notebook, self._rows(listed, owner)):
                by_period.setdefault(row.period, []).append(row)
        periods = [
            Period(number, max(row.time for row in own), sorted(row.key for row in own))
            for number, own in sorted(by_period.items(), reverse=True)
        ]
        if periods and not _of(notebook, self._rows(_SIZES)):  # the group's is still blank
            return [Period(0, periods[0].time, []), *periods]
        return periods

    def as_of(self, notebook: str, period: int) -> Draft:
        until = select(DRAFT).where(*_OWN, DRAFT.c.period <= period).order_by(DRAFT.c.period)
        rows = next(filter(None, (self._rows(until, o) for o in reversed(self._owners()))), [])
        return _draft(list({row.key: row for row in _of(notebook, rows)}.values()))

    def _forget_oldest(self) -> None:
        """What is left of the periods that go is joined to the oldest that stays."""
        sizes = select(DRAFT.c.period, func.sum(DRAFT.c.size)).where(*_OWN)
        periods = self._rows(sizes.group_by(DRAFT.c.period).order_by(DRAFT.c.period.desc()))
        room, first = (MOST_MB + MOST_HISTORY_MB) * 2**20, 0
        for count, (period, size) in enumerate(periods, 1):
            if (room := room - size) < 0 or count > MOST_PERIODS:
                break
            first = period
        else:
            return
        places = select(DRAFT.c.notebook, DRAFT.c.key, DRAFT.c.period).where(*_OWN)
        rows = self._rows(places.where(DRAFT.c.period <= first).order_by(DRAFT.c.period))
        latest = {(row.notebook, row.key): row.period for row in rows}
        for (notebook, key), period in latest.items():
            own = self._place(notebook, key)
            self.db.execute(DRAFT.delete().filter_by(**own).where(DRAFT.c.period < period))
            self.db.execute(DRAFT.update().filter_by(**own, period=period).values(period=first))


class DraftsAtBell(Drafts):
    """They are read as they were when the bell rang."""

    def _then(self) -> list[Any]:
        until = select(DRAFT).where(*_OWN, DRAFT.c.time <= self.bell).order_by(DRAFT.c.period)
        return list({(row.notebook, row.key): row for row in self._rows(until)}.values())

    def read(self, notebook: str) -> Draft:
        return _draft(_of(notebook, self._then()))

    def changed(self) -> dict[str, datetime]:
        return _changed(self._then())

    def times(self, notebook: str) -> dict[str, datetime]:
        """When each of its keys was last changed."""
        return {row.key: row.time for row in _of(notebook, self._then())}


def _changed(rows: list[Any]) -> dict[str, datetime]:
    return {row.notebook or row.key: row.time for row in sorted(rows, key=lambda row: row.version)}


def students_with_drafts(db: Connection, assignment: str) -> list[str]:
    owners = {*db.scalars(select(DRAFT.c.student).filter_by(assignment=assignment).distinct())}
    joined = memberships(db, assignment)
    shared = {student for student, own in joined.items() if own.group.draft in owners}
    former = {owner for own in joined.values() for owner in (*own.drafts, own.group.draft)}
    return sorted({owner for owner in owners - former if "/" not in owner} | shared)


def saves_of(db: Connection, assignment: str, owner: str) -> list[datetime]:
    """When each period of a draft ended. What it was seeded with is one, under its former time."""
    ends = select(func.max(DRAFT.c.time)).where(*_OWN).group_by(DRAFT.c.period)
    return sorted(db.scalars(ends, {"of": assignment, "by": owner}))


def last_saves(db: Connection, assignment: str) -> dict[str, datetime]:
    """By student."""
    latest = select(DRAFT.c.student, func.max(DRAFT.c.time)).filter_by(assignment=assignment)
    times = dict(db.execute(latest.group_by(DRAFT.c.student)).tuples().all())
    owners = {student: own.group.draft for student, own in memberships(db, assignment).items()}
    return {s: times[owners.get(s, s)] for s in (*times, *owners) if owners.get(s, s) in times}


def seed_draft(db: Connection, assignment: str, source: str, owner: str) -> None:
    """Start a draft from another as it now is, without its history."""
    if db.execute(_SIZES, {"of": assignment, "by": owner}).first():
        return
    if rows := db.execute(_CURRENT, {"of": assignment, "by": source}).all():
        version = _highest(db, assignment) + 1
        # The next save starts a period, and `changed` still finds each notebook's last change.
        since = min(row.since for row in rows) - _PERIOD
        start = {"student": owner, "period": version, "since": since}
        in_order = enumerate(sorted(rows, key=lambda row: row.version), version)
        copies = [row._asdict() | start | {"version": own} for own, row in in_order]
        db.execute(DRAFT.insert(), copies)


def _highest(db: Connection, assignment: str) -> int:
    return db.scalar(select(func.max(DRAFT.c.version)).filter_by(assignment=assignment)) or 0


def _home(notebook: str, key: str) -> str:
    return "" if key.startswith(FILE) else notebook


def _of(notebook: str, rows: list[Any]) -> list[Any]:
    return [row for row in rows if row.notebook in (notebook, "")]


def _version(rows: list[Any]) -> int:
    return int(max((row.version for row in rows), default=0))


def _draft(rows: list[Any]) -> Draft:
    kept = [row for row in rows if row.text is not None]
    return Draft(
        _version(rows),
        {row.key: row.text for row in kept},
        {row.key: row.origin for row in kept if row.origin},
        [row.key for row in rows if row.text is None],
    )


def _size(text: str | None) -> int:
    """An empty text takes room too."""
    return 0 if text is None else len(text.encode()) + 1


def _require_room(rows: list[Any], notebook: str, changes: Changes) -> None:
    sizes = {(row.notebook, row.key): row.size for row in rows}
    sizes |= {(_home(notebook, key), key): _size(text) for key, text in changes.items()}
    is_crowded = sum(map(bool, sizes.values())) > MOST_KEYS or len(sizes) > 20 * MOST_KEYS
    if is_crowded or sum(sizes.values()) > MOST_MB * 2**20:
        raise TooLarge


def _removed(old: str | None, new: str | None) -> int:
    """How many characters lie between what the two texts share at their start and at their end."""
    old, new = old or "", new or ""
    start = _shared(old, new)
    return len(old) - start - _shared(old[start:][::-1], new[start:][::-1])


def _shared(one: str, other: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
