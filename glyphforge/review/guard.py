"""Only the page itself, on this computer, may talk to the server."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # with any port, since a tunnel may use another
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_welcome(scope: Scope) -> bool:
    """Another site can point a name of its own at loopback, or have the browser send requests there."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    is_link_to_page = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    return (
        LOOPBACK.fullmatch(host) is not None
        and headers.get("origin") in (None, f"http://{host}")
        and (headers.get("sec-fetch-site") in (None, "none", "same-origin") or is_link_to_page)
    )


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = PlainTextResponse("Open the address that `glyphforge review` printed.", 403)
        await (app if is_welcome(scope) else refusal)(scope, receive, send_with_headers)

    return guard
