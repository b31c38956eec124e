"""What every request must pass before it is read: host, origin, token and size."""

import secrets
from collections.abc import Collection

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD = 100 * 2**20
_TOO_LARGE = f"the upload is over {MAX_UPLOAD // 2**20} MB"
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
        b"frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),  # faces must not outlive their removal in a browser's cache
]


class Guard:
    """Middleware that checks each request, and adds security headers to each answer.

    The Host check stops DNS rebinding. The Origin check and the token stop other web pages. The
    token is never a cookie, since cookies also go to every other port of this machine.
    """

    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self.app, self.token, self.hosts = app, token, hosts

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        host = request.headers.get("host", "").lower()
        if host not in self.hosts:
            return 403, "this server does not answer to that host name"
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "requests from other pages are refused"
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = bearer or request.query_params.get("token", "")
        protected = request.scope["path"].lstrip("/").startswith("api/")
        if protected and not secrets.compare_digest(given.encode(), self.token.encode()):
            return 401, "the token is missing or wrong; open the address that the server printed"
        length = request.headers.get("content-length", "0")
        return (413, _TOO_LARGE) if int(length) > MAX_UPLOAD else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_UPLOAD:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self.app
        if refusal := self._refusal(HTTPConnection(scope)):
            app = JSONResponse({"detail": refusal[1]}, refusal[0])
        await app(scope, counting, with_headers)
