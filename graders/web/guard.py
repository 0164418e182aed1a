"""What holds for every request and every response, whatever the route."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graders.web.refusals import Refusal

MOST_MB = 25
_FORM_BYTES = 4096  # of a form, around its file
FRAMED_POLICY = (
    "default-src 'none'; script-src 'self'; img-src data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'"
)
POLICY = f"{FRAMED_POLICY}; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """A body past the limit is refused as soon as it is announced, or has come."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        announced, read = int(Headers(scope=scope).get("content-length", 0)), 0

        async def limited() -> Message:
            nonlocal read
            _refuse_over(announced)
            event = await receive()
            _refuse_over(read := read + len(event.get("body", b"")))
            return event

        async def with_headers(event: Message) -> None:
            if event["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=event).setdefault(name, value)
            await send(event)

        await self._app(scope, limited, with_headers)


def _refuse_over(size: int) -> None:
    if size > MOST_MB * 2**20 + _FORM_BYTES:
        raise Refusal(413, "site.too-large", mb=MOST_MB)
