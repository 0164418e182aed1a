"""The instructor's page on when an assignment is open: its schedule, its exam, its sections."""

from collections.abc import Sequence

from fastapi import APIRouter, Response

from graders.actions.opening import (
    clashing_dates,
    close,
    earliest_start,
    moved_bells,
    moved_readers,
    open_with,
)
from graders.actions.schedule import Schedule, changes_for
from graders.authoring.giveaways import refuse_giveaways
from graders.authoring.side_markers import refuse_marked_side_files
from graders.errors import ArbresError
from graders.records.windows import Window, window_of
from graders.store.due_dates import set_section_due
from graders.store.events import log
from graders.store.folders import short_digest
from graders.store.ledger import writing
from graders.store.marks import Conflict
from graders.store.sections import section_dues, section_named
from graders.store.windows import window_settings
from graders.web.failures import status_of
from graders.web.instructor import typed_moment
from graders.web.pages import go_to, page
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.publishing import warning_before_closing, warning_before_opening
from graders.web.running.remedies import for_browser
from graders.web.sections import sections

router = APIRouter(prefix="/course/{tp}/schedule")


@router.get("")
def schedule(visit: Instructor, tp: str) -> Response:
    return _page(visit, visit.site.released(tp).name)


def _page(
    visit: Visit, tp: str, refused: ArbresError | None = None, moved: Sequence[str] = ()
) -> Response:
    window = window_of(visit.course, tp, [""])
    return page(
        visit.request,
        "exams/schedule.html",
        status_of(refused) if refused else 200,
        tp=tp,
        remarks=[*moved, *clashing_dates(window)],
        now=window.now,
        window=window.settings,
        is_out=window.settings.is_out(window.now),
        state=short_digest(window.settings),
        dates=window.deadlines.dates,
        names=sections(visit.request),
        refused=refused and for_browser(refused),
        typed=visit.edited if refused and isinstance(visit, Post) else {},
    )


@router.post("")
def open_on_schedule(post: InstructorPosting, tp: str) -> Response:
    """Only the fields that were edited count, as a field has no seconds and no offset."""
    course, name = post.course, post.site.released(tp).name
    edited = post.changed("from", "until", "minutes", "code")
    section, is_dated = post.text("for"), bool(edited.keys() & {"from", "until"})
    is_cleared = edited.keys() >= {"from", "until"} and not (edited["from"] or edited["until"])
    if post.text("action") == "common" or (section and is_cleared):
        edited |= {"from": "none", "until": "none"}
    elif not (section or is_dated or post.text("from")):
        edited["from"] = "now"
    start, end, minutes, code = map(edited.get, ("from", "until", "minutes", "code"))
    asked = Schedule(start, end, minutes, code, section)
    before = window_of(course, name)
    try:
        if post.text("action") == "close":
            if warning := warning_before_closing(post, name, section):
                return warning
            close(course, name, post.id, section)
        elif warning := _open(post, name, asked):
            return warning
    except ArbresError as error:
        return _page(post, name, error)
    return _changed(post, name, before)


def _changed(post: Post, tp: str, before: Window) -> Response:
    after = window_of(post.course, tp)
    if moved := [*moved_bells(before, after), *moved_readers(before, after)]:
        return _page(post, tp, moved=moved)
    return go_to("course", tp, "schedule")


def _open(post: Post, tp: str, asked: Schedule) -> Response | None:
    """Returns the question to answer first, if any. After a double click, it is already open."""
    refuse_marked_side_files(course := post.course, tp, "release")
    with writing(course):
        before, changes = window_settings(course, tp), changes_for(course, tp, asked)
        if any(getattr(before, field) != value for field, value in changes.items()):
            if post.text("state") != short_digest(before):
                raise Conflict("Not saved: the window has changed since you looked. Save again.")
            refuse_giveaways(course, tp, start := earliest_start(changes, before))
            if warning := warning_before_opening(post, tp, start):
                return warning
            open_with(course, tp, post.id, changes, asked.section)
    return None


@router.post("/due")
def change_section_due(post: InstructorPosting, tp: str) -> Response:
    course, name = post.course, post.site.released(tp).name
    before = window_of(course, name)
    try:
        due = typed_moment(post, "due")
        with writing(course) as db:
            dues = section_dues(db, name)
            section = section_named(db, post.text("for"), () if due else dues)
            if post.changed("due") and due != dues.get(section):
                set_section_due(course, name, section, due)
                said = course.local_time(due) if due else "the common one"
                log(db, post.id, name, "", f"due date of section {section}: {said}")
    except ArbresError as error:
        return _page(post, name, error)
    post.site.dispatcher.record(name)
    return _changed(post, name, before)
