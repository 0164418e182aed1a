"""Who may still hand in, and who may see the feedback. No student may do both."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from msgspec import structs
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.connection import Students
from graders.store.deadlines import Deadlines
from graders.store.exam_room import is_being_sat
from graders.store.facts import Event, Facts, facts_of
from graders.store.ledger import reading
from graders.store.registered import Registered, find_registered
from graders.store.sittings import Sitting
from graders.store.supplies import suppliers_out_by
from graders.store.variants import dealt_in
from graders.store.windows import WindowSettings

_NEVER = datetime.min.replace(tzinfo=UTC)
_SECTIONLESS = "the students in no section had no turn yet (give each a section)"


@dataclass(frozen=True)
class Window:
    """An assignment's submission window, at one moment and under today's deadlines."""

    deadlines: Deadlines
    readers: set[str]
    """The students who have seen their feedback since it was opened for them, or in this exam."""
    first_reads: dict[str, datetime]
    """When each first did, since it was opened for them."""
    dealt: dict[str, int | None]
    """The number of each student's variant."""
    is_being_sat: bool = False
    """Whether anyone is still writing this exam. It is looked up only once it is published."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def of(
        cls, facts: Mapping[str, Facts], deadlines: Deadlines, db: Connection | None
    ) -> "Window":
        """Without the gradebook, nobody can tell that everyone has finished an exam."""
        settings = deadlines.window
        events = [event for own in facts.values() for event in own.events]
        reads = (e for e in events if e.kind == "read" and e.data["opening"] == settings.opening)
        is_asked = settings.is_exam and settings.published and bool(events)
        is_sat = is_asked and (not db or is_being_sat(deadlines.course, db, events[0].assignment))
        dealt = {student: dealt_in(own.events) for student, own in facts.items()}
        first_reads = {event.student: event.time for event in reversed([*reads])}
        readers = {student for student, own in deadlines.sittings.items() if own.has_read}
        return cls(deadlines, readers | {*first_reads}, first_reads, dealt, is_sat)

    def end_of_work(self, student: str) -> datetime | None:
        """What they save after it is kept apart: their bell, or when they saw the feedback."""
        return own.bell if (own := self.sitting(student)) else self.first_reads.get(student)

    @property
    def settings(self) -> WindowSettings:
        return self.deadlines.window

    def sitting(self, student: str) -> Sitting | None:
        return self.deadlines.sittings.get(student)

    def has_begun(self, student: str) -> bool:
        return bool((span := self.deadlines.span_of(student)) and span.has_begun(self.now))

    def awaits(self, student: str) -> bool:
        """Whether they can hand in, now or once their window begins or they start the exam."""
        if student in self.readers:
            return False
        if sitting := self.sitting(student):
            return not sitting.is_over(self.now)
        if bell := self.bell_of_partners(student):
            return self.now <= bell
        if self.has_make_up(student):
            return True
        if not (self.settings.is_open and self.deadlines.span_of(student)):
            return False
        if self.settings.takes_late:
            return self.now <= (self.deadlines.closing(student) or self.now)
        end = self.deadlines.end(student)
        return bool(end and self.now <= end)

    def partners_of(self, student: str) -> list[str]:
        group = self.deadlines.groups.get(student)
        return [member for member in group.members if member != student] if group else []

    def bell_of_partners(self, student: str) -> datetime | None:
        """A group has one clock, so this is the bell of a member who has yet to start."""
        sittings = filter(None, map(self.sitting, self.partners_of(student)))
        return max((each.bell for each in sittings), default=None)

    def has_make_up(self, student: str) -> bool:
        """An extension lets a student start an exam until then, even once it is closed."""
        until = self.deadlines.dates.extended.get(student) if self.settings.is_exam else None
        return bool(until and self.now <= until) and not self.sitting(student)

    def lets_start(self, student: str) -> bool:
        is_waiting = self.settings.is_exam and not self.sitting(student)
        is_time = self.settings.has_reached_start(self.deadlines.section_of(student), self.now)
        return is_waiting and self.awaits(student) and is_time

    def takes_from(self, student: str) -> bool:
        is_let_in = (
            bool(self.sitting(student)) if self.settings.is_exam else self.has_begun(student)
        )
        return is_let_in and self.awaits(student)

    def shows_paper(self, student: str) -> bool:
        """Whether they may be given anything of the assignment, their own work included."""
        if self.settings.is_exam:
            is_shown = self.takes_from(student) or self.shows_feedback(student)
            return is_shown and bool(self.sitting(student) or self.bell_of_partners(student))
        has_begun = self.settings.has_had_turn(self.deadlines.section_of(student), self.now)
        is_theirs = has_begun and self.settings.is_out(self.now)
        return is_theirs or self.shows_feedback(student)

    def waited_for(self) -> dict[str, datetime | None]:
        """The sections whose turn is not over, where their dates differ, each with its end if
        known. In an exam, the common end and the make-ups count too, under an empty name."""
        deadlines, settings = self.deadlines, self.settings
        is_open = settings.is_open or not settings.is_listed
        found = deadlines.ends_by_section() if is_open else {}
        if settings.is_exam:
            common = deadlines.end("") if is_open and not deadlines.dates.in_use else found.get("")
            found[""] = max(filter(None, (common, deadlines.dates.last_make_up)), default=_NEVER)
        ends: dict[str, datetime | None] = {s: end for s, end in found.items() if end >= self.now}
        for section in deadlines.dates.in_use:
            if section in deadlines.dates.yet_to_sit or not settings.has_had_turn(
                section, self.now
            ):
                ends.setdefault(section, None)
        return ends

    @property
    def holds_feedback(self) -> bool:
        """Whether it waits, as it would give the answers to those who have yet to hand in."""
        return (self.is_being_sat or bool(self.waited_for())) and not self.settings.is_early

    @property
    def still_writing(self) -> list[str]:
        """Those who have started the exam, and whose time is not over."""
        return sorted(filter(self.awaits, self.deadlines.sittings))

    def writing_in(self, section: str) -> list[str]:
        return [each for each in self.still_writing if self.deadlines.section_of(each) == section]

    def why_held(self) -> str:
        """For the instructor, from the whole class's window; nothing if nobody is awaited."""
        local_time, said = self.deadlines.course.local_time, []
        for section, end in self.waited_for().items():
            if end:
                who = f"section {section}" if section else "some students"
                said.append(f"{who} can hand in until {local_time(end)}")
            else:
                said.append(f"section {section} had no turn yet" if section else _SECTIONLESS)
        if self.still_writing:
            said.append("someone is writing the exam")
        elif self.is_being_sat:
            said.append("the last drafts have yet to be handed in")
        return ", and ".join(said)

    def _awaits_group_of(self, student: str) -> bool:
        """What one member reads, another could use in a submission that is theirs too."""
        group = self.deadlines.groups.get(student)
        partners = group.members if group and student not in self.readers else ()
        return any(map(self.awaits, (student, *partners)))

    def shows_feedback(self, student: str) -> bool:
        is_held = self._awaits_group_of(student) or self.holds_feedback
        return self.settings.published and not is_held

    @property
    def once_published(self) -> "Window":
        settings = structs.replace(self.settings, published=True)
        return replace(self, deadlines=replace(self.deadlines, window=settings))

    def still_working(self, students: Iterable[str]) -> list[str]:
        """Those whose group can hand in once the feedback is published, and so must wait for it."""
        return sorted(filter(self.once_published._awaits_group_of, students))

    def next_change(self) -> datetime | None:
        """The next moment at which someone's time is over."""
        dates = self.deadlines.dates
        ends = [
            *map(
                self.deadlines.end, ["", *dates.extended, *dates.earlier, *self.deadlines.sittings]
            )
        ]
        ends += self.waited_for().values()
        return min((end for end in ends if end and end > self.now), default=None)


def window_of(course: Course, assignment: str, only: Students = None) -> Window:
    with reading(course) as db:
        released = find_registered(course, assignment) or Registered("", assignment, None)
        facts = facts_of(db, assignment, only and ["", *only], [Event])
        return Window.of(facts, Deadlines.of(course, released, only), db)


def refuse_early_feedback(course: Course, assignment: str, remedy: str) -> None:
    """For feedback that leaves as files, which nothing can hold back afterwards."""
    window = window_of(course, assignment)
    if (why := window.why_held()) and not window.settings.is_early:
        raise ArbresError(
            f"The feedback would give away {assignment}'s answers, as {why}. Wait, or {remedy}."
        )


def extension_caveat(course: Course, assignment: str, student: str) -> str:
    """What an extension does not do, where the service cannot take their work again, or what it
    lets them see."""
    window = window_of(course, assignment, [student])
    has_read = student in window.readers
    is_open = (window.settings.is_open and window.deadlines.span_of(student)) or (
        window.settings.is_exam
    )
    sitting, section = window.sitting(student), window.deadlines.section_of(student)
    if window.settings.is_listed and not (sitting or window.settings.last_span_of(section)):
        return "Their section has no window, so the service takes nothing from them: open it first."
    if not sitting and window.bell_of_partners(student):
        return "Their group has started, and they have its clock: to sit apart, they must leave it."
    if not window.settings.is_listed or (is_open and not has_read):
        until = sitting.bell if sitting else window.deadlines.dates.extended.get(student, _NEVER)
        return " ".join(_answers_out(course, assignment, until) if until > window.now else ())
    state = "they have seen its feedback" if has_read else "it is closed"
    return (
        f"The service takes no submission from them, as {state}: an extension only changes their "
        "penalty. In the service, you can still hand in a notebook for them."
    )


def _answers_out(course: Course, assignment: str, until: datetime) -> Iterator[str]:
    if later := suppliers_out_by(course, assignment, until):
        yield f"By then they can read {', '.join(later)}, with answers of this one."
    if (window := window_of(course, assignment)).readers:
        yield f"The answers may be known: {len(window.readers)} of the class read the feedback."
    if window.settings.is_early:
        yield "The feedback does not wait for them, as you chose: publish again to have it wait."
