"""Receiving a request's bytes within the limits on size and memory."""

import asyncio
import gzip
import io
import re
import zlib
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from email.message import Message

from fastapi import Request

from app import limits
from store.errors import BusyError, InvalidError, TooLargeError, TopictideError

_GZIP_MAGIC = b"\x1f\x8b"
_LARGE_AT_ONCE = 4  # unpacked and parsed, a body takes several times its size


def _too_large(what: str) -> TooLargeError:
    return TooLargeError(
        f"{what} is over {limits.BODY_BYTES // 2**20} MB. Send smaller batches, or a file with `topictide load`."
    )


class StalledError(TopictideError):
    status = 408


class Bodies:
    """Bounds the memory that all requests with documents take together. Lives on the event loop."""

    def __init__(self) -> None:
        self._held = 0
        self._turns = asyncio.Semaphore(_LARGE_AT_ONCE)

    @asynccontextmanager
    async def holding(self, request: Request, *, is_file: bool = False) -> AsyncIterator[bytes]:
        """The request's body. Bytes count as they come, so a sender cannot take the room by announcing them."""
        if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise _too_large("The body")
        pieces: list[bytes] = []
        size, coming = 0, request.stream()
        try:
            while (piece := await _next_piece(coming)) is not None:
                size += len(piece)
                self._held += len(piece)
                if size > limits.BODY_BYTES:
                    raise _too_large("The body")
                if self._held > limits.HELD_BODY_BYTES:
                    raise BusyError("Too many large bodies are being received at once. Send this one again shortly.")
                pieces.append(piece)
            body = b"".join(pieces)
            pieces.clear()
            may_be_large = is_file or size > limits.SMALL_BODY_BYTES or body.startswith(_GZIP_MAGIC)
            async with self._turns if may_be_large else nullcontext():
                yield body
        finally:
            pieces.clear()  # a refusal's traceback would keep them
            self._held -= size


async def _next_piece(coming: AsyncIterator[bytes]) -> bytes | None:
    """A sender that vanishes without closing its connection would otherwise keep its room for ever."""
    try:
        async with asyncio.timeout(limits.BODY_SILENCE_SECONDS):
            return await anext(coming, None)
    except TimeoutError:
        raise StalledError(f"No more of the body came for {limits.BODY_SILENCE_SECONDS} s. Send it again.") from None


def received(request: Request, *, is_file: bool = False) -> AbstractAsyncContextManager[bytes]:
    bodies: Bodies = request.app.state.bodies
    return bodies.holding(request, is_file=is_file)


def content_type(request: Request) -> Message:
    header = Message()
    header["content-type"] = request.headers.get("content-type", "")
    return header


def is_by_line(request: Request) -> bool:
    """Whether the body is NDJSON, which goes by many names: x-ndjson, jsonl and x-jsonlines among them."""
    return re.search("ndjson|jsonl", content_type(request).get_content_subtype()) is not None


def unzipped(body: bytes) -> bytes:
    if not body.startswith(_GZIP_MAGIC):
        return body
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidError(f"The gzipped body is damaged ({error}). Send it again.") from error
    if len(content) > limits.BODY_BYTES:
        raise _too_large("Unzipped, the body")
    return content
