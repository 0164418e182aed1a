"""The three addresses that an LMS is given."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse

from graders.course.folder import Course
from graders.store.links import Link
from graders.store.registered import find_registered
from graders.web import student
from graders.web.lti.accounts import admit
from graders.web.lti.activities import note_activity
from graders.web.lti.deliveries import forget_refusals
from graders.web.lti.handshake import Handshakes, forget_login, platform_meant, refused
from graders.web.lti.platforms import Platform, platforms_of
from graders.web.lti.registration import public_key, public_keys
from graders.web.pages import go_to, page, url
from graders.web.people import LONGEST_SIGN_IN, sign_in
from graders.web.refusals import Refusal

router = APIRouter(prefix="/lti")
_STAFF_SECONDS = 24 * 3600
"""The LMS does not tell us when someone leaves the staff, so it vouches for them again each day."""
_FRAMES = ("iframe", "frame", "object", "embed")
_HANDSHAKES = Handshakes()
_LAUNCHES = ThreadPoolExecutor(4)
"""Threads of their own, so that a slow LMS keeps no other request waiting."""


async def _platforms(request: Request) -> list[Platform]:
    if not (platforms := platforms_of(request.app.state.site.course)):
        raise Refusal(404, "site.lms-not-connected")
    return platforms


Platforms = Annotated[list[Platform], Depends(_platforms)]


async def _fields(request: Request) -> dict[str, str]:
    if request.method == "GET":
        return dict(request.query_params)
    async with request.form(max_files=0, max_fields=50) as form:
        return {name: str(value) for name, value in form.items()}


@router.get("/keys")
def keys(request: Request, _: Platforms, format: str = "") -> Response:
    course = request.app.state.site.course
    if format == "pem":
        return PlainTextResponse(public_key(course))
    return JSONResponse(public_keys(course))


@router.api_route("/login", methods=["GET", "POST"])
async def login(request: Request, platforms: Platforms) -> Response:
    """In a frame, where browsers keep no cookie of ours, it offers the same login in a window."""
    fields = await _fields(request)
    if request.headers.get("Sec-Fetch-Dest") in _FRAMES:
        platform_meant(platforms, fields)
        return page(request, "framed.html", address=f"/lti/login?{urlencode(fields)}")
    back = str(request.url.replace(path="/lti/launch", query=""))
    return _HANDSHAKES.begin(platforms, fields, back)


@router.post("/launch")
async def launch(request: Request, platforms: Platforms) -> Response:
    fields = await _fields(request)
    return await asyncio.wrap_future(_LAUNCHES.submit(_enter, request, platforms, fields))


def _enter(request: Request, platforms: list[Platform], fields: dict[str, str]) -> Response:
    platform, claims = _HANDSHAKES.finish(platforms, fields, request.cookies)
    site, tp = request.app.state.site, claims.assignment
    if tp not in (assignments := site.course.assignments()) and (tp or not assignments):
        why = f"the activity names {tp!r}, and the course has {assignments}"
        raise refused(404, "site.lms-unknown-tp", why, tp=tp)
    note_activity(site.course, platform, claims)
    if link := admit(site.course, claims):
        response = _landing(site.course, link, tp)
        seconds = LONGEST_SIGN_IN if link.role == "student" else _STAFF_SECONDS
        sign_in(request, response, link, seconds)
        forget_refusals(site.course, claims)
    else:
        response = student.preview(request)
    forget_login(response, fields["state"])
    return response


def _landing(course: Course, link: Link, tp: str) -> Response:
    if link.role == "student" and tp:
        return RedirectResponse(f"/#{url(tp)[1:]}", 303)
    if link.role == "instructor" and find_registered(course, tp):
        return go_to("course", tp)
    return go_to()
