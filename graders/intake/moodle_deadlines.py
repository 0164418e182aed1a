"""From the extensions and own due dates of Moodle's worksheet to the gradebook's extensions.

What the worksheet said is kept, so that it applies once the course has a due date, and so that a
date that Moodle gave can be told from one that the instructor gave.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.lms.moodle_status import Deadline
from graders.records.refresh import refresh_penalties
from graders.store.documents import Document
from graders.store.due_dates import grant
from graders.store.extensions import extensions, settle_extensions
from graders.store.ledger import writing
from graders.store.registered import Registered, find_registered, roster

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class _Taken:
    moodle: Deadline = field(default_factory=Deadline)
    given: datetime | None = None
    """The student's own deadline that followed from it, when it was last applied."""
    yours: datetime | None = None
    """The one that the instructor had given before that."""


_TAKEN = Document("deadlines", dict[str, _Taken])


class MoodleDeadlines:
    """For a command that holds the course's lock."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._taken = _TAKEN.read(course, assignment)
        self._listed: list[str] = []
        self._said: dict[str, list[str]] = defaultdict(list)
        self._changed: list[str] = []

    @property
    def remarks(self) -> list[str]:
        return [f"{what}: {', '.join(who)}." if who else what for what, who in self._said.items()]

    def pass_on(self, placeholder: str, members: Sequence[str]) -> None:
        if taken := self._taken.pop(placeholder, None):
            for member in members:
                self._taken.setdefault(member, _Taken(taken.moodle, taken.given, taken.yours))

    def take(self, deadlines: Mapping[str, Deadline], may_shorten: bool) -> None:
        """By student. Without `may_shorten`, the sheet may be older than the one collected."""
        for student, new in deadlines.items():
            taken = self._taken.setdefault(student, _Taken())
            held = taken.moodle.extension or taken.given
            if not may_shorten and held and held > (new.extension or new.due or _NEVER):
                self._said[
                    f"Kept the deadline of {self._local(held)}, which this worksheet lacks (if it "
                    "is the latest, collect again with it)"
                ].append(student)
            else:
                taken.moodle = new
                self._listed.append(student)

    def apply(self) -> None:
        """Bring the gradebook into line with what was taken, under today's due date."""
        if not self._taken:
            return
        with writing(self._course) as db:
            released = find_registered(self._course, self._assignment)
            if released and released.due:
                self._apply(db, released, released.due)
            else:
                self._wait()
            _TAKEN.write(self._course, self._assignment, self._taken)
        if self._changed:
            refresh_penalties(self._course, self._assignment, self._changed)

    def _wait(self) -> None:
        if any(self._taken[student].moodle != Deadline() for student in self._listed):
            self._said[
                f"{self._assignment} has no due date, so nobody is late. Moodle's extensions and "
                "own due dates will apply once you set one with `arbres due`."
            ] = []

    def _apply(self, db: Connection, released: Registered, due: datetime) -> None:
        agreed = self._agrees(due)
        settle_extensions(db, released)  # nbgrader by itself may have moved the due date
        extended = extensions(db, released)
        for student in sorted(roster(self._course).keys() & self._taken.keys()):
            taken, own = self._taken[student], extended.get(student)
            now = own.until if own else None
            applies = wanted = _own_deadline(taken.moodle, due, agreed)
            if not applies and taken.given == (taken.moodle.extension or taken.moodle.due):
                wanted = taken.given  # the due date has overtaken it, and may come back
            until = now
            if wanted != taken.given:
                taken.yours = taken.yours if now == taken.given else now
                until = max(filter(None, (wanted, taken.yours)), default=None)
            # Only Moodle can give a deadline before the common one: its length is negative.
            length = until - due if until and (until > due or until == applies) else None
            counts = until if length else None
            is_changed = length != (own and own.length)
            if is_changed or until != now:
                grant(db, released, student, until, length)
                self._changed.append(student)
            if is_changed or (applies and student in self._listed):
                self._said[self._outcome(taken.moodle, applies, counts)].append(student)
            taken.given = wanted

    def _agrees(self, due: datetime) -> bool:
        """Whether the course's due date is the one that most students have in Moodle."""
        counts = Counter(taken.moodle.due for taken in self._taken.values() if taken.moodle.due)
        usual = sorted(date for date, count in counts.items() if count == max(counts.values()))
        agreed = any(_same_minute(date, due) for date in usual)
        if self._listed and usual and not agreed:
            self._said[
                f"Most students' due date in Moodle is {self._local(usual[0])}, but the course's "
                f"is {self._local(due)}: the later counts. Check `arbres due`, and that "
                "c.Arbres.timezone is that of your Moodle profile."
            ] = []
        for student in self._listed if agreed else ():
            if not ((moodle := self._taken[student].moodle).due or moodle.extension):
                what = "No due date in Moodle, but the common one applies (see `arbres extend`)"
                self._said[what].append(student)
        return agreed

    def _outcome(self, moodle: Deadline, wanted: datetime | None, until: datetime | None) -> str:
        counts = self._local(until) if until else "the common due date"
        if not wanted:
            return f"No longer any extension or own due date in Moodle, so back to {counts}"
        kind = "Extension until" if moodle.extension else "Own due date of"
        what = f"{kind} {self._local(wanted)}, from Moodle"
        return what if until == wanted else f"{what}, but your `arbres extend` stands, {counts}"

    def _local(self, moment: datetime) -> str:
        return self._course.local_time(moment)


def _own_deadline(moodle: Deadline, due: datetime, agreed: bool) -> datetime | None:
    """An earlier one counts only if the common dates agree, as ours may be later on purpose."""
    until = moodle.extension or moodle.due
    return until if until and not _same_minute(until, due) and (agreed or until > due) else None


def _same_minute(moment: datetime, other: datetime) -> bool:
    return abs(moment - other).total_seconds() < 60
