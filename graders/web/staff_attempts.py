"""What the instructor does with a student's attempts: download one, choose one, or add one."""

import re
from collections.abc import Mapping
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.concurrency import run_in_threadpool

from graders.errors import ArbresError
from graders.intake.choices import choose, choose_variant
from graders.intake.receive import receive
from graders.records.history import History
from graders.store.facts import Submission
from graders.store.folders import file_digest
from graders.store.marks import Conflict
from graders.web.attempts import file_of, upload_in
from graders.web.instructor import noted
from graders.web.one_student import Case, Theirs, case_page
from graders.web.people import Instructor, InstructorPosting, Post
from graders.web.uploads import Upload

router = APIRouter(prefix="/course/{tp}/students/{student}")


@router.get("/file")
def download(visit: Instructor, case: Theirs, name: str = "", id: str = "") -> Response:
    """Without an `id`, from the attempt that counts."""
    history = case.history
    if not (attempt := history.as_sent(id) if id else case.counted(case.standing)):
        raise HTTPException(404)
    # Whoever mends this file may reload the page before handing it in, and miss a new submission.
    visit.request.app.state.downloads[visit.id, case.tp, case.student] = history.rows[-1].id
    return file_of(case.released, attempt, name, f"{case.student}-")


@router.post("/counted")
def count(post: InstructorPosting, case: Theirs) -> Response:
    with case.released.inbox.lock(case.student):
        if post.text("latest") not in ("", *(each.id for each in case.history.rows[-1:])):
            said = "Not chosen: a newer submission has come since you looked. Look at it first."
            return case_page(post, case, {}, {"counted": Conflict(said)})
        chosen = case.history.chosen or ""
        if "chosen" in post.form and chosen not in (post.text("chosen"), post.text("id")):
            said = "Not changed: another choice has been made since you looked. Look at it first."
            return case_page(post, case, {}, {"counted": Conflict(said)})
        choose(post.course, case.tp, case.student, post.text("id") or None, post.id)
    post.site.dispatcher.record(case.tp, case.student)
    return case.back()


@router.post("/variant")
def change_variant(post: InstructorPosting, case: Theirs) -> Response:
    if not re.fullmatch("[0-9]{1,4}", number := post.text("number")):
        raise HTTPException(400)
    try:
        choose_variant(post.course, case.tp, case.student, post.text("id"), int(number), post.id)
    except ArbresError as error:
        return case_page(post, case, {}, {"counted": error})
    post.site.dispatcher.record(case.tp, case.student)
    return case.back()


@router.post("/notebook")
async def replace_notebook(post: InstructorPosting, case: Theirs) -> Response:
    async with upload_in(post) as upload:
        try:
            await run_in_threadpool(_replace, post, case, upload)
        except ArbresError as error:
            return await run_in_threadpool(case_page, post, case, {}, {"notebook": error})
    return case.back()


def _replace(post: Post, case: Case, upload: Upload) -> None:
    """The mended notebook takes the time of the submission that it replaces, which is kept. It
    settles which work is theirs, if that was in doubt."""
    course, student, inbox = post.course, case.student, case.released.inbox
    own = post.request.app.state.uploads.recognised(case.released, upload, {}).files
    with inbox.lock(student):
        history, counted = case.history, case.counted(standing := case.standing)
        is_same = counted and all(counted.files.get(n) == file_digest(p) for n, p in own.items())
        if is_same and not standing.is_held:
            return  # a double click
        _require_nothing_newer(post, case, history)
        id = counted.id if counted and is_same else _receive(post, case, own, counted)
        if history.chosen or standing.is_held:
            choose(course, case.tp, student, id, post.id)
    post.site.dispatcher.record(case.tp, student)


def _receive(post: Post, case: Case, own: Mapping[str, Path], counted: Submission | None) -> str:
    released, time = case.released, counted.time if counted else None
    kept = {*released.notebooks, *released.to_hand_in} - {*own}
    files = {n: released.inbox.path(counted, n) for n in kept if counted and n in counted.files}
    id = receive(post.course, case.tp, case.student, {**files, **own}, time, route="staff")
    noted(post, case.tp, case.student, "handed in a notebook for the student")
    return id


def _require_nothing_newer(post: Post, case: Case, history: History) -> None:
    """It is refused once: the page that says so shows the newer submission."""
    latest = history.rows[-1] if history.rows else None
    downloaded = post.request.app.state.downloads.pop((post.id, case.tp, case.student), None)
    seen = {downloaded, post.text("latest") if "latest" in post.form else None} - {None}
    if latest and seen - {latest.id}:
        when = f", of {post.course.local_time(latest.time)}," if latest.time else ""
        raise Conflict(
            f"Not handed in: a newer submission{when} has come since you looked, and your notebook "
            "would replace it. Look at it first. To replace it all the same, hand yours in again."
        )
