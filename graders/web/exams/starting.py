"""Starting an exam, and its clock."""

import hmac
import unicodedata
from functools import partial

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec import Struct
from sqlalchemy import Connection

from graders.records.windows import Window, window_of
from graders.store.facts import event
from graders.store.ledger import add
from graders.store.variants import deal
from graders.web.exams.gate import why_withheld
from graders.web.own_work import OwnWork, own_work
from graders.web.pages import go_to, page
from graders.web.people import Student, StudentPosting, StudentScript, Visit
from graders.web.rates import Rate
from graders.web.refusals import Refusal

router = APIRouter()
GUESSES = 5
"""The wrong codes that a student may give in a minute."""
_LONGEST_REQUEST = 2000
_guesses = Rate(GUESSES, "exam.too-many-guesses")


class Start(Struct):
    code: str | int | None = None


def _plain(code: str) -> bytes:
    """A code is read from a board, so neither case, accents nor spaces count."""
    letters = unicodedata.normalize("NFKD", "".join(code.split()).casefold())
    return "".join(c for c in letters if not unicodedata.combining(c)).encode(errors="replace")


def _start(visit: Visit, tp: str, code: str, db: Connection) -> Window | Refusal:
    """Asked twice, it starts one clock. A refusal is returned, as others share the transaction."""
    window, student = window_of(visit.course, tp, [visit.id]), visit.id
    if not (window.settings.is_listed and window.settings.is_exam):
        return (
            Refusal(400, "exam.no-exam")
            if window.settings.is_listed
            else Refusal(404, "site.not-found")
        )
    if window.takes_from(student):
        return window
    if not window.lets_start(student):
        return Refusal(403, why_withheld(window, student))
    if refusal := _guesses.refusal((tp, student)):
        return refusal
    wanted = window.settings.code_of(window.deadlines.section_of(student))
    if wanted and not hmac.compare_digest(_plain(code), _plain(wanted)):
        _guesses.count((tp, student))
        return Refusal(403, "exam.wrong-code")
    said = "started" if visit.browser else "started, from a program"
    data = {"browser": visit.browser, "dates": window.deadlines.dates_of(student)}
    data["partners"] = window.partners_of(student)
    add(visit.course, [event("start", tp, student, student, said, **data)])
    if visit.site.released(tp).variants:  # here, it shares the transaction of the other starts
        deal(visit.course, tp, [student])
    return visit.site.windows.of(tp, student)


async def _started(visit: Visit, tp: str, code: str) -> Window:
    visit.site.released(tp)
    if isinstance(
        outcome := await visit.site.writes.add(partial(_start, visit, tp, code)), Refusal
    ):
        raise outcome
    return outcome


def clock_of(window: Window, student: str) -> dict[str, float | str]:
    """By the server's clock. It is empty unless the student has started an exam."""
    if not (sitting := window.sitting(student)) or window.shows_feedback(student):
        return {}
    left = max(0, (sitting.bell - window.now).total_seconds())
    return {"ends": sitting.bell.isoformat(), "seconds_left": left}


@router.post("/api/{tp}/start")
async def start(visit: StudentScript, request: Request, tp: str) -> dict[str, float | str]:
    content = b""
    async for chunk in request.stream():
        if len(content := content + chunk) > _LONGEST_REQUEST:
            raise Refusal(400, "exam.wrong-code")
    try:
        code = msgspec.json.decode(content or b"{}", type=Start).code
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, "work.bad-request", why=str(error)[:200]) from error
    return clock_of(await _started(visit, tp, "" if code is None else str(code)), visit.id)


@router.post("/tp/{tp}/start")
async def start_in_page(post: StudentPosting, tp: str) -> Response:
    def refused(refusal: Refusal) -> Response:
        with own_work(post.site, post.id, tp) as work:
            return door(post, work, refusal)

    try:
        await _started(post, tp, post.text("code")[:_LONGEST_REQUEST])
    except Refusal as refusal:
        return await run_in_threadpool(refused, refusal)
    return go_to("tp", tp, "work")


def door(visit: Visit, work: OwnWork, refusal: Refusal | None = None) -> Response:
    """The page that stands in for the paper: before the start, and after the bell."""
    status = refusal.status if refusal else 200 if work.window.settings.is_exam else 403
    return page(
        visit.request, "exams/door.html", status, work=work, refusal=refusal and refusal.message
    )


@router.get("/tp/{tp}/bell")
async def has_news(visit: Student, tp: str, rung: bool = False) -> bool:
    """For the page after the bell: whether the draft is handed in, or the paper open again."""
    site, name = visit.site, visit.site.released(tp).name
    window = site.windows.latest(name, visit.id) or await site.in_turn(
        site.windows.of, name, visit.id
    )
    sitting = window.sitting(visit.id)
    return not sitting or sitting.is_rung != rung or window.takes_from(visit.id)
