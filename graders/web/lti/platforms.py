"""`c.Lti.platforms`: the LMSs that the course trusts."""

from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from graders.course.folder import CONFIG, Course
from graders.errors import ArbresError

_Text = Annotated[str, Meta(min_length=1)]


class Platform(Struct, frozen=True, forbid_unknown_fields=True):
    issuer: _Text
    client_id: _Text
    deployments: Annotated[tuple[_Text, ...], Meta(min_length=1)]
    auth_url: str
    token_url: str
    keys_url: str
    contexts: tuple[_Text, ...] = ()
    """The LMS's courses that are this one. A registration may serve many others."""

    def __post_init__(self) -> None:
        for name in ("auth_url", "token_url", "keys_url"):
            if not is_protected(address := getattr(self, name)):
                raise ValueError(f"{name} must be an https:// address, not {address!r}")


def is_protected(address: str) -> bool:
    """Whether nobody on the way can read or change what is sent there."""
    parts = urlsplit(address)
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_local)
    )


def platforms_of(course: Course) -> list[Platform]:
    if "LTI" in course.config:
        raise ArbresError(f"{CONFIG} sets c.LTI: write c.Lti.")
    try:
        found = msgspec.convert(course.config.get("Lti", {}).get("platforms", []), list[Platform])
    except msgspec.ValidationError as error:
        raise ArbresError(
            f"c.Lti.platforms in {CONFIG}: {error}. It is a list of dicts, each with "
            f"{', '.join(Platform.__struct_fields__)}. Ids go in quotes, even numbers."
        ) from error
    if len({(platform.issuer, platform.client_id) for platform in found}) < len(found):
        raise ArbresError(f"c.Lti.platforms in {CONFIG} has one issuer and client_id twice.")
    return found
