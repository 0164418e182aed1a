"""Who is asking. Each route names its caller by one of the types at the end of this module.

A cookie and a form's token are both derived from the link's token, so revoking that ends them.
"""

import hashlib
import hmac
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import FormData

from graders.course.folder import Course
from graders.records.links import Link, Role, links_file, read_links
from graders.web.refusals import Refusal
from graders.web.site import Site

COOKIE = "arbres"
_COOKIE_SECONDS = 120 * 24 * 3600


def _derived(purpose: str, token: str) -> str:
    return hashlib.sha256(f"{purpose} {token}".encode(errors="replace")).hexdigest()


class Doorkeeper:
    """The links, read again whenever their file changes."""

    def __init__(self, course: Course) -> None:
        @lru_cache(maxsize=1)
        def by_cookie(*state: int) -> dict[str, Link]:
            return {_derived("key", _derived("cookie", k.token)): k for k in read_links(course)}

        self._path, self._by_cookie = links_file(course), by_cookie

    def by_cookie(self, cookie: str) -> Link | None:
        if not self._path.exists():
            return None
        state = self._path.stat()
        known = self._by_cookie(state.st_ino, state.st_size, state.st_mtime_ns)
        return known.get(_derived("key", cookie))

    def by_token(self, token: str) -> Link | None:
        return self.by_cookie(_derived("cookie", token))


def sign_in(request: Request, response: Response, link: Link) -> None:
    cookie, is_secure = _derived("cookie", link.token), request.url.scheme == "https"
    response.set_cookie(COOKIE, cookie, _COOKIE_SECONDS, secure=is_secure, httponly=True)


@dataclass(frozen=True)
class Visit:
    request: Request
    link: Link

    @property
    def site(self) -> Site:
        site: Site = self.request.app.state.site
        return site

    @property
    def course(self) -> Course:
        return self.site.course

    @property
    def id(self) -> str:
        return self.link.id

    @property
    def form_token(self) -> str:
        return _derived("form", self.link.token)


@dataclass(frozen=True)
class Post(Visit):
    form: FormData

    def text(self, name: str) -> str:
        value = self.form.get(name)
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def changed(self, *names: str) -> dict[str, str]:
        """The text of those fields that differ from what the page showed, in `shown-NAME`."""
        return {n: self.text(n) for n in names if self.text(n) != self.text(f"shown-{n}")}


def _admitted(request: Request, link: Link | None, roles: tuple[Role, ...]) -> Visit:
    if not link:
        raise Refusal(401, "site.unknown-link")
    request.state.visit = visit = Visit(request, link)
    if link.role not in roles:
        raise Refusal(403, "site.forbidden")
    return visit


def _visiting(*roles: Role) -> Callable[[Request], Awaitable[Visit]]:
    async def visit(request: Request) -> Visit:
        link = request.app.state.doorkeeper.by_cookie(request.cookies.get(COOKIE, ""))
        return _admitted(request, link, roles)

    return visit


def _posting(*roles: Role) -> Callable[[Request], AsyncIterator[Post]]:
    """The body is read only once the person is known."""

    async def post(request: Request) -> AsyncIterator[Post]:
        visit = await _visiting(*roles)(request)
        async with request.form(max_files=1, max_fields=2000) as form:
            posted = Post(request, visit.link, form)
            sent = posted.text("token").encode(errors="replace")
            if not hmac.compare_digest(sent, visit.form_token.encode()):
                raise Refusal(403, "site.foreign-form")
            yield posted

    return post


async def _bearer(request: Request) -> Visit:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    link = request.app.state.doorkeeper.by_token(token.strip())
    return _admitted(request, link if scheme.lower() == "bearer" else None, ("student",))


Anyone = Annotated[Visit, Depends(_visiting("student", "assistant", "instructor"))]
AnyonePosting = Annotated[Post, Depends(_posting("student", "assistant", "instructor"))]
Student = Annotated[Visit, Depends(_visiting("student"))]
StudentPosting = Annotated[Post, Depends(_posting("student"))]
StudentProgram = Annotated[Visit, Depends(_bearer)]
Marker = Annotated[Visit, Depends(_visiting("assistant", "instructor"))]
MarkerPosting = Annotated[Post, Depends(_posting("assistant", "instructor"))]
Instructor = Annotated[Visit, Depends(_visiting("instructor"))]
InstructorPosting = Annotated[Post, Depends(_posting("instructor"))]
