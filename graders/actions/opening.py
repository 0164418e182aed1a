"""Opening an assignment's window: at once, on a schedule, or as an exam."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.dates import read_moment
from graders.records.windows import Window, window_of
from graders.store.deadlines import Deadlines
from graders.store.facts import event
from graders.store.ledger import add, reading, writing
from graders.store.sections import section_named
from graders.store.supplies import refuse_overlap
from graders.store.windows import Span, WindowSettings, change_window, publish, window_settings

MOST_MINUTES, LONGEST_CODE = 7 * 24 * 60, 60
_NAMED = 10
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
    changes = _changes(course, before := window_settings(course, assignment), asked)
    today, wanted = window_of(course, assignment, [""]), structs.replace(before, **changes)
    refuse_overlap(assignment, deadlines := replace(today.deadlines, window=wanted))
    _refuse_exam_after_due(assignment, deadlines)
    return changes


def _refuse_exam_after_due(assignment: str, wanted: Deadlines) -> None:
    """Nobody could start it."""
    for section, span in wanted.window.spans.items() if wanted.window.is_exam else ():
        due = wanted.dates.section_dues.get(section, wanted.due)
        is_ahead = due and not span.has_begun(max(due, datetime.now(UTC)))
        if due and is_ahead and (section or not wanted.dates.section_dues):
            raise ArbresError(
                f"The exam would open after its due date, {wanted.course.local_time(due)}. First "
                f"move that, or remove it with `arbres due {assignment} none`."
            )


def _changes(course: Course, before: WindowSettings, asked: Schedule) -> dict[str, Any]:
    with reading(course) as db:
        removable = before.sections if (asked.start, asked.end) == ("none", "none") else {}
        section = section_named(db, asked.section, removable) if asked.section else ""
    changes = _spans(course, before, asked, section)
    changes.update(is_open=True, published=False)
    minutes = None if asked.minutes is None else _minutes(asked.minutes)
    code = None if asked.code is None else _code(asked.code)
    if section and before.is_exam and minutes == 0:
        raise ArbresError("It is an exam for every section or for none: name no section.")
    if section and minutes and before.is_open and before.is_for_all and not before.is_exam:
        raise ArbresError("The other sections have it as an ordinary assignment: close it first.")
    if section and (minutes or before.is_exam) and (span := changes["sections"].get(section)):
        own = {"minutes": minutes or span.minutes, "code": span.code if code is None else code}
        changes["sections"][section] = structs.replace(span, **own)
    if section and before.is_exam:
        return changes | {"minutes": before.minutes, "code": before.code}
    minutes = before.minutes if minutes is None else minutes
    if code and not minutes:
        raise ArbresError("Only an exam has a code: give its minutes too.")
    shown = {"shown": "nothing"} if minutes and not before.is_exam else {}
    code = (before.code if minutes else "") if code is None else code
    return changes | shown | {"minutes": minutes, "code": code}


def _code(typed: str) -> str:
    if len(code := typed.strip()) > LONGEST_CODE or not code.isprintable():
        raise ArbresError(f"A code is one line, of {LONGEST_CODE} characters at most.")
    return "" if code in _NOTHING else code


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


def _spans(course: Course, before: WindowSettings, asked: Schedule, section: str) -> dict[str, Any]:
    is_dated = (asked.start, asked.end) != (None, None)
    if not section:
        is_for_all = before.is_for_all or is_dated
        return {"span": _span(course, before.span, asked), "is_for_all": is_for_all}
    span = _span(course, before.sections.get(section, Span()), asked)
    others = {name: own for name, own in before.sections.items() if name != section}
    common = before.span
    if not before.is_open:  # opening it for one section must let no other in
        others = {name: structs.replace(own, is_closed=True) for name, own in others.items()}
        common = structs.replace(common, is_closed=True)
    is_for_all = before.is_for_all and before.is_listed
    is_undone = (
        section in before.sections
        and is_dated
        and asked.start != "now"
        and not (span.start or span.end)
    )
    own = {} if is_undone else {section: span}
    return {"sections": others | own, "span": common, "is_for_all": is_for_all}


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
    return structs.replace(before, start=start, end=end, is_closed=False)


def earliest_start(changes: dict[str, Any], before: WindowSettings) -> datetime:
    """When the first students would get the paper."""
    now, spans = datetime.now(UTC), structs.replace(before, **changes).spans.values()
    return max(now, min((span.start or now for span in spans), default=now))


def close(course: Course, assignment: str, who: str, section: str | None = None) -> None:
    """It also ends the time of those who were given more since it was last closed."""
    with writing(course) as db:
        window = window_of(course, assignment)
        if name := section and section_named(db, section, window.settings.sections):
            spans = window.settings.sections
            span = structs.replace(spans.get(name, window.settings.span), is_closed=True)
            change_window(
                course, assignment, who, f"closed for section {name}", sections=spans | {name: span}
            )
        else:
            change_window(course, assignment, who, "closed", is_open=False)
        after = window_of(course, assignment)
        still = filter(after.awaits, after.deadlines.sittings)
        stopped = (s for s in still if not name or after.deadlines.section_of(s) == name)
        add(course, [event("stop", assignment, student) for student in stopped], durably=True)


def moved_bells(before: Window, after: Window) -> Iterator[str]:
    """What a change has done to the students who have started the exam."""
    whom: dict[str, list[str]] = {}
    for student, was in sorted(before.deadlines.sittings.items()):
        if (now := after.sitting(student)) and now.bell != was.bell:
            what = "The bell has moved for"
            if now.is_over(after.now) != was.is_over(before.now):
                what = (
                    "The time is now over for"
                    if now.is_over(after.now)
                    else "The paper is open again for"
                )
            whom.setdefault(what, []).append(student)
    for what, students in whom.items():
        more = f" and {len(students) - _NAMED} more" if students[_NAMED:] else ""
        yield f"{what} {', '.join(students[:_NAMED])}{more}."


def open_with(course: Course, assignment: str, who: str, changes: dict[str, Any]) -> WindowSettings:
    spans = changes.get("sections") or {"": changes.get("span", Span())}
    told = (
        in_words(course, section, span) for section, span in spans.items() if not span.is_closed
    )
    exam = f"as an exam of {changes['minutes']:g} min" if changes["minutes"] else ""
    said = " ".join(filter(None, ["opened", exam, "; ".join(filter(None, told))]))
    said += ", which withdrew the feedback" * window_settings(course, assignment).published
    return change_window(course, assignment, who, said, **changes)


def in_words(course: Course, section: str, span: Span) -> str:
    start = f"from {course.local_time(span.start)}" if span.start else ""
    end = f"until {course.local_time(span.end)}" if span.end else ""
    minutes = f"for {span.minutes:g} min" if span.minutes else ""
    return " ".join(filter(None, [section and f"for section {section}", start, end, minutes]))


def publish_when_safe(
    course: Course, assignment: str, who: str, with_models: bool, is_early: bool
) -> None:
    """Publishing ends a window that has no deadline, so it would cancel one that is yet to open."""
    window = window_of(course, assignment, [""])
    ends = {"": window.deadlines.end("")} | window.deadlines.ends_by_section()
    is_asked = window.settings.is_open and window.settings.takes_late and not is_early
    for section, span in window.settings.spans.items() if is_asked else ():
        if not (span.has_begun(window.now) or span.end or ends.get(section)):
            raise ArbresError(
                f"{assignment} is to open {in_words(course, section, span)} with no end, and "
                "publishing would cancel that. Give that window an end, or close it."
            )
    publish(course, assignment, who, with_models, is_early)
