"""From a login to the one launch that may answer it.

Logins are kept in memory alone, and the first launch takes its login away: neither a second
launch nor one that comes after a restart finds it.
"""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

import jwt
import msgspec
from fastapi import Response
from pylti1p3.exception import LtiException, OIDCException

from graders.web.lti.adapters import COOKIE_PREFIX, Launch, Login, UnknownDeployment
from graders.web.lti.calls import KeySets
from graders.web.lti.claims import Claims
from graders.web.lti.failures import Failed
from graders.web.lti.platforms import Platform
from graders.web.refusals import Refusal

_SECONDS = 600
_MOST = 50_000
# It must come back with the platform's POST, which is cross-site.
_COOKIE: dict[str, Any] = {"secure": True, "httponly": True, "samesite": "none"}
# The library reads a token's fields before it checks the signature, and trusts their types.
_MALFORMED = (jwt.PyJWTError, AttributeError, LookupError, TypeError, ValueError)
_log = logging.getLogger("arbres")


def refused(status: int, said: str, why: str, **values: object) -> Refusal:
    """The visitor reads `said`; whoever runs the service reads `why`, which holds no token."""
    _log.warning("An LTI launch was refused: %s", " ".join(why.split())[:400])
    return Refusal(status, said, 0, **values)


def _unlisted(status: int, **ids: object) -> Refusal:
    """The ids are the visitor's own, so showing them gives nothing away."""
    said = ", ".join(f"{name}={str(id)[:100]!r}".replace("`", "") for name, id in ids.items())
    return refused(status, "site.lms-unlisted", f"c.Lti.platforms lacks {said}", ids=said)


def platform_meant(platforms: list[Platform], login: Mapping[str, str]) -> Platform:
    issuer, client = login.get("iss", ""), login.get("client_id")
    meant = [p for p in platforms if p.issuer == issuer and client in (None, p.client_id)]
    if len(meant) != 1:
        raise _unlisted(400, issuer=issuer, client_id=client or "")
    return meant[0]


def _refuse_what_is_no_launch(fields: Mapping[str, str]) -> None:
    """What an LMS posts when the tool is wrongly registered."""
    if "id_token" in fields:
        return
    if "lti_message_type" in fields:
        raise refused(400, "site.lms-old-version", "the tool is registered for LTI 1.1, not 1.3")
    if "login_hint" in fields:
        raise refused(400, "site.lms-wrong-login", "the tool's login URL must end in /lti/login")
    if error := fields.get("error"):
        why = f"the LMS answered the login with {error}: {fields.get('error_description', '')}"
        raise refused(401, "site.lms-refused", why)


class _Begun(NamedTuple):
    platform: Platform
    nonce: str
    expiry: float


class Handshakes:
    def __init__(self) -> None:
        self._begun: OrderedDict[str, _Begun] = OrderedDict()
        self._lock, self._keys = threading.Lock(), KeySets()

    def begin(self, platforms: list[Platform], fields: Mapping[str, str], back: str) -> Response:
        platform = platform_meant(platforms, fields)
        try:
            response, state, nonce = Login(platform, fields).begin(back)
        except OIDCException as error:
            raise refused(400, "site.lms-refused", str(error)) from error
        with self._lock:
            self._begun[state] = _Begun(platform, nonce, time.monotonic() + _SECONDS)
            if len(self._begun) > _MOST:
                self._begun.popitem(last=False)
        response.set_cookie(COOKIE_PREFIX + state, state, _SECONDS, **_COOKIE)
        return response

    def finish(
        self, platforms: list[Platform], fields: Mapping[str, str], cookies: Mapping[str, str]
    ) -> tuple[Platform, Claims]:
        _refuse_what_is_no_launch(fields)
        with self._lock:
            begun = self._begun.pop(state := fields.get("state", ""), None)
        if not begun or begun.expiry < time.monotonic() or begun.platform not in platforms:
            raise refused(401, "site.lms-stale", "its state is unknown, used or too old")
        if COOKIE_PREFIX + state not in cookies:
            raise refused(401, "site.lms-stale", "the browser lacks the cookie of the login")
        platform = begun.platform
        claims = _checked(Launch(platform, fields, cookies, begun.nonce, self._keys))
        if claims.azp not in (None, platform.client_id):
            raise refused(401, "site.lms-refused", "it was issued to another client")
        if (context := claims.context.id) not in platform.contexts:
            why = f"the course {context!r} of {platform.issuer} is not among its `contexts`"
            raise refused(403, "site.lms-other-course", why, context=context or "?")
        return platform, claims


def forget_login(response: Response, state: str) -> None:
    response.delete_cookie(COOKIE_PREFIX + state, **_COOKIE)


def _checked(launch: Launch) -> Claims:
    try:
        if not launch.validate().is_resource_launch():
            raise LtiException("only the launch of an activity is supported")
        return msgspec.convert(launch.get_launch_data(), Claims)
    except UnknownDeployment as error:
        raise _unlisted(401, deployments=error) from error
    except Failed as error:
        raise refused(502, "site.lms-unreachable", str(error)) from error
    except (LtiException, msgspec.ValidationError) as error:
        if isinstance(error.__cause__, jwt.ExpiredSignatureError):
            raise refused(401, "site.lms-stale", "it has expired") from error
        raise refused(401, "site.lms-refused", str(error)) from error
    except _MALFORMED as error:
        raise refused(401, "site.lms-refused", "its token is malformed") from error
