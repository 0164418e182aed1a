"""The instructor's pages on the course and on each assignment."""

from collections import Counter
from datetime import datetime

from fastapi import APIRouter, Response

from graders.authoring.giveaways import refuse_giveaways
from graders.errors import ArbresError
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.lms.dates import read_moment
from graders.records.change_log import changes, log
from graders.records.deadlines import due_date, set_due_date
from graders.records.desks import LEVELS, change_desk, desk_of
from graders.records.export import plain_csv
from graders.records.links import names_on_roster
from graders.records.own_deadlines import own_deadlines
from graders.records.own_tables import transaction
from graders.records.standing import standings
from graders.reports.class_report import report_html
from graders.web.failures import status_of
from graders.web.lti.tally import tally
from graders.web.pages import file, go_to, html, page, url
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.queue import Queue, queue_of

router = APIRouter(prefix="/course")
_LOGGED = 2000
_STATES = {
    "open": ({"is_open": True, "published": False}, "opened"),
    "close": ({"is_open": False}, "closed"),
    "publish": ({"published": True}, "published the feedback"),
    "withdraw": ({"published": False, "is_withdrawn": True}, "withdrew the feedback"),
}


@router.get("")
def course(visit: Instructor) -> Response:
    course = visit.course
    rows = [
        (
            name,
            desk_of(course, name),
            due_date(course, name),
            len(course.in_sight("submitted", name)),
        )
        for name in course.assignments()
        if course.is_registered(name)
    ]
    return page(visit.request, "course.html", rows=rows, roster=len(names_on_roster(course)))


@router.get("/{tp}")
def assignment(visit: Instructor, tp: str) -> Response:
    return _assignment_page(visit, tp)


def _assignment_page(visit: Visit, tp: str, refused: Exception | None = None) -> Response:
    course, released = visit.course, visit.site.released(tp)
    try:
        title, everyone = released.title, standings(course, tp)
        queue, problem = queue_of(released, everyone), visit.site.dispatcher.problem(tp)
    except ArbresError as error:  # it can still be closed, and its feedback withdrawn
        title, everyone, queue, problem = tp, [], Queue(), str(error)
    return page(
        visit.request,
        "assignment.html",
        status_of(refused) if refused else 200,
        tp=tp,
        title=title,
        desk=desk_of(course, tp),
        levels=LEVELS,
        due=due_date(course, tp),
        deadlines=own_deadlines(course, tp),
        everyone=everyone,
        counts=Counter(standing.status for standing in everyone),
        queue=queue,
        problem=problem,
        practice_warning=visit.site.dispatcher.practice_warning(tp),
        lms=tally(course, tp, everyone, visit.site.grade_return.problem),
        refused=refused,
        typed=visit.form if isinstance(visit, Post) else {},
    )


def noted(post: Post, tp: str, student: str, change: str) -> None:
    with transaction(post.course) as db:
        log(db, post.id, tp, student, change)
    post.site.note_change()


@router.post("/{tp}/state")
def change_state(post: InstructorPosting, tp: str) -> Response:
    name, action = post.site.released(tp).name, post.text("action")
    if action == "grade":
        post.site.dispatcher.record(name)
    elif action in _STATES:
        if action in ("open", "publish"):
            refuse_giveaways(post.course, name)
        change_desk(post.course, name, **_STATES[action][0])
        noted(post, name, "", _STATES[action][1])
    else:
        raise ArbresError(f"There is no action {action!r}.")
    return go_to("course", name)


def typed_moment(post: Post, name: str) -> datetime | None:
    return read_moment(typed, post.course.zone) if (typed := post.text(name)) else None


@router.post("/{tp}/settings")
def change_settings(post: InstructorPosting, tp: str) -> Response:
    name = post.site.released(tp).name
    try:
        due = typed_moment(post, "due")
        change_desk(post.course, name, shown=post.text("shown"), per_day=post.text("per-day"))
        if post.changed("due"):
            _move_due_date(post, name, due)
    except (ArbresError, OSError) as error:
        return _assignment_page(post, name, error)
    return go_to("course", name)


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
    with transaction(visit.course) as db:
        lines = changes(db, visit.site.released(tp).name)
    return page(visit.request, "log.html", tp=tp, lines=lines[:_LOGGED], total=len(lines))
