"""Handing in from a program."""

from fastapi import APIRouter, Request

from graders.web.own_work import own_work
from graders.web.people import StudentProgram
from graders.web.uploads import on_disk

router = APIRouter(prefix="/api")


@router.post("/{tp}/attempts")
async def hand_in(visit: StudentProgram, request: Request, tp: str) -> dict[str, str]:
    uploads = request.app.state.uploads
    uploads.count_upload(visit.id)
    async with on_disk([(f"{tp}.ipynb", request.stream())]) as upload:
        receipt = await uploads.take(tp, visit.id, upload)
    warning = {"warning": visit.course.words(receipt.warning)} if receipt.warning else {}
    return {"id": receipt.id} | warning


@router.get("/{tp}/attempts/{id}")
def attempt(visit: StudentProgram, tp: str, id: str) -> dict[str, str | float | None]:
    with own_work(visit.site, visit.id, tp) as work:
        result = work.result(work.attempt(id))
    if not result:
        return {"status": "waiting", "score": None}
    return {"status": "needs_review" if result.cause else "graded", "score": result.score}
