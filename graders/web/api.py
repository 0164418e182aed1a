"""Handing in from a program."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from graders.records.desks import desk_of
from graders.web.early import early, result_of
from graders.web.people import StudentProgram
from graders.web.student import own_attempt

router = APIRouter(prefix="/api")


@router.post("/{tp}/attempts")
async def hand_in(visit: StudentProgram, request: Request, tp: str) -> dict[str, str]:
    counter = request.app.state.counter
    counter.count_upload(visit.id)
    content = await request.body()
    receipt = await run_in_threadpool(
        counter.take, tp, visit.id, f"{tp}.ipynb", content, datetime.now(UTC)
    )
    return {"id": receipt.id} | (
        {"warning": visit.course.words("site.blank")} if receipt.is_blank else {}
    )


@router.get("/{tp}/attempts/{id}")
def attempt(visit: StudentProgram, tp: str, id: str) -> dict[str, str | float | None]:
    job, _ = own_attempt(visit, tp, id)
    if not (result := result_of(visit.site, job)):
        return {"status": "waiting", "score": None}
    desk = desk_of(visit.course, tp)
    if desk.shows_feedback(visit.id):
        return {"status": result.status, "score": result.score}
    return {"status": result.status, "score": early(visit.site.released(tp), desk, result).score}
