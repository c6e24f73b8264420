"""Streams: their settings, their account of documents, and the commands that concern a whole one."""

import asyncio
from zoneinfo import ZoneInfo

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection

from app.access.rules import Caller, require_scope
from app.commands import ask
from app.dependencies import STREAM_PATH, ExistingStream, Limit, OpenStorage, StreamName, reading
from app.querying.paging import Cursor, next_cursor, parse_cursor
from models.periods import rfc3339
from models.settings import Settings
from store import entries
from store.blocks import summarise_blocks
from store.storage import Storage
from store.streams import Stream, create_stream, delete_stream, find_stream, list_streams

router = APIRouter(tags=["Streams"])


class Account(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    stored: int
    """Modelled plus skipped."""
    modelled: int
    skipped: int
    """Stored, but without a usable word."""
    pending: int
    """Accepted, and not yet judged by the worker."""
    replaced: int
    """How often a document has been replaced."""
    expired: int
    """Removed by retention, and still counted in trends."""


class StreamBody(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    settings: Settings
    documents: Account
    first: str | None
    """The earliest stored timestamp."""
    last: str | None
    out_of_order: int
    """New documents that came after one of a later slice. A rebuild learns them in their place, and makes this 0."""
    revision: int
    """Rises whenever an answer about this stream may have changed."""


class StreamList(BaseModel):
    streams: list[StreamBody]
    next: str | None


def _instant(time: int | None, zone: ZoneInfo) -> str | None:
    return None if time is None else rfc3339(time, zone)


def _describe(connection: Connection, stream: Stream, pending: int) -> StreamBody:
    stored, modelled, first, last = summarise_blocks(connection, stream.generation)
    zone = stream.settings.zone
    return StreamBody(
        name=stream.name,
        settings=stream.settings,
        documents=Account(
            stored=stored,
            modelled=modelled,
            skipped=stored - modelled,
            pending=pending,
            replaced=stream.replaced,
            expired=stream.expired,
        ),
        first=_instant(first, zone),
        last=_instant(last, zone),
        out_of_order=stream.out_of_order,
        revision=stream.revision,
    )


def _look_up(storage: Storage, stream: Stream) -> StreamBody:
    # Pending is read first: a batch that commits in between is then counted twice, never missed.
    pending = storage.log.backlog(stream.id).documents
    with reading(storage, stream.name) as (connection, current):
        return _describe(connection, current, pending)


@router.get("/v1/streams")
def list_all_streams(storage: OpenStorage, key: Caller, limit: Limit = 1000, cursor: Cursor = None) -> StreamList:
    """The streams, by name. A key for one stream sees only that."""
    (after,) = parse_cursor(cursor, tuple[str]) or ("",)
    with storage.database.reading() as connection:
        if key and key.stream_name:
            own = find_stream(connection, key.stream_name)
            found = [own] if own and own.name > after else []
        else:
            found = list_streams(connection, after, limit + 1)
        bodies = [_describe(connection, stream, storage.log.backlog(stream.id).documents) for stream in found[:limit]]
    return StreamList(streams=bodies, next=next_cursor(found, limit, lambda stream: (stream.name,)))


@router.get(STREAM_PATH)
def read_stream(storage: OpenStorage, stream: ExistingStream) -> StreamBody:
    """A stream's settings, and where its documents stand."""
    return _look_up(storage, stream)


@router.put(STREAM_PATH)
async def configure_stream(
    storage: OpenStorage, key: Caller, stream: StreamName, settings: Settings | None = None
) -> StreamBody:
    """Create a stream, or change the settings that the body names.

    Changing `slice`, `timezone`, `tokenizer` or `seed` rebuilds the stream before the answer comes. An ingest key
    may create a stream; changing one takes admin.
    """
    settings = settings or Settings()
    found = await asyncio.to_thread(create_stream, storage.database, stream, settings)
    changes = settings.model_dump(exclude_unset=True)
    if found.settings.model_copy(update=changes).model_dump() != found.settings.model_dump():
        require_scope(key, ("admin",), "Changing a stream's settings")
        await ask(storage, found, entries.Configure(changes))
    return await asyncio.to_thread(_look_up, storage, found)


@router.delete(STREAM_PATH, status_code=204)
def remove_stream(storage: OpenStorage, stream: ExistingStream) -> None:
    """Remove a stream and all that it stored."""
    delete_stream(storage.database, stream)
    storage.log.drop(stream.id)


@router.post(STREAM_PATH + "/flush")
async def flush(storage: OpenStorage, stream: ExistingStream) -> StreamBody:
    """Wait until all that was accepted before shows in every query. Changes no result."""
    await ask(storage, stream, entries.Flush())
    return await asyncio.to_thread(_look_up, storage, stream)


@router.post(STREAM_PATH + "/rebuild")
async def rebuild(storage: OpenStorage, stream: ExistingStream) -> StreamBody:
    """Relearn from the stored documents in time order, keeping the ids and names of topics that match.

    Queries read the old results until the answer comes. No webhook is called.
    """
    await ask(storage, stream, entries.Rebuild())
    return await asyncio.to_thread(_look_up, storage, stream)
