"""A student's attempts: handing one in, its page, and its files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib.resources import files

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import UploadFile

from graders.errors import ArbresError
from graders.kit.messages import Message
from graders.records.standing import Standing
from graders.store.facts import Submission
from graders.store.results import Result
from graders.web.dispatcher import Run
from graders.web.early import Early
from graders.web.own_work import OwnWork, own_work
from graders.web.pages import go_to, page, saved_file
from graders.web.people import Post, Student, StudentPosting
from graders.web.refusals import Refusal
from graders.web.released import Released
from graders.web.uploads import Upload, on_disk

router = APIRouter(prefix="/tp")
_SCRIPT = files("graders.web").joinpath("templates/upload.js").read_bytes()


@asynccontextmanager
async def upload_in(post: Post) -> AsyncIterator[Upload]:
    sent = [each for each in post.form.getlist("notebook") if isinstance(each, UploadFile)]

    async def chunks(file: UploadFile) -> AsyncIterator[bytes]:
        while chunk := await file.read(2**18):
            yield chunk

    async with on_disk([((file.filename or "")[-100:], chunks(file)) for file in sent]) as upload:
        yield upload


@router.get("/upload.js")
async def script(visit: Student) -> Response:
    return Response(_SCRIPT, media_type="text/javascript")


async def _count_upload(visit: Student, request: Request) -> None:
    request.app.state.uploads.count_upload(visit.id)


async def _count_preview(visit: Student, request: Request) -> None:
    request.app.state.uploads.count_upload(visit.id, "preview")


@router.post("/{tp}/attempts", dependencies=[Depends(_count_upload)])
async def hand_in(post: StudentPosting, tp: str) -> Response:
    async with upload_in(post) as upload:
        receipt = await post.request.app.state.uploads.take(tp, post.id, upload)
    return go_to("tp", tp, "attempts", receipt.id)


@router.post("/{tp}/preview", dependencies=[Depends(_count_preview)])
async def preview(post: StudentPosting, tp: str) -> dict[str, str]:
    """What to point out about a file that is chosen, and not yet handed in."""
    try:
        async with upload_in(post) as upload:
            warning = await post.request.app.state.uploads.look_at(tp, post.id, upload)
    except Refusal as refusal:
        warning = refusal.message
    return {"warning": post.course.words(warning) if warning else ""}


@dataclass(frozen=True)
class Told:
    """What an attempt's page says beside its receipt. By default, nothing is known."""

    standing: Standing | None = None
    counts: bool | None = None
    lateness: list[Message] = field(default_factory=list)
    final: Result | None = None
    early: Early | None = None
    is_delayed: bool = True


def _told(work: OwnWork, attempt: Submission) -> Told:
    counts = None if work.counted is None else work.counted == attempt.id
    run: Run = "final" if work.standing else "practice"
    return Told(
        work.standing,
        counts,
        list(work.deadline.remarks_on(attempt, counts)),
        work.final(attempt) if work.standing else None,
        None if work.standing or work.shows_only_receipts else work.early(attempt),
        work.site.dispatcher.is_stopped(run, work.tp),
    )


@router.get("/{tp}/attempts/{id}")
def attempt(visit: Student, tp: str, id: str) -> Response:
    with own_work(visit.site, visit.id, tp) as work:
        attempt = work.attempt(id)
        try:
            told = _told(work, attempt)
        except ArbresError:  # the instructor is told; the student still needs their receipt
            told = Told()
        return page(visit.request, "attempt.html", work=work, attempt=attempt, **vars(told))


@router.get("/{tp}/attempts/{id}/ready")
def is_ready(visit: Student, tp: str, id: str) -> bool:
    with own_work(visit.site, visit.id, tp) as work:
        return work.result(work.attempt(id)) is not None


@router.get("/{tp}/attempts/{id}/file")
def download(visit: Student, tp: str, id: str, name: str = "") -> Response:
    with own_work(visit.site, visit.id, tp) as work:
        attempt = work.attempt(id)
    work.give_paper(visit.browser)
    return file_of(work.released, attempt, name)


def file_of(released: Released, attempt: Submission, name: str, prefix: str = "") -> Response:
    """Without a `name`, its first notebook."""
    name = name or next((own for own in attempt.names if own.endswith(".ipynb")), "")
    if name not in attempt.names:
        raise Refusal(404, "site.not-found")
    return saved_file(prefix + name.rpartition("/")[2], released.inbox.path(attempt, name))
