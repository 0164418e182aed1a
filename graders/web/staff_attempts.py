"""What the instructor does with a student's attempts: download one, choose one, or add one."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.concurrency import run_in_threadpool

from graders.intake.receive import receive
from graders.records.hand_ins import HandIns
from graders.web.attempts import file_of, upload_in
from graders.web.hand_in import Upload
from graders.web.instructor import noted
from graders.web.one_student import Case, Theirs
from graders.web.people import Instructor, InstructorPosting, Post

router = APIRouter(prefix="/course/{tp}/students/{student}")


@router.get("/file")
def download(visit: Instructor, case: Theirs, name: str = "", id: str = "") -> Response:
    """Without an `id`, from the attempt that counts."""
    hand_ins = HandIns(visit.course, case.tp)
    if not (attempt := hand_ins.find(case.student, id) if id else case.counted(case.standing)):
        raise HTTPException(404)
    return file_of(attempt, name, f"{case.student}-")


@router.post("/counted")
def choose(post: InstructorPosting, case: Theirs) -> Response:
    with post.course.locked():
        HandIns(post.course, case.tp).choose(case.student, post.text("id") or None, post.id)
    post.site.note_change()
    post.site.dispatcher.record(case.tp, case.student)
    return case.back()


@router.post("/notebook")
async def replace_notebook(post: InstructorPosting, case: Theirs) -> Response:
    async with upload_in(post) as upload:
        await run_in_threadpool(_replace, post, case, upload)
    return case.back()


def _replace(post: Post, case: Case, upload: Upload) -> None:
    """The mended notebook takes the time of the hand-in that it replaces, which is kept."""
    course, student = post.course, case.student
    own = post.request.app.state.counter.recognised(case.released, upload).file
    counted = case.counted(case.standing)
    paths = counted.paths if counted else {}
    files = {name: paths[name] for name in case.released.notebooks if name in paths}
    time = counted.time if counted else None
    id = receive(course, case.tp, student, files | {own: upload.path}, time)
    noted(post, case.tp, student, "handed in a notebook for the student")
    if (hand_ins := HandIns(course, case.tp)).chosen(student):
        with course.locked():
            hand_ins.choose(student, id, post.id)
    post.site.dispatcher.record(case.tp, student)
