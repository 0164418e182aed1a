"""How far an assignment's grades have gone, for its instructor."""

from collections.abc import Sequence
from dataclasses import dataclass

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import Standing
from graders.web.lti.deliveries import Delivery, assignments_with_columns, deliveries, final_grades
from graders.web.lti.grade_return import GradeReturn
from graders.web.lti.platforms import platforms_of


@dataclass(frozen=True)
class Tally:
    """It counts students."""

    acknowledged: int = 0
    waiting: int = 0
    unreachable: Sequence[str] = ()
    """The names of those who have a final grade, and no place for it in the LMS."""
    has_column: bool = True
    error: str = ""


def tally(course: Course, tp: str, listed: Sequence[Standing], sender: GradeReturn) -> Tally | None:
    """None if the course has no LMS. Those not `listed` count as `sender` last saw them."""
    try:
        if not (platforms := platforms_of(course)):
            return None
    except ArbresError as error:
        return Tally(error=str(error))
    everyone = {each.student: each for each in (*sender.standings.get(tp, ()), *listed)}
    final = final_grades(course, tp, list(everyone.values()))
    found = deliveries(course, platforms, tp, final)
    # An activity that was deleted and made again leaves a column that no longer exists.
    elsewhere = {each.student for each in found if not _is_gone(each)}
    found = [each for each in found if not (_is_gone(each) and each.student in elsewhere)]
    waiting, reached = {e.student for e in found if e.is_waiting}, {e.student for e in found}
    failed = [each for each in found if each.is_waiting and each.sent and each.sent.error]
    last = max(failed, key=lambda each: each.sent.time, default=None)
    return Tally(
        len(final.keys() & reached - waiting),
        len(waiting),
        [standing.name for student, standing in final.items() if student not in reached],
        tp in assignments_with_columns(course),
        sender.problem or (f"{last.sent.error}, for {last.student}" if last else ""),
    )


def _is_gone(delivery: Delivery) -> bool:
    return bool(delivery.sent and delivery.sent.status == 404)
