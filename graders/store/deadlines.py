"""Each student's deadline, and what lateness costs them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.store.connection import Students
from graders.store.extensions import extensions
from graders.store.facts import Event, Fact, Facts, by_student, facts_of
from graders.store.groups import Group, groups_of
from graders.store.ledger import reading
from graders.store.registered import Registered, find_registered
from graders.store.sections import section_dues, sections_in_use, sections_of, sections_started
from graders.store.sittings import (
    Sitting,
    Terms,
    TermsUnder,
    have_started,
    partners_at_start,
    sitting_of,
)
from graders.store.windows import Span, WindowSettings, window_settings

DAY = timedelta(hours=24)
"""A late day and a slip day are as long, even when the clocks change."""
_KEPT = "due-dates"


class Dates(Struct, frozen=True):
    """What the gradebook says of an assignment's deadlines."""

    due: datetime | None = None
    extended: dict[str, datetime] = {}
    """By student. An extension applies only while it is later than their due date."""
    earlier: dict[str, datetime] = {}
    """The students whom Moodle has given a due date before the common one."""
    section_dues: dict[str, datetime] = {}
    sections: dict[str, str] = {}
    """By student. It is empty unless some section has dates of its own."""
    in_use: list[str] = []
    """The sections that have students, likewise. An empty name stands for those who have none."""
    yet_to_sit: list[str] = []
    """In an exam that sections sit apart, those of which nobody has started it."""
    last_make_up: datetime | None = None
    """In an exam, the latest extension of anyone who has not started."""


@dataclass(frozen=True)
class Deadlines:
    """An assignment's deadlines. A submission whose time is not known is never late."""

    course: Course
    dates: Dates = field(default_factory=Dates)
    window: WindowSettings = field(default_factory=WindowSettings)
    sittings: Mapping[str, Sitting] = field(default_factory=dict)
    slip_days: Mapping[str, int] = field(default_factory=dict)
    """Those that each student has left for this assignment: see `records/slip_days`."""
    groups: Mapping[str, Group] = field(default_factory=dict)
    """By student. The deadlines of a student's partners are known with their own."""

    @classmethod
    def of(cls, course: Course, assignment: Registered, only: Students = None) -> "Deadlines":
        with reading(course) as db:
            facts = facts_of(db, assignment.name, [""], [Event])
            window = WindowSettings.after(facts[""].events)
            groups = groups_of(db, assignment.name, only)
            only = only and sorted({*only, *groups})
            found = cls(course, _dates(db, assignment, window, only), window, groups=groups)
            if not window.is_exam:
                return found
            facts = facts_of(db, assignment.name, only and ["", *only], [Event])
            if only and (
                former := {m for s in only for m in partners_at_start(facts[s])} - {*only}
            ):
                only = [*only, *former]
                facts = facts_of(db, assignment.name, ["", *only], [Event])
            return found._with_sittings(facts, facts_of(db, "", only, [Event]))

    def _with_sittings(
        self, facts: Mapping[str, Facts], general: Mapping[str, Facts]
    ) -> "Deadlines":
        """`general` are the facts that name no assignment."""

        def sitting(student: str) -> Sitting | None:
            members = student, *partners_at_start(facts[student])
            theirs = (
                e for each in (facts, general) for m in members if m in each for e in each[m].events
            )
            shared = (
                e for e in theirs if e.student == student or e.kind in ("start", "accommodation")
            )
            events = sorted([*windows, *shared], key=lambda e: e.time)
            return sitting_of(student, events, self._terms)

        windows = [each for each in facts[""].events if each.kind == "window"]
        found = {student: sitting(student) for student in facts if student}
        return replace(self, sittings={student: own for student, own in found.items() if own})

    def _terms(self, start: Event) -> TermsUnder:
        """No later change of section or of due date moves a clock that has started."""
        then, student = (
            Deadlines(self.course, msgspec.convert(start.data["dates"], Dates)),
            start.student,
        )
        section = then.section_of(student)
        return lambda window: Terms(
            window.minutes_of(section),
            then._last_moment(student, window),
            window.is_open and bool(window.span_of(section)),
        )

    def dates_of(self, student: str) -> Dates:
        """Only what bears on this student."""
        dates = self.dates
        extended, earlier = (
            {s: at for s, at in each.items() if s == student}
            for each in (dates.extended, dates.earlier)
        )
        return Dates(
            self.due, extended, earlier, dates.section_dues, {student: self.section_of(student)}
        )

    def __getitem__(self, student: str) -> datetime | None:
        """The deadline, for every screen and export: their bell, or else the earlier of their due
        date and of the end of their window. Until they start an exam, it is the last time to."""
        sitting = self.sittings.get(student)
        return sitting.bell if sitting else self._last_moment(student, self.window)

    def _last_moment(self, student: str, window: WindowSettings) -> datetime | None:
        is_shut = not (window.is_open and window.span_of(self.section_of(student)))
        if window.is_exam and is_shut and (make_up := self.dates.extended.get(student)):
            return make_up
        return min(
            filter(None, (self.due_of(student), self._closing(student, window))), default=None
        )

    @property
    def due(self) -> datetime | None:
        """The common due date."""
        return self.dates.due

    def section_of(self, student: str) -> str:
        return self.dates.sections.get(student, "")

    def usual_due(self, student: str) -> datetime | None:
        """Their due date without an extension."""
        return self.dates.section_dues.get(self.section_of(student), self.due)

    def due_of(self, student: str) -> datetime | None:
        """After it, their work is late."""
        usual, extended = self.usual_due(student), self.dates.extended.get(student)
        return self.dates.earlier.get(student) or (usual and max(usual, extended or usual))

    def span_of(self, student: str) -> Span | None:
        """None if the window is for other sections only."""
        return self.window.span_of(self.section_of(student))

    def closing(self, student: str) -> datetime | None:
        """When their window closes by itself."""
        return self[student] if self.window.is_exam else self._closing(student, self.window)

    def _closing(self, student: str, window: WindowSettings) -> datetime | None:
        """A later date of their own, or of their section's, keeps the window open for them."""
        section, own = self.section_of(student), [self.dates.extended.get(student)]
        if not (span := window.span_of(section)) or not span.end:
            return None
        if "end" in window.own_span(section).common:
            own.append(self.dates.section_dues.get(section))
        return max([span.end, *filter(None, own)])

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.course.config.LatePenalty.get("grace_minutes", 0))

    def end(self, student: str) -> datetime | None:
        """The last moment at which their work is taken and is on time."""
        due = self.due_of(student)
        return min(filter(None, (due and due + self.grace, self.closing(student))), default=None)

    def ends_by_section(self) -> dict[str, datetime]:
        """Those of a student with no extension. It is empty if all sections have the same dates.

        A section that has dates and no student counts, as the roster may only have renamed it.
        """
        names = sorted({*self.dates.in_use, *self.dates.section_dues, *self.window.sections})
        members = Dates(self.due, {}, {}, self.dates.section_dues, {s: s for s in names})
        usual = Deadlines(self.course, members, self.window)
        let_in = filter(usual.span_of, names)
        return {section: end for section in let_in if (end := usual.end(section))}

    def is_late(self, student: str, time: datetime | None) -> bool:
        return self.seconds_late(student, time) > self.grace.total_seconds()

    def seconds_late(self, student: str, time: datetime | None) -> float:
        """From the due date itself, as nbgrader counts. The work of a sitting is never late."""
        due = None if student in self.sittings else self.due_of(student)
        return max(0, (time - due).total_seconds()) if time and due else 0

    def days_late(self, student: str, time: datetime | None) -> int:
        """The slip days that would put this work on time."""
        late = timedelta(seconds=self.seconds_late(student, time)) - self.grace
        return max(0, math.ceil(late / DAY))

    def days_spent(self, student: str, time: datetime | None) -> int:
        return min(self.days_late(student, time), self.slip_days.get(student, 0))

    def penalty(self, student: str, time: datetime | None, points: float) -> float | None:
        """Asks the course's late-submission plugin, as `nbgrader autograde` does."""
        plugin = self.course.late_plugin
        forgiven = self.days_spent(student, time) * DAY.total_seconds()
        if (late := self.seconds_late(student, time) - forgiven) <= 0:
            return None
        try:
            penalty = plugin.late_submission_penalty(student, points, late)
            return None if penalty is None else float(min(max(penalty, 0), points))
        except Exception as error:
            name = type(plugin).__name__
            raise ArbresError(f"The late plugin {name} fails with {error!r}: mend it.") from error


def _dates(db: Connection, assignment: Registered, window: WindowSettings, only: Students) -> Dates:
    found, dues = extensions(db, assignment, only).items(), section_dues(db, assignment.name)
    earlier = {s: own.until for s, own in found if own.length and own.length < timedelta()}
    extended = {s: own.until for s, own in found if s not in earlier}
    sections, in_use = (
        (sections_of(db, only), sorted(sections_in_use(db)))
        if dues or window.sections
        else ({}, [])
    )
    make_ups = extensions(db, assignment) if window.is_exam else {}
    started = have_started(db, assignment.name) if make_ups else ()
    last = max((own.until for s, own in make_ups.items() if s not in started), default=None)
    is_apart = window.is_exam and window.sections
    to_sit = sorted({*in_use} - {""} - sections_started(db, assignment.name)) if is_apart else []
    return Dates(assignment.due, extended, earlier, dues, sections, in_use, to_sit, last)


def keep_deadlines(course: Course, assignments: Iterable[str]) -> None:
    """Copy them to a file, from which the service reads while the gradebook cannot be used."""
    with reading(course) as db:
        released = filter(None, (find_registered(course, name) for name in assignments))
        kept = {
            each.name: _dates(db, each, window_settings(course, each.name), None)
            for each in released
        }
    if kept != _kept(course):
        write_atomically(course.private / _KEPT, msgspec.json.encode(kept))


def kept_deadlines(course: Course, assignment: str, journal: Sequence[Fact]) -> Deadlines:
    """`journal` has the facts about the class, and about the students who matter."""
    facts, general = (by_student(f for f in journal if f.assignment == n) for n in (assignment, ""))
    window = WindowSettings.after(facts[""].events)
    found = Deadlines(course, _kept(course).get(assignment, Dates()), window)
    return found._with_sittings(facts, general) if window.is_exam else found


def _kept(course: Course) -> dict[str, Dates]:
    try:
        return msgspec.json.decode((course.private / _KEPT).read_bytes(), type=dict[str, Dates])
    except (FileNotFoundError, ValueError):
        return {}
