"""What routes ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from sqlalchemy import Connection

from app import limits
from store.storage import Storage
from store.streams import Stream, get_stream

STREAM_PATH = "/v1/streams/{stream}"
STREAM_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


async def _storage(request: Request) -> Storage:
    storage: Storage = request.app.state.storage
    return storage


OpenStorage = Annotated[Storage, Depends(_storage)]
StreamName = Annotated[str, Path(pattern=STREAM_NAME, description="Up to 64 letters, digits, `_`, `.` and `-`.")]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS, description="The most items in the answer.")]


@contextmanager
def reading(storage: Storage, name: str) -> Iterator[tuple[Connection, Stream]]:
    """One consistent view of a stream. A route opens it itself, so that it is held only while a thread works."""
    with storage.database.reading() as connection:
        yield connection, get_stream(connection, name)


def _existing_stream(storage: OpenStorage, stream: StreamName) -> Stream:
    with reading(storage, stream) as (_, found):
        return found


ExistingStream = Annotated[Stream, Depends(_existing_stream)]
