"""One student's work on one assignment, as their own pages may tell it.

Until the feedback is shown to them, nothing here reads a result of the final run.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from sqlalchemy import Connection

from graders.errors import ArbresError
from graders.kit.messages import Message
from graders.records.history import History, Rule
from graders.records.loans import former_giver
from graders.records.standing import Standing, standings_of
from graders.records.windows import Window
from graders.store import journal
from graders.store.connection import explaining, given_up
from graders.store.deadlines import Deadlines, kept_deadlines
from graders.store.facts import Event, Fact, Facts, Submission, by_student, facts_of, results_of
from graders.store.ledger import reading
from graders.store.practice import read_practice
from graders.store.recorded import result_of
from graders.store.registered import Registered, find_registered, registered
from graders.store.results import Result
from graders.store.sittings import factor_after
from graders.store.windows import note_reader
from graders.web.deadline import Deadline
from graders.web.early import Early, laid_out
from graders.web.exams.gate import require_paper, take_paper, why_withheld
from graders.web.refusals import Refusal
from graders.web.released import Released
from graders.web.site import Site
from graders.web.turns import Job

_PATIENCE_SECONDS = 1
_READ = (Submission, Event)


@dataclass(frozen=True)
class OwnWork:
    site: Site
    released: Released
    student: str
    window: Window
    history: History
    """It need not have the results."""
    entry: Registered | None
    """None if the gradebook lacks the assignment, or cannot be used."""

    @property
    def tp(self) -> str:
        return self.released.name

    def _is_theirs(self, submission: Submission) -> bool:
        """What a former partner lent them is not shown until the staff confirm it."""
        return not former_giver(self.history, self.history.as_sent(submission.id) or submission)

    @cached_property
    def attempts(self) -> list[Submission]:
        """Oldest first."""
        return [*filter(self._is_theirs, self.history.submissions)]

    @property
    def current(self) -> Submission | None:
        return current if (current := self.history.current) and self._is_theirs(current) else None

    @property
    def has_loan(self) -> bool:
        """Whether the staff have yet to say if a former partner's submission counts for them."""
        return bool(self.history.current and not self.current)

    def attempt(self, id: str) -> Submission:
        if not (found := self.history.as_sent(id)) or not self._is_theirs(found):
            raise Refusal(404, "site.not-found")
        return found

    @property
    def why_withheld(self) -> Message | None:
        """None if they may have the paper."""
        return (
            None
            if self.window.shows_paper(self.student)
            else why_withheld(self.window, self.student)
        )

    @property
    def section(self) -> str:
        return self.window.deadlines.section_of(self.student)

    @property
    def _usual_minutes(self) -> float:
        return self.window.settings.minutes_of(self.section)

    @cached_property
    def added_time(self) -> timedelta:
        """What their accommodation adds to this exam."""
        factor = 1.0
        with suppress(ArbresError), reading(self.released.course) as db:
            factor = factor_after(facts_of(db, "", [self.student], [Event])[self.student].events)
        return timedelta(minutes=self._usual_minutes * (factor - 1))

    @property
    def minutes(self) -> float:
        return self._usual_minutes + self.added_time / timedelta(minutes=1)

    @property
    def title(self) -> str:
        """The title is a part of the paper."""
        is_known = self.window.sitting(self.student) or not self.why_withheld
        return self.site.title_of(self.tp) if is_known else self.tp

    def give_paper(self, browser: str) -> None:
        """To be called before they are given the handout or a file of their own. It writes, so it
        comes after `own_work`, which waits only briefly for the gradebook."""
        require_paper(self.window, self.student)
        take_paper(self.window, self.tp, self.student, browser)

    @property
    def shows_only_receipts(self) -> bool:
        """So it is after an exam's bell, unless the instructor has chosen to show scores."""
        return (
            bool(self.why_withheld)
            and not self.standing
            and not self.window.settings.shows("score")
        )

    @property
    def attempts_left(self) -> int:
        """Until midnight, in the course's zone."""
        zone = self.released.course.zone
        days = [time.astimezone(zone).date() for time in self.history.attempts.values()]
        return max(0, self.window.settings.per_day - days.count(datetime.now(zone).date()))

    @cached_property
    def deadline(self) -> Deadline:
        return Deadline(self.released, self.window, self.student, self.attempts)

    @cached_property
    def standing(self) -> Standing | None:
        """None unless they have handed in and may see the feedback, which they then have."""
        if not self.window.shows_feedback(self.student):
            return None
        entry = self.entry or registered(self.released.course, self.tp)
        own = {self.student: self.history}
        (standing,) = standings_of(self.released.today, entry, self.window.deadlines, own)
        if not standing.handed_in or self.has_loan:
            return None
        if standing.submission and not self._is_theirs(standing.submission):
            return None
        if standing.result:
            self._note_reader()
        else:
            self.site.dispatcher.record(self.tp, self.student)
        return standing

    def _note_reader(self) -> None:
        if self.student not in self.window.readers:
            note_reader(self.released.course, self.tp, self.student, self.window.settings)
            self.window.readers.add(self.student)

    @cached_property
    def counted(self) -> str | None:
        """The id of the attempt that counts. Which is the best depends on what is hidden."""
        if self.standing and self.standing.submission:
            return self.standing.submission.id
        rivals = Rule(self.window.deadlines, 0).rivals(self.history)
        is_known = len(rivals) == 1 and not self.history.is_withdrawn
        return rivals[0].id if is_known and self._is_theirs(rivals[0]) else None

    def early(self, attempt: Submission) -> Early | None:
        """None while it waits, and then it is seen to."""
        checks = self.site.dispatcher.checks("practice", self.tp)
        if practice := read_practice(self.released.course, attempt, checks):
            return laid_out(self.released, self.window.settings, practice)
        self.site.dispatcher.grade("practice", Job(self.tp, self.student, attempt.id))
        return None

    def final(self, attempt: Submission) -> Result | None:
        """For a student who has a `standing`. None while it waits, and then it is seen to."""
        assert self.standing
        if attempt.id == self.counted:
            return self.standing.result
        graded = self.history.find(attempt.id) or attempt
        with reading(self.released.course) as db:
            stored = results_of(db, [graded]).get(graded.key)
        is_current = stored and stored.checks == self.site.dispatcher.checks("final", self.tp)
        if stored and is_current and (result := result_of(self.released.course, stored)):
            self._note_reader()
            return result
        self.site.dispatcher.grade("final", Job(self.tp, self.student, attempt.id))
        return None

    def result(self, attempt: Submission) -> Result | Early | None:
        """What they may see of an attempt. While the gradebook cannot be used, it waits."""
        with suppress(ArbresError):
            return self.final(attempt) if self.standing else self.early(attempt)
        return None


@contextmanager
def own_works(site: Site, student: str, only: str | None = None) -> Iterator[list[OwnWork]]:
    """The assignments that they can see. Without the gradebook, these come from the journal."""
    course, asked = site.course, [r for n, r in site.assignments.items() if only in (None, n)]
    with ExitStack() as opened:
        try:
            db = opened.enter_context(reading(course, _PATIENCE_SECONDS))
            with explaining():
                found = [_from_gradebook(db, released, student) for released in asked]
        except ArbresError as error:  # the staff are told
            if not journal.size(course):
                raise
            opened.enter_context(given_up(error))
            facts = list(journal.facts_about(course, "", student))
            found = [_from_journal(facts, released) for released in asked]
        yield [
            OwnWork(
                site,
                released.seen_in(own[student].events),
                student,
                window,
                History(own[student]),
                entry,
            )
            for released, (own, window, entry) in zip(asked, found, strict=True)
            if window.settings.is_listed
        ]


_Found = tuple[Mapping[str, Facts], Window, Registered | None]


def _from_gradebook(db: Connection, released: Released, student: str) -> _Found:
    course, facts = released.course, facts_of(db, released.name, ["", student], _READ)
    if released.inbox.has_news(student, facts[student].submissions):  # put there by hand
        released.inbox.take([student])
        facts = facts_of(db, released.name, ["", student], _READ)
    if not (entry := find_registered(course, released.name)):
        events = [event for own in facts.values() for event in own.events]
        return facts, _from_journal(events, released)[1], None
    return facts, Window.of(facts, Deadlines.of(course, entry, [student]), db), entry


def _from_journal(journal: Sequence[Fact], released: Released) -> _Found:
    facts = by_student(fact for fact in journal if fact.assignment == released.name)
    return (
        facts,
        Window.of(facts, kept_deadlines(released.course, released.name, journal), None),
        None,
    )


@contextmanager
def own_work(site: Site, student: str, tp: str) -> Iterator[OwnWork]:
    with own_works(site, student, tp) as found:
        if not found:
            raise Refusal(404, "site.not-found")
        yield found[0]
