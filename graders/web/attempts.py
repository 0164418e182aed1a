"""A student's attempts: handing one in, its page, and its files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import UploadFile

from graders.errors import ArbresError
from graders.records.hand_in import HandIn
from graders.web.dispatcher import Run
from graders.web.hand_in import Upload, on_disk
from graders.web.own_work import own_work
from graders.web.pages import go_to, page, saved_file
from graders.web.people import Post, Student, StudentPosting
from graders.web.refusals import Refusal

router = APIRouter(prefix="/tp")
_SCRIPT = files("graders.web").joinpath("templates/hand-in.js").read_bytes()


@asynccontextmanager
async def upload_in(post: Post) -> AsyncIterator[Upload]:
    if not isinstance(sent := post.form.get("notebook"), UploadFile):
        raise Refusal(400, "site.empty-file")

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await sent.read(2**18):
            yield chunk

    async with on_disk((sent.filename or "")[-100:], chunks()) as upload:
        yield upload


@router.get("/hand-in.js")
async def script(visit: Student) -> Response:
    return Response(_SCRIPT, media_type="text/javascript")


async def _count_hand_in(visit: Student, request: Request) -> None:
    request.app.state.counter.count_upload(visit.id)


async def _count_preview(visit: Student, request: Request) -> None:
    request.app.state.counter.count_upload(visit.id, "preview")


@router.post("/{tp}/attempts", dependencies=[Depends(_count_hand_in)])
async def hand_in(post: StudentPosting, tp: str) -> Response:
    async with upload_in(post) as upload:
        receipt = await post.request.app.state.counter.take(tp, post.id, upload)
    return go_to("tp", tp, "attempts", receipt.id)


@router.post("/{tp}/preview", dependencies=[Depends(_count_preview)])
async def preview(post: StudentPosting, tp: str) -> dict[str, str]:
    """What to point out about a file that is chosen, and not yet handed in."""
    try:
        async with upload_in(post) as upload:
            warning = await post.request.app.state.counter.look_at(tp, post.id, upload)
    except Refusal as refusal:
        warning = refusal.message
    return {"warning": post.course.words(warning) if warning else ""}


@router.get("/{tp}/attempts/{id}")
def attempt(visit: Student, tp: str, id: str) -> Response:
    work = own_work(visit, tp)
    attempt = work.attempt(id)
    try:
        counts = None if work.counted is None else work.counted == id
        run: Run = "final" if work.standing else "practice"
        told = {
            "standing": work.standing,
            "counts": counts,
            "lateness": list(work.deadline.remarks_on(attempt, counts)),
            "final": work.final(attempt) if work.standing else None,
            "early": None if work.standing else work.early(attempt),
            "is_delayed": visit.site.dispatcher.is_stopped(run, tp),
            "is_broken": False,
        }
    except ArbresError:  # the instructor is told; the student still needs their receipt
        unknown = ("standing", "counts", "lateness", "final", "early")
        told = {**dict.fromkeys(unknown), "is_delayed": True, "is_broken": True}
    return page(visit.request, "attempt.html", work=work, attempt=attempt, **told)


@router.get("/{tp}/attempts/{id}/ready")
def is_ready(visit: Student, tp: str, id: str) -> bool:
    work = own_work(visit, tp)
    return (work.final if work.standing else work.early)(work.attempt(id)) is not None


@router.get("/{tp}/attempts/{id}/file")
def download(visit: Student, tp: str, id: str, name: str = "") -> Response:
    return file_of(own_work(visit, tp).attempt(id), name)


def file_of(attempt: HandIn, name: str, prefix: str = "") -> Response:
    """Without a `name`, its first notebook."""
    name = name or next((own for own in attempt.paths if own.endswith(".ipynb")), "")
    if name not in attempt.paths:
        raise Refusal(404, "site.not-found")
    return saved_file(prefix + name.rpartition("/")[2], attempt.paths[name])
