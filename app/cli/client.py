"""The commands' way to one stream of a running service."""

import time
from collections.abc import Iterator
from types import TracebackType
from typing import Any, Self
from urllib.parse import quote

import httpx2

from app import limits
from app.cli.failure import Failure

Json = dict[str, Any]

# How long to keep asking, in seconds. A full backlog drains by itself; storage that is away may stay away.
_PATIENCE = {429: 1800, 503: 60}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class RefusedError(Failure):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class ForbiddenError(RefusedError):
    """The key's scope does not reach this far."""


class Client:
    """Paths are relative to the stream, such as "/topics". Every fault is a Failure."""

    def __init__(self, url: str, key: str | None, stream: str) -> None:
        self.stream = stream
        if stream in ("", ".", "..") or "/" in stream or not stream.isprintable():
            raise Failure(f"{stream!r} is not a stream's name. Use letters, digits, - and _.")
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Failure("The key has characters that no key has. Copy it again.")
        try:
            address = httpx2.URL(url if "://" in url else f"http://{url}")
        except (httpx2.InvalidURL, UnicodeError):
            raise Failure(f"{url!r} is not an address. Give --url one like http://127.0.0.1:8000.") from None
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._path = f"/v1/streams/{quote(stream, safe='')}"
        self._http = httpx2.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(None, connect=10),  # a flush or a rebuild takes as long as its stream needs
            trust_env=address.host not in _LOOPBACK,  # a proxy cannot reach this machine's own service
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self._http.close()

    def get(self, path: str = "", **parameters: Any) -> Json:
        """Parameters that are None are left out."""
        return self._json("GET", path, params={name: value for name, value in parameters.items() if value is not None})

    def post(self, path: str, body: object = None) -> Json:
        return self._json("POST", path, json=body)

    def put(self, path: str, body: object) -> Json:
        return self._json("PUT", path, json=body)

    def describe(self) -> Json | None:
        """The stream, or None if it does not exist yet."""
        try:
            return self.get()
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def post_documents(self, ndjson: bytes) -> Json:
        headers = {"Content-Type": "application/x-ndjson"}
        return self._json("POST", "/documents", content=ndjson, headers=headers, params={"on_error": "skip"})

    def pages(self, path: str, **parameters: Any) -> Iterator[Json]:
        """Every item of a list, such as "/documents"."""
        cursor = None
        while True:
            page = self.get(path, **parameters, limit=limits.PAGE_ITEMS, cursor=cursor)
            yield from page[path.rpartition("/")[2]]
            if (cursor := page["next"]) is None:
                return

    def request(self, method: str, path: str, **arguments: Any) -> httpx2.Response:
        """A successful answer, after waiting as long as a busy service asks."""
        began = time.monotonic()
        while True:
            try:
                response = self._http.request(method, self._path + path, **arguments)
            except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OverflowError) as error:
                reason = str(error).rstrip(".") or type(error).__name__
                raise Failure(
                    f"No answer from {self.url} ({reason}). Start `topictide serve`, or give its address with --url."
                ) from None
            if response.is_success:
                return response
            wait = response.headers.get("Retry-After", "")
            seconds = int(wait) if wait.isdecimal() else 1
            if time.monotonic() + seconds - began > _PATIENCE.get(response.status_code, -1):
                refusal = ForbiddenError if response.status_code == 403 else RefusedError
                raise refusal(response.status_code, self._detail(response))
            time.sleep(seconds)

    def _json(self, method: str, path: str, **arguments: Any) -> Json:
        response = self.request(method, path, **arguments)
        if response.content and "json" not in response.headers.get("Content-Type", ""):
            raise Failure(f"{self.url} does not answer as Topictide does. Check --url.")
        return response.json() if response.content else {}

    def _detail(self, response: httpx2.Response) -> str:
        if "problem+json" not in response.headers.get("Content-Type", ""):
            return f"{self.url} answered {response.status_code} {response.reason_phrase}. Check --url."
        advice = " Give a key with --key or TOPICTIDE_KEY." if response.status_code == 401 else ""
        return f"{response.json()['detail']}{advice}"
