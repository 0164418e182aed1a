"""Every call that the service makes to an LMS."""

import threading
import time
from datetime import UTC, datetime
from typing import Any

import requests
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector

from graders.web.lti.claims import SCORE_SCOPE
from graders.web.lti.deliveries import Delivery
from graders.web.lti.platforms import is_protected

_TIMEOUT = 10
_KEYS_SECONDS = 600
_UNKNOWN_KEY_SECONDS = 5
_OVERLOADED = (429, 502, 503, 504)
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError)


class Failed(Exception):
    """Its text holds no token. `status` is that of a refusal which concerns one grade alone."""

    def __init__(self, said: str, status: int | None = None) -> None:
        super().__init__(said)
        self.status = status


class _Session(requests.Session):
    """The library sets no timeout, and would take a redirection for an acknowledgement."""

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        if not is_protected(url):
            raise Failed(f"{url} is not an https:// address")
        options |= {"timeout": _TIMEOUT, "allow_redirects": False}
        try:
            response = super().request(method, url, *args, **options)
        except requests.RequestException as error:
            raise Failed(f"{url} did not answer ({type(error).__name__})") from error
        if 300 <= response.status_code < 400:
            raise Failed(f"{url} redirects elsewhere")
        return response


class KeySets:
    """The platforms' public keys, fetched again when they are old or lack the one asked for."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[float, dict[str, Any]]] = {}
        self._lock = threading.Lock()

    def fetch(self, url: str, key_id: str) -> list[Any]:
        with self._lock:
            fetched, keys = self._known.get(url, (float("-inf"), {}))
            lasts = _KEYS_SECONDS if key_id in keys else _UNKNOWN_KEY_SECONDS
            if time.monotonic() > fetched + lasts:
                try:
                    with _Session() as session:
                        keys = {key.get("kid"): key for key in session.get(url).json()["keys"]}
                except _NONSENSE as error:
                    raise Failed(f"{url} did not answer with a set of keys") from error
                self._known[url] = time.monotonic(), keys
            return list(keys.values())


class Gradebook(ServiceConnector):
    """A platform's, with the access token that opens it."""

    def __init__(self, registration: Registration) -> None:
        super().__init__(registration, _Session())
        self._token, self._expiry = "", 0.0

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        return self._token if time.monotonic() < self._expiry else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._token, self._expiry = access_token, time.monotonic() + float(expires_in or 600) - 60

    def send(self, delivery: Delivery) -> None:
        """Returns only once the platform has acknowledged it."""
        scores = AssignmentsGradesService(self, {"scope": [SCORE_SCOPE], "lineitem": delivery.url})
        try:
            scores.put_grade(_grade(delivery))
        except LtiServiceException as error:
            url, status = error.response.url, error.response.status_code
            if status == 401:
                self._expiry = 0
            is_general = status in _OVERLOADED or url == self._registration.get_auth_token_url()
            said = f"{url} answered {status} {error.response.reason}"
            raise Failed(said, None if is_general else status) from error
        except _NONSENSE as error:
            raise Failed("the LMS's answer is not that of an LTI service") from error


def _grade(delivery: Delivery) -> Grade:
    # Platforms refuse a timestamp that is not later than their last, so it is that of the sending.
    grade = Grade().set_user_id(delivery.sub).set_score_maximum(delivery.maximum)
    grade.set_timestamp(datetime.now(UTC).isoformat(timespec="milliseconds"))
    if delivery.score is None:
        return grade.set_activity_progress("Initialized").set_grading_progress("NotReady")
    if delivery.submitted_at:  # or Canvas would date the work from today, and call it late
        grade.set_submitted_at(delivery.submitted_at.isoformat(timespec="milliseconds"))
    grade.set_score_given(delivery.score)
    return grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
