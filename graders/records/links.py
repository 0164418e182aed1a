"""Who may enter the service, and by which token.

The file is left out of the backups, so that restoring one never brings a revoked link back.
"""

import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from graders.course.folder import Course
from graders.course.gradebook_summary import reading
from graders.course.state import read_state, write_state
from graders.errors import ArbresError

Role = Literal["student", "assistant", "instructor"]


class Link(Struct, frozen=True):
    id: str
    role: Role
    token: str


class _Links(Struct):
    links: list[Link] = []
    url: str = ""
    """The service's address, as `arbres links` was last given it."""


def links_file(course: Course) -> Path:
    return course.private / "links"


def _read(course: Course) -> _Links:
    remedy = "delete it, run `arbres links`, and send the new links"
    return read_state(links_file(course), _Links, remedy)


def read_links(course: Course) -> list[Link]:
    return _read(course).links


def last_url(course: Course) -> str:
    return _read(course).url


def _write(course: Course, links: list[Link], url: str = "") -> None:
    write_state(links_file(course), _Links(links, url or last_url(course)))


def names_in_gradebook(course: Course) -> dict[str, str]:
    with course.explaining_gradebook(), reading(course) as query:
        rows = query("SELECT id, first_name, last_name FROM student")
    return {student: " ".join(filter(None, names)) or student for student, *names in rows}


def names_on_roster(course: Course) -> dict[str, str]:
    """By id. One who has handed in is a student, even before the gradebook knows them."""
    course.refuse_losses()
    known = {s: s for name in course.assignments() for s in course.in_sight("submitted", name)}
    return dict(sorted((known | names_in_gradebook(course)).items()))


def issue_links(
    course: Course,
    staff: Iterable[tuple[str, Role]] = (),
    revoked: Iterable[str] = (),
    url: str = "",
) -> list[Link]:
    """One for each student of today's roster, and for the staff. Those that exist are kept.

    A revoked student gets another. A revoked member of staff gets none, unless named again.
    """
    with course.lock("links"):
        before, revoked = read_links(course), set(revoked)
        if unknown := sorted(revoked - {link.id for link in before}):
            raise ArbresError(f"No link has the id {unknown[0]!r}: nothing was revoked.")
        tokens = {(link.id, link.role): link.token for link in before if link.id not in revoked}
        people = list(dict.fromkeys([*(who for who in tokens if who[1] != "student"), *staff]))
        roles = {role for _, role in people}
        usual: tuple[Role, ...] = ("instructor",) if before else ("instructor", "assistant")
        people += [(role, role) for role in usual if role not in roles]
        people += [(student, "student") for student in names_on_roster(course)]
        links = [Link(*who, tokens.get(who) or secrets.token_urlsafe(24)) for who in people]
        _write(course, links, url)
    return links


def link_for(course: Course, id: str, role: Role) -> Link:
    """For someone whom an LMS vouches for. If they have none, its token is a new one."""
    with course.lock("links"):
        links = read_links(course)
        if not (link := next((k for k in links if (k.id, k.role) == (id, role)), None)):
            link = Link(id, role, secrets.token_urlsafe(24))
            _write(course, [*links, link])
    return link


def drop_links(course: Course, staff: str, but: Role | None) -> None:
    """End the rights that a member of staff had in any other role."""
    with course.lock("links"):
        kept = [k for k in read_links(course) if k.id != staff or k.role in (but, "student")]
        _write(course, kept)
