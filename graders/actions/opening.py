"""Opening and closing an assignment's window, and publishing its feedback."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from graders.actions.schedule import in_words
from graders.actions.wording import named
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.windows import Window, window_of
from graders.store.facts import event
from graders.store.ledger import add, writing
from graders.store.sections import section_named, sections_of
from graders.store.windows import Span, WindowSettings, change_window, publish, window_settings

_REOPENED = "The paper is open again for"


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
            span = structs.replace(window.settings.own_span(name), is_closed=True)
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
                what = "The time is now over for" if now.is_over(after.now) else _REOPENED
            whom.setdefault(what, []).append(student)
    for what, students in whom.items():
        later = " What they saved after their bell will count." * (what == _REOPENED)
        yield f"{what} {named(students)}.{later}"
    if early := [s for s in sorted(after.deadlines.sittings) if _is_put_off(before, after, s)]:
        yield (
            f"Already started, and so seen, by {named(early)}. A later start gives no new sitting: "
            "their bell hands in their draft, and only more time opens the paper again."
        )


def moved_readers(before: Window, after: Window) -> Iterator[str]:
    """What a change has done about the feedback, and to those who have read it."""
    if after.settings.published and before.holds_feedback and not after.holds_feedback:
        yield "The feedback no longer waits: students can read it from now on."
    if again := sorted(filter(after.awaits, before.readers)):
        yield f"The feedback was read by {named(again)}, who can now hand in again."
    ends = {student: after.deadlines.end(student) for student in sorted(after.readers)}
    later = (s for s, end in ends.items() if end and end > after.now)
    if shut := [s for s in later if ends[s] != before.deadlines.end(s)]:
        yield f"The feedback was read by {named(shut)}, who cannot hand in until you open it again."


def clashing_dates(window: Window) -> Iterator[str]:
    """The due dates that lie outside a window which is not over."""
    deadlines, settings = window.deadlines, window.settings
    for section in (deadlines.dates.in_use or [""]) if settings.is_open else ():
        own, span = deadlines.dates.section_dues.get(section), settings.span_of(section)
        if not (span and (due := own or deadlines.due)):
            continue
        whose = f"For section {section}, it" if section else "It"
        is_kept_open = own and "end" in settings.own_span(section).common
        if not span.has_begun(max(due, window.now)):
            effect = "nobody can start it" if settings.is_exam else "all work will be late"
            yield f"{whose} is due before it opens, so {effect}. Move the due date."
        elif (
            span.end and max(span.end, window.now) < due and not (is_kept_open or settings.is_exam)
        ):
            end = deadlines.course.local_time(span.end)
            yield f"{whose} takes no work after {end}, before it is due. Move the window's end."


def _is_put_off(before: Window, after: Window, student: str) -> bool:
    return (
        before.has_begun(student)
        and bool(after.deadlines.span_of(student))
        and not after.has_begun(student)
    )


def open_with(
    course: Course, assignment: str, who: str, changes: dict[str, Any], only: str | None
) -> WindowSettings:
    """If it is `only` for one section, the others' readers of the feedback stay readers."""
    spans = changes.get("sections") or {"": changes.get("span", Span())}
    told = (
        in_words(course, section, span) for section, span in spans.items() if not span.is_closed
    )
    exam = f"as an exam of {changes['minutes']:g} min" if changes["minutes"] else ""
    said = " ".join(filter(None, ["opened", exam, "; ".join(filter(None, told))]))
    said += ", which withdrew the feedback" * window_settings(course, assignment).published
    with writing(course) as db:
        before, sections = window_of(course, assignment), sections_of(db)
        name = only and section_named(db, only, before.settings.sections)
        settings = change_window(course, assignment, who, said, **changes)
        readers = (s for s in sorted(before.readers) if name and sections.get(s) != name)
        reads = [event("read", assignment, s, opening=settings.opening) for s in readers]
        dated = [structs.replace(e, time=before.first_reads.get(e.student, e.time)) for e in reads]
        add(course, dated, durably=True)
    return settings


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
