"""Each assignment's submission window: whether the service takes work, and what students see.

The window is its latest event. That comes through the journal, so no restore publishes again.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store import journal
from graders.store.facts import Event, event, facts_of
from graders.store.groups import members_of
from graders.store.ledger import add, reading, writing
from graders.store.registered import find_registered

Shown = Literal["nothing", "score", "hints", "counterexamples"]
LEVELS: tuple[Shown, ...] = get_args(Shown)


class Span(Struct, frozen=True):
    """When an open window takes work. Either end may be left free."""

    start: datetime | None = None
    end: datetime | None = None
    is_closed: bool = False
    is_cancelled: bool = False
    """Whether it was closed before it began."""
    minutes: float = 0
    code: str | None = None
    """With the minutes, what a section has in place of the exam's own."""
    common: tuple[Literal["start", "end"], ...] = ()
    """The dates that a section was not given. They are the common ones, and move with those."""

    def has_begun(self, now: datetime) -> bool:
        return not self.start or self.start <= now


class WindowSettings(Struct, frozen=True):
    is_open: bool = False
    """Whether it takes work within its spans."""
    published: bool = False
    has_model_answers: bool = False
    """Whether the published feedback includes them. It ends with the publication."""
    is_withdrawn: bool = False
    """Whether its feedback was published and withdrawn, and it has not been opened since."""
    is_listed: bool = False
    """Whether it was ever opened, scheduled or published. Until then students do not see it."""
    shown: Shown = "counterexamples"
    """Of an attempt, until the feedback is published. Each level includes those before it."""
    per_day: Annotated[int, Meta(ge=1)] = 100
    opening: int = 0
    """How often it was opened. Those for whom it opens start as not having read the feedback."""
    span: Span = Span()
    is_for_all: bool = True
    """False while only the sections that have a span of their own are let in."""
    sections: dict[str, Span] = {}
    """The spans that sections have of their own."""
    minutes: float = 0
    """Each student's time, if it is an exam."""
    code: str = ""
    """What a student must type to start the exam."""
    is_unseen: bool = False
    """Whether, before this change, it had only ever been scheduled or been an exam."""
    is_early: bool = False
    """Whether the published feedback waits for no other section. It ends with the publication."""

    @classmethod
    def after(cls, events: Iterable[Event]) -> "WindowSettings":
        changes = [each.data for each in events if each.kind == "window"]
        return msgspec.convert(changes[-1], cls) if changes else cls()

    @property
    def takes_late(self) -> bool:
        """Late work is taken until the feedback is published, which gives the answers away."""
        return not (self.published or self.is_withdrawn)

    @property
    def is_exam(self) -> bool:
        return bool(self.minutes)

    @property
    def spans(self) -> dict[str, Span]:
        """By section, with the common one under an empty name."""
        spans = ({"": self.span} if self.is_for_all else {}) | self.sections
        return {section: span for section, span in spans.items() if not span.is_closed}

    @property
    def is_scheduled(self) -> bool:
        return self.spans != {"": Span()}

    def phase(self) -> Literal["scheduled", "open", "over"]:
        """Where an open window is in its spans, for the staff."""
        now = datetime.now(UTC)
        ahead = [span for span in self.spans.values() if not span.end or now <= span.end]
        if any(span.has_begun(now) for span in ahead):
            return "open"
        return "scheduled" if ahead else "over"

    def span_of(self, section: str) -> Span | None:
        return self.spans.get(section if section in self.sections else "")

    def own_span(self, section: str) -> Span:
        """What a change to this section alone starts from."""
        return self.sections.get(section, replace(self.span, common=("start", "end")))

    def last_span_of(self, section: str) -> Span | None:
        """Even if it has been closed."""
        return self.sections.get(section, self.span if self.is_for_all else None)

    def has_reached_start(self, section: str, now: datetime) -> bool:
        return bool((span := self.last_span_of(section)) and span.has_begun(now))

    def has_had_turn(self, section: str, now: datetime) -> bool:
        """Whether its span has been open, even if it has since been closed."""
        span = self.last_span_of(section)
        return bool(span and span.has_begun(now) and not span.is_cancelled)

    def following(self, before: "WindowSettings", now: datetime) -> "WindowSettings":
        """With a note on each span that this change leaves with no turn, past or to come."""

        def noted(section: str, span: Span) -> Span:
            is_shut = span.is_closed or not self.is_open or bool(span.end and span.end < now)
            return replace(span, is_cancelled=is_shut and not before.has_had_turn(section, now))

        sections = {section: noted(section, span) for section, span in self.sections.items()}
        return replace(self, span=noted("", self.span), sections=sections)

    def minutes_of(self, section: str) -> float:
        return self.sections.get(section, self.span).minutes or self.minutes

    def code_of(self, section: str) -> str:
        return self.code if (own := self.sections.get(section, self.span).code) is None else own

    def is_out(self, now: datetime) -> bool:
        """Whether some students could take the paper away by now."""
        has_begun = self.is_open and any(span.has_begun(now) for span in self.spans.values())
        return (
            self.published
            or (self.is_listed and not self.is_unseen)
            or (has_begun and not self.is_exam)
        )

    def shows(self, level: Shown) -> bool:
        return LEVELS.index(level) <= LEVELS.index(self.shown)


def window_settings(course: Course, assignment: str) -> WindowSettings:
    with reading(course) as db:
        return WindowSettings.after(facts_of(db, assignment, [""], [Event])[""].events)


def published_since(course: Course, assignment: str) -> datetime | None:
    """When its feedback was first published since it was last opened."""
    with reading(course) as db:
        events = facts_of(db, assignment, [""], [Event])[""].events
    now, changes = WindowSettings.after(events), (e for e in events if e.kind == "window")
    times = (
        e.time
        for e in changes
        if WindowSettings.after([e]).opening == now.opening and e.data["published"]
    )
    return next(times, None)


def served(course: Course) -> dict[str, WindowSettings]:
    """The assignments that were ever opened or published."""
    with reading(course):
        found = {name: window_settings(course, name) for name in course.assignments()}
    return {name: settings for name, settings in found.items() if settings.is_listed}


def change_window(
    course: Course, assignment: str, who: str = "", said: str = "", **changes: object
) -> WindowSettings:
    """A change that is None is not made. `said` is for the log."""
    course.sources(assignment)
    if not (find_registered(course, assignment) and course.folder("release", assignment).is_dir()):
        raise ArbresError(f"{assignment} is not released: run `arbres release {assignment}` first.")
    with writing(course) as db:
        journal.catch_up(course, db)
        fields = asdict(before := window_settings(course, assignment))
        fields["is_unseen"] = not before.is_out(datetime.now(UTC))
        if changes.get("is_open"):
            fields |= {"is_withdrawn": False, "opening": fields["opening"] + 1}
        fields |= {name: value for name, value in changes.items() if value is not None}
        fields["is_listed"] |= fields["is_open"] or fields["published"]
        fields["has_model_answers"] &= fields["published"]
        fields["is_early"] &= fields["published"]
        if fields["shown"] not in LEVELS:
            raise ArbresError(f"What is shown is one of {', '.join(LEVELS)}.")
        try:
            settings = msgspec.convert(msgspec.to_builtins(fields), WindowSettings, strict=False)
        except msgspec.ValidationError as error:
            raise ArbresError("The attempts a day are a whole number from 1 up.") from error
        fields = asdict(settings := settings.following(before, datetime.now(UTC)))
        add(course, [event("window", assignment, "", who, said, **fields)], durably=True)
    return settings


def publish(
    course: Course, assignment: str, who: str, with_models: bool, is_early: bool = False
) -> None:
    """Asking for what is already published, as a double click does, changes nothing."""
    now = window_settings(course, assignment)
    if (now.published, now.has_model_answers, now.is_early) != (True, with_models, is_early):
        said = "published the feedback" + (", with the model answers" if with_models else "")
        said += ", without waiting for the others" if is_early else ""
        changes = {"has_model_answers": with_models, "is_early": is_early}
        change_window(course, assignment, who, said, published=True, **changes)


def note_reader(course: Course, assignment: str, student: str, settings: WindowSettings) -> None:
    """To be called before the student is first given anything of the final run. Their partners
    are then taken to know it too."""
    with reading(course) as db:
        members = members_of(db, assignment, student)
        add(course, [event("read", assignment, m, opening=settings.opening) for m in members])
