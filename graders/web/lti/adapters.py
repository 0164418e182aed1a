"""What pylti1p3 asks of a web framework, for one login or one launch from one platform."""

import secrets
from collections.abc import Mapping
from typing import Any

from fastapi.responses import RedirectResponse
from pylti1p3.cookie import CookieService
from pylti1p3.deployment import Deployment
from pylti1p3.message_launch import MessageLaunch
from pylti1p3.oidc_login import OIDCLogin
from pylti1p3.registration import Registration
from pylti1p3.request import Request
from pylti1p3.session import SessionService
from pylti1p3.tool_config.abstract import ToolConfAbstract

from graders.web.lti.calls import KeySets
from graders.web.lti.platforms import Platform
from graders.web.lti.registration import registration

COOKIE_PREFIX = "__Host-arbres-"
"""No other host of the domain can set a cookie that is named so."""


class UnknownDeployment(Exception):
    """A launch is properly signed, for a deployment that the course does not list."""


class _Fields(Request):
    def __init__(self, fields: Mapping[str, str]) -> None:
        self._fields = fields

    def is_secure(self) -> bool:
        return True

    def get_param(self, key: str) -> str:
        return self._fields.get(key, "")


class _Cookies(CookieService):
    def __init__(self, received: Mapping[str, str]) -> None:
        self._received, self.state = received, ""

    def get_cookie(self, name: str) -> str | None:
        return self._received.get(COOKIE_PREFIX + name)

    def set_cookie(self, name: str, value: str | int, exp: int | None = None) -> None:
        self.state = name


class _Nonce(SessionService):
    """The library's own session keeps each launch, and so accepts it again."""

    def __init__(self, nonce: str = "") -> None:
        self.nonce = nonce

    def save_nonce(self, nonce: str) -> None:
        self.nonce = nonce

    def check_nonce(self, nonce: str) -> bool:
        return nonce == self.nonce

    def _get_value(self, key: str) -> None:
        return None

    def _set_value(self, key: str, value: object) -> None:
        pass


class _Trusted(ToolConfAbstract[_Fields]):
    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    def find_registration_by_issuer(self, iss: str, *_: Any, **__: Any) -> Any:
        return registration(self._platform) if iss == self._platform.issuer else None

    def find_deployment(self, iss: str, deployment_id: str) -> Deployment:
        if deployment_id not in self._platform.deployments:
            raise UnknownDeployment(deployment_id)
        return Deployment().set_deployment_id(deployment_id)

    def find_registration_by_params(self, *_: Any, **__: Any) -> Registration:
        raise NotImplementedError  # it serves to choose among several clients

    def find_deployment_by_params(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError


class Login(OIDCLogin[_Fields, _Trusted, _Nonce, _Cookies, Any]):
    def __init__(self, platform: Platform, fields: Mapping[str, str]) -> None:
        trusted, cookies = _Trusted(platform), _Cookies({})
        super().__init__(_Fields(fields), trusted, session_service=_Nonce(), cookie_service=cookies)

    def begin(self, launch_url: str) -> tuple[RedirectResponse, str, str]:
        """The way to the platform, with the state and the nonce that must come back."""
        response: Any = self.get_redirect_object(launch_url)
        return response, self._cookie_service.state, self._session_service.nonce

    def get_redirect(self, url: str) -> Any:
        return RedirectResponse(url, 303)

    def _generate_nonce(self) -> str:
        return secrets.token_hex(24)  # the library's holds the machine's hardware address


class Launch(MessageLaunch[_Fields, _Trusted, _Nonce, _Cookies]):
    def __init__(
        self,
        platform: Platform,
        fields: Mapping[str, str],
        cookies: Mapping[str, str],
        nonce: str,
        keys: KeySets,
    ) -> None:
        super().__init__(
            _Fields(fields),
            _Trusted(platform),
            session_service=_Nonce(nonce),
            cookie_service=_Cookies(cookies),
        )
        self._keys = keys
        # The library compares the audience itself. A platform's clock may be a little ahead.
        self.set_jwt_verify_options({"verify_aud": False, "verify_iat": False, "require": ["exp"]})

    def _get_request_param(self, key: str) -> str:
        return self._request.get_param(key)

    def fetch_public_key(self, key_set_url: str) -> Any:
        return {"keys": self._keys.fetch(key_set_url, self._jwt["header"].get("kid", ""))}
