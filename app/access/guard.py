"""The check that every request passes first. It is plain ASGI, which costs a request a few microseconds."""

import re
from collections.abc import Mapping

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import limits
from app.access.keyring import Keyring
from app.access.rules import check_key, check_local, is_public, names_loopback, split_path
from app.problems import problem
from store.database import Database
from store.errors import InvalidError, TooLargeError, TopictideError, UnavailableError
from store.keys import Key

_READ_THEIR_OWN_BODY = {("POST", "/documents"), ("POST", "/files"), ("POST", "/infer")}
_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


class UnauthorizedError(TopictideError):
    status = 401


class Guard:
    """`exposed` says that the service listens beyond loopback, where a key is needed even if none exists."""

    def __init__(self, app: ASGIApp, database: Database, exposed: bool) -> None:
        self._app = app
        self._keyring = Keyring(database)
        self._exposed = exposed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        try:
            scope["key"] = await self._admit(scope["method"], scope["path"], headers)
            route = split_path(scope["path"])[1]
            has_body = b"content-length" in headers or b"transfer-encoding" in headers
            if has_body and (scope["method"], route) not in _READ_THEIR_OWN_BODY:
                receive = await _bounded(Request(scope, receive))
        except TopictideError as refusal:
            challenge = {"WWW-Authenticate": 'Bearer realm="Topictide"'} if refusal.status == 401 else None
            return await problem(refusal.status, str(refusal), headers=challenge)(scope, receive, send)
        except ClientDisconnect:
            return None
        return await self._app(scope, receive, send)

    async def _admit(self, method: str, path: str, headers: Mapping[bytes, bytes]) -> Key | None:
        public = is_public(path)
        if public and (self._exposed or names_loopback(headers)):
            return None
        try:
            if not (self._exposed or await self._keyring.has_keys()):
                check_local(headers)
                return None
            if public:
                return None
            key = await self._keyring.find(_token(headers))
        except UnavailableError as outage:  # its own message names servers, which are no business of a stranger
            raise UnavailableError("The database cannot be used. Try again shortly.") from outage
        if key is None:
            raise UnauthorizedError("This key is unknown or revoked. `topictide keys list` shows those in use.")
        check_key(key, method, path)
        return key


def _token(headers: Mapping[bytes, bytes]) -> str:
    scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthorizedError("This service needs a key. Send it in the header `Authorization: Bearer KEY`.")
    return token.strip()


async def _bounded(request: Request) -> Receive:
    """Read the whole body within the limits, and return a channel that gives it again."""
    most = limits.SMALL_BODY_BYTES
    too_large = TooLargeError(f"The body is over {most // 2**20} MB, the most that this route takes. Send less.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > most:
            raise too_large
    if body.count(b"[") + body.count(b"{") > limits.NESTING and await run_in_threadpool(_depth, body) > limits.NESTING:
        raise InvalidError(f"The body is nested over {limits.NESTING} levels deep. /docs shows what this route takes.")
    unread = [{"type": "http.request", "body": bytes(body)}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive


def _depth(body: bytearray) -> int:
    steps = _STEPS[np.frombuffer(_STRINGS.sub(b"", body), np.uint8)]
    return int(steps[steps != 0].cumsum(dtype=np.int32).max(initial=0))
