"""From the extensions and own due dates of Moodle's worksheet to the gradebook's extensions.

What the worksheet said is kept, so that it applies once the course has a due date, and so that a
date that Moodle gave can be told from one that the instructor gave.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from graders.course.folder import Course
from graders.course.state import read_state, write_state
from graders.lms.moodle_status import Deadline
from graders.records.deadlines import course_zone, submission_of
from graders.records.extensions import extended_until, grant, settle_extensions
from graders.records.gradebook import store
from graders.records.standing import standings

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class _Taken:
    moodle: Deadline = field(default_factory=Deadline)
    given: datetime | None = None
    """The student's own deadline that followed from it, when it was last applied."""
    yours: datetime | None = None
    """The one that the instructor had given before that."""


class MoodleDeadlines:
    """For a command that holds the course's lock."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._path = course.private / "deadlines" / f"{assignment}.json"
        remedy = (
            "delete it and collect again with --worksheet. The extensions stay, but then count as "
            "yours: only `arbres extend` withdraws one"
        )
        self._taken = read_state(self._path, dict[str, _Taken], remedy)
        self._listed: list[str] = []
        self._said: dict[str, list[str]] = defaultdict(list)
        self._changed: list[str] = []

    @property
    def remarks(self) -> list[str]:
        return [f"{what}: {', '.join(who)}." if who else what for what, who in self._said.items()]

    def pass_on(self, placeholder: str, heirs: Sequence[str]) -> None:
        if taken := self._taken.pop(placeholder, None):
            for heir in heirs:
                self._taken.setdefault(heir, _Taken(taken.moodle, taken.given, taken.yours))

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
        with self._course.gradebook() as gradebook:
            entry = next((a for a in gradebook.assignments if a.name == self._assignment), None)
            if entry and entry.duedate:
                self._apply(gradebook, entry)
            else:
                self._wait()
        write_state(self._path, self._taken)
        if self._changed:  # Formgrader reads the penalties from the gradebook
            moved = standings(self._course, self._assignment, self._changed)
            store(self._course, self._assignment, [s.result for s in moved if s.result])

    def _wait(self) -> None:
        if any(self._taken[student].moodle != Deadline() for student in self._listed):
            self._said[
                f"{self._assignment} has no due date, so nobody is late. Moodle's extensions and "
                "own due dates will apply once you set one with `arbres due`."
            ] = []

    def _apply(self, gradebook: Any, entry: Any) -> None:
        due = entry.duedate.replace(tzinfo=UTC)
        agreed = self._agrees(due)
        settle_extensions(gradebook.db, entry)  # nbgrader by itself may have moved the due date
        gradebook.db.commit()
        known = {student.id for student in gradebook.students}
        moments = extended_until(gradebook.db, entry)
        own = {
            s.student_id: moments[s.id].replace(tzinfo=UTC)
            for s in entry.submissions
            if s.id in moments
        }
        lengths = {s.student_id: s.extension for s in entry.submissions}
        for student in sorted(known & self._taken.keys()):
            taken, now = self._taken[student], own.get(student)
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
            is_changed = length != lengths.get(student)
            if is_changed or until != now:
                self._grant(gradebook, student, until, length, due)
            if is_changed or (applies and student in self._listed):
                self._said[self._outcome(taken.moodle, applies, counts)].append(student)
            taken.given = wanted
        gradebook.db.commit()

    def _grant(
        self,
        gradebook: Any,
        student: str,
        until: datetime | None,
        length: timedelta | None,
        due: datetime,
    ) -> None:
        submission = submission_of(gradebook, self._assignment, student)
        submission.extension = length
        gradebook.db.flush()
        grant(
            gradebook.db,
            submission.id,
            until and until.replace(tzinfo=None),
            due.replace(tzinfo=None),
        )
        self._changed.append(student)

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
        zone = course_zone(self._course)
        return f"{moment.astimezone(zone):%Y-%m-%d %H:%M} {zone.key}"


def _own_deadline(moodle: Deadline, due: datetime, agreed: bool) -> datetime | None:
    """An earlier one counts only if the common dates agree, as ours may be later on purpose."""
    until = moodle.extension or moodle.due
    return until if until and not _same_minute(until, due) and (agreed or until > due) else None


def _same_minute(moment: datetime, other: datetime) -> bool:
    return abs(moment - other).total_seconds() < 60
