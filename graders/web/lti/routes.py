"""The three addresses that an LMS is given."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from graders.store.registered import find_registered
from graders.web.lti.accounts import admit
from graders.web.lti.deliveries import note_activity
from graders.web.lti.handshake import Handshakes, forget_login, refused
from graders.web.lti.platforms import Platform, platforms_of
from graders.web.lti.registration import public_keys
from graders.web.pages import go_to, url
from graders.web.people import LONGEST_SIGN_IN, sign_in

router = APIRouter(prefix="/lti")
_STAFF_SECONDS = 24 * 3600
"""The LMS does not tell us when someone leaves the staff, so it vouches for them again each day."""
_HANDSHAKES = Handshakes()
_LAUNCHES = ThreadPoolExecutor(4)
"""Threads of their own, so that a slow LMS keeps no other request waiting."""


async def _platforms(request: Request) -> list[Platform]:
    if not (platforms := platforms_of(request.app.state.site.course)):
        raise HTTPException(404)
    return platforms


Platforms = Annotated[list[Platform], Depends(_platforms)]


async def _fields(request: Request) -> dict[str, str]:
    if request.method == "GET":
        return dict(request.query_params)
    async with request.form(max_files=0, max_fields=50) as form:
        return {name: str(value) for name, value in form.items()}


@router.get("/keys")
def keys(request: Request, _: Platforms) -> Response:
    return JSONResponse(public_keys(request.app.state.site.course))


@router.api_route("/login", methods=["GET", "POST"])
async def login(request: Request, platforms: Platforms) -> Response:
    back = str(request.url.replace(path="/lti/launch", query=""))
    return _HANDSHAKES.begin(platforms, await _fields(request), back)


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
    link = admit(site.course, claims)
    note_activity(site.course, platform, claims)
    if link.role == "student" and tp:
        response: Response = RedirectResponse(f"/#{url(tp)[1:]}", 303)
    elif link.role == "instructor" and find_registered(site.course, tp):
        response = go_to("course", tp)
    else:
        response = go_to()
    sign_in(request, response, link, LONGEST_SIGN_IN if link.role == "student" else _STAFF_SECONDS)
    forget_login(response, fields["state"])
    return response
