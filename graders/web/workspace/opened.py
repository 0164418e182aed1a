"""The draft that a request is about. An instructor's preview has a draft of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request

from graders.records.windows import Window
from graders.store.drafts import Draft, Drafts
from graders.store.folders import short_digest
from graders.store.ledger import reading
from graders.web.exams.gate import is_noted, require_own_browser, require_paper, take_paper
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
    window: Window | None
    """None in a preview."""

    @property
    def is_preview(self) -> bool:
        return self.visit.link.role != "student"

    @property
    def student(self) -> str:
        return PREVIEW + self.visit.id if self.is_preview else self.visit.id

    @property
    def tp(self) -> str:
        return self.released.name

    @property
    def is_outdated(self) -> bool:
        """Whether the page that asks shows another paper: an earlier release's, or variant's."""
        return self.visit.request.query_params.get("release") not in (None, self.paper.digest)

    @property
    def group(self) -> str:
        """A digest of those with whom the draft is shared."""
        return short_digest(self.window.partners_of(self.student) if self.window else [])

    @property
    def has_new_group(self) -> bool:
        """Whether the page that asks names other partners."""
        return self.visit.request.query_params.get("group") not in (None, self.group)

    @contextmanager
    def drafts(self) -> Iterator[Drafts]:
        with reading(self.released.course) as db:
            yield Drafts(db, self.tp, self.student)

    def draft(self) -> Draft:
        with self.drafts() as drafts:
            return drafts.read(self.paper.name)

    def told(self, draft: Draft) -> dict[str, Any]:
        return {"version": draft.version, "cells": self.paper.shown(self.paper.texts_of(draft))}


def opened_by(
    visit: Visit, tp: str, notebook: str, window: Window | None = None, may_be_late: bool = False
) -> Opened:
    """It brings an exam's paper to this browser. A caller that has just read the `window` may
    give it. With `may_be_late`, a student whose time is over passes, and must be shown nothing."""
    site, visit.request.state.words = visit.site, visit.course.words
    if visit.link.role == "student":
        window = window or site.windows.of(site.released(tp).name, visit.id)
        if not (may_be_late and window.sitting(visit.id)):
            require_paper(window, visit.id)
        take_paper(window, tp, visit.id, visit.browser)
    common = site.released(tp)
    released = common.given_to(visit.id, window.dealt.get(visit.id)) if window else common.of(1)
    papers = released.papers
    if not (paper := papers.get(notebook.removesuffix(".ipynb") or next(iter(papers), ""))):
        raise Refusal(404, "site.not-found")
    return Opened(visit, released, paper, window)


def _is_read(released: Released, dealt: int | None) -> bool:
    """Whether the student's papers are at hand, so that nothing would hold up the event loop."""
    if "variants" not in vars(released) or (released.variants and not dealt):
        return False
    return "papers" in vars(released.of(dealt))


def visit_of(request: Request) -> Visit:
    is_students = request.url.path.startswith("/api/")
    return from_page_or_program(request) if is_students else from_own_page(request, "instructor")


async def opened_by_script(request: Request, tp: str, notebook: str = "") -> Opened:
    visit = visit_of(request)
    site, released = visit.site, visit.site.released(tp)

    def opened(window: Window | None) -> Opened:
        if visit.link.role == "student":
            window = window or site.windows.of(tp, visit.id)
            require_own_browser(window, visit.id, visit.browser)
        return opened_by(visit, tp, notebook, window, may_be_late=request.method == "PUT")

    kept = site.windows.kept(tp, visit.id) if visit.link.role == "student" else None
    if (
        kept
        and is_noted(kept, visit.id, visit.browser)
        and _is_read(released, kept.dealt.get(visit.id))
    ):
        return opened(kept)
    return await site.in_turn(opened, None)


OpenedByScript = Annotated[Opened, Depends(opened_by_script)]
