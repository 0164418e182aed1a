"""Responses: pages under a policy that allows their own style sheet alone, files, redirections."""

import base64
import hashlib
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from graders.kit.messages import Words
from graders.reports.environment import templates
from graders.web.guard import FRAMED_POLICY, POLICY
from graders.web.sections import chosen_section, keep_choice, sections

ENGLISH = Words("en")
_STYLE = re.compile(rb"<style>(.*?)</style>", re.DOTALL)


def url(*parts: object) -> str:
    return "/" + "/".join(quote(str(part), safe="", errors="replace") for part in parts)


@cache
def _templates(words: Words) -> Environment:
    loader = ChoiceLoader([PackageLoader("graders.web"), PackageLoader("graders.reports")])
    return templates(words).overlay(loader=loader)


def words_for(request: Request) -> Words:
    """Students, and strangers, read the course's language. So does a preview of their page."""
    visit = getattr(request.state, "visit", None)
    words: Words = request.app.state.site.course.words
    is_staff = visit and visit.link.role != "student"
    return getattr(request.state, "words", ENGLISH if is_staff else words)


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    zone = request.app.state.site.course.zone

    def local(moment: datetime) -> datetime:
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(zone)

    found = _templates(words_for(request)).get_template(template)
    visit = getattr(request.state, "visit", None)
    values.setdefault("title_of", request.app.state.site.title_of)
    values.setdefault("has_front_door", bool(request.app.state.demo_student))
    if values.setdefault("is_by_section", False):
        values |= {"sections": sections(request), "section": chosen_section(request)}
    text = found.render(visit=visit, url=url, local=local, zone=zone.key, **values)
    # An LMS may frame these pages, on which nobody is signed in and nothing can be changed.
    policy = FRAMED_POLICY if request.url.path.startswith("/lti/") else POLICY
    response = html(text.encode(errors="replace"), status, policy)
    if values.get("is_by_section"):
        keep_choice(request, response)
    return response


def html(content: bytes, status: int = 200, policy: str = POLICY) -> Response:
    style = _STYLE.search(content)
    digest = base64.b64encode(hashlib.sha256(style[1] if style else b"").digest()).decode()
    policy = f"{policy}; style-src 'sha256-{digest}'"
    return HTMLResponse(content, status, {"Content-Security-Policy": policy})


def file(name: str, content: bytes) -> Response:
    """To be saved, and never shown."""
    return Response(content, 200, _attachment(name), "application/octet-stream")


def saved_file(name: str, path: Path) -> Response:
    """As `file`, and never held in memory."""
    return FileResponse(path, 200, _attachment(name), "application/octet-stream")


def _attachment(name: str) -> dict[str, str]:
    quoted = quote(name, safe="", errors="replace")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quoted}"}


def go_to(*parts: object) -> Response:
    return RedirectResponse(url(*parts), 303)
