"""Creating, finding and deleting streams."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, or_, select, tuple_, update

from models.settings import Settings
from store.database import Database, take_turns
from store.errors import InvalidError, NotFoundError
from store.tables import metadata
from store.tables.streams import deleted_streams, generations, streams

MOST_STREAMS = 10_000
_CREATING = 2
_ROWS_IN_ONE_DELETE = 20_000


@dataclass(frozen=True)
class Stream:
    """A stream as one transaction saw it."""

    number: int
    id: str
    name: str
    settings: Settings
    generation: int
    """Keys the journal and all that is derived from it. A rebuild fills a new generation, then switches to it."""
    revision: int
    """Rises with every commit that changes the stream."""
    next_document: int
    next_event: int
    next_arrival: int
    last_topic: int
    replaced: int
    expired: int
    out_of_order: int
    """New documents that came after one of a later slice, since the last rebuild."""
    latest: int
    """The latest timestamp in the journal."""
    clock: int | None
    """A period that ends at or before the clock is complete."""
    tick_at: int | None
    scrub_at: int | None


_parse_settings = lru_cache(maxsize=1024)(Settings.model_validate_json)
_SELECT = select(*(streams.c["current" if field.name == "generation" else field.name] for field in fields(Stream)))


def _record(row: Sequence[Any]) -> Stream:
    number, identifier, name, settings, *rest = row
    return Stream(number, identifier, name, _parse_settings(settings), *rest)


def find_stream(connection: Connection, name: str) -> Stream | None:
    row = connection.execute(_SELECT.where(streams.c.name == name)).first()
    return None if row is None else _record(row)


def get_stream(connection: Connection, name: str) -> Stream:
    stream = find_stream(connection, name)
    if stream is None:
        raise NotFoundError(
            f"There is no stream named {name!r}. POST documents to create it; GET /v1/streams lists all."
        )
    return stream


def stream_by_id(connection: Connection, identifier: str) -> Stream | None:
    row = connection.execute(_SELECT.where(streams.c.id == identifier)).first()
    return None if row is None else _record(row)


def list_streams(connection: Connection, after: str = "", limit: int = MOST_STREAMS) -> list[Stream]:
    query = _SELECT.where(streams.c.name > after).order_by(streams.c.name).limit(limit)
    return [_record(row) for row in connection.execute(query)]


def _new_generation(connection: Connection, stream: str) -> int:
    return int(
        connection.execute(insert(generations).values(of_stream=stream).returning(generations.c.id)).scalar_one()
    )


def create_stream(database: Database, name: str, settings: Settings) -> Stream:
    """The stream of this name, made with these settings if it is missing."""
    with database.writing() as connection:
        take_turns(connection, _CREATING)
        if find_stream(connection, name) is None:
            if connection.execute(select(func.count()).select_from(streams)).scalar_one() >= MOST_STREAMS:
                raise InvalidError(f"There are already {MOST_STREAMS:,} streams. Delete one before adding {name!r}.")
            identifier = uuid.uuid4().hex
            generation = _new_generation(connection, identifier)
            values = {"id": identifier, "name": name, "settings": settings.model_dump_json(), "current": generation}
            connection.execute(insert(streams).values(values))
        return get_stream(connection, name)


def delete_stream(database: Database, stream: Stream) -> None:
    """The stream is gone once its row is. If the rest is cut short, the scheduler's sweep finishes it."""
    with database.writing() as connection:
        if connection.execute(delete(streams).where(streams.c.id == stream.id)).rowcount:
            connection.execute(insert(deleted_streams).values(id=stream.id))
    sweep(database)


def was_deleted(connection: Connection, identifier: str) -> bool:
    """An inbox is dropped only on this evidence: a stream that is merely unknown may be another database's."""
    return connection.scalar(select(deleted_streams).where(deleted_streams.c.id == identifier)) is not None


def save_stream(connection: Connection, stream: Stream) -> None:
    """Store what the stream's worker has changed."""
    values = {**vars(stream), "settings": stream.settings.model_dump_json()}
    values["current"] = values.pop("generation")
    for fixed in ("number", "id", "name"):
        del values[fixed]
    connection.execute(update(streams).where(streams.c.id == stream.id), values)


def note_change(connection: Connection, stream: Stream) -> None:
    """Raise the revision for a change that the worker did not make."""
    connection.execute(update(streams).where(streams.c.id == stream.id).values(revision=streams.c.revision + 1))


def begin_generation(connection: Connection, stream: Stream) -> int:
    """A new generation for a rebuild to fill. One that an earlier rebuild left half filled is abandoned."""
    generation = _new_generation(connection, stream.id)
    connection.execute(update(streams).where(streams.c.id == stream.id).values(building=generation))
    return generation


def sweep(database: Database) -> None:
    """Delete what belongs to deleted streams, and to generations that were replaced or abandoned."""
    alive = streams.c.id == generations.c.of_stream
    in_use = or_(streams.c.current == generations.c.id, streams.c.building == generations.c.id)
    with database.reading() as connection:
        leftovers = connection.execute(select(generations, exists().where(alive)).where(~exists().where(in_use))).all()
    for generation, stream, stream_exists in leftovers:
        _empty(database, "generation", generation)
        if not stream_exists:
            _empty(database, "stream", stream)
        with database.writing() as connection:
            connection.execute(delete(generations).where(generations.c.id == generation))


def _empty(database: Database, column: str, value: int | str) -> None:
    """In short transactions, so that other streams' commits get their turn."""
    for table in reversed(metadata.sorted_tables):
        if column in table.c:
            some = select(*table.primary_key).where(table.c[column] == value).limit(_ROWS_IN_ONE_DELETE)
            deleted = _ROWS_IN_ONE_DELETE
            while deleted == _ROWS_IN_ONE_DELETE:
                with database.writing() as connection:
                    deleted = connection.execute(delete(table).where(tuple_(*table.primary_key).in_(some))).rowcount
