"""The facts that are never rewritten: submissions, results and events."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Select, Table, bindparam, select

from graders.notebook.notices import Notice
from graders.store.connection import Students, by_students
from graders.store.folders import RESERVED
from graders.store.schema import EVENT, RESULT, SUBMISSION

Route = Literal["upload", "workspace", "bell", "staff", "collect", "folder", "hook"]
BY_THE_STUDENT = ("upload", "workspace", "bell")
ExamEvent = Literal["start", "browser", "time", "stop", "bell", "accommodation", "outage"]
EventKind = Literal[
    ExamEvent,
    "change",
    "choice",
    "ruled-out",
    "withdrawal",
    "window",
    "read",
    "group",
    "undo",
    "loan",
    "typed",
    "upload",
    "left-out",
    "variants",
    "deal",
    "variant-choice",
]


def new_key() -> str:
    return uuid.uuid4().hex


class Submission(Struct, frozen=True, tag="submission"):
    key: str
    assignment: str
    student: str
    id: str
    """What people call it: the start of its digest. A later row with the same id stands for it."""
    digest: str
    work: str
    """The digest of the student's own files, without the timestamp."""
    route: Route
    time: datetime | None
    files: dict[str, str]
    """The digest of each file, under which the archive has it."""
    executables: list[str] = []
    unreadable: tuple[str, str] | None = None
    """The kind and the subject of `cause`."""

    @property
    def cause(self) -> Notice | None:
        """Why its files could not be kept. It then has its timestamp at most."""
        return Notice(*self.unreadable) if self.unreadable else None

    @property
    def is_draft(self) -> bool:
        """Whether it is the draft, as the student or the bell handed it in."""
        return self.route in ("workspace", "bell")

    @property
    def names(self) -> list[str]:
        """The names of the student's own files."""
        return [name for name in self.files if name not in RESERVED]


class StoredResult(Struct, frozen=True, tag="result"):
    """The outcome of a final run. Of a submission's results, only the latest can count."""

    key: str
    assignment: str
    student: str
    submission: str
    """The submission's key."""
    checks: str
    """The digest of the plan."""
    fingerprint: str
    """A `Fingerprint`, as JSON."""
    body: str
    """The digest of the `Result`, under which the archive has it."""
    cause: str
    """The kind of the notice for which it needs review, or nothing."""
    compared: str | None
    """A digest of the submissions beside which it was checked for a slip: see `Rule.compared`.
    It is None for a result that an earlier arbres accepted."""
    points: float | None
    """The automatic points, and all those that await a mark."""
    files: dict[str, str]
    """The digest of each graded notebook."""


class Event(Struct, frozen=True, tag="event"):
    key: str
    assignment: str
    student: str
    """Nothing, for an event that concerns the whole class."""
    kind: EventKind
    who: str
    change: str
    """What the log says of it. With nothing, it is not in the log."""
    time: datetime
    data: dict[str, Any]


def event(
    kind: EventKind, assignment: str, student: str, who: str = "", change: str = "", **data: Any
) -> Event:
    values = msgspec.to_builtins(data)
    return Event(new_key(), assignment, student, kind, who, change, datetime.now(UTC), values)


Fact = Submission | StoredResult | Event
TABLE_OF: dict[type[Fact], Table] = {Submission: SUBMISSION, StoredResult: RESULT, Event: EVENT}


def selection(kind: type[Fact]) -> Select[*tuple[Any, ...]]:
    """The columns from which `kind(*row)` is made."""
    return select(*(TABLE_OF[kind].c[name] for name in kind.__struct_fields__))


@dataclass
class Facts:
    """What bears on which of a student's submissions counts, the oldest first."""

    submissions: list[Submission] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    results: dict[str, StoredResult] = field(default_factory=dict)
    """The latest of each submission, by the submission's key."""

    @property
    def withdrawal(self) -> Event | None:
        """Its `keys` are those of all the submissions that are withdrawn."""
        return next((each for each in reversed(self.events) if each.kind == "withdrawal"), None)

    def without(self, keys: Collection[str]) -> "Facts":
        submissions = [each for each in self.submissions if each.key not in keys]
        return Facts(submissions, [e for e in self.events if e.key not in keys], self.results)


def undone(events: Iterable[Event]) -> set[str]:
    """The keys of the facts that came with a change of group which has been undone."""
    return {key for each in events if each.kind == "undo" for key in each.data["keys"]}


def by_student(facts: Iterable[Fact]) -> defaultdict[str, Facts]:
    """What has been undone is left out, if the events are among the `facts`."""
    found: defaultdict[str, Facts] = defaultdict(Facts)
    for fact in facts:
        if isinstance(fact, Submission):
            found[fact.student].submissions.append(fact)
        elif isinstance(fact, Event):
            found[fact.student].events.append(fact)
        else:
            found[fact.student].results[fact.submission] = fact
    found.update({s: own.without(keys) for s, own in found.items() if (keys := undone(own.events))})
    return found


_QUERIES = {
    kind: by_students(
        selection(kind)
        .where(*[table.c.kind != "change"] if kind is Event else [])
        .order_by(table.c.student, table.c.number),
        table.c.assignment,
        table.c.student,
    )
    for kind, table in TABLE_OF.items()
}


def facts_of(
    db: Connection, assignment: str, students: Students, kinds: Iterable[type[Fact]] = TABLE_OF
) -> defaultdict[str, Facts]:
    """By student."""
    rows = ((kind, _QUERIES[kind](db, assignment, students).all()) for kind in kinds)
    return by_student(kind(*row) for kind, found in rows for row in found)


_RESULTS = (
    selection(StoredResult)
    .where(RESULT.c.submission.in_(bindparam("keys", expanding=True)))
    .order_by(RESULT.c.number)
)
_AT_ONCE = 500


def results_of(db: Connection, submissions: Sequence[Submission]) -> dict[str, StoredResult]:
    """The latest result of each submission that has one, by the submission's key."""
    keys = [submission.key for submission in submissions]
    batches = (keys[at : at + _AT_ONCE] for at in range(0, len(keys), _AT_ONCE))
    rows = (row for batch in batches for row in db.execute(_RESULTS, {"keys": batch}).all())
    return {row.submission: StoredResult(*row) for row in rows}
