"""One student's work on one assignment, as their own pages may tell it.

Until the feedback is shown to them, nothing here reads a result of the final run.
"""

from dataclasses import dataclass
from functools import cached_property

from graders.records.attempt_results import AttemptResults
from graders.records.desks import served
from graders.records.hand_in import HandIn, id_of
from graders.records.hand_ins import HandIns
from graders.records.results import Result
from graders.records.standing import Standing, standings
from graders.records.windows import Window
from graders.web.deadline import Deadline
from graders.web.early import Early, early_result
from graders.web.edition import Released
from graders.web.people import Visit
from graders.web.refusals import Refusal
from graders.web.site import Site
from graders.web.turns import Job


@dataclass(frozen=True)
class OwnWork:
    site: Site
    released: Released
    student: str

    @property
    def tp(self) -> str:
        return self.released.name

    @cached_property
    def window(self) -> Window:
        return Window(self.released.course, self.tp)

    @cached_property
    def _hand_ins(self) -> HandIns:
        return HandIns(self.released.course, self.tp)

    @cached_property
    def attempts(self) -> list[HandIn]:
        """Oldest first."""
        return self._hand_ins.every(self.student)

    def attempt(self, id: str) -> HandIn:
        if not (found := self._hand_ins.find(self.student, id)):
            raise Refusal(404, "site.not-found")
        return found

    @cached_property
    def deadline(self) -> Deadline:
        return Deadline(self.released, self.window, self.student, self.attempts)

    @cached_property
    def standing(self) -> Standing | None:
        """None unless they have handed in and may see the feedback, which they then have."""
        if not self.window.shows_feedback(self.student):
            return None
        if not (standing := standings(self.released.course, self.tp, [self.student])[0]).handed_in:
            return None
        if standing.result:
            self.window.note_reader(self.student)
        else:
            self.site.dispatcher.record(self.tp, self.student)
        return standing

    @cached_property
    def counted(self) -> str | None:
        """The id of the attempt that counts. Which is the best depends on what is hidden."""
        if self.standing and self.standing.result:
            return id_of(self.standing.result.submission_digest)
        rivals = self._hand_ins.to_grade(self.student, self.attempts[-1]) if self.attempts else []
        return rivals[0].id if len(rivals) == 1 else None

    @property
    def has_choice(self) -> bool:
        """Whether the staff have chosen an attempt, so that the course's rule alone is not true."""
        return self._hand_ins.chosen(self.student) is not None

    def early(self, attempt: HandIn) -> Early | None:
        return early_result(self.site, Job(self.tp, self.student, attempt.id), self.window.desk)

    def final(self, attempt: HandIn) -> Result | None:
        """For a student who has a `standing`. None while it waits, and then it is seen to."""
        assert self.standing
        if attempt.id == self.counted:
            return self.standing.result
        checks = self.site.dispatcher.checks("final", self.tp)
        results = AttemptResults(self.released.course, self.tp, checks)
        if result := results.result(self.student, attempt.id):
            self.window.note_reader(self.student)
        else:
            self.site.dispatcher.grade("final", Job(self.tp, self.student, attempt.id))
        return result


def own_work(visit: Visit, tp: str) -> OwnWork:
    if tp not in served(visit.course):
        raise Refusal(404, "site.not-found")
    return OwnWork(visit.site, visit.site.released(tp), visit.id)
