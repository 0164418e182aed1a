"""Showing, exporting and revoking links. No token is ever in an address or in the log."""

from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from graders.actions.enrolling import address_of, links_csv
from graders.store.events import log_lastingly
from graders.store.folders import short_digest
from graders.store.links import Link, drop_links, issue_links, link_for, read_links
from graders.store.registered import roster, students_of
from graders.web.pages import file, go_to, page
from graders.web.people import Instructor, InstructorPosting, Visit, sign_in

router = APIRouter(prefix="/course/-")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def go_to_link(id: str, role: str, **more: str) -> Response:
    return RedirectResponse(f"/course/-/link?{urlencode({'id': id, 'role': role, **more})}", 303)


def _origin(visit: Visit) -> str:
    """The address that the instructor came by, unless it is local and the course knows a better."""
    here, stored = str(visit.request.base_url).rstrip("/"), read_links(visit.course).url
    return stored if stored and _is_local(here) and not _is_local(stored) else here


def _is_local(origin: str) -> bool:
    return urlsplit(origin).hostname in _THIS_MACHINE


def _find(visit: Visit, id: str, role: str) -> Link | None:
    """A student who has no link yet, as one who came with a collected zip, is given one."""
    found = next((k for k in read_links(visit.course).links if (k.id, k.role) == (id, role)), None)
    if not found and role == "student" and id in students_of(visit.course):
        return link_for(visit.course, id, "student")
    return found


def _link_page(visit: Visit, template: str, id: str, role: str, **values: object) -> Response:
    if not (link := _find(visit, id, role)):
        raise HTTPException(404)
    names = roster(visit.course, [id]) if role == "student" else {}
    name, email = names.get(id, (id, ""))
    return page(
        visit.request,
        template,
        who={"id": id, "role": role, "name": name, "email": email, "is_you": link == visit.link},
        address=address_of(link, origin := _origin(visit)),
        is_local=_is_local(origin),
        version=short_digest(link.token),
        **values,
    )


@router.get("/link")
def show_link(visit: Instructor, id: str = "", role: str = "", renewed: str = "") -> Response:
    return _link_page(visit, "running/link.html", id, role, renewed=renewed)


@router.get("/link/revoke")
def ask_to_revoke(visit: Instructor, id: str = "", role: str = "") -> Response:
    return _link_page(visit, "running/revoke.html", id, role)


@router.post("/link/revoke")
def revoke(post: InstructorPosting) -> Response:
    """Only the link that the page showed is revoked, so a second click spares its replacement."""
    course, id, role = post.course, post.text("id"), post.text("role")
    with course.lock("keys"):
        link, new = _find(post, id, role), None
        is_shown = link and short_digest(link.token) == post.text("version")
        if link and is_shown:
            drop_links(course, [id], [link.role])
            if link.role == "student" or link == post.link:
                new = link_for(course, id, link.role)
    if is_shown:
        log_lastingly(course, post.id, f"revoked the link of the {role} {id}")
    if not _find(post, id, role):
        return go_to("course", "-", "students")
    response = go_to_link(id, role, renewed="yes")
    if new and link == post.link:
        sign_in(post.request, response, new)
    return response


@router.get("/links.csv")
def export_links(visit: Instructor) -> Response:
    return file("links.csv", links_csv(visit.course, issue_links(visit.course), _origin(visit)))
