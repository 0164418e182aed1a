"""Why a call to an LMS failed, what to do about it, and whether time alone may mend it."""

import re
from typing import Literal

import requests

Kind = Literal["outage", "tool", "grade"]
"""An outage passes. A refusal of the `tool` holds for every grade, and that of a `grade` for it."""

_OVERLOADED = (408, 429, 502, 503, 504)
_KEYS = (
    "Moodle answers so when it cannot fetch this service's keys, and by default it refuses private "
    "addresses and ports other than 80 and 443. In the tool's settings, set “Public key type” to "
    "“RSA key” and paste what this service shows at `/lti/keys?format=pem`. Check `token_url` too."
)
_TOOL = (
    "The LMS does not let this tool send grades. Check that its grade service is on, that it has "
    "this service's public key, and that `client_id` and `token_url` are right."
)
_NOT_ALLOWED = "The tool may not write there: check that it is still allowed in that course."
_GRADE = {
    400: "Moodle answers so for someone who is not enrolled as a student. Enrol them again or, "
    "if they have another account now, unbind this one.",
    401: _NOT_ALLOWED,
    403: _NOT_ALLOWED,
    404: "The activity or its column was deleted. Open the one that replaces it from the LMS.",
    409: "The LMS dates its own grade later than ours: check the clocks of both servers.",
    422: "Canvas answers so if the assignment is unpublished, the course has ended, or they are "
    "not a student of it.",
    500: "Moodle answers so for a locked grade: unlock it, or its column, in the gradebook.",
}


class Failed(Exception):
    """Its text holds no token, and has any remedy on a second line.

    `status` is that of a refusal which concerns one grade alone.
    """

    def __init__(self, said: str, kind: Kind = "outage", status: int | None = None) -> None:
        super().__init__(said)
        self.kind, self.status = kind, status

    @property
    def most_tries(self) -> int:
        """Of a refusal. A server's error, a stale token and a clash of times may be accidents."""
        return 5 if self.kind == "tool" or self.status in (401, 409, 500) else 2


def refusal(response: requests.Response, is_for_token: bool) -> Failed:
    status, reason = response.status_code, _reason(response)
    said = f"{response.url if is_for_token else 'The LMS'} answered {status} ({reason})."
    is_throttled = "rate limit exceeded" in response.text.casefold()  # Canvas's is a 403
    if status in _OVERLOADED or is_throttled or (is_for_token and status >= 500):
        return Failed(said)
    if is_for_token:
        return Failed(f"{said}\n{_KEYS if status == 404 else _TOOL}", "tool")
    return Failed(f"{said}\n{_GRADE.get(status, 'Ask its administrator why.')}", "grade", status)


def not_taken(held: str, sent: str) -> Failed:
    return Failed(
        f"The LMS holds {held}, where we sent {sent}.\n"
        "Moodle keeps a grade that was overridden, or given a comment, in its gradebook: edit that "
        "grade, and untick “Overridden”. If it is everyone's, set the type of the activity's grade "
        "to “Point”, with no multiplier or offset.",
        "grade",
    )


def not_read(cause: Failed) -> Failed:
    """The score was accepted, which does not show that it was kept."""
    if cause.kind == "outage" or cause.status == 404:
        return cause
    return Failed(
        "It was sent, but the LMS does not let us read it back.\nLet the tool read results: in "
        "Canvas's developer key, turn on “Can view submission data”.",
        "grade",
    )


def _reason(response: requests.Response) -> str:
    """Moodle's is in the status line and the body, Canvas's in the body alone."""
    try:
        said = _message_in(response.json())
    except (ValueError, RecursionError):
        said = ""
    # Moodle repeats the request after its reason, and any platform may quote a token.
    said = re.sub(r"\{.*|eyJ\S+|[0-9a-f]{32,}|`", "", said or response.reason or "", flags=re.S)
    return "".join(filter(str.isprintable, " ".join(said.split())))[:200] or "no reason given"


def _message_in(body: object) -> str:
    if isinstance(body, dict):
        names = ("error_description", "message", "errors", "error", "reason")
        body = [body.get(name) for name in names]
    if isinstance(body, list):
        return next(filter(None, map(_message_in, body)), "")
    return body if isinstance(body, str) else ""
