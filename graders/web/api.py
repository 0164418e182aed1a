"""Handing in from a program."""

from fastapi import APIRouter, Request

from graders.web.hand_in import on_disk
from graders.web.own_work import own_work
from graders.web.people import StudentProgram

router = APIRouter(prefix="/api")


@router.post("/{tp}/attempts")
async def hand_in(visit: StudentProgram, request: Request, tp: str) -> dict[str, str]:
    counter = request.app.state.counter
    counter.count_upload(visit.id)
    async with on_disk(f"{tp}.ipynb", request.stream()) as upload:
        receipt = await counter.take(tp, visit.id, upload)
    warning = {"warning": visit.course.words(receipt.warning)} if receipt.warning else {}
    return {"id": receipt.id} | warning


@router.get("/{tp}/attempts/{id}")
def attempt(visit: StudentProgram, tp: str, id: str) -> dict[str, str | float | None]:
    work = own_work(visit, tp)
    if not (result := (work.final if work.standing else work.early)(work.attempt(id))):
        return {"status": "waiting", "score": None}
    return {"status": "needs_review" if result.cause else "graded", "score": result.score}
