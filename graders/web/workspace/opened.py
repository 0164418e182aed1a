"""The draft that a request is about. An instructor's preview has a draft of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from graders.store.drafts import Draft, Drafts
from graders.store.ledger import reading
from graders.web.own_work import own_work
from graders.web.people import Visit, from_own_page, from_page_or_program
from graders.web.refusals import Refusal
from graders.web.released import Released
from graders.workspace.paper import Paper

PREVIEW = "/preview "
"""The start of the name under which a preview's draft is kept. No student's id has a slash."""


@dataclass(frozen=True)
class Opened:
    visit: Visit
    released: Released
    paper: Paper

    @property
    def is_preview(self) -> bool:
        return self.visit.link.role != "student"

    @property
    def student(self) -> str:
        return PREVIEW + self.visit.id if self.is_preview else self.visit.id

    @property
    def tp(self) -> str:
        return self.released.name

    @contextmanager
    def drafts(self) -> Iterator[Drafts]:
        with reading(self.released.course) as db:
            yield Drafts(db, self.tp, self.student)

    def draft(self) -> Draft:
        with self.drafts() as drafts:
            return drafts.read(self.paper.name)

    def told(self, draft: Draft) -> dict[str, Any]:
        return {"version": draft.version, "cells": self.paper.shown(self.paper.texts_of(draft))}


def opened_by(visit: Visit, tp: str, notebook: str) -> Opened:
    """Students see an assignment from its first opening on, for good."""
    site, visit.request.state.words = visit.site, visit.course.words
    if visit.link.role == "student" and tp not in site.listed:
        with own_work(site, visit.id, tp):
            site.listed.add(tp)
    papers = (released := site.released(tp)).papers
    if not (paper := papers.get(notebook.removesuffix(".ipynb") or next(iter(papers), ""))):
        raise Refusal(404, "site.not-found")
    return Opened(visit, released, paper)


async def _opened(request: Request, tp: str, notebook: str = "") -> Opened:
    if request.url.path.startswith("/api/"):
        visit = from_page_or_program(request)
    else:
        visit = from_own_page(request, "instructor")
    is_ready = tp in visit.site.listed and "papers" in vars(visit.site.released(tp))
    if is_ready:
        return opened_by(visit, tp, notebook)
    return await run_in_threadpool(opened_by, visit, tp, notebook)


OpenedByScript = Annotated[Opened, Depends(_opened)]
