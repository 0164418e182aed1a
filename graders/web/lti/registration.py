"""The service's key pair, and a platform as the library knows it."""

from typing import Any

from jwcrypto.jwk import JWK
from pylti1p3.registration import Registration

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.web.lti.platforms import Platform


def _key(course: Course) -> JWK:
    """It is made on first use. An LMS can be given another, so it needs no backup."""
    with course.lock("keys"):
        if not (path := course.private / "lti-key.pem").exists():
            write_atomically(path, JWK.generate(kty="RSA", size=2048).export_to_pem(True, None))
    try:
        return JWK.from_pem(path.read_bytes())
    except ValueError as error:
        raise ArbresError(f"{path} is damaged: delete it, and another is made.") from error


def public_key(course: Course) -> str:
    """In PEM, to be pasted into an LMS that cannot fetch it."""
    return str(_key(course).export_to_pem().decode())


def public_keys(course: Course) -> dict[str, Any]:
    return {"keys": [Registration.get_jwk(public_key(course))]}


def registration(platform: Platform) -> Registration:
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_login_url(platform.auth_url)
        .set_auth_token_url(platform.token_url)
        .set_key_set_url(platform.keys_url)
    )


def signing_registration(course: Course, platform: Platform) -> Registration:
    key = _key(course)
    return (
        registration(platform)
        .set_tool_private_key(key.export_to_pem(True, None).decode())
        .set_tool_public_key(key.export_to_pem().decode())
    )
