"""Every call that the service makes to an LMS."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec
import requests
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector

from graders.web.lti.claims import RESULT_SCOPE, SCORE_SCOPE
from graders.web.lti.deliveries import Delivery
from graders.web.lti.failures import Failed, not_read, not_taken, refusal
from graders.web.lti.platforms import is_protected

_TIMEOUT = 10
_MOST_PAGES = 100
_KEYS_SECONDS = 600
_UNKNOWN_KEY_SECONDS = 5
_RESULTS = "application/vnd.ims.lis.v2.resultcontainer+json"
_CANVAS = {"https://canvas.instructure.com/lti/submission": {"new_submission": False}}
"""Or Canvas would use up an attempt, and apply its late policy to a score that has had ours."""
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError)


class _Session(requests.Session):
    """The library sets no timeout, and would take a redirection for an acknowledgement."""

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        if not is_protected(url):
            raise Failed(f"{url} is not an https:// address: serve the LMS over HTTPS.", "grade")
        options |= {"timeout": _TIMEOUT, "allow_redirects": False}
        try:
            response = super().request(method, url, *args, **options)
        except requests.RequestException as error:
            raise Failed(f"{url} did not answer ({type(error).__name__}).") from error
        if 300 <= response.status_code < 400:
            raise Failed(f"{url} redirects elsewhere: is a login page in front of the LMS?")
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


class _Result(msgspec.Struct, rename="camel"):
    user_id: str | int
    result_score: float | None = None
    result_maximum: float | None = None

    def agrees(self, score: float | None, maximum: float) -> bool:
        """The LMS scales a grade to its own maximum, and may round it to two decimals."""
        if score is None or self.result_score is None:
            return score is None and self.result_score is None
        scale = self.result_maximum or 1
        return abs(self.result_score - score / maximum * scale) <= min(0.0051, scale * 3e-4)


class Gradebook(ServiceConnector):
    """A platform's, with the access tokens that open it."""

    def __init__(self, registration: Registration) -> None:
        super().__init__(registration, _Session())
        self._tokens: dict[str, tuple[str, float]] = {}

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, expiry = self._tokens.get(scope_key, ("", 0.0))
        return token if time.monotonic() < expiry else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._tokens[scope_key] = access_token, time.monotonic() + float(expires_in or 600) - 60

    def send(self, delivery: Delivery) -> None:
        """Returns only once the platform has shown that it holds the grade."""
        self._put(delivery)
        result = self._read_back(delivery)
        if not result and delivery.tries and delivery.score is not None:
            # Moodle lists no result for a grade that it worked out by itself, until that changes.
            self._put(replace(delivery, score=None))
            self._put(delivery)
            result = self._read_back(delivery)
        _compare(result or _Result(delivery.sub), delivery)

    def _read_back(self, delivery: Delivery) -> _Result | None:
        try:
            return self._result(delivery)
        except Failed as error:
            raise not_read(error) from error

    def _put(self, delivery: Delivery) -> None:
        scores = AssignmentsGradesService(self, {"scope": [SCORE_SCOPE], "lineitem": delivery.url})
        try:
            with self._calling():
                scores.put_grade(_grade(delivery))
        except Failed as error:
            if error.status == 500:  # a locked grade, unless the whole LMS is failing
                self._result_if_allowed(delivery)
            raise

    def check(self, delivery: Delivery) -> None:
        """Raises unless the platform still holds a grade that it accepted.

        One that an earlier release sent stays acknowledged unless the platform contradicts it.
        """
        if delivery.sent.outcome:
            _compare(self._read_back(delivery) or _Result(delivery.sub), delivery)
        elif result := self._result_if_allowed(delivery):
            _compare(result, delivery)

    def _result_if_allowed(self, delivery: Delivery) -> _Result | None:
        try:
            return self._result(delivery)
        except Failed as error:
            if error.kind == "outage":
                raise
            return None

    def _result(self, delivery: Delivery) -> _Result | None:
        """Its token is apart from that of the scores, as Canvas gives all its scopes or none."""
        column = urlsplit(delivery.url)
        query = "&".join(filter(None, (column.query, urlencode({"user_id": delivery.sub}))))
        url = column._replace(path=f"{column.path.rstrip('/')}/results", query=query).geturl()
        with self._calling(is_reading=True):
            pages = self.get_paginated_data([RESULT_SCOPE], url, accept=_RESULTS)
            for page in islice(pages, _MOST_PAGES):
                for result in msgspec.convert(page["body"] or [], list[_Result], strict=False):
                    if str(result.user_id) == delivery.sub:
                        return result
        return None

    @contextmanager
    def _calling(self, is_reading: bool = False) -> Iterator[None]:
        try:
            yield
        except LtiServiceException as error:
            if error.response.status_code == 401:
                self._tokens.clear()
            token_url = self._registration.get_auth_token_url()
            failed = refusal(error.response, error.response.url == token_url)
            is_failing = is_reading and failed.status == 500
            raise Failed("The LMS answers 500 to everything.") if is_failing else failed from error
        except (*_NONSENSE, msgspec.ValidationError) as error:
            raise Failed("The LMS's answer is not that of an LTI service.") from error


def _compare(result: _Result, delivery: Delivery) -> None:
    def shown(score: float | None, maximum: float) -> str:
        return "no grade" if score is None else f"{score:g} of {maximum:g}"

    if not result.agrees(delivery.score, delivery.maximum):
        held = shown(result.result_score, result.result_maximum or 1)
        raise not_taken(held, shown(delivery.score, delivery.maximum))


def _grade(delivery: Delivery) -> Grade:
    """It tells no time of submission, from which an LMS could work out a penalty of its own."""
    # Platforms refuse a timestamp that is not later than their last, so it is that of the sending.
    grade = Grade().set_user_id(delivery.sub).set_score_maximum(delivery.maximum)
    grade.set_timestamp(datetime.now(UTC).isoformat(timespec="milliseconds"))
    grade.set_extra_claims(_CANVAS)
    if delivery.score is None:
        return grade.set_activity_progress("Initialized").set_grading_progress("NotReady")
    grade.set_score_given(delivery.score)
    return grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
