"""The instructor's pages on the course and on each assignment."""

from collections import Counter
from datetime import datetime

from fastapi import APIRouter, Response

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
from graders.records.second_looks import second_looks
from graders.records.standing import standings
from graders.reports.class_report import report_html
from graders.web.lti.tally import tally
from graders.web.marking import progress
from graders.web.pages import file, go_to, html, page, url
from graders.web.people import Instructor, InstructorPosting, Post

router = APIRouter(prefix="/course")
_LOGGED = 2000
_STATES = {
    "open": ({"is_open": True, "published": False}, "opened"),
    "close": ({"is_open": False}, "closed"),
    "publish": ({"published": True}, "published the feedback"),
    "withdraw": ({"published": False, "is_open": False}, "withdrew the feedback"),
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
    course, released = visit.course, visit.site.released(tp)
    try:
        title, everyone, questions = released.title, standings(course, tp), progress(visit, tp)
        problem = visit.site.dispatcher.problem(tp)
    except ArbresError as error:  # it can still be closed, and its feedback withdrawn
        title, everyone, questions, problem = tp, [], [], str(error)
    with transaction(course) as db:
        looks = [look for look in second_looks(db, tp) if look.reply is None]
    return page(
        visit.request,
        "assignment.html",
        tp=tp,
        title=title,
        desk=desk_of(course, tp),
        levels=LEVELS,
        due=due_date(course, tp),
        deadlines=own_deadlines(course, tp),
        everyone=everyone,
        counts=Counter(standing.status for standing in everyone),
        questions=questions,
        looks=looks,
        problem=problem,
        lms=tally(course, tp, everyone, visit.site.grade_return.problem),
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
        change_desk(post.course, name, **_STATES[action][0])
        noted(post, name, "", _STATES[action][1])
    else:
        raise ArbresError(f"There is no action {action!r}.")
    return go_to("course", name)


def typed_moment(post: Post, name: str) -> datetime | None:
    return read_moment(typed, post.course.zone) if (typed := post.text(name)) else None


@router.post("/{tp}/settings")
def change_settings(post: InstructorPosting, tp: str) -> Response:
    course, name, due = post.course, post.site.released(tp).name, typed_moment(post, "due")
    change_desk(course, name, shown=post.text("shown"), per_day=post.text("per-day"))
    if post.text("due") != post.text("shown-due"):
        with course.locked():
            void = set_due_date(course, name, due)
            MoodleDeadlines(course, name).apply()
        noted(post, name, "", f"due date: {course.local_time(due) if due else 'none'}")
        for student, until in void.items():
            noted(post, name, student, f"extension until {course.local_time(until)} withdrawn")
        post.site.dispatcher.record(name)
    return go_to("course", name)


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
