"""Starting an exam, and its clock."""

import hmac
import unicodedata
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec import Struct
from sqlalchemy import Connection

from graders.records.windows import Window, window_of
from graders.store.facts import event
from graders.store.ledger import add
from graders.store.variants import deal
from graders.web.bodies import json_body
from graders.web.exams.gate import why_withheld
from graders.web.own_work import OwnWork, own_work
from graders.web.pages import go_to, page
from graders.web.people import Student, StudentPosting, StudentScript, Visit
from graders.web.rates import Rate
from graders.web.refusals import Refusal

router = APIRouter()
GUESSES = 5
"""The wrong codes that a student may give in a minute."""
_LONGEST_TYPED, _AT_ONCE = 2000, 50
_guesses = Rate(GUESSES, "exam.too-many-guesses")


class Start(Struct):
    code: str | int | None = None


def _plain(code: str) -> bytes:
    """A code is read from a board, so neither case, accents nor spaces count."""
    letters = unicodedata.normalize("NFKD", "".join(code.split()).casefold())
    return "".join(c for c in letters if not unicodedata.combining(c)).encode(errors="replace")


@dataclass(eq=False)
class _Asked:
    visit: Visit
    code: str
    outcome: Window | Refusal | None = None


class Starts:
    """Those that are asked for together are made together, with one look at the ledger."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[_Asked]] = defaultdict(deque)

    async def start(self, visit: Visit, tp: str, code: str) -> Window:
        waiting = self._waiting[visit.site.released(tp).name]
        waiting.append(asked := _Asked(visit, code[:_LONGEST_TYPED]))

        def start_some(_: Connection) -> None:
            while not asked.outcome and waiting:
                _start_all([waiting.popleft() for _ in range(min(len(waiting), _AT_ONCE))], tp)

        try:
            await visit.site.writes.add(start_some)
        finally:
            with suppress(ValueError):  # no clock may start for a request that has failed
                waiting.remove(asked)
        if not isinstance(asked.outcome, Window):
            raise asked.outcome or Refusal(503, "site.unavailable")
        return asked.outcome


def _start_all(some: list[_Asked], tp: str) -> None:
    """Asked twice, a student starts one clock."""
    site, students = some[0].visit.site, sorted({each.visit.id for each in some})
    window, events = window_of(site.course, tp, students), {}
    for each in some:
        student, browser = each.visit.id, each.visit.browser
        each.outcome = _refusal(window, tp, student, each.code)
        if not (each.outcome or window.sitting(student) or student in events):
            data = {
                "dates": window.deadlines.dates_of(student),
                "section": window.deadlines.section_of(student),
                "partners": window.partners_of(student),
            }
            said = "started" if browser else "started, from a program"
            events[student] = event("start", tp, student, student, said, browser=browser, **data)
    if events:
        add(site.course, [*events.values()])
        if site.released(tp).variants:
            deal(site.course, tp, events)
        window = site.windows.read(tp, students)
    for each in some:
        each.outcome = each.outcome or window


def _refusal(window: Window, tp: str, student: str, code: str) -> Refusal | None:
    if not window.settings.is_listed:
        return Refusal(404, "site.not-found")
    if not window.settings.is_exam:
        return Refusal(400, "exam.no-exam")
    if window.takes_from(student):
        return None
    if not window.lets_start(student):
        return Refusal(403, why_withheld(window, student))
    if refusal := _guesses.refusal((tp, student)):
        return refusal
    wanted = window.settings.code_of(window.deadlines.section_of(student))
    if wanted and not hmac.compare_digest(_plain(code), _plain(wanted)):
        _guesses.count((tp, student))
        return Refusal(403, "exam.wrong-code")
    return None


async def _started(visit: Visit, tp: str, code: str) -> Window:
    starts: Starts = visit.request.app.state.starts
    return await starts.start(visit, tp, code)


def clock_of(window: Window, student: str) -> dict[str, float | str]:
    """By the server's clock. It is empty unless the student has started an exam."""
    if not (sitting := window.sitting(student)) or window.shows_feedback(student):
        return {}
    left = max(0, (sitting.bell - window.now).total_seconds())
    return {"ends": sitting.bell.isoformat(), "seconds_left": left}


@router.post("/api/{tp}/start")
async def start(visit: StudentScript, request: Request, tp: str) -> dict[str, float | str]:
    code = (await json_body(request, Start)).code
    return clock_of(await _started(visit, tp, "" if code is None else str(code)), visit.id)


@router.post("/tp/{tp}/start")
async def start_in_page(post: StudentPosting, tp: str) -> Response:
    def refused(refusal: Refusal) -> Response:
        with own_work(post.site, post.id, tp) as work:
            return door(post, work, refusal)

    try:
        await _started(post, tp, post.text("code"))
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
