"""The section that the staff's pages show. It is chosen in their banner, and a cookie keeps it."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote, unquote

from fastapi import Request, Response

from graders.errors import ArbresError
from graders.store.ledger import reading
from graders.store.sections import section_names, sections_of

_COOKIE = "arbres-section"


def sections(request: Request) -> list[str]:
    if not hasattr(request.state, "sections"):
        request.state.sections = []
        with suppress(ArbresError), reading(request.app.state.site.course, 1) as db:
            request.state.sections = section_names(db)
    names: list[str] = request.state.sections
    return names


def chosen_section(request: Request) -> str:
    """Nothing, for the whole class."""
    asked = request.query_params.get("section", unquote(request.cookies.get(_COOKIE, "")))
    return asked if asked and asked in sections(request) else ""


def in_section(request: Request, students: Iterable[str], section: str | None = None) -> list[str]:
    if not (section := chosen_section(request) if section is None else section):
        return list(students)
    with reading(request.app.state.site.course) as db:
        theirs = sections_of(db)
    return [student for student in students if theirs.get(student) == section]


def chosen_students(request: Request) -> set[str] | None:
    """None for the whole class."""
    if not (section := chosen_section(request)):
        return None
    with reading(request.app.state.site.course) as db:
        return {student for student, own in sections_of(db).items() if own == section}


def keep_choice(request: Request, response: Response) -> None:
    if "section" in request.query_params:
        response.set_cookie(_COOKIE, quote(chosen_section(request), safe=""), httponly=True)
