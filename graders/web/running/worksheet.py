"""Filling in an LMS's worksheet. The page that answers holds the file, so nothing is kept here."""

import base64

from fastapi import APIRouter, Response

from graders.actions.worksheet import UPLOAD, WITHDRAWN, fill_in
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.events import log
from graders.store.ledger import writing
from graders.store.registered import registered
from graders.web.failures import status_of
from graders.web.pages import page
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.running.remedies import for_browser
from graders.web.running.sent_sheets import uploaded_sheet
from graders.web.running.titles import title_of

router = APIRouter(prefix="/course")


@router.get("/{tp}/worksheet")
def worksheet(visit: Instructor, tp: str) -> Response:
    return _form_page(visit, visit.site.released(tp).name, None)


def _form_page(visit: Visit, tp: str, refused: Exception | None) -> Response:
    return page(
        visit.request,
        "running/worksheet.html",
        status_of(refused) if refused else 200,
        tp=tp,
        title=title_of(visit.course, tp),
        refused=refused and for_browser(refused),
        typed=visit.form if isinstance(visit, Post) else {},
    )


@router.post("/{tp}/worksheet")
def fill_worksheet(post: InstructorPosting, tp: str) -> Response:
    name, said, files = post.site.released(tp).name, list[str](), list[bytes]()
    try:
        course = Course.open(post.site.folder)  # the site's is the last that could be opened
        sheet, column = uploaded_sheet(post), post.text("column") or name
        with course.locked():
            done = fill_in(course, name, sheet, column, lambda f, _: files.append(f), said.append)
    except ArbresError as error:
        return _form_page(post, name, error)
    with writing(course) as db:
        log(db, post.id, name, "", f"filled in a {sheet.kind.title()} worksheet")
    untimed = sum(bool(s.result and s.result.submitted_at is None) for s in done.everyone)
    return page(
        post.request,
        "running/filled.html",
        tp=name,
        title=title_of(course, name),
        done=done,
        content=base64.b64encode(files[0]).decode(),
        notes=[*map(for_browser, (*done.notes, *said))],
        untimed=untimed if registered(course, name).due else 0,
        upload=UPLOAD[sheet.kind],
        withdrawing=WITHDRAWN[sheet.kind],
        for_browser=for_browser,
    )
