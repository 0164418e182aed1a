"""An assignment whose set-up cells hold the answers of an earlier one."""

from collections.abc import Iterator
from datetime import UTC, datetime

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.windows import Window, window_of
from graders.store.supplies import last_deadline, supplied_by
from graders.store.windows import window_settings


def giveaway_warning(supplied: list[str]) -> str:
    return f"It supplies answers of {', '.join(supplied)}: hand it out only after their deadline."


def given_away(course: Course, assignment: str) -> Iterator[tuple[str, Window]]:
    """The open assignments whose answers students would get with this one, if they lack it yet."""
    is_out = window_settings(course, assignment).is_out(datetime.now(UTC))
    for earlier in () if is_out else supplied_by(course, assignment):
        if (window := window_of(course, earlier)).settings.is_open:
            yield earlier, window


def refuse_giveaways(course: Course, assignment: str, start: datetime | None = None) -> None:
    """The service must not start to hand out the answers of an assignment that is not yet due."""
    for earlier, window in given_away(course, assignment):
        if (due := last_deadline(window.deadlines)) and (start or window.now) < due:
            raise ArbresError(
                f"{assignment} supplies answers of {earlier}, which is open and not due until "
                f"{course.local_time(due)}. Wait until then, or close {earlier}."
            )


def extended_past(course: Course, assignment: str, start: datetime) -> Iterator[str]:
    """One student's extension does not keep the class waiting, so it is only named."""
    for earlier, window in given_away(course, assignment):
        extended = window.deadlines.dates.extended
        if students := sorted(s for s, until in extended.items() if until > start):
            yield (
                f"It supplies answers of {earlier}, for which an extension still runs: "
                f"{', '.join(students)}."
            )
