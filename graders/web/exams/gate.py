"""Whether a student may have an assignment's paper, and in which browser."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.kit.messages import Message, message
from graders.records.windows import Window, window_of
from graders.store import journal
from graders.store.facts import Event, event
from graders.store.ledger import add, reading, writing
from graders.web.refusals import Refusal

_PERSONAL = ("start", "browser", "bell", "read", "deal", "upload", "loan", "left-out")
"""The events that bear on their own student's window at most."""
_MOST_NEWS, _A_FEW = 200, 25


class Windows:
    """Each student's window, so that a save or a run need not read the ledger for it.

    Whatever takes a paper away comes through the journal. So a window that lets its student in,
    or that rests on their sitting, holds until the journal has news for them. Any other is read
    again.
    """

    def __init__(self, course: Callable[[], Course]) -> None:
        self._course, self._following = course, threading.Lock()
        self._place = journal.size(course())
        self._kept: dict[tuple[str, str], list[Window]] = {}
        """A list is dropped at the first news, even while its window is still being read."""

    def _follow_journal(self) -> None:
        with self._following:
            if (size := journal.size(course := self._course())) == self._place:
                return
            try:
                facts, self._place = journal.facts_from(course, self._place, _MOST_NEWS)
            except ArbresError:  # the journal has been written again
                facts = []
            events = [fact for fact in facts if isinstance(fact, Event)]
            if not facts or self._place < size or any(e.kind not in _PERSONAL for e in events):
                self._kept, self._place = {}, size
            for each in events:
                self._kept.pop((each.assignment, each.student), None)

    def latest(self, assignment: str, student: str) -> Window | None:
        """Its sitting is up to date, but its dates need not be."""
        self._follow_journal()
        windows = self._kept.get((assignment, student), [])
        return next((replace(window, now=datetime.now(UTC)) for window in windows), None)

    def kept(self, assignment: str, student: str) -> Window | None:
        if not (window := self.latest(assignment, student)):
            return None
        rests_on_sitting = window.sitting(student) and not window.settings.published
        return window if rests_on_sitting or window.shows_paper(student) else None

    def of(self, assignment: str, student: str) -> Window:
        return self.kept(assignment, student) or self.read(assignment, [student])

    def prepare(self, assignment: str, students: Iterable[str]) -> None:
        """After a restart, or a change for all, one reading serves the whole room."""
        if len(cold := [s for s in students if not self.latest(assignment, s)]) > _A_FEW:
            self.read(assignment, cold)

    def read(self, assignment: str, students: Sequence[str]) -> Window:
        """It is kept for each of them."""
        self._follow_journal()
        holder: list[Window] = []
        self._kept.update({(assignment, student): holder for student in students})
        with reading(course := self._course()) as db:
            journal.catch_up(course, db)
            holder.append(window_of(course, assignment, students))
        return holder[0]


def why_withheld(window: Window, student: str) -> Message:
    """For a student who may not have the paper."""
    span, zone = window.deadlines.span_of(student), window.deadlines.course.zone
    if window.sitting(student) or (window.bell_of_partners(student) and not window.awaits(student)):
        return message("exam.over")
    if window.lets_start(student):
        return message("exam.not-started")
    if window.awaits(student) and span and span.start:
        return message("exam.opens", when=span.start.astimezone(zone), zone=zone.key)
    return message(
        "exam.not-sat" if window.settings.is_exam and window.settings.published else "exam.closed"
    )


def require_paper(window: Window, student: str) -> None:
    if not window.settings.is_listed:
        raise Refusal(404, "site.not-found")
    if not window.shows_paper(student):
        raise Refusal(403, why_withheld(window, student))


def is_noted(window: Window, student: str, browser: str) -> bool:
    """Whether the ledger knows that the paper is in this browser or, with none, in a program."""
    if not (sitting := window.sitting(student)) or sitting.is_over(window.now):
        return True
    return sitting.browser == browser if browser else sitting.has_used_program


def require_own_browser(window: Window, student: str, browser: str) -> None:
    """For a page that is already open. Only opening a page takes the paper over."""
    sitting = None if window.shows_feedback(student) else window.sitting(student)
    if sitting and browser and sitting.browser not in ("", browser):
        raise Refusal(423, "exam.elsewhere")


def take_paper(window: Window, assignment: str, student: str, browser: str) -> None:
    """A program takes it from nobody."""
    if is_noted(window, student, browser):
        return
    with writing(course := window.deadlines.course):
        if not is_noted(window := window_of(course, assignment, [student]), student, browser):
            said = "opened the paper in a browser" if browser else "a program used their token"
            if browser and window.deadlines.sittings[student].browser:
                said = "another browser took the paper over"
            add(course, [event("browser", assignment, student, student, said, browser=browser)])
