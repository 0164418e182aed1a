"""The instructor's pages on the course and on each assignment."""

from collections import Counter
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response

from graders.actions.opening import close
from graders.actions.schedule import Schedule, changes_for
from graders.errors import ArbresError
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.lms.dates import read_moment
from graders.records.export import plain_csv
from graders.records.standing import Status, standings
from graders.records.windows import window_of
from graders.reports.class_report import report_html
from graders.store.due_dates import set_due_date
from graders.store.events import log
from graders.store.ledger import reading, writing
from graders.store.marks import Conflict
from graders.store.registered import registered, roster
from graders.store.variants import edition_of
from graders.store.windows import LEVELS, change_window, window_settings
from graders.web.failures import status_of
from graders.web.log_lines import log_lines
from graders.web.lti.tally import tally
from graders.web.pages import file, go_to, html, page, url
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.publishing import (
    publish_as_confirmed,
    warning_before_closing,
    warning_before_opening,
)
from graders.web.queue import Queue, queue_of
from graders.web.sections import chosen_students, in_section
from graders.web.workspace.lab import unsent_drafts

router = APIRouter(prefix="/course")
_LOGGED = 500
_PER_PAGE = 50
_STATES: dict[str, tuple[dict[str, Any], str]] = {
    "open": ({}, "opened"),
    "withdraw": ({"published": False, "is_withdrawn": True}, "withdrew the feedback"),
}


@router.get("/{tp}")
def assignment(visit: Instructor, tp: str, find: str = "", start: int = 0) -> Response:
    return _assignment_page(visit, tp, None, find.strip(), max(0, start))


def _assignment_page(
    visit: Visit, tp: str, refused: Exception | None, find: str = "", start: int = 0
) -> Response:
    """It lists a page of the students whose name or id holds `find`."""
    course, released = visit.course, visit.site.released(tp)
    with reading(course):
        names, problem = roster(course), visit.site.dispatcher.problem(tp)
        unsent, only = [], chosen_students(visit.request)
        try:
            unsent = in_section(visit.request, (each.student for each in unsent_drafts(released)))
            title, queue = released.title, queue_of(released, only)
            statuses: dict[str, Status] = dict.fromkeys(names, "absent")
            statuses |= queue.statuses
            statuses = {each: statuses[each] for each in in_section(visit.request, statuses)}
            found = sorted(
                student
                for student in statuses
                if student in names or statuses[student] != "absent"
                if find.casefold() in f"{student} {names.get(student, [''])[0]}".casefold()
            )
            listed = released.standings(found[start : start + _PER_PAGE])
        except ArbresError as error:  # it can still be closed, and its feedback withdrawn
            title, queue, statuses, found, listed, problem = tp, Queue(), {}, [], [], str(error)
        statuses |= {standing.student: standing.status for standing in listed}
        registered(course, tp)
        deadlines = (window := window_of(course, tp)).deadlines
        return page(
            visit.request,
            "assignment.html",
            status_of(refused) if refused else 200,
            tp=tp,
            title=title,
            is_by_section=True,
            section_path=url("course", tp),
            window=window.settings,
            why_held=window.settings.published and window.holds_feedback and window.why_held(),
            levels=LEVELS,
            has_variants=bool(edition_of(course, tp).values),
            due=deadlines.due,
            deadlines=deadlines,
            listed=listed,
            paging={"find": find, "start": start, "size": _PER_PAGE, "total": len(found)},
            counts=Counter(statuses.values()),
            queue=queue,
            unsent=len(unsent),
            problem=problem,
            practice_warning=visit.site.dispatcher.practice_warning(tp),
            lms=tally(course, tp, listed, visit.site.grade_return),
            refused=refused,
            typed=visit.edited if isinstance(visit, Post) else {},
        )


def noted(post: Post, tp: str, student: str, change: str) -> None:
    with writing(post.course) as db:
        log(db, post.id, tp, student, change)


@router.post("/{tp}/state")
def change_state(post: InstructorPosting, tp: str) -> Response:
    name, action = post.site.released(tp).name, post.text("action")
    if action == "grade":
        for student in post.course.students("submitted", name):
            post.site.dispatcher.record(name, student)
    elif action == "publish":
        return publish_as_confirmed(post, name)
    elif action == "close":
        if warning := warning_before_closing(post, name):
            return warning
        close(post.course, name, post.id)
    elif action in _STATES:
        is_unseen = window_settings(post.course, name).published and post.text("unpublished")
        if action == "open" and is_unseen:
            said = (
                "Not opened: the feedback was published since you looked, and may have been read."
            )
            return _assignment_page(post, name, Conflict(said))
        if action == "open" and (warning := warning_before_opening(post, name)):
            return warning
        changed, said = _STATES[action]
        changed = changes_for(post.course, name, Schedule()) if action == "open" else changed
        change_window(post.course, name, post.id, said, **changed)
    else:
        raise ArbresError(f"There is no action {action!r}.")
    return go_to("course", name)


def typed_moment(post: Post, name: str) -> datetime | None:
    return read_moment(typed, post.course.zone) if (typed := post.text(name)) else None


@router.post("/{tp}/settings")
def change_settings(post: InstructorPosting, tp: str) -> Response:
    name = post.site.released(tp).name
    try:
        due, new = typed_moment(post, "due"), post.changed("shown", "per-day")
        if post.changed("due"):
            _require_due_as_shown(post, name, due)
        change_window(post.course, name, shown=new.get("shown"), per_day=new.get("per-day"))
        if post.changed("due"):
            _move_due_date(post, name, due)
    except (ArbresError, OSError) as error:
        return _assignment_page(post, name, error)
    return go_to("course", name)


def _require_due_as_shown(post: Post, tp: str, due: datetime | None) -> None:
    """After a double click, it is already the one that is asked for."""
    now = registered(post.course, tp).due
    as_field = f"{now.astimezone(post.course.zone):%Y-%m-%dT%H:%M}" if now else ""
    if now != due and as_field != post.text("shown-due"):
        became = post.course.local_time(now) if now else "none"
        raise Conflict(
            f"Not saved: the due date has become {became} since you looked. "
            "Save again to replace it."
        )


def _move_due_date(post: Post, tp: str, due: datetime | None) -> None:
    with post.course.locked():
        set_due_date(post.course, tp, due)
        MoodleDeadlines(post.course, tp).apply()
    noted(post, tp, "", f"due date: {post.course.local_time(due) if due else 'none'}")
    post.site.dispatcher.record(tp)


@router.get("/{tp}/report")
def report(visit: Instructor, tp: str) -> Response:
    made = report_html(
        visit.course,
        visit.site.released(tp).name,
        lambda standing, notebook: url(
            "course", tp, "students", standing.student, "feedback", notebook
        ),
        (visit.site.title_of(tp), url("course", tp)),
    )
    return html(made.encode(errors="replace"))


@router.get("/{tp}/export")
def export(visit: Instructor, tp: str) -> Response:
    cells = [(c.notebook, c.name) for part in visit.site.released(tp).parts for c in part.cells]
    with visit.course.locked():
        MoodleDeadlines(visit.course, tp).apply()  # Formgrader may have changed the due date
        return file(f"{tp}.csv", plain_csv(standings(visit.course, tp), cells, None))


@router.get("/{tp}/log")
def change_log(visit: Instructor, tp: str) -> Response:
    with reading(visit.course) as db:
        lines = log_lines(db, visit.site.released(tp), most=_LOGGED)
    return page(visit.request, "log.html", tp=tp, lines=lines, is_cut=len(lines) == _LOGGED)
