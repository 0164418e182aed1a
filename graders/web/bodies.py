"""The JSON that a script sends."""

from typing import TypeVar

import msgspec
from fastapi import Request

from graders.web.refusals import Refusal

T = TypeVar("T")


async def json_body(request: Request, kind: type[T], most_mb: int = 1) -> T:
    """An empty body counts as an empty object."""
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > most_mb * 2**20:
            raise Refusal(413, "site.too-large", mb=most_mb)
    try:
        return msgspec.json.decode(content or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, "work.bad-request", why=str(error)[:200]) from error
