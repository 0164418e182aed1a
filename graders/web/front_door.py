"""The demo's first page, which lets anyone on this machine in under any role.

`arbres serve` never has these routes.
"""

from fastapi import APIRouter, HTTPException, Request, Response

from graders.store.links import read_links
from graders.web import entrance
from graders.web.pages import page, url
from graders.web.people import COOKIE, Visit

router = APIRouter()
_THIS_MACHINE = ("127.0.0.1", "localhost")


def _is_local(request: Request) -> bool:
    """A proxy, or a site whose name is made to lead here, also connects from this machine."""
    is_relayed = any("forwarded" in name or name == "x-real-ip" for name in request.headers)
    host = request.headers.get("host", "").partition(":")[0]
    client = request.client.host if request.client else ""
    return host in _THIS_MACHINE and client in _THIS_MACHINE and not is_relayed


@router.get("/demo")
def front_door(request: Request) -> Response:
    if not _is_local(request):
        raise HTTPException(404)
    state = request.app.state
    doors = {
        link.role: url(entrance.LINK, link.token)
        for link in reversed(read_links(state.site.course).links)
        if link.role != "student" or link.id == state.demo_student
    }
    return page(request, "front_door.html", doors=doors, has_front_door=False)


@router.get("/")
def home(request: Request) -> Response:
    if not (link := request.app.state.sign_ins.by_cookie(request.cookies.get(COOKIE, ""))):
        return front_door(request)
    request.state.visit = visit = Visit(request, link, "")
    return entrance.home(visit)
