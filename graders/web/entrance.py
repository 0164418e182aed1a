"""Coming in by a link, and leaving."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response

from graders.web import student
from graders.web.pages import go_to, page
from graders.web.people import COOKIE, Anyone, AnyonePosting, sign_in
from graders.web.refusals import Refusal

router = APIRouter()
LINK = "link"
_SCRIPT = files("graders.web").joinpath("templates/site.js").read_bytes()


@router.get(f"/{LINK}/{{token}}")
def enter(request: Request, token: str) -> Response:
    if not (link := request.app.state.sign_ins.by_token(token)):
        raise Refusal(401, "site.unknown-link")
    sign_in(request, response := go_to(), link)
    return response


@router.get("/")
def home(visit: Anyone) -> Response:
    if visit.link.role == "student":
        return student.home(visit)
    return go_to("course" if visit.link.role == "instructor" else "marking")


@router.post("/leave")
def leave(post: AnyonePosting) -> Response:
    post.request.app.state.sign_ins.sign_out(post.request.cookies[COOKIE])
    post.request.state.visit = None
    response = page(
        post.request, "notice.html", said=post.course.words("site.left"), is_error=False
    )
    response.delete_cookie(COOKIE)
    return response


@router.get("/site.js")
async def script() -> Response:
    return Response(_SCRIPT, media_type="text/javascript")
