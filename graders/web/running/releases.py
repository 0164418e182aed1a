"""Releasing an assignment, and reading what its check has found."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from graders.actions.checking import what_was_proved
from graders.store.registered import find_registered
from graders.store.windows import window_settings
from graders.web.pages import go_to, page, url
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.released import state_of
from graders.web.running.background import Background, Step
from graders.web.running.remedies import for_browser
from graders.web.running.titles import title_of

router = APIRouter(prefix="/course")


def _background(visit: Visit) -> Background:
    background: Background = visit.request.app.state.background
    return background


@router.get("/{tp}/release")
def release_page(visit: Instructor, tp: str, twice: str = "") -> Response:
    course, name = visit.course, visit.site.released(tp).name
    run = _background(visit).latest.get(name)
    step = run and run.step  # read first: once it is None, the rest of the run is there
    return page(
        visit.request,
        "running/release.html",
        tp=name,
        title=title_of(course, name),
        run=run,
        step=step,
        proved=what_was_proved(run.proof) if run and run.proof else "",
        is_outdated=run and run.proof and run.checked_state != state_of(course, name),
        is_released=find_registered(course, name) and course.folder("release", name).is_dir(),
        window=window_settings(course, name),
        twice=twice,
        for_browser=for_browser,
    )


@router.get("/{tp}/release/ready")
def has_moved_on(visit: Instructor, tp: str, step: str = "") -> bool:
    run = _background(visit).latest.get(tp)
    return not run or run.step != step


@router.post("/{tp}/release")
def release(post: InstructorPosting, tp: str) -> Response:
    name = post.site.released(tp).name
    if (handed_in := post.course.in_sight("submitted", name)) and not post.text("sure"):
        return page(
            post.request,
            "running/release_again.html",
            tp=name,
            title=title_of(post.course, name),
            handed_in=len(handed_in),
            after=post.text("after"),
        )
    return _start(post, name, "release")


@router.post("/{tp}/check")
def check(post: InstructorPosting, tp: str) -> Response:
    return _start(post, post.site.released(tp).name, "check")


def _start(post: Post, tp: str, step: Step) -> Response:
    if "after" not in post.form:
        raise HTTPException(400)
    if _background(post).start(tp, step, post.id, post.text("after"), bool(post.text("variants"))):
        return go_to("course", tp, "release")
    return RedirectResponse(f"{url('course', tp, 'release')}?twice=yes", 303)
