"""A student's sitting of an exam, and when its bell rings.

Nothing of it is stored but events, which come through the journal: no restore turns a clock back.

| Event | Its data |
|---|---|
| `start` | Any `browser` that has the paper, and their `dates`, `section` and `partners` then |
| `browser` | Another `browser` has taken the paper; with nothing, a program has used it |
| `time` | The `minutes` that were given, and the `outage` that they make up for |
| `stop` | None: the exam was closed while the student was writing |
| `bell` | The `bell` at which the draft was dealt with |
| `accommodation` | The student's `factor`. It names no assignment. |
| `outage` | `since` when the service had been down. It names no student. |
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from graders.store.facts import Event, Facts
from graders.store.schema import EVENT
from graders.store.windows import WindowSettings

SETTLING = timedelta(seconds=1)
"""The draft is read this long after the bell, once the last saves are written."""


class Reopening(NamedTuple):
    bell: datetime
    """That which had ended the time."""
    time: datetime


@dataclass(frozen=True)
class Sitting:
    start: datetime
    bell: datetime
    is_rung: bool
    """Whether the draft, as it was at this bell, has been dealt with."""
    browser: str
    """The one that has the paper, if any has."""
    takeovers: int
    has_used_program: bool
    has_read: bool
    """Whether they have seen the feedback since they started. No reopening undoes that."""
    taken_back: Reopening | None
    """The last reopening, if the change that gave its time has been undone."""

    def is_over(self, now: datetime) -> bool:
        return now > self.bell


def factor_after(events: Iterable[Event]) -> float:
    """A student's time in exams, as a multiple of everyone's."""
    return float([1, *(e.data["factor"] for e in events if e.kind == "accommodation")][-1])


class Terms(NamedTuple):
    """What a window gives a student, under the dates that they had when they started."""

    minutes: float
    end: datetime | None
    is_open: bool


TermsUnder = Callable[[WindowSettings], Terms]


def partners_at_start(facts: Facts) -> list[str]:
    """No later change of group moves a clock that has started."""
    return next((each.data["partners"] for each in facts.events if each.kind == "start"), [])


def sitting_of(
    student: str, events: Sequence[Event], terms: Callable[[Event], TermsUnder]
) -> Sitting | None:
    """`events` are the window's and those of the student's group, the oldest first.

    A group has one clock, which its first member starts, and the longest time of any member.
    """
    own = [e for e in events if e.student == student and e.kind in ("start", "browser")]
    if not own:
        return None
    start, bell, rung, taken_back = _clock(student, events, terms)
    browsers = [e.data["browser"] for e in own if e.data["browser"]]
    holder, takeovers = "".join(browsers[-1:]), len(browsers[1:])
    has_read = any(each.kind == "read" and each.time > start for each in events)
    is_rung, has_used_program = bool(rung and rung >= bell), len(browsers) < len(own)
    return Sitting(start, bell, is_rung, holder, takeovers, has_used_program, has_read, taken_back)


def _clock(
    student: str, events: Sequence[Event], terms: Callable[[Event], TermsUnder]
) -> tuple[datetime, datetime, datetime | None, Reopening | None]:
    """The start, the bell, the latest bell that was rung, and what was taken back.

    A change of the window or of an accommodation moves a bell only if it has yet to ring, before or
    after the change. So none alters an exam that is over, or takes back time that was used.
    Nor does any reopen a paper while the feedback is published, or once the student has read it.
    """
    first = next(n for n, each in enumerate(events) if each.kind == "start")
    start, rung = events[first].time, None
    window, under = WindowSettings.after(events[:first]), terms(events[first])
    factors = {e.student: e.data["factor"] for e in events[:first] if e.kind == "accommodation"}

    def usual() -> datetime:
        minutes, end, _ = under(window)
        length = timedelta(minutes=minutes)
        common = min(start + length, max(end or start + length, start))
        return common + length * (max(factors.values(), default=1) - 1)

    bell, added, moved, has_read = usual(), timedelta(), start, False
    reopening, taken_back = None, None
    for each in events[first:]:
        previous, has_read = bell, has_read or each.kind == "read"
        if each.kind == "time":
            bell = max(bell, each.time) + timedelta(minutes=each.data["minutes"])
            added = max(bell - usual(), timedelta())  # a paper that was closed early may open again
        elif each.kind == "stop":
            bell = min(bell, each.time)
        elif each.kind == "bell" and each.student == student:
            rung = datetime.fromisoformat(each.data["bell"])
            if moved <= rung:  # or more time came while the draft was being handed in
                bell, added = rung, added if bell == rung else rung - usual()
            continue
        elif each.kind in ("window", "accommodation"):
            was_open, before = under(window).is_open, usual()
            is_final = bell < each.time and (window.published or window.is_withdrawn or has_read)
            if each.kind == "window":
                window = WindowSettings.after([each])
            else:
                factors[each.student] = each.data["factor"]
            wanted, is_open = usual() + added, under(window).is_open
            if was_open and not is_open:
                bell = min(bell, each.time)
            elif is_open and not is_final and (not was_open or usual() != before):
                bell = max(wanted, each.time) if max(bell, wanted) > each.time else bell
                if reopening and wanted <= reopening.bell and bell != previous:
                    taken_back = reopening
        if previous < each.time < bell:
            reopening, taken_back = Reopening(previous, each.time), None
        moved = moved if bell == previous else each.time
    return start, bell, rung, taken_back


def have_started(db: Connection, assignment: str) -> set[str]:
    return {*db.scalars(select(EVENT.c.student).filter_by(assignment=assignment, kind="start"))}
