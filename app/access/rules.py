"""Which keys open which routes, and which requests a service without keys answers."""

import re
from collections.abc import Mapping
from ipaddress import ip_address
from typing import Annotated, Any

from fastapi import Depends, Request

from app.problems import shown
from store.errors import TopictideError
from store.keys import Key

_PAGES = {"/", "/docs", "/openapi.json", "/health", "/favicon.ico"}
_STREAM_ROUTE = re.compile(r"/v1/streams/([^/]+)(.*)", re.DOTALL)
_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::\d+)?")
_SCOPES = {
    ("GET", ""): ("read", "ingest"),  # a sender may see what became of its documents
    ("PUT", ""): ("ingest",),  # to create a stream; the route asks for admin before it changes one
    ("POST", "/documents"): ("ingest",),
    ("POST", "/files"): ("ingest",),
    ("POST", "/flush"): ("ingest",),
    ("POST", "/infer"): ("read",),
}
_FROM_PROXY = {b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"}
_MAKE_A_KEY = "To allow it, make a key with `topictide keys create`; every request then needs one."


class ForbiddenError(TopictideError):
    status = 403


def is_public(path: str) -> bool:
    return path in _PAGES or path.startswith("/assets/")


def split_path(path: str) -> tuple[str | None, str]:
    """The stream's name, if the path has one, and the route under it."""
    found = _STREAM_ROUTE.fullmatch(path)
    return (found[1], found[2]) if found else (None, path)


def scopes_for(method: str, route: str) -> tuple[str, ...]:
    """Any one of them will do. Whatever writes and is not named here takes admin."""
    if route.startswith(("/webhooks", "/deliveries")):
        return ("admin",)
    return _SCOPES.get((method, route), ("read",) if method in ("GET", "HEAD") else ("admin",))


def require_scope(key: Key | None, scopes: tuple[str, ...], action: str = "This request") -> None:
    if key is not None and "admin" not in key.scopes and key.scopes.isdisjoint(scopes):
        raise ForbiddenError(
            f"{action} takes a key with the scope {' or '.join(scopes)}, and this one has "
            f"{' and '.join(sorted(key.scopes))}. Make one with `topictide keys create --scope {scopes[0]}`."
        )


def check_key(key: Key, method: str, path: str) -> None:
    stream, route = split_path(path)
    if key.stream_name not in (None, stream) and path != "/v1/streams":  # that route lists only the key's stream
        raise ForbiddenError(f"This key opens only the stream {key.stream_name!r}. Use another for {shown(path)}.")
    require_scope(key, scopes_for(method, route))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def names_loopback(headers: Mapping[bytes, bytes]) -> bool:
    found = _HOST.fullmatch(headers.get(b"host", b"localhost").decode("latin-1").lower())
    return found is not None and is_loopback(found[1] or found[2])


def check_local(headers: Mapping[bytes, bytes]) -> None:
    """Without keys, only this machine's programs and the dashboard are answered. A browser serves any page."""
    host = headers.get(b"host", b"")
    if not names_loopback(headers):
        raise ForbiddenError(f"The host {shown(host.decode('latin-1'))} is not localhost. {_MAKE_A_KEY}")
    if not _FROM_PROXY.isdisjoint(headers):
        raise ForbiddenError(f"This request came through a proxy, and the service has no key. {_MAKE_A_KEY}")
    own = b"http://" + host
    if headers.get(b"origin", own) != own or headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        raise ForbiddenError("This request came from another web page. Use the dashboard, or call from a program.")


async def _caller(request: Request) -> Key | None:
    key: Key | None = request.scope["key"]
    return key


Caller = Annotated[Key | None, Depends(_caller)]
"""None where the service has no keys."""


def declare_keys(document: dict[str, Any]) -> dict[str, Any]:
    """Add the bearer scheme, and each operation's scopes, to an OpenAPI document."""
    about = "Made by `topictide keys create`. Admin opens every route. On loopback none is needed until one is made."
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer", "description": about}}
    for path, operations in document["paths"].items():
        for method, operation in () if is_public(path) else operations.items():
            operation["security"] = [
                *({"key": [scope]} for scope in scopes_for(method.upper(), split_path(path)[1])),
                {},
            ]
    return document
