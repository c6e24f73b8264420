"""Receiving a request's bytes within the size limit."""

import gzip
import io
import zlib

from fastapi import Request

from app import limits
from store.errors import InvalidError, TooLargeError

_GZIP_MAGIC = b"\x1f\x8b"


def _too_large(what: str) -> TooLargeError:
    return TooLargeError(
        f"{what} is over {limits.BODY_BYTES // 2**20} MB. Send smaller batches, or a file with `topictide load`."
    )


async def receive(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
        raise _too_large("The body")
    pieces, size = [], 0
    async for piece in request.stream():
        size += len(piece)
        if size > limits.BODY_BYTES:
            raise _too_large("The body")
        pieces.append(piece)
    return b"".join(pieces)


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
