"""Giving students more time: in every exam, or in the one that they are sitting."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from graders.actions.opening import moved_bells
from graders.actions.schedule import MOST_MINUTES
from graders.actions.term import refuse_stranger
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.windows import Window, window_of
from graders.store.facts import Event, event, facts_of
from graders.store.groups import members_of
from graders.store.ledger import add, reading, writing
from graders.store.sittings import factor_after
from graders.store.windows import served

MOST_FACTOR = 10


def typed_amount(typed: str, what: str, low: float, high: float) -> float:
    with suppress(ValueError):
        if low <= (amount := float(typed.replace(",", "."))) <= high:
            return amount
    raise ArbresError(f"{what} is a number from {low:g} to {high:g}, not {typed!r}.")


def accommodations(course: Course) -> dict[str, float]:
    """By student, for those whose time is not everyone's."""
    with reading(course) as db:
        factors = {
            s: factor_after(own.events) for s, own in facts_of(db, "", None, [Event]).items()
        }
    return {student: factor for student, factor in factors.items() if factor != 1}


def accommodate(course: Course, student: str, typed: str, who: str) -> list[str]:
    """Returns what it has done, to their bells too."""
    factor = typed_amount(
        typed, "The time, as a multiple of everyone's such as 1.33,", 1, MOST_FACTOR
    )
    refuse_stranger(course, student)
    said = f"{student} has {f'{factor:g} times ' * (factor != 1)}the usual time in every exam"
    with writing(course):
        exams = (name for name, settings in served(course).items() if settings.is_exam)
        before = {name: window_of(course, name, [student]) for name in exams}
        if factor != accommodations(course).get(student, 1):
            add(course, [event("accommodation", "", student, who, said, factor=factor)], True)
    return [f"{said}."] + [
        f"In {name}: {line}"
        for name, window in before.items()
        for line in moved_bells(window, window_of(course, name, [student]))
    ]


def give_time(
    course: Course, assignment: str, minutes: Mapping[str, float], who: str, outage: str = ""
) -> None:
    """For a student whose time is over, the minutes run from now, and the paper opens again."""
    with writing(course) as db:
        window = window_of(course, assignment, [*minutes])
        for student in minutes:
            if not window.sitting(student):
                raise ArbresError(
                    f"{student} has not started {assignment}: no time was given. An extension, on "
                    "their page, lets them start later."
                )
            if student in window.readers:
                raise ArbresError(f"{student} has seen the feedback: no time was given.")
        cause = " for an outage" if outage else ""
        given = {m: own for s, own in minutes.items() for m in members_of(db, assignment, s)}
        events = [
            event(
                "time", assignment, s, who, f"{own:.4g} min more{cause}", minutes=own, outage=outage
            )
            for s, own in given.items()
        ]
        add(course, events, durably=True)


def extend_sitting(
    window: Window, assignment: str, student: str, until: datetime | None, who: str
) -> None:
    """An extension, for a student who has started the exam. Asked twice, it is given once."""
    course, bell = window.deadlines.course, window.deadlines.sittings[student].bell
    minutes = (until - max(bell, window.now)) / timedelta(minutes=1) if until else -math.inf
    is_make_up = until == window.deadlines.dates.extended.get(student)
    if until and (is_make_up or abs(until - bell) < timedelta(seconds=1)):
        return
    if not 0 < minutes <= MOST_MINUTES:
        raise ArbresError(
            f"{student} has started {assignment}, with a bell on {course.local_time(bell)}. That "
            "time can only be made longer: give a later moment, within a week from now. "
            f"`arbres close {assignment}` ends it, with everyone's."
        )
    give_time(course, assignment, {student: minutes}, who)
