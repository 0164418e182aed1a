"""The service put together, and what it answers when something fails."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from graders.errors import ArbresError
from graders.web import (
    api,
    attempts,
    entrance,
    front_door,
    groups,
    instructor,
    marking,
    one_student,
    own_group,
    publishing,
    staff_attempts,
    staff_marks,
    student,
)
from graders.web.exams import live, scheduling, starting
from graders.web.failures import status_of
from graders.web.guard import Guard
from graders.web.lti import routes as lti
from graders.web.lti import staff_pages as lms
from graders.web.pages import page, words_for
from graders.web.people import TOKEN_HEADER, SignIns
from graders.web.piles import Claims
from graders.web.refusals import Refusal
from graders.web.running import (
    links,
    overview,
    releases,
    rules,
    students,
    term,
    variants,
    worksheet,
)
from graders.web.running.background import Background
from graders.web.site import Site
from graders.web.uploads import Uploads
from graders.web.workspace import api as workspace_api
from graders.web.workspace import lab, scripts
from graders.web.workspace import page as workspace_page

ROUTERS = [
    m.router
    for m in (
        entrance,
        lti,
        api,
        workspace_api,
        workspace_page,
        scripts,
        lab,
        starting,
        live,
        scheduling,
        student,
        attempts,
        marking,
        lms,
        overview,
        releases,
        variants,
        students,
        links,
        rules,
        term,
        worksheet,
        instructor,
        one_student,
        publishing,
        staff_attempts,
        staff_marks,
        groups,
        own_group,
    )
]
_log = logging.getLogger("arbres")


def application(site: Site, demo_student: str | None = None) -> FastAPI:
    """Only the demo names a `demo_student`, and so has a front door that lets anyone in."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.site, app.state.sign_ins = site, SignIns(site.course)
    app.state.uploads, app.state.claims, app.state.downloads = Uploads(site), Claims(), {}
    app.state.background, app.state.sheets = Background(site), students.Previewed()
    app.state.starts = starting.Starts()
    app.add_middleware(Guard)
    app.state.demo_student = demo_student
    for router in [front_door.router, *ROUTERS] if demo_student else ROUTERS:
        app.include_router(router)
    for kind in (Refusal, HTTPException, ClientDisconnect, ArbresError, OSError):
        app.add_exception_handler(kind, _refuse)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    status, said = _explained(request, error)
    if request.url.path.startswith("/api/") or TOKEN_HEADER in request.headers:
        response: Response = JSONResponse({"error": said}, status)
    else:
        response = page(request, "notice.html", status, said=said, is_error=True)
    if isinstance(error, Refusal) and error.wait:
        response.headers["Retry-After"] = str(error.wait)
    return response


def _explained(request: Request, error: Exception) -> tuple[int, str]:
    """Only the staff are told what is wrong with the course, which may name answers and paths."""
    words, visit = words_for(request), getattr(request.state, "visit", None)
    if isinstance(error, Refusal):
        return error.status, words(error.message)
    if isinstance(error, (HTTPException, ClientDisconnect)):
        status = getattr(error, "status_code", 400)
        return status, words("site.not-found" if status in (404, 405) else "site.bad-request")
    if visit and visit.link.role != "student":
        return status_of(error), str(error)
    _log.error("%s", error)
    return (
        (507, words("site.not-saved"))
        if isinstance(error, OSError) and request.method == "POST"
        else (503, words("site.unavailable"))
    )
