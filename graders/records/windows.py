"""Who may still hand in, and who may see the feedback. No student may do both."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from msgspec import structs

from graders.course.folder import Course
from graders.store.connection import Students
from graders.store.deadlines import Deadlines
from graders.store.facts import Event, Facts, facts_of
from graders.store.ledger import reading
from graders.store.registered import find_registered
from graders.store.windows import WindowSettings


@dataclass(frozen=True)
class Window:
    """An assignment's submission window, at one moment and under today's deadlines."""

    settings: WindowSettings
    deadlines: Deadlines
    readers: set[str]
    """The students who have seen their feedback since it was last opened."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def of(cls, facts: Mapping[str, Facts], deadlines: Deadlines) -> "Window":
        settings = WindowSettings.after(facts[""].events)
        events: Iterable[Event] = (event for own in facts.values() for event in own.events)
        reads = (e for e in events if e.kind == "read" and e.data["opening"] == settings.opening)
        return cls(settings, deadlines, {event.student for event in reads})

    def takes_from(self, student: str) -> bool:
        if not self.settings.is_open or self.settings.takes_late:
            return self.settings.is_open
        end = self.deadlines.end(student)
        return bool(end and self.now <= end) and student not in self.readers

    def shows_feedback(self, student: str) -> bool:
        return self.settings.published and not self.takes_from(student)

    def still_working(self, students: Iterable[str]) -> list[str]:
        """Those who can hand in even once the feedback is published, and so must wait for it."""
        published = replace(self, settings=structs.replace(self.settings, published=True))
        return sorted(filter(published.takes_from, students))


def window_of(course: Course, assignment: str, only: Students = None) -> Window:
    with reading(course) as db:
        released = find_registered(course, assignment)
        deadlines = (
            Deadlines.of(course, released, only) if released else Deadlines(course, None, {})
        )
        return Window.of(facts_of(db, assignment, only and ["", *only], [Event]), deadlines)


def extension_caveat(course: Course, assignment: str, student: str) -> str:
    """What an extension does not do, where the service cannot take their work again."""
    window = window_of(course, assignment, [student])
    has_read = student in window.readers
    if not window.settings.is_listed or (window.settings.is_open and not has_read):
        return ""
    state = "they have seen its feedback" if has_read else "it is closed"
    return (
        f"The service takes no submission from them, as {state}: an extension only changes their "
        "penalty. In the service, you can still hand in a notebook for them."
    )
