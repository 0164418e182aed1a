"""What a schedule, as it was typed, would make of a window, and why it may be refused."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from graders.actions.wording import named
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.dates import read_moment
from graders.records.standing import standings
from graders.records.windows import Window, window_of
from graders.store.deadlines import Deadlines
from graders.store.exam_room import is_being_sat
from graders.store.ledger import reading
from graders.store.sections import section_named
from graders.store.supplies import refuse_overlap
from graders.store.windows import Span, WindowSettings

MOST_MINUTES, LONGEST_CODE = 7 * 24 * 60, 60
_NOTHING = ("", "none")
_EVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Schedule:
    """As it was typed. What is None stays as it is, and what is empty or `none` is removed."""

    start: str | None = None
    end: str | None = None
    minutes: str | None = None
    code: str | None = None
    section: str | None = None

    @property
    def is_undoing(self) -> bool:
        """Whether the section goes back to the common window."""
        return (self.start, self.end) == ("none", "none")


def changes_for(course: Course, assignment: str, asked: Schedule) -> dict[str, Any]:
    """The settings that open the window so. Nothing is changed yet."""
    before = (today := window_of(course, assignment)).settings
    wanted = structs.replace(before, **(changes := _changes(course, today, asked)))
    refuse_overlap(assignment, deadlines := replace(today.deadlines, window=wanted))
    _refuse_exam_after_due(assignment, deadlines)
    if wanted.is_exam != before.is_exam:
        (_refuse_new_exam if wanted.is_exam else _refuse_end_of_exam)(course, assignment)
    return changes


def _refuse_exam_after_due(assignment: str, wanted: Deadlines) -> None:
    """Nobody could start it."""
    sections = [*(wanted.dates.in_use or [""]), *wanted.window.sections]
    for section in sections if wanted.window.is_exam else ():
        due, span = (
            wanted.dates.section_dues.get(section, wanted.due),
            wanted.window.span_of(section),
        )
        if due and span and not span.has_begun(max(due, datetime.now(UTC))):
            raise ArbresError(
                f"The exam would open after its due date, {wanted.course.local_time(due)}. First "
                f"move that, or remove it with `arbres due {assignment} none`."
            )


def _refuse_new_exam(course: Course, assignment: str) -> None:
    if spent := [each.student for each in standings(course, assignment) if each.slip_days]:
        raise ArbresError(
            f"An exam takes no slip days, so the work of {named(spent)} would be late. First give "
            "them an extension, or release the exam as another assignment."
        )


def _refuse_end_of_exam(course: Course, assignment: str) -> None:
    """An ordinary assignment has no sittings, on which these students' grades rest."""
    with reading(course) as db:
        is_sat = is_being_sat(course, db, assignment)
        deadlines = window_of(course, assignment).deadlines
    if is_sat:
        raise ArbresError(
            "It stays an exam until every draft has been handed in. Wait for the bells, or close "
            f"it; without the service, then run `arbres grade {assignment}`."
        )
    everyone, ordinary = standings(course, assignment), replace(deadlines, sittings={})
    sitters = [each for each in everyone if each.student in deadlines.sittings]
    if held := [each.student for each in sitters if each.is_held]:
        raise ArbresError(f"It stays an exam while {named(held)} must be reviewed: see their page.")
    bells = {each.student: deadlines[each.student] for each in sitters}
    if late := [student for student, bell in bells.items() if ordinary.is_late(student, bell)]:
        raise ArbresError(
            f"The time of {named(late)} ran past the due date, so their work would be late. "
            "First move that date, or remove it."
        )


def _changes(course: Course, today: Window, asked: Schedule) -> dict[str, Any]:
    before = today.settings
    with reading(course) as db:
        removable = before.sections if asked.is_undoing else {}
        section = section_named(db, asked.section, removable) if asked.section else ""
    changes = _for_section(today, asked, section) if section else _for_all(course, before, asked)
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
    if not minutes:
        spans = changes["sections"].items()
        changes["sections"] = {s: structs.replace(own, minutes=0, code=None) for s, own in spans}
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


def _for_all(course: Course, before: WindowSettings, asked: Schedule) -> dict[str, Any]:
    is_for_all = before.is_for_all or (asked.start, asked.end) != (None, None)
    span = _span(course, before.span, asked)
    sections = {
        name: _moved_with(course, name, own, before.span, span) if before.is_for_all else own
        for name, own in before.sections.items()
    }
    return {"span": span, "sections": sections, "is_for_all": is_for_all}


def _moved_with(course: Course, section: str, own: Span, was: Span, common: Span) -> Span:
    if "end" not in own.common and (own.is_closed or (own.end and own.end < datetime.now(UTC))):
        return structs.replace(own, common=())  # its turn is over
    moved = structs.replace(own, **{date: getattr(common, date) for date in own.common})
    is_empty = moved.start and moved.end and moved.end <= moved.start
    has_own_start = own.common == ("end",) and not own.is_closed
    is_put_off = common.start and common.start > max(datetime.now(UTC), was.start or _EVER)
    if is_empty or (has_own_start and is_put_off):
        raise ArbresError(
            f"The window would be {in_words(course, section, moved)}, as only one of these dates "
            "is the section's own. First give it both."
        )
    return moved


def _for_section(today: Window, asked: Schedule, section: str) -> dict[str, Any]:
    before, deadlines = today.settings, today.deadlines
    if asked.is_undoing and (writing := today.writing_in(section)):
        raise ArbresError(
            f"Still writing: {named(writing)}. Let them finish, or close it for their section."
        )
    others = {"": before.span} | before.sections
    others = {name: _as_it_stands(today, name, own) for name, own in others.items()}
    common, is_for_all = others.pop(""), before.is_for_all and before.is_listed
    others[section] = _span(deadlines.course, before.own_span(section), asked)
    if not is_for_all or common.end != before.span.end:
        others[section] = structs.replace(others[section], common=())
    if asked.is_undoing:
        del others[section]
    return {"sections": others, "span": common, "is_for_all": is_for_all}


def _as_it_stands(today: Window, section: str, span: Span) -> Span:
    """Opening it for one section lets no other in again. That withdraws the feedback, so a window
    that publishing has ended gets an end of its own."""
    settings, deadlines = today.settings, today.deadlines
    if not settings.is_open:
        return structs.replace(span, is_closed=True)
    if settings.takes_late or (today.holds_feedback and not today.readers):
        return span
    due = deadlines.dates.section_dues.get(section, deadlines.due)
    bells = (deadlines.sittings[student].bell for student in today.still_writing)
    end = max(today.now, due + deadlines.grace if due else _EVER, *bells)
    if span.end and (span.end <= end or not due):
        return span
    is_closed = span.is_closed or not span.has_begun(end)
    return structs.replace(span, end=end, is_closed=is_closed, common=())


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
            f"The window would end on {course.local_time(end)}, which is not after {bound}. "
            "Give it a later end, or none."
        )
    is_kept = {"start": asked.start is None, "end": asked.end is None and end == before.end}
    common = tuple(date for date in before.common if is_kept[date])
    return structs.replace(before, start=start, end=end, is_closed=False, common=common)


def in_words(course: Course, section: str, span: Span) -> str:
    start = f"from {course.local_time(span.start)}" if span.start else ""
    end = f"until {course.local_time(span.end)}" if span.end else ""
    minutes = f"for {span.minutes:g} min" if span.minutes else ""
    return " ".join(filter(None, [section and f"for section {section}", start, end, minutes]))
