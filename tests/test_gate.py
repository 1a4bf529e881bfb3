import asyncio

import pytest

from speechmart.gate import Gate

COOKIE = {"cookie": "speechmart-3000=secret"}


def ask(headers, query="", kind="http"):
    """The messages that the gate sends. None if it lets the request through."""
    sent = []

    async def app(scope, receive, send):
        sent.append(None)

    async def send(message):
        sent.append(message)

    pairs = [(k.encode(), v.encode()) for k, v in ({"host": "127.0.0.1:3000"} | headers).items()]
    scope = {"type": kind, "path": "/runs", "query_string": query.encode(), "headers": pairs}
    scope |= {"method": "GET"} if kind == "http" else {}
    asyncio.run(Gate(app, "secret", 3000)(scope, None, send))
    return sent[0]


def test_the_link_gives_a_cookie_and_drops_the_token():
    headers = dict(ask({}, "token=secret")["headers"])
    assert headers[b"location"] == b"http://127.0.0.1:3000/runs"
    assert headers[b"set-cookie"].startswith(b"speechmart-3000=secret; HttpOnly")


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("headers", "is_admitted"),
    [
        (COOKIE, True),
        ({"authorization": "Bearer secret"}, True),
        (COOKIE | {"host": "localhost:9", "origin": "http://localhost:9"}, True),  # a tunnel
        ({}, False),
        ({"cookie": "speechmart-3000=sécret", "authorization": "Bearer "}, False),
        (COOKIE | {"host": "elsewhere.example"}, False),
        (COOKIE | {"host": "["}, False),
        (COOKIE | {"origin": "http://127.0.0.1:4000"}, False),
        (COOKIE | {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, False),
    ],
)
def test_who_is_admitted(headers, is_admitted, kind):
    answer = ask(headers, kind=kind)
    assert (
        answer is None if is_admitted else answer.get("status", answer.get("code")) in (403, 1008)
    )
