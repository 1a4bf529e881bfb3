"""Lets only the person who started a local web server use it.

Every account on a machine can reach its loopback ports, and so can any page in a browser. So the
server prints a link with a secret, and the browser that opens it is given a cookie.
"""

import secrets
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

HOST = "127.0.0.1"
LOCAL_NAMES = (HOST, "localhost", "::1")  # with any port, since an SSH tunnel may change it
REFUSAL = "This page is private. Open the whole link that speechmart printed when it started.\n"


def new_token() -> str:
    return secrets.token_urlsafe(24)


def link(port: int, token: str) -> str:
    return f"http://{HOST}:{port}/?token={token}"


class Gate:
    """Wraps an ASGI app. A script sends the token as `Authorization: Bearer TOKEN`."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._cookie = f"speechmart-{port}"  # a browser shares cookies between a host's ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, send)

    def _is_token(self, text: str | None) -> bool:
        return bool(text) and secrets.compare_digest(str(text).encode(), self._token)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """What to send in place of the app's own answer; None lets the request in."""
        headers, refusal = request.headers, PlainTextResponse(REFUSAL, 403)
        host = headers.get("host", "")
        try:
            is_local = urlsplit(f"//{host}").hostname in LOCAL_NAMES
        except ValueError:
            return refusal
        if not is_local or headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal
        if self._is_token(headers.get("authorization", "").removeprefix("Bearer ")):
            return None
        if self._is_token(request.query_params.get("token")):
            if request.scope.get("method") != "GET":
                return None
            # The secret then leaves the address bar.
            welcome = RedirectResponse(request.url.remove_query_params("token"), 303)
            welcome.set_cookie(self._cookie, self._token.decode(), httponly=True, samesite="lax")
            return welcome
        # Another site may send the person to a page of ours, but may not fetch, post or frame.
        is_ours = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        is_visit = headers.get("sec-fetch-dest") == "document" and not request.url.query
        has_cookie = self._is_token(request.cookies.get(self._cookie))
        return None if has_cookie and (is_ours or is_visit) else refusal
