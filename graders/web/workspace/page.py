"""The page on which an assignment is done, for a student or in the instructor's preview."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Response

from graders.errors import ArbresError
from graders.kit.messages import Message
from graders.store.facts import Submission
from graders.store.progress import progress_of
from graders.web.exams.starting import clock_of, door
from graders.web.own_group import partners_of
from graders.web.own_work import OwnWork, own_work
from graders.web.pages import file, page, url
from graders.web.people import Instructor, Student, Visit
from graders.web.refusals import Refusal
from graders.web.workspace.chapter import chapter_of
from graders.web.workspace.opened import Opened, opened_by
from graders.web.workspace.scripts import editor_style
from graders.workspace.unsent import first_with, unsent_files

router = APIRouter()


@dataclass
class Standing:
    """Where a student is with handing in."""

    work: OwnWork
    latest: Submission | None
    has_unsent: bool
    is_behind: bool
    """Whether the submission has work that came as a file, and that the draft may lack."""
    rules: list[Message] = field(default_factory=list)


@router.get("/tp/{tp}/work")
async def work(visit: Student, tp: str, notebook: str = "") -> Response:
    return await visit.site.in_turn(_own_page, visit, tp, notebook)


def _own_page(visit: Visit, tp: str, notebook: str) -> Response:
    with own_work(visit.site, visit.id, tp) as own:
        if not own.window.shows_paper(visit.id):
            return door(visit, own)
        opened = opened_by(visit, tp, notebook, own.window)
        return _page(opened, _standing(opened, own))


@router.get("/course/{tp}/preview")
def preview(visit: Instructor, tp: str, notebook: str = "") -> Response:
    return _page(opened_by(visit, tp, notebook), None)


def _standing(opened: Opened, work: OwnWork) -> Standing:
    with opened.drafts() as drafts:
        unsent, draft = unsent_files(opened.released.papers, drafts, work.history), opened.draft()
    sources = (
        (first_with(work.history, name), name, hashlib.sha256(content).hexdigest())
        for name, content in opened.paper.files_of(opened.paper.texts_of(draft)).items()
    )
    is_behind = any(s and not s.is_draft and s.files[n] != own for s, n, own in sources)
    standing = Standing(work, work.current, bool(unsent), is_behind and not work.has_loan)
    with suppress(ArbresError):  # the source is being edited
        standing.rules = list(work.deadline.rules())
    return standing


def _page(opened: Opened, standing: Standing | None) -> Response:
    paper, released = opened.paper, opened.released
    with opened.drafts() as drafts:
        draft, rows = drafts.read(paper.name), progress_of(drafts.db, opened.tp, opened.student)
    opened.visit.site.runs.expect(opened.tp, opened.student)
    here = (
        url("course", opened.tp, "preview") if opened.is_preview else url("tp", opened.tp, "work")
    )
    settings: dict[str, Any] = {
        "api": here if opened.is_preview else url("api", opened.tp),
        "notebook": paper.name,
        "token": opened.visit.form_token,
        "owner": [opened.student, opened.tp, paper.name],
        "release": paper.digest,
        "group": opened.group,
        "clock": clock_of(standing.work.window, opened.student) if standing else {},
        "originals": paper.originals,
        "draft": opened.told(draft),
        "states": {r.cell: [r.state, r.stamp] for r in rows if r.notebook == paper.name},
    }
    return page(
        opened.visit.request,
        "workspace.html",
        here=here,
        released=released,
        paper=paper,
        chapter=chapter_of(released, paper.name),
        texts=draft.texts,
        settings=settings,
        standing=standing,
        partners=partners_of(standing.work) if standing else [],
        editor_style=editor_style(),
    )


@router.get("/tp/{tp}/work/file")
def download(visit: Student, tp: str, notebook: str = "", name: str = "") -> Response:
    return _file(opened_by(visit, tp, notebook), name)


@router.get("/course/{tp}/preview/file")
def download_preview(visit: Instructor, tp: str, notebook: str = "", name: str = "") -> Response:
    return _file(opened_by(visit, tp, notebook), name)


def _file(opened: Opened, name: str) -> Response:
    files = opened.paper.files_of(opened.paper.texts_of(opened.draft()))
    if (name := name or f"{opened.paper.name}.ipynb") not in files:
        raise Refusal(404, "site.not-found")
    return file(name.rpartition("/")[2], files[name])
