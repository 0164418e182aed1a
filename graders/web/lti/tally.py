"""How far an assignment's grades have gone, for its instructor."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import Standing
from graders.web.lti.activities import Faulty, assignments_with_columns, faulty_activities
from graders.web.lti.deliveries import Delivery, deliveries, final_grades, to_be_graded
from graders.web.lti.grade_return import GradeReturn
from graders.web.lti.platforms import platforms_of


@dataclass(frozen=True)
class Tally:
    """It counts students."""

    acknowledged: int = 0
    waiting: int = 0
    unreachable: Sequence[str] = ()
    """The names of those who have a final grade, and no place for it in the LMS."""
    refused: Mapping[str, list[tuple[str, str]]] = field(default_factory=dict)
    """By remedy, the name of each student whose grade is no longer tried, and the cause."""
    regraded: int = 0
    """Those whose grade stays in the LMS while their work is graded again."""
    has_column: bool = True
    faulty: Sequence[Faulty] = ()
    error: str = ""
    is_stopped: bool = False
    """Whether the `error` keeps every grade back until someone tries again."""

    @property
    def unsent(self) -> int:
        return len(self.unreachable) + sum(map(len, self.refused.values()))


def tally(course: Course, tp: str, listed: Sequence[Standing], sender: GradeReturn) -> Tally | None:
    """None if the course has no LMS. Those not `listed` count as `sender` last saw them."""
    try:
        if not (platforms := platforms_of(course)):
            return None
    except ArbresError as error:
        return Tally(error=str(error))
    everyone = {each.student: each for each in (*sender.standings.get(tp, ()), *listed)}
    final = final_grades(course, tp, list(everyone.values()))
    held = set() if tp in sender.stalled else to_be_graded(course, tp, list(everyone.values()))
    found = _of_concern(deliveries(course, platforms, tp, final))
    regraded = {e.who for e in found if e.student in held and e.sent and e.sent.score is not None}
    found = [each for each in found if each.student not in held]
    causes = {each.who: each.sent.error for each in found if each.is_refused}
    refused = defaultdict(list)
    for who, said in causes.items():
        cause, _, remedy = said.partition("\n")
        refused[remedy].append((everyone[who].name if who in everyone else who, cause))
    waiting, reached = {e.who for e in found if e.is_waiting}, {e.who for e in found}
    failed = [each for each in found if each.is_waiting and each.sent and each.sent.error]
    last = max(failed, key=lambda each: each.sent.time, default=None)
    stopped = next(filter(None, (sender.stopped.get(each.platform) for each in found)), "")
    return Tally(
        len(final.keys() & reached - waiting - causes.keys()),
        len(waiting - causes.keys()),
        [standing.name for student, standing in final.items() if student not in reached],
        refused,
        len(regraded),
        tp in assignments_with_columns(course),
        faulty_activities(course, tp),
        stopped or sender.problem or (f"For {last.who}: {last.sent.error}" if last else ""),
        bool(stopped),
    )


def _of_concern(found: list[Delivery]) -> list[Delivery]:
    """Without the columns that were replaced, and the unbound accounts that have left the LMS."""

    def status(delivery: Delivery) -> int | None:
        return delivery.sent.status if delivery.sent else None

    elsewhere = {each.student for each in found if status(each) != 404}
    return [
        each
        for each in found
        if not (status(each) == 404 and each.student in elsewhere)
        if each.student or status(each) not in (400, 404, 422)
    ]
