"""An assignment's variants: their values, who has which, and a handout for each student."""

from fastapi import APIRouter, HTTPException, Response

from graders.authoring.handout import zipped
from graders.authoring.own_handouts import own_handouts
from graders.store.events import log
from graders.store.ledger import reading, writing
from graders.store.registered import roster
from graders.store.variants import seen_by
from graders.web.pages import file, page
from graders.web.people import Instructor, InstructorPosting

router = APIRouter(prefix="/course")


@router.get("/{tp}/variants")
def variants(visit: Instructor, tp: str) -> Response:
    if not (released := visit.site.released(tp)).variants:
        raise HTTPException(404)
    with reading(visit.course):
        seen, names = seen_by(visit.course, tp), roster(visit.course)
    holders: dict[int, list[tuple[str, str]]] = {}
    for student in sorted(seen):
        holders.setdefault(seen[student], []).append((student, names.get(student, [student])[0]))
    return page(
        visit.request,
        "running/variants.html",
        tp=tp,
        variants=[own.variant for own in released.variants],
        holders=holders,
        seen=len(seen),
        unseen=len(names.keys() - seen.keys()),
    )


@router.post("/{tp}/variants/handouts")
def handouts(post: InstructorPosting, tp: str) -> Response:
    files = own_handouts(post.course, post.site.released(tp).name)
    with writing(post.course) as db:
        log(db, post.id, tp, "", "downloaded a handout for each student")
    return file(f"{tp}-handouts.zip", zipped(files))
