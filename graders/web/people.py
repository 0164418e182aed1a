"""Who is asking. Each route names its caller by one of the types at the end of this module.

A cookie and a form's token are both derived from the link's token, so revoking that ends them.
A cookie also names its own sign-in, which signing out ends alone.
"""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Container
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import FormData

from graders.course.folder import Course
from graders.store.links import Link, Role, links_file, read_links, sign_out
from graders.web.refusals import Refusal
from graders.web.site import Site

COOKIE, TOKEN_HEADER = "arbres", "X-Form-Token"
LONGEST_SIGN_IN = 120 * 24 * 3600
_COOKIE_PARTS = re.compile(r"(?P<key>\w+)\.(?P<sign_in>\w+)\.(?P<expiry>\d+)\.\w+", re.ASCII)


def _derived(purpose: str, token: str) -> str:
    return hashlib.sha256(f"{purpose} {token}".encode(errors="replace")).hexdigest()


def _cookie(link: Link, sign_in: str, expiry: str) -> str:
    signed = f"{_derived('key', link.token)}.{sign_in}.{expiry}"
    seal = hmac.new(link.token.encode(), signed.encode(errors="replace"), hashlib.sha256)
    return f"{signed}.{seal.hexdigest()}"


class SignIns:
    """The links, read again whenever their file changes, and the cookies that they give."""

    def __init__(self, course: Course) -> None:
        @lru_cache(maxsize=1)
        def read(*state: int) -> tuple[dict[str, Link], Container[str]]:
            stored = read_links(course)
            return {_derived("key", link.token): link for link in stored.links}, stored.signed_out

        self._course, self._path, self._read = course, links_file(course), read

    def _stored(self) -> tuple[dict[str, Link], Container[str]]:
        """The links by key, and the sign-ins that were ended."""
        if not self._path.exists():
            return {}, ()
        state = self._path.stat()
        return self._read(state.st_ino, state.st_size, state.st_mtime_ns)

    def _link(self, key: str) -> Link | None:
        return self._stored()[0].get(key)

    def by_token(self, token: str) -> Link | None:
        return self._link(_derived("key", token))

    def by_cookie(self, cookie: str) -> Link | None:
        if not (parts := _COOKIE_PARTS.fullmatch(cookie)) or not (link := self._link(parts["key"])):
            return None
        if not hmac.compare_digest(cookie, _cookie(link, parts["sign_in"], parts["expiry"])):
            return None
        has_ended = int(parts["expiry"]) < time.time() or parts["sign_in"] in self._stored()[1]
        return None if has_ended else link

    def sign_out(self, cookie: str) -> None:
        if self.by_cookie(cookie):
            sign_out(self._course, cookie.split(".")[1], time.time() + LONGEST_SIGN_IN)


def sign_in(
    request: Request, response: Response, link: Link, seconds: int = LONGEST_SIGN_IN
) -> None:
    """A browser that comes in again keeps its sign-in, so that signing out ends all its cookies."""
    sign_ins, held = request.app.state.sign_ins, request.cookies.get(COOKIE, "")
    if sign_ins.by_cookie(held) == link:
        id = held.split(".")[1]
    else:
        sign_ins.sign_out(held)
        id = secrets.token_hex(16)
    cookie = _cookie(link, id, str(int(time.time()) + seconds))
    response.set_cookie(
        COOKIE, cookie, seconds, secure=request.url.scheme == "https", httponly=True
    )


@dataclass(frozen=True)
class Visit:
    request: Request
    link: Link
    browser: str
    """It tells one sign-in from another, and is empty for a program."""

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
        text = value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""
        return text.replace("\0", "\ufffd")  # PostgreSQL cannot query JSON that holds one

    def changed(self, *names: str) -> dict[str, str]:
        """The text of those fields that differ from what the page showed, in `shown-NAME`."""
        return {n: self.text(n) for n in names if self.text(n) != self.text(f"shown-{n}")}

    @property
    def edited(self) -> dict[str, str]:
        """What a refused form is filled with again. A field that was left as the page showed it is
        not, or saving again would undo what has been changed since."""
        names = (n for n in self.form if f"shown-{n}" not in self.form or self.changed(n))
        return {name: self.text(name) for name in names}


def _admitted(
    request: Request, link: Link | None, roles: tuple[Role, ...], is_program: bool = False
) -> Visit:
    if not link:
        raise Refusal(401, "site.unknown-link")
    browser = "" if is_program else _derived("browser", request.cookies[COOKIE].split(".")[1])[:12]
    request.state.visit = visit = Visit(request, link, browser)
    if link.role not in roles:
        raise Refusal(403, "site.forbidden")
    return visit


def _visiting(*roles: Role) -> Callable[[Request], Awaitable[Visit]]:
    async def visit(request: Request) -> Visit:
        link = request.app.state.sign_ins.by_cookie(request.cookies.get(COOKIE, ""))
        return _admitted(request, link, roles)

    return visit


def _posting(*roles: Role) -> Callable[[Request], AsyncIterator[Post]]:
    """The body is read only once the person is known."""

    async def post(request: Request) -> AsyncIterator[Post]:
        visit = await _visiting(*roles)(request)
        async with request.form(max_files=100, max_fields=2000) as form:
            posted = Post(request, visit.link, visit.browser, form)
            sent = posted.text("token").encode(errors="replace")
            if not hmac.compare_digest(sent, visit.form_token.encode()):
                raise Refusal(403, "site.foreign-form")
            yield posted

    return post


def _program(request: Request) -> Visit:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    link = request.app.state.sign_ins.by_token(token.strip())
    return _admitted(
        request, link if scheme.lower() == "bearer" else None, ("student",), is_program=True
    )


def from_own_page(request: Request, role: Role) -> Visit:
    """A script of ours sends the token of the forms in a header, which no other site can."""
    link = request.app.state.sign_ins.by_cookie(request.cookies.get(COOKIE, ""))
    visit, sent = _admitted(request, link, (role,)), request.headers.get(TOKEN_HEADER, "")
    if not hmac.compare_digest(sent.encode(errors="replace"), visit.form_token.encode()):
        raise Refusal(403, "site.foreign-form")
    return visit


def from_page_or_program(request: Request) -> Visit:
    return (
        from_own_page(request, "student") if TOKEN_HEADER in request.headers else _program(request)
    )


async def _bearer(request: Request) -> Visit:
    return _program(request)


async def _script(request: Request) -> Visit:
    return from_page_or_program(request)


Anyone = Annotated[Visit, Depends(_visiting("student", "assistant", "instructor"))]
AnyonePosting = Annotated[Post, Depends(_posting("student", "assistant", "instructor"))]
Student = Annotated[Visit, Depends(_visiting("student"))]
StudentPosting = Annotated[Post, Depends(_posting("student"))]
StudentProgram = Annotated[Visit, Depends(_bearer)]
StudentScript = Annotated[Visit, Depends(_script)]
Marker = Annotated[Visit, Depends(_visiting("assistant", "instructor"))]
MarkerPosting = Annotated[Post, Depends(_posting("assistant", "instructor"))]
Instructor = Annotated[Visit, Depends(_visiting("instructor"))]
InstructorPosting = Annotated[Post, Depends(_posting("instructor"))]
