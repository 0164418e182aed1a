"""Who may enter the service, and by which token.

Tokens are passwords, so like the secret they lie in a private file and not in the gradebook, which
others can read and copy. No restore thus revives a revoked link, and no outage locks anyone out.
"""

import secrets
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import flush, write_atomically
from graders.store.registered import students_of

Role = Literal["student", "assistant", "instructor"]
STAFF: frozenset[Role] = frozenset(["assistant", "instructor"])


class Link(Struct, frozen=True):
    id: str
    role: Role
    token: str


class Appointment(Struct, frozen=True):
    """The role that an instructor has given to an LMS's account, whatever its launches prove."""

    role: Role
    even_as_learner: bool = False
    """Whether the LMS called them a learner then. If not, such a launch is a preview."""


class Links(Struct):
    links: list[Link] = []
    url: str = ""
    """The service's address, as `arbres links` was last given it."""
    signed_out: dict[str, float] = {}
    """When each ended sign-in would have expired."""
    appointed: dict[str, Appointment] = {}
    """By the id of a member of staff."""
    unbound: list[tuple[str, str, str]] = []
    """Each LMS account that was unbound, by issuer and subject, with the id that it had."""


def links_file(course: Course) -> Path:
    return course.private / "links"


def read_links(course: Course) -> Links:
    try:
        return msgspec.json.decode(links_file(course).read_bytes(), type=Links)
    except FileNotFoundError:
        return Links()
    except (ValueError, RecursionError, IsADirectoryError) as error:
        remedy = "delete it, run `arbres links`, and send the new links"
        raise ArbresError(f"{links_file(course)} is damaged: {remedy}.") from error


@contextmanager
def changing_links(course: Course) -> Iterator[Links]:
    with course.lock("keys"):
        before = msgspec.json.encode(stored := read_links(course))
        yield stored
        if (after := msgspec.json.encode(stored)) != before:
            write_atomically(links_file(course), after)
            flush(links_file(course), course.private)


def sign_out(course: Course, sign_in: str, expiry: float) -> None:
    with changing_links(course) as stored:
        running = {id: end for id, end in stored.signed_out.items() if end >= time.time()}
        stored.signed_out = running | {sign_in: expiry}


def issue_links(
    course: Course,
    staff: Iterable[tuple[str, Role]] = (),
    revoked: Iterable[str] = (),
    url: str = "",
) -> list[Link]:
    """One for each student of today's roster, and for the staff. Those that exist are kept.

    A revoked student gets another. A revoked member of staff gets none, unless named again.
    """
    students = students_of(course)
    with changing_links(course) as stored:
        before, revoked = stored.links, set(revoked)
        if unknown := sorted(revoked - {link.id for link in before}):
            raise ArbresError(f"No link has the id {unknown[0]!r}: nothing was revoked.")
        tokens = {(link.id, link.role): link.token for link in before if link.id not in revoked}
        people = list(dict.fromkeys([*(who for who in tokens if who[1] != "student"), *staff]))
        roles = {role for _, role in people}
        usual: tuple[Role, ...] = ("instructor",) if before else ("instructor", "assistant")
        people += [(role, role) for role in usual if role not in roles]
        people += [(student, "student") for student in students]
        stored.links = [Link(*who, tokens.get(who) or secrets.token_urlsafe(24)) for who in people]
        stored.url = url or stored.url
        stored.appointed = {id: to for id, to in stored.appointed.items() if id not in revoked}
    return stored.links


def link_for(course: Course, id: str, role: Role) -> Link:
    """For someone whom an LMS vouches for. If they have none, its token is a new one."""
    with changing_links(course) as stored:
        if not (link := next((k for k in stored.links if (k.id, k.role) == (id, role)), None)):
            stored.links.append(link := Link(id, role, secrets.token_urlsafe(24)))
    return link


def drop_links(course: Course, ids: Collection[str], roles: Collection[Role]) -> None:
    """End the rights that these people had in these roles."""
    with changing_links(course) as stored:
        stored.links = [k for k in stored.links if not (k.id in ids and k.role in roles)]
        given = stored.appointed.items()
        stored.appointed = {id: to for id, to in given if not (id in ids and to.role in roles)}


def give_role(course: Course, staff: str, appointment: Appointment) -> None:
    """Their link keeps its token, so that they have the role at once, without signing in again."""
    with changing_links(course) as stored:
        theirs = [link for link in stored.links if link.id == staff and link.role != "student"]
        stored.links = [link for link in stored.links if link not in theirs]
        stored.links += [Link(staff, appointment.role, link.token) for link in theirs[:1]]
        stored.appointed[staff] = appointment
