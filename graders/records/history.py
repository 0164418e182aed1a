"""A student's submissions, and which of them counts under `c.Arbres.attempts`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection, select

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.connection import Students
from graders.store.deadlines import Deadlines
from graders.store.facts import Event, Facts, StoredResult, Submission, facts_of
from graders.store.folders import short_digest
from graders.store.groups import Membership, members_in
from graders.store.ledger import reading
from graders.store.schema import EVENT
from graders.store.variants import dealt_in

_POLICIES = ("last", "last-on-time", "best")


class History:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.rows, self.results = facts, facts.submissions, facts.results
        choices = [event.data for event in facts.events if event.kind == "choice"]
        self.chosen: str | None = choices[-1]["id"] if choices else None
        """The id that the staff chose to count."""
        self.passed_over: list[str] = choices[-1]["among"] if self.chosen else []
        """The ids that there were to choose from."""

    @cached_property
    def submissions(self) -> list[Submission]:
        """By time, but the one that came last is the last."""
        void = {key for e in self.facts.events if e.kind == "ruled-out" for key in e.data["keys"]}
        distinct: dict[str, Submission] = {}
        for row in self.rows:
            if row.key not in void or row is self.rows[-1]:
                distinct.pop(row.id, None)
                distinct[row.id] = row
        every = list(distinct.values())
        # Work that was first collected without its time is not a submission of its own.
        timed = {each.work for each in every if each.time}
        earlier = [each for each in every[:-1] if each.time or each.work not in timed]
        earlier.sort(key=lambda each: each.time.timestamp() if each.time else 0)
        return earlier + every[-1:]

    def find(self, id: str) -> Submission | None:
        """As it is graded."""
        return next((row for row in reversed(self.rows) if row.id == id), None)

    def as_sent(self, id: str) -> Submission | None:
        """As it was before a hook of the course changed it."""
        return next((r for r in reversed(self.rows) if r.id == id and r.route != "hook"), None)

    def sent_as(self, key: str) -> Submission | None:
        """The submission, as it was sent, whose results are stored under this key."""
        return next((self.as_sent(row.id) for row in self.rows if row.key == key), None)

    @property
    def current(self) -> Submission | None:
        """What a new upload adds to: the latest, unless the staff have chosen another since."""
        if not self.rows or self.is_withdrawn or not (own := self.of_the_group):
            return None
        is_choice_latest = all(each.id in self.passed_over for each in own)
        is_chosen = is_choice_latest and any(each.id == self.chosen for each in own)
        return self.as_sent((is_chosen and self.chosen) or own[-1].id)

    @property
    def is_withdrawn(self) -> bool:
        withdrawal = self.facts.withdrawal
        return bool(self.rows and withdrawal and self.rows[-1].key in withdrawal.data["keys"])

    @property
    def members(self) -> tuple[str, ...]:
        """Those of the student's group; nobody if they work alone."""
        return members_in(self.facts.events)

    @property
    def attempts(self) -> dict[str, datetime]:
        """By id, the time of each that counts towards the limit of a day."""
        joined = Membership.after(self.facts.events)
        return (joined.spent if joined else {}) | {e.id: e.time for e in self.submissions if e.time}

    @cached_property
    def of_the_group(self) -> list[Submission]:
        """The submissions, less those that a change of group has set aside."""
        if not (joined := Membership.after(self.facts.events)) or not joined.aside:
            return self.submissions
        aside = {*joined.aside}
        ids = {row.id for row in self.rows if row.key not in aside and row.route != "hook"}
        return [each for each in self.submissions if each.id in ids]

    @cached_property
    def eligible(self) -> list[Submission]:
        """The submissions, less those that were set aside, or withdrawn and not chosen since."""
        own = self.of_the_group or self.submissions
        if not (withdrawal := self.facts.withdrawal):
            return own
        since = self.facts.events[self.facts.events.index(withdrawal) :]
        chosen = self.chosen if any(event.kind == "choice" for event in since) else None
        gone = withdrawal.data["keys"]
        return [e for e in own if e.key not in gone or e.id == chosen] or own

    @property
    def has_changed_variant(self) -> bool:
        """Whether theirs is no longer the first that they saw."""
        numbers = [each.data["number"] for each in self.facts.events if each.kind == "deal"]
        return numbers[:1] != numbers[-1:]

    def givers(self, work: str, kind: str) -> list[str]:
        """Those whom the events of this kind, "upload" or "loan", name as the source of a work."""
        told = (each.data for each in self.facts.events if each.kind == kind)
        return sorted({each["giver"] for each in told if each["work"] == work})

    def senders_of(self, submission: Submission) -> list[str]:
        """Who handed it in for a group, as far as that is known."""
        return self.givers(submission.work, "upload") or self.givers(submission.work, "loan")

    def is_confirmed_since(self, time: datetime) -> bool:
        """Whether the staff have since chosen the current submission, with this student in view."""
        choices = (e for e in self.facts.events if e.kind == "choice" and e.time > time)
        is_decided = any(not each.data.get("is_inherited") for each in choices)
        return bool(is_decided and self.current and self.chosen == self.current.id)

    def variant_of(self, submission: Submission) -> int | None:
        return dealt_in(self.facts.events, submission)

    def beside(self, submission: Submission) -> list[Submission]:
        return [each for each in self.eligible if each.id != submission.id]


def history_of(course: Course, assignment: str, student: str) -> History:
    with reading(course) as db:
        return History(facts_of(db, assignment, [student])[student])


def histories_having(
    db: Connection, assignment: str, only: Students, *kinds: str
) -> dict[str, History]:
    """Find the students who have an event of one of these kinds."""
    theirs = select(EVENT.c.student).filter_by(assignment=assignment).where(EVENT.c.kind.in_(kinds))
    found = {*db.scalars(theirs)}
    students = sorted(found if only is None else found.intersection(only))
    facts = facts_of(db, assignment, students, [Submission, Event]) if students else {}
    return {student: History(facts[student]) for student in students}


def partners_with(course: Course, submission: Submission, history: History) -> Iterator[History]:
    """The histories of the student's partners who have this submission, on the same variant."""
    for partner in (member for member in history.members if member != submission.student):
        theirs = history_of(course, submission.assignment, partner)
        is_alike = theirs.variant_of(submission) == history.variant_of(submission)
        if is_alike and theirs.find(submission.id):
            yield theirs


@dataclass(frozen=True)
class Counted:
    submission: Submission
    result: StoredResult
    rivals: list[tuple[Submission, StoredResult]]
    """All among which it was chosen, itself included."""


@dataclass(frozen=True)
class Rule:
    """The course's rule for one assignment, under today's deadlines."""

    deadlines: Deadlines
    max_score: float

    @cached_property
    def policy(self) -> str:
        """It is read late, so that a mistake in it costs no student their submission."""
        if (policy := self.deadlines.course.config.Arbres.get("attempts", "last")) not in _POLICIES:
            raise ArbresError(
                f"c.Arbres.attempts is {policy!r}: write {' or '.join(map(repr, _POLICIES))}."
            )
        return str(policy)

    def _is_on_time(self, submission: Submission) -> bool:
        return not self.deadlines.is_late(submission.student, submission.time)

    def rivals(self, history: History) -> list[Submission]:
        """The submissions among which the one that counts lies."""
        rivals = every = history.eligible
        if chosen := [each for each in every if each.id == history.chosen]:
            rivals = chosen + [each for each in every if each.id not in history.passed_over]
        if self.policy == "last-on-time" and any(map(self._is_on_time, every)):
            rivals = list(filter(self._is_on_time, rivals)) or rivals[:1]  # the chosen may be late
        return rivals if self.policy == "best" else rivals[-1:]

    def overtaking(self, history: History, submission: Submission) -> datetime | None:
        """The time of other work that is dated later and could count, as after an old zip."""
        twins = (each.time for each in history.eligible if each.work == submission.work)
        if not (time := submission.time or max(filter(None, twins), default=None)):
            return None
        others = [each for each in history.eligible if each.id not in history.passed_over]
        if self.policy == "last-on-time" and self._is_on_time(submission):
            others = list(filter(self._is_on_time, others))
        times = (each.time for each in others if each.work != submission.work)
        return max((other for other in times if other and other > time), default=None)

    def compared(self, history: History, rivals: Sequence[Submission]) -> str:
        """A digest of what could show the only rival to be a slip; nothing if nothing could."""
        if len(rivals) != 1 or rivals[0].id == history.chosen:
            return ""
        others = [each.id for each in history.beside(rivals[0])]
        later = self.overtaking(history, rivals[0])
        return short_digest(others, later and later.timestamp()) if others else ""

    def counted(self, history: History) -> Counted | None:
        """None until each rival has a result, under the same checks."""
        rivals = self.rivals(history)
        compared = None, self.compared(history, rivals)
        found = [(each, history.results.get(each.key)) for each in rivals]
        graded = [(each, own) for each, own in found if own and own.compared in compared]
        if len(graded) < len(rivals) or len({own.checks for _, own in graded}) != 1:
            return None
        return Counted(*(self._best(graded) if graded[1:] else graded[0]), graded)

    def _best(
        self, graded: list[tuple[Submission, StoredResult]]
    ) -> tuple[Submission, StoredResult]:
        """Penalties are counted, and of equals the later wins. A submission that is lost, or the
        latest if it needs review, wins for as long as it might be the best."""

        def worth(place: int) -> tuple[float, bool, int]:
            submission, result = graded[place]
            if result.points is None and place < len(graded) - 1 and result.cause != "lost":
                return -1, False, place
            points = self.max_score if result.points is None else result.points
            penalty = self.deadlines.penalty(submission.student, submission.time, points) or 0
            return round(points - penalty, 6), result.points is not None, place

        return graded[max(range(len(graded)), key=worth)]
