"""What the instructor is asked before a change of window that cannot be taken back."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from fastapi import APIRouter, Response

from graders.actions.opening import publish_when_safe
from graders.actions.wording import named
from graders.authoring.giveaways import given_away
from graders.errors import ArbresError
from graders.records.overview import overview
from graders.records.windows import Window, window_of
from graders.reports.shown_models import ShownModels
from graders.store.folders import short_digest
from graders.store.ledger import reading
from graders.store.registered import students_of
from graders.web.pages import go_to, page
from graders.web.people import Instructor, Post, Visit
from graders.web.piles import caught_up

router = APIRouter(prefix="/course")


def _giveaways(visit: Visit, tp: str, start: datetime | None = None) -> dict[str, datetime | None]:
    """The due date of each assignment that would be given away while someone can hand it in."""
    students = students_of(visit.course)
    return {
        earlier: window.deadlines.due
        for earlier, window in given_away(visit.course, tp)
        if any(map(replace(window, now=start or window.now).awaits, ["", *students]))
    }


def _accepts(post: Post, giveaways: dict[str, datetime | None]) -> bool:
    return {*giveaways} <= {*post.form.getlist("gives-away")}


def warning_before_opening(post: Post, tp: str, start: datetime | None = None) -> Response | None:
    """None if nothing is given away but what the instructor has just been warned of."""
    if _accepts(post, giveaways := _giveaways(post, tp, start)):
        return None
    asked = {name: post.text(name) for name in post.form if name not in ("token", "gives-away")}
    return page(post.request, "giveaway.html", 409, tp=tp, giveaways=giveaways, asked=asked)


def warning_before_closing(post: Post, tp: str, section: str = "") -> Response | None:
    """None if it ends nobody's exam, or the instructor has just agreed to that."""
    window = window_of(post.course, tp)
    writing = [s for s in window.still_writing if section in ("", window.deadlines.section_of(s))]
    if not writing or post.text("ends-exam"):
        return None
    return page(
        post.request, "exams/ending.html", 409, tp=tp, whose=section, writing=named(writing)
    )


def _audience(window: Window, working: list[str]) -> str:
    """It changes with who would see the feedback."""
    return short_digest(window.settings.is_open, window.settings.opening, working)


@router.get("/{tp}/publish")
def ask(visit: Instructor, tp: str) -> Response:
    return _question(visit, tp)


def _question(visit: Visit, tp: str, refused: str = "") -> Response:
    course, released = visit.course, visit.site.released(tp)
    with reading(course):
        window, problem = window_of(course, tp), ""
        try:
            statuses = overview(released.today, caught_up(course, tp)).statuses
            models = released.models
        except ArbresError as error:
            statuses, models, problem = {}, ShownModels(), str(error)
        working = window.still_working(students_of(course))
        able = sum(map(window.once_published.awaits, working))
        handed_in = {student for student, status in statuses.items() if status != "absent"}
        is_ticked = window.settings.has_model_answers
        return page(
            visit.request,
            "publish.html",
            409 if refused else 200,
            released=released,
            window=window.settings,
            readers=len(handed_in - {*working}),
            working=able,
            waiting=len(working) - able,
            last_end=max(filter(None, map(window.deadlines.end, working)), default=None),
            absent=len({*students_of(course)} - handed_in - {*working}),
            counts=Counter(statuses.values()),
            models=models,
            is_ticked=visit.text("model-answers") if isinstance(visit, Post) else is_ticked,
            giveaways=_giveaways(visit, tp),
            waits=window.why_held(),
            audience=_audience(window, working),
            problem=problem,
            refused=refused,
        )


def publish_as_confirmed(post: Post, tp: str) -> Response:
    window = window_of(post.course, tp)
    audience = _audience(window, window.still_working(students_of(post.course)))
    if post.text("audience") not in ("", audience):
        return _question(post, tp, "Not published: who can hand in has changed since you looked.")
    if not _accepts(post, _giveaways(post, tp)):
        return _question(post, tp, "Not published: it would give away the answers named below.")
    try:
        asked = bool(post.text("model-answers")), bool(post.text("now"))
        publish_when_safe(post.course, tp, post.id, *asked)
    except ArbresError as error:
        return _question(post, tp, f"Not published: {error}")
    return go_to("course", tp)
