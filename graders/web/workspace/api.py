"""What the workspace's page asks of the service. A student's program may ask the same."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from msgspec import Meta, Struct, structs
from sqlalchemy import Connection

from graders.records.history import history_of
from graders.reports.environment import LONGEST_CELL
from graders.reports.markup import typed_markdown
from graders.store import drafts as stored
from graders.store.drafts import Changes, Drafts, Stale, Texts, TooLarge
from graders.store.progress import note_progress
from graders.store.typists import note_typist
from graders.web.bodies import json_body
from graders.web.exams.gate import require_paper
from graders.web.exams.starting import clock_of
from graders.web.guard import MOST_MB
from graders.web.own_work import own_work
from graders.web.pages import url
from graders.web.rates import Rate
from graders.web.refusals import Refusal
from graders.web.uploads import on_disk
from graders.web.workspace.opened import Opened, OpenedByScript, opened_by_script, visit_of
from graders.workspace import paper as papers
from graders.workspace import runs
from graders.workspace.outputs import MOST_SLIDERS
from graders.workspace.unsent import unsent_files

T = TypeVar("T")
router = APIRouter()
PER_MINUTE = {"save": 240, "run": 600, "read": 240}
_RATES = {kind: Rate(most, "work.too-often") for kind, most in PER_MINUTE.items()}
_Short = Annotated[str, Meta(max_length=400)]


class Save(Struct):
    version: int
    cells: Annotated[dict[_Short, str | None], Meta(max_length=2 * stored.MOST_KEYS)]
    apart: bool = False
    """Whether the draft as it was must stay among the earlier versions."""


class Run(Struct):
    cell: _Short
    first: _Short | None = None
    """The first cell whose outputs the page wants."""
    version: int | None = None
    sliders: Annotated[list[int], Meta(max_length=MOST_SLIDERS)] = []
    stamps: dict[str, Annotated[str, Meta(pattern=r"^\w{0,32}$")]] = {}


class HandIn(Struct):
    version: int | None = None


class Text(Struct):
    text: str


def _route(method: str, path: str) -> Callable[[T], T]:
    """For students, and again for the instructor's preview."""

    def added(function: Any) -> Any:
        for prefix in ("/api/{tp}", "/course/{tp}/preview"):
            router.add_api_route(prefix + path, function, methods=[method], response_model=None)
        return function

    return added


async def _body(opened: Opened, kind: type[T], rate: str) -> T:
    _RATES[rate].count(opened.student)
    return await json_body(opened.visit.request, kind, MOST_MB if kind is Save else 1)


def _require_same_release(opened: Opened) -> None:
    """A page must not run or hand in anything but what it shows."""
    if opened.is_outdated:
        raise Refusal(412, "work.released-again")


def _news(opened: Opened) -> dict[str, bool]:
    """A page that is left open must not go on showing numbers, or partners, that have changed."""
    news = {"is_outdated": opened.is_outdated, "has_new_group": opened.has_new_group}
    return {name: True for name, is_so in news.items() if is_so}


async def _conflict(opened: Opened) -> Response:
    if opened.window:
        window = await run_in_threadpool(opened.visit.site.windows.of, opened.tp, opened.student)
        require_paper(window, opened.student)
    draft, said = await run_in_threadpool(opened.draft), opened.released.course.words("work.stale")
    return JSONResponse({"error": said, **opened.told(draft), **_news(opened)}, 409)


@_route("GET", "/draft")
def draft(opened: OpenedByScript) -> dict[str, Any]:
    _RATES["read"].count(opened.student)
    opened.visit.site.runs.expect(opened.tp, opened.student)
    return opened.told(opened.draft()) | _news(opened) | _upload_news(opened)


def _upload_news(opened: Opened) -> dict[str, bool]:
    """In an exam, a page must tell of a file from another tab, which the bell could replace."""
    is_page = "release" in opened.visit.request.query_params
    if not (is_page and opened.window and opened.window.sitting(opened.student)):
        return {}
    current = history_of(opened.released.course, opened.tp, opened.student).current
    return {"has_uploaded": bool(current and current.route == "upload")}


@_route("PUT", "/draft")
async def save(request: Request, tp: str, notebook: str = "") -> Response:
    """It is dated by its last byte."""
    site = visit_of(request).site
    await request.body()
    with site.ringer.saving() as received:
        return await _saved(await opened_by_script(request, tp, notebook), received)


async def _saved(opened: Opened, received: datetime) -> Response:
    asked, paper = await _body(opened, Save, "save"), opened.paper
    changes = {key: _checked(paper, key, text) for key, text in asked.cells.items()}
    write = partial(_save, opened, asked, changes, received)
    try:
        version, is_late = await opened.visit.site.writes.add(write)
    except Stale:
        return await _conflict(opened)
    except TooLarge:
        raise Refusal(
            413, "work.draft-too-large", mb=stored.MOST_MB, most=stored.MOST_KEYS
        ) from None
    if is_late:
        said = opened.released.course.words("exam.kept-apart")
        return JSONResponse({"error": said, "version": version, "is_kept_apart": True}, 403)
    return JSONResponse({"version": version} | _news(opened))


def _save(
    opened: Opened, asked: Save, changes: Changes, received: datetime, db: Connection
) -> tuple[int, bool]:
    """Returns the new version, and whether it came after the bell. Such a save is never refused as
    stale, since the student can no longer be shown the draft."""
    paper, student = opened.paper, opened.student
    window = opened.window and opened.visit.site.windows.of(opened.tp, student)
    sitting = window.sitting(student) if window else None
    time = datetime.now(UTC) if sitting and sitting.is_rung else received
    drafts = Drafts(db, opened.tp, student, window.end_of_work(student) if window else None)
    is_late = bool(window and sitting and sitting.is_over(time) and not window.shows_paper(student))
    version = drafts.read(paper.name).version if is_late else asked.version
    saved = drafts.save(paper.name, version, changes, asked.apart, paper.origins, time)
    if changes:
        note_typist(db, opened.tp, student, drafts.owner)
    return saved, is_late


@router.get("/api/{tp}/clock")
async def clock(opened: OpenedByScript) -> dict[str, float | str]:
    _RATES["read"].count(opened.student)
    return {**clock_of(opened.window, opened.student), **_news(opened)} if opened.window else {}


def _checked(paper: papers.Paper, key: str, text: str | None) -> str | None:
    """A text that is as it was released leaves the draft, and so follows a new release."""
    if not key.isprintable() or not (text is None or paper.accepts(key)):
        raise Refusal(400, "work.unknown-cell", key=ascii(key)[1:-1])
    if text is None or text == paper.originals.get(key):
        return None
    if papers.is_too_large(key, text):
        raise Refusal(
            413, "work.cell-too-large", most=papers.MOST_CHARACTERS, mb=papers.MOST_PICTURE_MB
        )
    return text.replace("\0", "\ufffd")  # PostgreSQL cannot store one


@_route("GET", "/draft/versions")
def versions(opened: OpenedByScript, number: int | None = None) -> dict[str, Any]:
    """The list of them or, with a `number`, the cells of that one."""
    _RATES["read"].count(opened.student)
    course, name = opened.released.course, opened.paper.name
    with opened.drafts() as drafts:
        if number is not None:
            return opened.told(drafts.as_of(name, max(0, min(number, 2**31 - 1))))
        periods = drafts.periods(name)
    times = (course.words("site.when", when=p.time.astimezone(course.zone)) for p in periods)
    listed = zip(periods, times, strict=True)
    return {"versions": [{"number": p.number, "when": when, "keys": p.keys} for p, when in listed]}


@_route("POST", "/draft/reading")
async def read_notebook(opened: OpenedByScript, request: Request) -> dict[str, Any]:
    """The cells of the notebook that is sent or, with no body, of the student's submission.
    The draft is not changed."""
    uploads, name = request.app.state.uploads, f"{opened.paper.name}.ipynb"
    uploads.count_upload(opened.student, "preview")
    called = request.query_params.get("name", name)[-100:]

    def read(sent: dict[str, Any]) -> Texts:
        if not sent[name].stat().st_size:
            sent = _submitted(opened)
        if not (found := [k for k in opened.released.visible if k.name == opened.paper.name]):
            raise Refusal(503, "site.unavailable")
        texts: Texts = uploads.read(
            sent[name].stat().st_size, "load", opened.paper, found[0], sent, called
        )
        return texts

    async with on_disk([(name, request.stream())]) as upload:
        return {"cells": opened.paper.shown(await run_in_threadpool(read, upload.files))}


def _submitted(opened: Opened) -> dict[str, Any]:
    with own_work(opened.visit.site, opened.student, opened.tp) as work:
        if not (current := work.current) or f"{opened.paper.name}.ipynb" not in current.files:
            raise Refusal(400, "site.empty-file")
        return opened.released.inbox.paths(current)


@_route("POST", "/draft/markdown")
async def markdown(opened: OpenedByScript) -> dict[str, str]:
    """A written answer as its marker will see it."""
    text = (await _body(opened, Text, "read")).text[:LONGEST_CELL]

    def rendered() -> str:
        pictures = papers.pictures_in(text, opened.draft().texts) if "attachment:" in text else {}
        return typed_markdown(text, opened.released.course.words, pictures)

    return {"html": await run_in_threadpool(rendered)}


@_route("POST", "/run")
async def run(opened: OpenedByScript) -> Response:
    asked, site = await _body(opened, Run, "run"), opened.visit.site
    _require_same_release(opened)
    version, drafts = await run_in_threadpool(_to_run, opened)
    if asked.version not in (None, version):
        return await _conflict(opened)
    keys = [cell.key for cell in opened.paper.laid_out(drafts[opened.paper.name])]
    for key in (key for key in (asked.cell, asked.first or asked.cell) if key not in keys):
        raise Refusal(400, "work.unknown-cell", key=ascii(key)[1:-1])
    cells = asked.first or asked.cell, asked.cell
    variant = opened.released.variant.number if opened.released.variant else None
    request = runs.Request(opened.tp, opened.student, drafts, *cells, asked.sliders, variant)
    answer = await asyncio.wrap_future(site.runs.add(request))
    if answer.problem:
        said = opened.released.course.words(answer.problem)
        error = {"output_type": "error", "ename": "Stopped", "evalue": said, "traceback": [said]}
        return JSONResponse({"outputs": [error], "problem": said})
    if answer.progress:
        noted = site.writes.add(partial(_note, opened, answer, asked.stamps))
        noted.add_done_callback(asyncio.Future.exception)  # the run is of use without it
    states = {key: progress.state for key, progress in answer.progress.items()}
    told = {"outputs": answer.outputs, "html": answer.html, "states": states, "lines": answer.lines}
    return Response(msgspec.json.encode(told), media_type="application/json")


def _note(opened: Opened, answer: runs.Answer, stamps: dict[str, str], db: Connection) -> None:
    for key, progress in answer.progress.items():
        stamped = structs.replace(progress, stamp=stamps.get(key, ""))
        note_progress(db, opened.tp, opened.student, opened.paper.name, key, stamped)


def _to_run(opened: Opened) -> tuple[int, dict[str, Texts]]:
    names = list(opened.released.papers)
    with opened.drafts() as drafts:
        found = {name: drafts.to_run(name) for name in names[: names.index(opened.paper.name) + 1]}
    texts = {name: opened.released.papers[name].texts_of(own) for name, own in found.items()}
    return found[opened.paper.name].version, texts


@_route("GET", "/run")
async def place_in_queue(opened: OpenedByScript) -> dict[str, Any]:
    ahead, words = opened.visit.site.runs.ahead(opened.student), opened.released.course.words
    return {"ahead": ahead, "said": words("work.queued", ahead=ahead) if ahead else ""}


@_route("DELETE", "/run")
async def stop(opened: OpenedByScript) -> dict[str, Any]:
    opened.visit.site.runs.stop(opened.student)
    return {}


@router.post("/api/{tp}/draft/attempts", response_model=None)
async def hand_in(opened: OpenedByScript, request: Request) -> Response:
    uploads, words = request.app.state.uploads, opened.released.course.words
    asked = await _body(opened, HandIn, "read")
    _require_same_release(opened)
    uploads.count_upload(opened.student)
    version, files = await run_in_threadpool(_to_hand_in, opened)
    if asked.version not in (None, version):
        return await _conflict(opened)

    async def chunks(content: bytes) -> AsyncIterator[bytes]:
        yield content

    async with on_disk([(name, chunks(content)) for name, content in files.items()]) as upload:
        receipt = await uploads.take(opened.tp, opened.student, replace(upload, route="workspace"))
    warning = {"warning": words(receipt.warning)} if receipt.warning else {}
    address = url("tp", opened.tp, "attempts", receipt.id)
    return JSONResponse({"id": receipt.id, "page": address} | warning)


def _to_hand_in(opened: Opened) -> tuple[int, dict[str, bytes]]:
    """This notebook, all that is unsent, and this notebook's files that were never handed in."""
    with own_work(opened.visit.site, opened.student, opened.tp) as work, opened.drafts() as drafts:
        draft, current = drafts.read(opened.paper.name), work.history.current
        unsent = unsent_files(opened.released.papers, drafts, work.history)
    own, blank = opened.paper.files_of(opened.paper.texts_of(draft)), opened.paper.files_of({})
    held = current.files if current else {}
    due = {name: own[name] for name in own if own[name] != blank[name] or name not in held}
    return draft.version, (due | unsent) or own
