"""Opening an assignment's window: at once, on a schedule, or as an exam."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.dates import read_moment
from graders.store.ledger import reading
from graders.store.sections import section_named
from graders.store.windows import Span, WindowSettings, change_window, window_settings

MOST_MINUTES, LONGEST_CODE = 7 * 24 * 60, 60
_NOTHING = ("", "none")


@dataclass(frozen=True)
class Schedule:
    """As it was typed. What is None stays as it is, and what is empty or `none` is removed."""

    start: str | None = None
    end: str | None = None
    minutes: str | None = None
    code: str | None = None
    section: str | None = None


def changes_for(course: Course, assignment: str, asked: Schedule) -> dict[str, Any]:
    """The settings that open the window so. Nothing is changed yet."""
    before = window_settings(course, assignment)
    changes = {"is_open": True, "published": False} | _spans(course, before, asked)
    minutes = before.minutes if asked.minutes is None else _minutes(asked.minutes)
    code = (before.code if minutes else "") if asked.code is None else asked.code.strip()
    if (code := "" if code in _NOTHING else code) and not minutes:
        raise ArbresError("Only an exam has a code: give its minutes too.")
    if len(code) > LONGEST_CODE or not code.isprintable():
        raise ArbresError(f"A code is one line, of {LONGEST_CODE} characters at most.")
    shown = {"shown": "nothing"} if minutes and not before.is_exam else {}
    return changes | shown | {"minutes": minutes, "code": code}


def _minutes(typed: str) -> float:
    if typed.strip() in _NOTHING:
        return 0
    minutes = math.nan
    with suppress(ValueError):
        minutes = float(typed.replace(",", "."))
    if not 0 < minutes <= MOST_MINUTES:
        raise ArbresError(
            f"An exam lasts over 0 minutes and {MOST_MINUTES} at most, not {typed!r}."
        )
    return minutes


def _spans(course: Course, before: WindowSettings, asked: Schedule) -> dict[str, Any]:
    is_dated = (asked.start, asked.end) != (None, None)
    if not asked.section:
        is_for_all = before.is_for_all or is_dated
        return {"span": _span(course, before.span, asked), "is_for_all": is_for_all}
    with reading(course) as db:
        section = section_named(db, asked.section)
    span = _span(course, before.sections.get(section, Span()), asked)
    if span == Span() and section in before.sections and is_dated and asked.start != "now":
        return {"sections": {name: own for name, own in before.sections.items() if name != section}}
    # Opening it for one section must not hand the paper to the others.
    is_for_all = before.is_for_all and before.is_open
    return {"sections": before.sections | {section: span}, "is_for_all": is_for_all}


def _span(course: Course, before: Span, asked: Schedule) -> Span:
    """An end that has passed is dropped, as the window is being opened again."""
    now = datetime.now(UTC)

    def moment(typed: str | None, kept: datetime | None) -> datetime | None:
        if typed is None:
            return kept
        return None if typed.strip() in (*_NOTHING, "now") else read_moment(typed, course.zone)

    kept_end = before.end if before.end and before.end > now else None
    start, end = moment(asked.start, before.start), moment(asked.end, kept_end)
    if end and end <= max(now, start or now):
        bound = "its start" if start and start > now else "now"
        raise ArbresError(
            f"The window would end on {course.local_time(end)}, which is not after {bound}."
        )
    return Span(start, end)


def earliest_start(changes: dict[str, Any], before: WindowSettings) -> datetime:
    """When the first students would get the paper."""
    now, own = datetime.now(UTC), changes.get("sections", before.sections).values()
    common = (
        [changes.get("span", before.span)] if changes.get("is_for_all", before.is_for_all) else []
    )
    return max(now, min((span.start or now for span in (*common, *own)), default=now))


def open_with(course: Course, assignment: str, who: str, changes: dict[str, Any]) -> WindowSettings:
    spans = changes.get("sections") or {"": changes.get("span", Span())}
    told = (in_words(course, section, span) for section, span in spans.items())
    exam = f"as an exam of {changes['minutes']:g} min" if changes["minutes"] else ""
    said = " ".join(filter(None, ["opened", exam, "; ".join(filter(None, told))]))
    return change_window(course, assignment, who, said, **changes)


def in_words(course: Course, section: str, span: Span) -> str:
    start = f"from {course.local_time(span.start)}" if span.start else ""
    end = f"until {course.local_time(span.end)}" if span.end else ""
    return " ".join(filter(None, [section and f"for section {section}", start, end]))
